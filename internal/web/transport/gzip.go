package transport

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// A gzipReader ignores what follows the compressed data, as browsers do. Page
// caches often leave a line break or a comment there.
type gzipReader struct {
	packed bufio.Reader
	member gzip.Reader
}

var gzipReaders = sync.Pool{New: func() any { return new(gzipReader) }}

func (z *gzipReader) nextMember() error {
	err := z.member.Reset(&z.packed)
	z.member.Multistream(false)
	return err
}

func (z *gzipReader) Read(p []byte) (int, error) {
	n, err := z.member.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	const magic = "\x1f\x8b"
	next, err := z.packed.Peek(len(magic))
	switch {
	case string(next) == magic:
		return n, z.nextMember()
	case err == nil, errors.Is(err, io.ErrUnexpectedEOF): // Content-Length is wrong, as the checksum has shown the body whole
		return n, io.EOF
	}
	return n, err
}
