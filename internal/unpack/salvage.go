package unpack

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"

	"github.com/klauspost/compress/zip"
)

// The layout of the header before each member of a zip file.
const (
	zipMagic        = "PK\x03\x04"
	zipFlags        = 6
	zipChecksum     = 14 // followed by the packed and the unpacked size
	zipPackedSize   = 18
	zipNameSize     = 26
	zipExtraSize    = 28
	zipHeaderSize   = 30
	zipSizesFollow  = 8 // a flag: the checksum and sizes come after the data
	zipTrailerMagic = "PK\x07\x08"
	zipTrailerSize  = 16
)

// salvageZip opens a zip file that lost its directory, as a download that
// broke off does, by writing a new one from the members' own headers.
func (w *walker) salvageZip(file *io.SectionReader) (*zip.Reader, error) {
	var directory []byte
	var count uint16
	size := min(file.Size(), math.MaxUint32-1)
	r := bufio.NewReaderSize(io.NewSectionReader(file, 0, size), 128<<10)
	for offset := int64(0); startsWith(r, zipMagic); count++ {
		header := make([]byte, zipHeaderSize)
		if _, err := io.ReadFull(r, header); err != nil {
			break
		}
		name := string(peek(r, int(binary.LittleEndian.Uint16(header[zipNameSize:]))))
		skipped, _ := r.Discard(len(name) + int(binary.LittleEndian.Uint16(header[zipExtraSize:])))
		length, ok := skipZipData(r, header)
		if !ok || len(name) != int(binary.LittleEndian.Uint16(header[zipNameSize:])) {
			break
		}
		entry := append([]byte("PK\x01\x02\x00\x00"), header[len(zipMagic):zipExtraSize]...)
		entry = append(binary.LittleEndian.AppendUint32(append(entry, make([]byte, 12)...), uint32(offset)), name...)
		if err := w.budget.Hold(8 * len(entry)); err != nil {
			return nil, err
		}
		directory = append(directory, entry...)
		offset += zipHeaderSize + int64(skipped) + length
	}
	end := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16([]byte("PK\x05\x06\x00\x00\x00\x00"), count), count)
	end = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(end, uint32(len(directory))), uint32(size))
	whole := extended{io.NewSectionReader(file, 0, size), append(append(directory, end...), 0, 0)}
	return zip.NewReader(whole, size+int64(len(whole.tail)))
}

// skipZipData moves past a member's data, and makes header tell its true size.
func skipZipData(r *bufio.Reader, header []byte) (length int64, ok bool) {
	if header[zipFlags]&zipSizesFollow == 0 {
		n, _ := r.Discard(int(min(binary.LittleEndian.Uint32(header[zipPackedSize:]), math.MaxInt32)))
		binary.LittleEndian.PutUint32(header[zipPackedSize:], uint32(n))
		return int64(n), true
	}
	for ; ; length++ {
		trailer := peek(r, zipTrailerSize)
		if len(trailer) < zipTrailerSize {
			return 0, false
		}
		if string(trailer[:4]) == zipTrailerMagic && int64(binary.LittleEndian.Uint32(trailer[8:])) == length {
			copy(header[zipChecksum:], trailer[4:])
			_, _ = r.Discard(zipTrailerSize) // peeked, so it cannot fail
			return length + zipTrailerSize, true
		}
		_, _ = r.Discard(1)
	}
}

// extended is a file with a tail added.
type extended struct {
	file *io.SectionReader
	tail []byte
}

func (e extended) ReadAt(p []byte, offset int64) (int, error) {
	n, err := e.file.ReadAt(p, offset)
	if inTail := offset + int64(n) - e.file.Size(); err == io.EOF && 0 <= inTail && inTail < int64(len(e.tail)) {
		if n += copy(p[n:], e.tail[inTail:]); n == len(p) {
			return n, nil
		}
	}
	return n, err
}
