package unpack

import (
	"bufio"
	"bytes"
	"io"

	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/mapi"
	"github.com/urltrack/urltrack/internal/unpack/ole"
)

// isOLE looks at the byte order and the size of a sector, after the magic. A file
// that ends before them is a cut one if it has the zeros that come first.
func isOLE(r *bufio.Reader) bool {
	const classEnd, byteOrder, sectorShift = 24, 28, 30
	head := peek(r, sectorShift+1)
	if len(head) <= sectorShift {
		return len(bytes.Trim(head[len(ole.Magic):min(len(head), classEnd)], "\x00")) == 0
	}
	return string(head[byteOrder:sectorShift]) == "\xfe\xff" && (head[sectorShift] == 9 || head[sectorShift] == 12)
}

// ole reads one of Microsoft's compound files, or scans it as it is if its directory is lost.
func (w *walker) ole(in *input) error {
	file, err := w.randomAccess(in)
	if err != nil {
		return err
	}
	at := in.member("")
	at.inDocument = true
	root, err := ole.Open(file, &w.budget)
	if err == nil {
		return w.storage(root, at)
	}
	if limit.Passed(err) || w.VisibleText {
		return err
	}
	cut := readerFunc(func([]byte) (int, error) { return 0, err }) // so that half a host at the end does not count
	return w.text(io.MultiReader(newWithoutNamespaces(file), cut), at)
}

// storage reads a document, a message or an object, and notes what cannot be read.
func (w *walker) storage(storage *ole.Entry, at place) error {
	defer w.budget.ReleaseTo(w.budget.Held())
	if mapi.IsMessage(storage) {
		message, err := mapi.ReadMessage(storage, &w.budget)
		w.note(at, err)
		return w.message(message, at)
	}
	w.note(at, ole.Read(storage, ole.Output{
		Output:  w.output(at),
		File:    func(name string, content io.Reader) error { return w.read(content, at.member(name)) },
		Storage: func(inner *ole.Entry) error { return w.storage(inner, at.member(inner.Name)) },
	}))
	return w.stop
}
