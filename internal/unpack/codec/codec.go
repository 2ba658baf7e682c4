// Package codec decompresses gzip, bzip2, zstd, xz and lz4. Streams that follow
// one another are read as one, and whatever trails the last is left unread.
package codec

import (
	"bufio"
	"bytes"
	"io"

	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// A Codec is one way to compress.
type Codec struct {
	Name string

	magic  string                   // what most streams start with
	starts func(*bufio.Reader) bool // whether a stream comes next
	open   func(*Reader) (io.Reader, error)
}

// Detect returns the codec that r is compressed with, or nil. It consumes nothing.
func Detect(r *bufio.Reader) *Codec {
	for _, c := range [...]*Codec{&gzipCodec, &bzip2Codec, &zstdCodec, &xzCodec, &lz4Codec} {
		if c.starts(r) {
			return c
		}
	}
	return nil
}

// A Reader is the content of compressed streams.
type Reader struct {
	codec  *Codec
	in     *bufio.Reader
	budget *limit.Budget

	stream  io.Reader // nil between two
	window  int       // bytes that the budget was told of
	taken   []byte    // what a decoder took of that which follows its stream
	release func()    // returns the stream's decoder to its pool
	err     error
}

// NewReader decompresses in, whose decoder's memory it charges to budget.
func (c *Codec) NewReader(in *bufio.Reader, budget *limit.Budget) *Reader {
	return &Reader{codec: c, in: in, budget: budget}
}

func (r *Reader) Read(p []byte) (n int, err error) {
	for n == 0 && r.err == nil && len(p) > 0 {
		if r.stream == nil {
			r.err = r.next()
			continue
		}
		if n, r.err = r.stream.Read(p); ended(r.err) {
			r.Close()
			r.stream, r.err = nil, nil
		}
	}
	return n, r.err
}

// next opens the next stream. It returns io.EOF if there is none, unless the
// file fails or breaks off within the first bytes of another.
func (r *Reader) next() (err error) {
	if r.codec == &xzCodec {
		SkipZeros(r.in) // which may pad its streams
	}
	if len(r.taken) > 0 {
		return io.EOF
	}
	if r.codec.starts(r.in) {
		if r.stream, err = r.codec.open(r); err == nil {
			err = r.budget.Work(streamCost)
		}
		return unexpected(err)
	}
	head, err := r.in.Peek(len(r.codec.magic))
	if err == nil || ended(err) && (len(head) == 0 || string(head) != r.codec.magic[:len(head)]) {
		return io.EOF
	}
	return unexpected(err)
}

// streamCost is the work of starting a decoder, in bytes unpacked.
const streamCost = 1 << 10

// hold tells the budget of the window that a stream asks for.
func (r *Reader) hold(window uint64) error {
	if window > limit.MaxWindow {
		return limit.ErrWindow
	}
	if more := int(window) - r.window; more > 0 {
		r.window += more
		return r.budget.Hold(more)
	}
	return nil
}

// Trailer returns what follows the last stream. It is nil if nothing does, or
// if that stream has not been read to its end.
func (r *Reader) Trailer() io.Reader {
	if !ended(r.err) || len(r.taken)+len(peek(r.in, 1)) == 0 {
		return nil
	}
	return io.MultiReader(bytes.NewReader(r.taken), r.in)
}

// Close gives up the decoder.
func (r *Reader) Close() error {
	if r.release != nil {
		r.release()
		r.release = nil
	}
	return nil
}

// SkipZeros moves past padding.
func SkipZeros(r *bufio.Reader) {
	for startsWith(r, "\x00") {
		padding, n := peek(r, r.Buffered()), 0
		for n < len(padding) && padding[n] == 0 {
			n++
		}
		_, _ = r.Discard(n) // buffered, so it cannot fail
	}
}

func peek(r *bufio.Reader, n int) []byte {
	head, _ := r.Peek(n)
	return head
}

func startsWith(r *bufio.Reader, magic string) bool { return string(peek(r, len(magic))) == magic }

// ended reports whether err is the proper end of a stream, and not a failure that wraps io.EOF.
func ended(err error) bool { return err == io.EOF } //nolint:errorlint // as io.Reader requires

func unexpected(err error) error {
	if ended(err) {
		return io.ErrUnexpectedEOF
	}
	return err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
