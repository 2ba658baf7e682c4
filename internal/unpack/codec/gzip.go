package codec

import (
	"bufio"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

const gzipMagic = "\x1f\x8b\x08"

var gzipCodec = Codec{Name: "gzip", magic: gzipMagic, starts: startsGzip, open: openGzip}

func startsGzip(r *bufio.Reader) bool { return startsWith(r, gzipMagic) }

var gzipReaders sync.Pool

func openGzip(r *Reader) (io.Reader, error) {
	z, ok := gzipReaders.Get().(*gzip.Reader)
	if !ok {
		z = new(gzip.Reader)
	}
	r.release = func() { gzipReaders.Put(z) }
	err := z.Reset(r.in)
	z.Multistream(false)
	return z, err
}
