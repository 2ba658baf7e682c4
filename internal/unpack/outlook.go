package unpack

import (
	"bufio"
	"bytes"
	"cmp"
	"strconv"

	"github.com/urltrack/urltrack/internal/unpack/email"
	"github.com/urltrack/urltrack/internal/unpack/mapi"
)

// tnef reads a winmail.dat.
func (w *walker) tnef(in *input) error {
	data, err := w.budget.ReadBytes(in)
	if data == nil {
		return err
	}
	message, failure := mapi.ReadTNEF(data, &w.budget)
	w.note(in.place, cmp.Or(err, failure))
	in.inDocument = true
	return w.message(message, in.member(""))
}

// message reads one of Outlook's, which keeps its subject and its body in several forms.
func (w *walker) message(m *mapi.Message, at place) error {
	var heads, bodies []func()
	form := func(forms *[]func(), content []byte, read func([]byte) error) {
		if len(bytes.TrimSpace(content)) > 0 {
			*forms = append(*forms, func() { w.note(at, read(content)) })
		}
	}
	asText := func(text []byte) error { return w.extracted(text, at, Text) }
	form(&heads, m.Subject, asText)
	form(&heads, m.Header, func(header []byte) error { return w.outlookHeader(header, at) })
	form(&bodies, m.HTML, func(source []byte) error { return w.html(source, at) })
	form(&bodies, m.RTF, func(packed []byte) error {
		text, err := mapi.Decompress(packed, &w.budget)
		return cmp.Or(err, w.read(bytes.NewReader(text), at))
	})
	form(&bodies, m.Plain, asText)
	form(&bodies, m.Fields, asText)
	w.eachForm(heads...)
	w.eachForm(bodies...)
	for i, a := range m.Attachments {
		inner := at.member(cmp.Or(a.Name, "attachment "+strconv.Itoa(i+1)))
		if !w.VisibleText {
			w.note(inner, w.extracted(a.Link, inner, Links))
		}
		switch {
		case a.Entry == nil:
			_ = w.read(bytes.NewReader(a.Data), inner)
		case a.Entry.IsStream():
			_ = w.read(a.Entry, inner)
		case inner.depth == maxDepth:
			w.note(inner, errTooDeep)
		default:
			inner.depth++
			_ = w.storage(a.Entry, inner)
		}
	}
	return w.stop
}

// outlookHeader reads the fields of a header, among which Exchange puts lines of its own.
func (w *walker) outlookHeader(header []byte, at place) error {
	for r := bufio.NewReaderSize(bytes.NewReader(header), inputSize); len(peek(r, 1)) > 0; {
		text := email.ReadHeader(r).Text
		if len(text) == 0 {
			text, _ = r.ReadSlice('\n')
		}
		if err := cmp.Or(w.budget.Work(int64(len(text))+headSize), w.extracted(text, at, Text)); err != nil {
			return err
		}
	}
	return nil
}

// html visits a message's HTML, to which Word has added many namespaces.
func (w *walker) html(source []byte, at place) error {
	return w.text(newWithoutNamespaces(bytes.NewReader(source)), at.member("").as(HTML))
}
