package catalog

import (
	"encoding/binary"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
)

// A codec writes or reads the fields of a change, so that one list of them serves both ways.
// Numbers are varints, and text is a length and its bytes.
type codec struct {
	data    []byte
	reading bool
	broken  bool
}

func number[T ~int | ~int64 | ~uint8 | ~uint32 | ~uint64](c *codec, field *T) {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, uint64(*field))
		return
	}
	value, n := binary.Uvarint(c.data)
	if n <= 0 {
		c.data, c.broken = nil, true
		return
	}
	*field, c.data = T(value), c.data[n:]
}

// length codes the number of things that follow, each of at least one byte.
func (c *codec) length(n int) int {
	if number(c, &n); c.reading && (n < 0 || n > len(c.data)) {
		c.data, c.broken = nil, true
		return 0
	}
	return n
}

func (c *codec) text(field *string) {
	if n := c.length(len(*field)); c.reading {
		*field, c.data = string(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *field...)
	}
}

func list[T any](c *codec, field *[]T, each func(*T)) {
	n := c.length(len(*field))
	for i := 0; i < n && !c.broken; i++ {
		if c.reading {
			*field = append(*field, *new(T))
		}
		each(&(*field)[i])
	}
}

// optional codes whether there is a value, and reports that.
func optional[T any](c *codec, field **T) bool {
	var present uint8
	if *field != nil {
		present = 1
	}
	if number(c, &present); c.reading && present != 0 {
		*field = new(T)
	}
	return *field != nil
}

func (c *codec) change(ch *change) {
	number(c, &ch.caughtUp)
	number(c, &ch.lastID)
	list(c, &ch.drops, c.text)
	list(c, &ch.puts, func(r **record) {
		if c.reading {
			*r = new(record)
		}
		c.record(*r, true)
	})
	list(c, &ch.moves, func(m *move) {
		number(c, &m.kind)
		c.text(&m.from)
		c.text(&m.to)
	})
}

func (c *codec) record(r *record, withFormer bool) {
	c.text(&r.slot)
	name := r.name
	if name == r.slot {
		name = ""
	}
	if c.text(&name); c.reading {
		if r.name = name; name == "" {
			r.name = r.slot
		}
	}
	for _, field := range []*int64{
		&r.id, &r.identity.Birth, &r.version.Size, &r.version.Modified, &r.version.Changed,
		&r.counted, &r.first, &r.last, &r.goneAt,
	} {
		number(c, field)
	}
	number(c, &r.identity.Inode)
	number(c, &r.version.Inode)
	c.sum(&r.content)
	number(c, &r.release)
	number(c, &r.rules)
	number(c, &r.resultStamp)
	number(c, &r.resultCRC)
	number(c, &r.compression)
	number(c, &r.flags)
	if !withFormer || !optional(c, &r.rare) {
		return
	}
	c.text(&r.cause)
	number(c, &r.origin.Inode)
	number(c, &r.origin.Birth)
	c.sum(&r.originContent)
	number(c, &r.replacedAt)
	if optional(c, &r.former) {
		c.record(r.former, false)
	}
}

func (c *codec) sum(s *fingerprint.Sum) {
	number(c, &s.Length)
	number(c, &s.CRC)
	number(c, &s.Anchor)
}
