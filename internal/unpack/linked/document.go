package linked

import (
	"cmp"

	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// A Document collects text until a paragraph ends and there is enough to pass on.
type Document struct {
	Text
	Budget *limit.Budget
	Out    Output

	open    Link            // the link that text is being added to, if it has a target
	fields  []field         // those that are open, the innermost last
	codes   [][]byte        // of the fields whose code is still being read
	fetched map[string]bool // what fields have fetched
}

// Write adds text that a reader sees.
func (d *Document) Write(s string) { d.Bytes = append(d.Bytes, s...) }

// Separate keeps what follows from joining the word before it.
func (d *Document) Separate() {
	if n := len(d.Bytes); n > 0 && d.Bytes[n-1] != '\n' {
		d.Write("\n")
	}
}

// BreakParagraph ends a paragraph or a cell. That takes two bytes, which keep
// a link apart from one to the same place in the next.
func (d *Document) BreakParagraph() {
	if d.Out.Links == nil {
		d.Write("\f\n") // no phrase goes on past a form feed
	} else {
		d.Write("\n\n")
	}
}

// EndParagraph is BreakParagraph at a place where the text may be passed on.
func (d *Document) EndParagraph() error {
	d.BreakParagraph()
	if d.Size() < FlushSize || d.open.Target != "" {
		return d.Account()
	}
	return d.Flush(d.Budget, d.Out)
}

// Account tells the budget of the text so far.
func (d *Document) Account() error { return d.Charge(d.Budget, 0) }

// Paragraph adds a whole paragraph or cell, which links to targets.
func (d *Document) Paragraph(text string, targets ...string) error {
	if text == "" && len(targets) == 0 {
		return nil
	}
	d.OpenLink(targets...)
	d.Write(text)
	d.CloseLink()
	return d.EndParagraph()
}

// OpenLink links the text from here to the next CloseLink. Of several targets, the last gets the text.
func (d *Document) OpenLink(targets ...string) {
	for _, target := range targets {
		if target != "" {
			d.CloseLink()
			d.open = Link{Start: len(d.Bytes), Target: target}
		}
	}
}

// CloseLink ends the link that is open, if one is.
func (d *Document) CloseLink() {
	if d.open.Target != "" {
		d.open.End = len(d.Bytes)
		d.add(d.open)
	}
	d.open = Link{}
}

// End passes on what is left. If err says that the text broke off, its last
// word is dropped, as it may be half a host. End returns the first error.
func (d *Document) End(err error) error {
	if d.CloseLink(); err != nil {
		d.DropLastWord()
	}
	for _, code := range d.codes { // never ended, so perhaps no code at all
		d.AddScript(string(code))
	}
	d.fields, d.codes = nil, nil
	return cmp.Or(err, d.Flush(d.Budget, d.Out))
}
