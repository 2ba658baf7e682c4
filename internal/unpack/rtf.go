package unpack

import (
	"bytes"

	"github.com/urltrack/urltrack/internal/unpack/codec"
	"github.com/urltrack/urltrack/internal/unpack/rtf"
)

// rtf reads a document, and whatever follows its last brace.
func (w *walker) rtf(in *input) error {
	in.inDocument = true
	err := rtf.Read(in.Reader, &w.budget, rtf.Output{
		Output: w.output(in.place),
		HTML:   func(source []byte) error { return w.html(source, in.place) },
		Object: func(name string, content []byte) error { return w.read(bytes.NewReader(content), in.member(name)) },
	})
	if err != nil {
		return err
	}
	codec.SkipZeros(in.Reader)
	return w.rest(in)
}
