package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/web/failure"
)

// readBody fills in resp.Body, or sets resp.Refused.
func (x *exchange) readBody(ctx context.Context, resp *Response, answer *http.Response) error {
	if resp.Refused = !x.accepts(resp); resp.Refused {
		return nil
	}
	body, size := io.Reader(answer.Body), answer.ContentLength
	if codings := contentCodings(resp.Header); len(codings) > 0 {
		decoder, err := newDecoder(body, codings, x.client.MaxBodyBytes)
		defer decoder.close()
		if errors.Is(err, io.EOF) { // an empty body
			return nil
		} else if err != nil {
			return readError(err)
		}
		body, size = decoder, -1
		resp.Header = resp.Header.Clone() // a cache may hold the original
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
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
		if err := x.fill(ctx, buf, io.LimitReader(body, toRead), size); err != nil {
			return err
		}
		resp.buffer, resp.Body, size = buf, buf.Bytes(), int64(buf.Len())
	}
	if size > most {
		return fmt.Errorf("%w: over %d bytes", failure.TooLarge, most)
	}
	return nil
}

// fill reads all of body, whose size is -1 if unknown, into a buffer that doubles as needed.
func (x *exchange) fill(ctx context.Context, buf *bytes.Buffer, body io.Reader, size int64) error {
	room := min(size, maxPrealloc) + 1 // the last read finds the end
	if size < 0 {
		room = firstRoom
	}
	for ; ; room *= 2 {
		if x.Hold != nil {
			x.clock.stop()
			err := x.Hold(ctx, room)
			if x.clock.resume(); err != nil {
				return err
			}
		}
		wanted := room - int64(buf.Len())
		buf.Grow(int(wanted) + bytes.MinRead)
		if n, err := buf.ReadFrom(io.LimitReader(body, wanted)); err != nil {
			return readError(err)
		} else if n < wanted {
			return nil
		}
	}
}

func readError(err error) error { return fmt.Errorf("reading the body: %w", plainError(err)) }

const (
	maxPrealloc = 4 << 20  // how far Content-Length is believed before the bytes arrive
	firstRoom   = 32 << 10 // for a body of unknown size
)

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
