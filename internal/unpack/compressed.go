package unpack

import (
	"bufio"
	"context"
	"io"

	"github.com/urltrack/urltrack/internal/unpack/codec"
)

// A Tap is a file that wants a copy of its content if it proves to be
// compressed, or a zip of one member, so that it need not be decompressed twice.
type Tap interface {
	// Decompressed returns where to copy the content of the outermost layer.
	// That is closed only if all of it could be read.
	Decompressed(format string) io.WriteCloser
}

func isCompressed(r *bufio.Reader) bool { return codec.Detect(r) != nil }

// compressed reads the content like any file, and then whatever trails it,
// such as padding or a line appended to a rotated log.
func (w *walker) compressed(in *input) error {
	c := codec.Detect(in.Reader)
	z := c.NewReader(in.Reader, &w.budget)
	defer z.Close()
	at := in.place
	at.compressed = true
	content := w.budget.Growing(w.labelled(c.Name, z))
	var copied io.WriteCloser
	if tap, ok := w.source.r.(Tap); ok && in.guard.r == io.Reader(&w.source) {
		copied = tap.Decompressed(c.Name)
		content = io.TeeReader(content, copied)
	}
	whole, err := w.readWhole(content, at, true)
	if !whole {
		return err
	}
	if copied != nil {
		_ = copied.Close() // it only tells the caller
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
	return &decompressed{guard{w: w, r: w.budget.Growing(w.labelled(c.Name, z)), forCaller: true}, z}, c.Name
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
