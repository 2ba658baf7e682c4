package unpack

import (
	"bufio"
	"bytes"
	"io"

	"github.com/urltrack/urltrack/internal/unpack/record"
	"github.com/urltrack/urltrack/internal/unpack/sevenz"
)

const elfMagic = "\x7fELF"

func isProgram(r *bufio.Reader) bool { return programSize(peek(r, 8*headSize)) > 0 }

// programSize returns where the headers of a Windows or a Linux program say that it ends, or 0.
func programSize(head []byte) (size int64) {
	if bytes.HasPrefix(head, []byte(elfMagic+"\x02\x01")) { // its table of sections comes last
		table, entries := record.At(head, 0x28), record.At(head, 0x3a)
		return int64(table.U32()) + int64(entries.U16()*entries.U16())
	}
	r := record.At(head, record.At(head, 0x3c).U32())
	if string(r.Bytes(4)) != "PE\x00\x00" {
		return 0
	}
	header := r.Bytes(20)
	r.Bytes(record.At(header, 16).U16())
	for sections := record.At(header, 2).U16(); sections > 0 && !r.Short; sections-- {
		section := record.At(r.Bytes(40), 16)
		size = max(size, int64(section.U32())+int64(section.U32()))
	}
	return size
}

// settingsSize is how much may come between a self-extracting program and its archive.
const settingsSize = 4 << 10

// archiveIn returns where in head an archive starts, or -1.
func archiveIn(head []byte) int {
	first := -1
	for _, magic := range [...]string{zipMagic, sevenz.Magic, rarMagic} {
		if i := bytes.Index(head, []byte(magic)); i >= 0 && (first < 0 || i < first) {
			first = i
		}
	}
	if first >= 0 && bytes.IndexByte(bytes.Trim(head[:first], "\x00"), 0) >= 0 { // it lies inside other data
		return -1
	}
	return first
}

// program scans a program as it is, and reads the archive that it extracts, if it has one.
func (w *walker) program(in *input) error {
	size := programSize(peek(in.Reader, 8*headSize))
	if file := w.inPlace(in); file != nil {
		after := make([]byte, settingsSize)
		n, _ := file.ReadAt(after, size)
		start := int64(archiveIn(after[:n]))
		if start < 0 {
			return w.raw(in)
		}
		if err := w.text(io.LimitReader(in, size+start), in.place); err != nil {
			return err
		}
		return w.read(io.NewSectionReader(file, size+start, file.Size()-size-start), in.member(""))
	}
	start := -1
	var after io.Reader
	code := io.MultiReader(io.LimitReader(in, size), readerFunc(func(p []byte) (int, error) {
		if after == nil {
			if after, start = in, archiveIn(peek(in.Reader, settingsSize)); start >= 0 {
				after = io.LimitReader(in, int64(start))
			}
		}
		return after.Read(p)
	}))
	if in.inDocument {
		code = newWithoutNamespaces(code)
	}
	if err := w.text(code, in.place); err != nil || start < 0 {
		return err
	}
	return w.rest(in)
}
