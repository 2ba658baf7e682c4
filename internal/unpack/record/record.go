// Package record reads the little-endian fields of binary formats. Reading
// past the end gives zeros, so a parser checks once and not at every field.
package record

import (
	"bytes"
	"encoding/binary"
)

// A Reader takes fields from the start of Data.
type Reader struct {
	Data  []byte
	Short bool // a field ran past the end
}

// At returns a Reader of data from offset on.
func At(data []byte, offset int) *Reader {
	r := &Reader{Data: data}
	r.Bytes(offset)
	return r
}

// Bytes takes n bytes, or as many as there are.
func (r *Reader) Bytes(n int) []byte {
	if n < 0 || n > len(r.Data) {
		n, r.Short = len(r.Data), true
	}
	taken := r.Data[:n:n]
	r.Data = r.Data[n:]
	return taken
}

// U8 takes a byte.
func (r *Reader) U8() int {
	if b := r.Bytes(1); len(b) == 1 {
		return int(b[0])
	}
	return 0
}

// U16 takes two bytes.
func (r *Reader) U16() int {
	if b := r.Bytes(2); len(b) == 2 {
		return int(binary.LittleEndian.Uint16(b))
	}
	return 0
}

// U32 takes four bytes.
func (r *Reader) U32() int {
	if b := r.Bytes(4); len(b) == 4 {
		return int(binary.LittleEndian.Uint32(b))
	}
	return 0
}

// Counted takes a length of four bytes, and then that many.
func (r *Reader) Counted() []byte { return r.Bytes(r.U32()) }

// CString takes the bytes up to a NUL, and that.
func (r *Reader) CString() (s []byte) {
	var found bool
	s, r.Data, found = bytes.Cut(r.Data, []byte{0})
	r.Short = r.Short || !found
	return s
}
