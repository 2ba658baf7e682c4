package transport

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

var errEncoding = errors.New("unsupported Content-Encoding")

// readBody fills in resp.Body, or sets resp.Refused.
func (x *exchange) readBody(resp *Response, answer *http.Response) error {
	if resp.Refused = !x.accepts(resp); resp.Refused {
		return nil
	}
	body, size := io.Reader(answer.Body), answer.ContentLength
	switch encoding := strings.ToLower(resp.Header.Get("Content-Encoding")); encoding {
	case "gzip", "x-gzip":
		unzip := gzipReaders.Get().(*gzipReader)
		defer gzipReaders.Put(unzip)
		unzip.packed.Reset(body)
		if err := unzip.nextMember(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return readError(err)
		}
		body, size = unzip, -1
		resp.Header = resp.Header.Clone() // a cache may hold the original
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
	case "br", "zstd", "deflate", "compress":
		return fmt.Errorf("%w %q", errEncoding, encoding)
	}

	if resp.Header.Get("Content-Type") == "" {
		peeker := bufio.NewReader(body)
		head, err := peeker.Peek(512)
		if err != nil && err != io.EOF {
			return readError(err)
		}
		if guess := http.DetectContentType(head); !strings.HasPrefix(guess, "text/") {
			resp.Header.Set("Content-Type", guess)
		}
		if resp.Refused = !x.accepts(resp); resp.Refused {
			return nil
		}
		body = peeker
	}

	most, toRead := x.client.MaxBodyBytes, x.client.MaxBodyBytes+1
	if x.Prefix > 0 {
		most, toRead, size = x.Prefix, x.Prefix, min(size, x.Prefix)
	}
	if size <= most {
		buf := buffers.Get().(*bytes.Buffer)
		buf.Grow(int(min(max(size, 0), maxPrealloc)) + bytes.MinRead)
		if _, err := buf.ReadFrom(io.LimitReader(body, toRead)); err != nil {
			return readError(err)
		}
		resp.buffer, resp.Body, size = buf, buf.Bytes(), int64(buf.Len())
	}
	if size > most {
		return fmt.Errorf("%w: over %d bytes", ErrTooLarge, most)
	}
	return nil
}

func readError(err error) error { return fmt.Errorf("reading the body: %w", plainError(err)) }

// maxPrealloc is how far Content-Length is believed before the bytes arrive.
const maxPrealloc = 4 << 20

func (x *exchange) accepts(resp *Response) bool {
	contentType := resp.Header.Get("Content-Type")
	return x.Accept == nil || contentType == "" || x.Accept(contentType)
}

// maxPooled keeps the rare huge body from staying in memory.
const maxPooled = 8 << 20

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Release gives the memory of Body to later requests. Calling it is optional.
func (r *Response) Release() {
	if r.buffer != nil && r.buffer.Cap() <= maxPooled {
		r.buffer.Reset()
		buffers.Put(r.buffer)
	}
	r.buffer, r.Body = nil, nil
}
