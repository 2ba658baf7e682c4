package unpack

import (
	"cmp"
	"errors"
	"io"

	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/linked"
)

// text visits r, and returns the error that it broke off with.
func (w *walker) text(r io.Reader, at place) error {
	if w.stop != nil {
		return w.stop
	}
	text := &w.guard
	*text = guard{w: w, r: r, name: at.name, forCaller: true}
	w.stream = Stream{Reader: text, Member: at.name, Kind: at.kind, Numbered: !at.partial, budget: &w.budget}
	if in, ok := r.(*input); ok && in.guard.r == io.Reader(&w.source) && !at.partial {
		w.stream.file = &w.source
	}
	if len(w.alternatives) > 0 {
		w.stream.Alternatives = w.alternatives
	}
	w.visiting = true
	w.budget.SetAway(true)
	err := w.visit(&w.stream)
	w.budget.SetAway(false)
	w.visiting = false
	if text.err != nil && !ended(text.err) && (err == nil || errors.Is(err, text.err)) {
		return text.err
	}
	if errors.Is(err, limit.ErrMemory) { // from Keep, so there is no room for more results
		w.note(at, err)
		w.stop = cmp.Or(w.stop, error(errPastLimit))
		return w.stop
	}
	if err != nil {
		w.stop = err
	}
	return err
}

// extracted visits text that was taken from what lies at a place.
func (w *walker) extracted(text []byte, at place, kind Kind) error {
	if len(text) == 0 {
		return w.stop
	}
	at.kind, at.partial = kind, true
	w.bytes.Reset(text)
	return w.text(&w.bytes, at)
}

// output takes the text and the links of the document at a place.
func (w *walker) output(at place) linked.Output {
	as := func(kind Kind) func(string, []byte) error {
		return func(section string, text []byte) error { return w.extracted(text, at.member(section), kind) }
	}
	if w.VisibleText {
		return linked.Output{Text: as(Text), Alternatives: w.eachForm}
	}
	return linked.Output{Text: as(Text), Links: as(Links), Alternatives: w.eachForm}
}

// eachForm calls functions that read forms of the same content, the richest first.
func (w *walker) eachForm(forms ...func()) {
	if len(forms) == 1 || len(forms) > 1 && w.VisibleText {
		forms[0]()
		return
	}
	group := w.beginGroup()
	defer group.end()
	for _, read := range forms {
		group.nextPart()
		read()
	}
}

// A group is the forms of one message, while they are being read.
type group struct{ w *walker }

func (w *walker) beginGroup() group {
	w.groups++
	w.alternatives = append(w.alternatives, Alternative{Group: w.groups})
	return group{w}
}

func (g group) nextPart() { g.w.alternatives[len(g.w.alternatives)-1].Part++ }

func (g group) end() { g.w.alternatives = g.w.alternatives[:len(g.w.alternatives)-1] }
