package unpack

import (
	"bufio"
	"io"

	"github.com/urltrack/urltrack/internal/unpack/pdf"
)

func isPDF(r *bufio.Reader) bool {
	_, ok := pdf.Detect(r)
	return ok
}

func (w *walker) pdf(in *input) error {
	lead, _ := pdf.Detect(in.Reader)
	if err := w.extracted(lead[min(in.visited, len(lead)):], in.place, Raw); err != nil {
		return err
	}
	file, err := w.randomAccess(in)
	if err != nil {
		return err
	}
	in.depth++ // it is a container to its attachments
	in.inDocument = true
	return pdf.Read(file, &w.budget, pdf.Output{
		Output: w.output(in.place),
		Failed: func(member string, err error) { w.note(in.member(member), err) },
		Attachment: func(name string, content io.Reader) error {
			if in.depth > maxDepth {
				return errTooDeep
			}
			return w.read(content, in.member(name))
		},
	})
}
