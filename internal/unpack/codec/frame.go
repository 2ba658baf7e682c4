package codec

import (
	"bufio"
	"encoding/binary"
	"io"
)

// A frame is one zstd or lz4 frame, cut out of its file, so that its decoder
// takes nothing of what follows.
type frame struct {
	in   *bufio.Reader
	left int  // of the current block
	last bool // it is the frame's last

	headerSize int // of a block
	block      func(header []byte) (size int, last bool)
}

func (f *frame) Read(p []byte) (int, error) {
	if f.left == 0 {
		if f.last {
			return 0, io.EOF
		}
		header, err := f.in.Peek(f.headerSize)
		if err != nil {
			return 0, unexpected(err)
		}
		f.left, f.last = f.block(header)
	}
	n, err := f.in.Read(p[:min(len(p), f.left)])
	f.left -= n
	return n, unexpected(err)
}

const skippableHeader = 8

// skippable returns the size of the frame of other data that head starts with, or 0.
func skippable(head []byte) int64 {
	if len(head) < skippableHeader || binary.LittleEndian.Uint32(head)&^0xf != 0x184d2a50 {
		return 0
	}
	return skippableHeader + int64(binary.LittleEndian.Uint32(head[4:]))
}

// skip returns an empty stream in place of a skippable frame.
func skip(in *bufio.Reader, size int64) (io.Reader, error) {
	_, err := io.CopyN(io.Discard, in, size)
	return io.MultiReader(), err
}
