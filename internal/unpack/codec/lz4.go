package codec

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/pierrec/lz4/v4"
)

const (
	lz4Magic       = "\x04\x22\x4d\x18"
	lz4LegacyMagic = "\x02\x21\x4c\x18"
)

var lz4Codec = Codec{Name: "lz4", magic: lz4Magic, starts: startsLZ4, open: openLZ4}

func startsLZ4(r *bufio.Reader) bool {
	return startsWith(r, lz4Magic) || startsWith(r, lz4LegacyMagic) || skippable(peek(r, skippableHeader)) > 0
}

// The flags of an lz4 frame.
const (
	lz4Dictionary    = 1 << 0
	lz4Checksum      = 1 << 2
	lz4ContentSize   = 1 << 3
	lz4BlockChecksum = 1 << 4
)

func openLZ4(r *Reader) (io.Reader, error) {
	const legacyBlock = 8 << 20
	if size := skippable(peek(r.in, skippableHeader)); size > 0 {
		return skip(r.in, size)
	}
	if startsWith(r.in, lz4LegacyMagic) { // it runs to the end of the file
		return lz4.NewReader(r.in), r.hold(2 * legacyBlock)
	}
	head, err := r.in.Peek(len(lz4Magic) + 3)
	if err != nil {
		return nil, err
	}
	flags, blockSize := head[4], uint64(1)<<(8+2*(head[5]>>4&7))
	sizeIf := func(flag byte, size int) int { return int(min(flags&flag, 1)) * size }
	f := &frame{in: r.in, left: len(head) + sizeIf(lz4ContentSize, 8) + sizeIf(lz4Dictionary, 4), headerSize: 4}
	f.block = func(h []byte) (size int, last bool) {
		if size = int(binary.LittleEndian.Uint32(h) & (1<<30 - 1)); size == 0 && h[3] == 0 {
			return len(h) + sizeIf(lz4Checksum, 4), true
		}
		return len(h) + size + sizeIf(lz4BlockChecksum, 4), false
	}
	z := lz4.NewReader(f)
	r.release = func() { z.Reset(nil) } // which returns its buffers to the library's pools
	return z, r.hold(2 * blockSize)
}
