package ledger

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
)

// Each change is a frame: the length of its body, the body's CRC, a CRC of those two, and the body.
const headerSize = 12

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func appendFrame(data []byte, ch *Change, time int64) []byte {
	start := len(data)
	c := codec{data: append(data, make([]byte, headerSize)...)}
	c.change(ch, &time)
	header, body := c.data[start:], c.data[start+headerSize:]
	binary.LittleEndian.PutUint32(header, uint32(len(body)))
	binary.LittleEndian.PutUint32(header[4:], crc32.Checksum(body, castagnoli))
	binary.LittleEndian.PutUint32(header[8:], crc32.Checksum(header[:8], castagnoli))
	return c.data
}

// readFrames visits the body of each whole frame in the first size bytes of r, and returns where the last one ends.
// A tail that is cut short or all zeros is what a crash leaves. Anything else is damage, and is stepped over.
func readFrames(r io.ReaderAt, size int64, visit func(body []byte, offset int64) bool) (end int64, damaged bool, err error) {
	in := bufio.NewReaderSize(io.NewSectionReader(r, 0, size), 256<<10)
	var body []byte
	for offset := int64(0); ; {
		header, err := in.Peek(headerSize)
		if err != nil {
			return end, damaged, unlessEOF(err)
		}
		length, crc := int64(binary.LittleEndian.Uint32(header)), binary.LittleEndian.Uint32(header[4:])
		if crc32.Checksum(header[:8], castagnoli) != binary.LittleEndian.Uint32(header[8:]) {
			damaged = damaged || len(bytes.Trim(header, "\x00")) > 0
			_, _ = in.Discard(1) // it is in the buffer
			offset++
			continue
		}
		_, _ = in.Discard(headerSize)
		if offset += headerSize; offset+length > size {
			return end, damaged, nil
		}
		body = slices.Grow(body[:0], int(length))[:length]
		if _, err := io.ReadFull(in, body); err != nil {
			return end, damaged, unlessEOF(err)
		}
		if crc32.Checksum(body, castagnoli) == crc && visit(body, offset) {
			end = offset + length
		} else {
			damaged = true
		}
		offset += length
	}
}

func unlessEOF(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF { //nolint:errorlint // readers return them bare
		return nil
	}
	return err
}

// A codec writes or reads fields, so that one list of them serves both ways.
// Numbers are varints, and text is a length and its bytes.
type codec struct {
	data    []byte
	reading bool
	broken  bool
}

func number[T ~int | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64](c *codec, field *T) {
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

func (c *codec) numbers(fields ...*int64) {
	for _, field := range fields {
		number(c, field)
	}
}

func (c *codec) flag(field *bool) {
	var n uint8
	if *field {
		n = 1
	}
	number(c, &n)
	*field = n != 0
}

// length codes the number of things that follow, each of at least one byte.
func (c *codec) length(n int) int {
	if number(c, &n); c.reading && (n < 0 || n > len(c.data)) {
		c.data, c.broken = nil, true
		return 0
	}
	return n
}

func text[T ~string | ~[]byte](c *codec, field *T) {
	if n := c.length(len(*field)); c.reading {
		*field, c.data = T(c.data[:n]), c.data[n:]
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

func (c *codec) change(ch *Change, time *int64) {
	c.numbers(time, &ch.lastID)
	c.flag(&ch.Scanned)
	list(c, &ch.Drop, func(id *int64) { number(c, id) })
	list(c, &ch.Told, func(id *int64) { number(c, id) })
	list(c, &ch.vacated, func(v *vacancy) {
		text(c, &v.slot)
		number(c, &v.time)
	})
	list(c, &ch.Put, func(e *Entry) {
		if c.reading {
			e.File = new(File)
		}
		c.file(e.File)
		c.flag(&e.Restate)
		list(c, &e.Steps, func(s *Step) {
			number(c, &s.Time)
			c.flag(&s.Removed)
			text(c, &s.Text)
		})
	})
}

func (c *codec) file(f *File) {
	c.names(f)
	c.numbers(&f.ID, &f.Identity.Birth, &f.Version.Size, &f.Version.Modified, &f.Version.Changed,
		&f.Counted, &f.Gone, &f.Untold, &f.Origin, &f.ViewSize)
	number(c, &f.Identity.Inode)
	number(c, &f.Version.Inode)
	c.sum(&f.Content)
	text(c, &f.Sample)
	text(c, &f.Problem)
	number(c, &f.Release)
	number(c, &f.Rules)
	number(c, &f.Flags)
}

// names codes the slot, and the name if that is another.
func (c *codec) names(f *File) {
	name := f.Name
	if name == f.Slot {
		name = ""
	}
	text(c, &f.Slot)
	if text(c, &name); c.reading {
		if f.Name = name; name == "" {
			f.Name = f.Slot
		}
	}
}

func (c *codec) sum(s *fingerprint.Sum) {
	number(c, &s.Length)
	number(c, &s.CRC)
	number(c, &s.Anchor)
}
