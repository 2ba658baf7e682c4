package codec

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
)

const zstdMagic = "\x28\xb5\x2f\xfd"

var zstdCodec = Codec{Name: "zstd", magic: zstdMagic, starts: startsZstd, open: openZstd}

func startsZstd(r *bufio.Reader) bool {
	return startsWith(r, zstdMagic) || skippable(peek(r, skippableHeader)) > 0
}

var zstdDecoders sync.Pool

func openZstd(r *Reader) (io.Reader, error) {
	head := peek(r.in, zstd.HeaderMaxSize)
	if size := skippable(head); size > 0 {
		return skip(r.in, size)
	}
	var header zstd.Header
	if err := header.Decode(head); err != nil {
		return nil, err
	}
	window := header.WindowSize
	if header.SingleSegment {
		window = header.FrameContentSize
	}
	if err := r.hold(window); err != nil {
		return nil, err
	}
	z, ok := zstdDecoders.Get().(*zstd.Decoder)
	if !ok {
		// With a concurrency of 1 it starts no goroutine. The options are valid.
		z, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(limit.MaxWindow))
	}
	r.release = func() {
		if z.Reset(nil) == nil && window <= maxPooledWindow {
			zstdDecoders.Put(z)
		}
	}
	err := z.Reset(&frame{in: r.in, left: header.HeaderSize, headerSize: 3, block: func(h []byte) (size int, last bool) {
		const repeatedByte, checksumSize = 1, 4
		size, last = (int(h[0])|int(h[1])<<8|int(h[2])<<16)>>3, h[0]&1 != 0
		if h[0]>>1&3 == repeatedByte {
			size = 1
		}
		if last && header.HasCheckSum {
			size += checksumSize
		}
		return len(h) + size, last
	}})
	return readerFunc(func(p []byte) (int, error) {
		n, err := z.Read(p)
		if errors.Is(err, zstd.ErrUnknownDictionary) {
			err = fault.Compression("zstd dictionary")
		}
		return n, err
	}), err
}

const maxPooledWindow = 8 << 20
