package ledger

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
)

// A header is eight bytes and their CRC. The ledger starts with one that says how much of it is known to be on the disk.
// Each change is then a frame: a header with the length and the CRC of its body, and the body.
const headerSize = 12

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func appendHeader(data []byte, value uint64) []byte {
	data = binary.LittleEndian.AppendUint64(data, value)
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data[len(data)-8:], castagnoli))
}

func parseHeader(header []byte) (value uint64, ok bool) {
	return binary.LittleEndian.Uint64(header), crc32.Checksum(header[:8], castagnoli) == binary.LittleEndian.Uint32(header[8:])
}

func appendFrame(data []byte, ch *Change, time int64) []byte {
	start := len(data)
	c := codec{data: append(data, make([]byte, headerSize)...)}
	c.change(ch, &time)
	body := c.data[start+headerSize:]
	appendHeader(c.data[:start], uint64(crc32.Checksum(body, castagnoli))<<32|uint64(len(body))) // in place
	return c.data
}

// readSynced returns how much of the ledger in r was known to be on the disk. It is not ok if that cannot be read.
func readSynced(r io.ReaderAt) (synced int64, ok bool, err error) {
	header := make([]byte, headerSize)
	for range 3 { // a read can meet the writer's update
		if _, err := r.ReadAt(header, 0); err != nil {
			return 0, false, unlessEOF(err)
		}
		if value, ok := parseHeader(header); ok {
			return int64(value), true, nil
		}
	}
	return 0, false, nil
}

// readFrames visits the body of each whole frame in the first size bytes of r, and returns where the last one ends.
// A fault in the synced part is damage, and is stepped over. One after that is the torn tail that a crash leaves.
func readFrames(r io.ReaderAt, size, synced int64, visit func(body []byte, offset int64) bool) (end int64, damaged bool, err error) {
	in := bufio.NewReaderSize(io.NewSectionReader(r, headerSize, size-headerSize), 256<<10)
	var body []byte
	end = headerSize
	for offset := end; offset == end || offset < synced; {
		header, err := in.Peek(headerSize)
		if err != nil {
			return end, damaged || end < synced, unlessEOF(err)
		}
		value, ok := parseHeader(header)
		length, crc := int64(uint32(value)), uint32(value>>32)
		if !ok || offset+headerSize+length > size {
			_, _ = in.Discard(1) // it is in the buffer
			offset++
			continue
		}
		_, _ = in.Discard(headerSize)
		body = slices.Grow(body[:0], int(length))[:length]
		if _, err := io.ReadFull(in, body); err != nil {
			return end, damaged || end < synced, unlessEOF(err)
		}
		if crc32.Checksum(body, castagnoli) == crc && visit(body, offset+headerSize) {
			end, damaged = offset+headerSize+length, damaged || offset != end
		}
		offset += headerSize + length
	}
	return end, damaged || end < synced, nil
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
	list(c, &ch.Reported, func(id *int64) { number(c, id) })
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
		&f.Counted, &f.Gone, &f.Unreported, &f.Origin, &f.ViewSize)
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
