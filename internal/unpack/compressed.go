package unpack

import (
	"bufio"
	"context"
	"io"

	"github.com/urltrack/urltrack/internal/unpack/codec"
)

func isCompressed(r *bufio.Reader) bool { return codec.Detect(r) != nil }

// compressed reads the content like any file, and then whatever trails it,
// such as padding or a line appended to a rotated log.
func (w *walker) compressed(in *input) error {
	c := codec.Detect(in.Reader)
	z := c.NewReader(in.Reader, &w.budget)
	defer z.Close()
	at := in.place
	at.compressed = true
	if err := w.read(w.growing(labelled(c.Name, z)), at); err != nil {
		return err
	}
	if trailer := z.Trailer(); trailer != nil {
		return w.read(trailer, in.member(""))
	}
	return nil
}

// rest reads what follows the end of a format like any file.
func (w *walker) rest(in *input) error {
	if _, err := in.Peek(1); ended(err) {
		return nil
	}
	return w.read(in, in.member(""))
}

// Decompress sees through one layer of gzip, bzip2, zstd, xz or lz4, and names
// it. If r is not compressed, format is "" and content has the bytes of r.
// Reading content fails with an *Error if it is damaged or past a limit.
func Decompress(ctx context.Context, r io.Reader) (content io.ReadCloser, format string) {
	w := new(walker)
	w.init(ctx, r, Walker{})
	in := bufio.NewReaderSize(&guard{w: w, r: &w.source}, inputSize)
	c := codec.Detect(in)
	if c == nil {
		return io.NopCloser(in), ""
	}
	z := c.NewReader(in, &w.budget)
	return &decompressed{guard{w: w, r: w.growing(labelled(c.Name, z))}, z}, c.Name
}

type decompressed struct {
	guard
	decoder io.Closer
}

func (d *decompressed) Close() error {
	d.err = io.ErrClosedPipe
	d.w.budget.ReleaseTo(0)
	return d.decoder.Close()
}

func unexpected(err error) error {
	if ended(err) {
		return io.ErrUnexpectedEOF
	}
	return err
}
