package codec

import (
	"bufio"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
)

const bzip2Magic = "BZh"

var bzip2Codec = Codec{Name: "bzip2", magic: bzip2Magic, starts: startsBzip2, open: openBzip2}

// startsBzip2 looks for the mark of a first block, or of the end of an empty stream.
func startsBzip2(r *bufio.Reader) bool {
	if !startsWith(r, bzip2Magic) {
		return false
	}
	head := peek(r, 10)
	return len(head) == 10 && (string(head[4:]) == "1AY&SY" || string(head[4:]) == "\x17\x72\x45\x38\x50\x90")
}

// These are what the decoder makes of two or three bytes after a stream that start no other.
const (
	errAfterBzip2 = bzip2.StructuralError("bad magic value in continuation file")
	errAfterBZ    = bzip2.StructuralError("non-Huffman entropy encoding")
)

// openBzip2 reads all the streams, as the decoder does not stop between them.
func openBzip2(r *Reader) (io.Reader, error) {
	const blockMemory = 4 << 20
	in := &recalling{in: r.in}
	z := bzip2.NewReader(in)
	return readerFunc(func(p []byte) (int, error) {
		n, err := z.Read(p)
		switch {
		case errors.Is(err, errAfterBzip2):
			r.taken, err = in.last(2), io.EOF
		case errors.Is(err, errAfterBZ):
			r.taken, err = in.last(3), io.EOF
		case errors.Is(err, io.ErrUnexpectedEOF) && endsBzip2(in.last(12)) && in.last(1)[0] != bzip2Magic[0]:
			r.taken, err = in.last(1), io.EOF
		}
		return n, err
	}), r.hold(blockMemory)
}

// endsBzip2 reports whether tail starts with the last 11 bytes of a stream: an
// end mark and a checksum, which need not start on a byte.
func endsBzip2(tail []byte) bool {
	const endMark, markBits = 0x177245385090, 48
	for padding := range 8 {
		if binary.BigEndian.Uint64(tail)>>(8+padding)&(1<<markBits-1) == endMark {
			return true
		}
	}
	return false
}

// recalling is a source that remembers the last bytes taken from it.
type recalling struct {
	in    *bufio.Reader
	ring  [16]byte
	count uint
}

func (r *recalling) ReadByte() (byte, error) {
	c, err := r.in.ReadByte()
	if err == nil {
		r.ring[r.count%uint(len(r.ring))] = c
		r.count++
	}
	return c, err
}

// Read is never called: the decoder prefers ReadByte.
func (r *recalling) Read(p []byte) (int, error) { return r.in.Read(p) }

func (r *recalling) last(n uint) []byte {
	last := make([]byte, n)
	for i := range n {
		last[i] = r.ring[(r.count-n+i)%uint(len(r.ring))]
	}
	return last
}
