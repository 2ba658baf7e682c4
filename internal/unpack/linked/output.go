package linked

import (
	"bytes"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// An Output takes what is read from a document. The bytes are valid during the
// call, section names the page if there is one, and an error ends the reading.
type Output struct {
	Text func(section string, text []byte) error
	// Links takes targets, one a line. It is nil if only the visible text is wanted.
	Links func(section string, targets []byte) error
	// Alternatives calls functions that read forms of the same content, the
	// richest first, so that what they repeat counts once.
	Alternatives func(forms ...func())
}

// Unseen passes on text that no reader sees, such as a script, unless only the visible text is wanted.
func (o Output) Unseen(section string, text []byte) error {
	if o.Links == nil {
		return nil
	}
	return o.Text(section, text)
}

// A section is a named stretch of a Text.
type section struct {
	start int
	name  string
}

// BeginSection names the text from here on.
func (t *Text) BeginSection(name string) {
	t.sections = append(t.sections, section{len(t.Bytes), name})
}

// AddLink adds a link that has no text.
func (t *Text) AddLink(target string) { t.addAlone(Link{Target: target}) }

// AddScript adds text that no reader sees, but whose URLs the document may fetch.
func (t *Text) AddScript(code string) { t.addAlone(Link{Target: code, script: true}) }

func (t *Text) addAlone(link Link) {
	if link.Target != "" {
		t.Bytes = append(t.Bytes, "\n\n"...) // or it would be a piece of the link before it
		link.Start, link.End = len(t.Bytes), len(t.Bytes)
		t.add(link)
	}
}

func (t *Text) add(link Link) { t.Links, t.targets = append(t.Links, link), t.targets+len(link.Target) }

// Flush empties t into out. Each link's target comes in place of the text that
// spells it, or else after the link's text.
func (t *Text) Flush(budget *limit.Budget, out Output) error {
	e := emitter{out: out, text: t.Bytes, sections: t.sections}
	links, held := joinPieces(t.Bytes, t.Links), t.held
	defer func() { budget.Release(held) }()
	t.Bytes, t.Links, t.sections, t.targets, t.held = t.Bytes[:0], t.Links[:0], nil, 0, 0
	if out.Links == nil {
		links = nil
	}
	for i := range links {
		s := search{text: e.text, links: links[i:]}
		s.eraseTarget()
		if err := budget.Work(int64(len(links[i].Target) + s.steps)); err != nil {
			return err
		}
	}
	for _, link := range links {
		if link.Target != "" && e.err == nil {
			e.link(link)
		}
	}
	e.textUpTo(len(e.text))
	e.flushLinks()
	return e.err
}

// An emitter passes on text and links by turns.
type emitter struct {
	out      Output
	err      error
	text     []byte
	done     int       // of text
	section  string    // at done
	sections []section // still to come
	targets  []byte    // not yet passed on
}

func (e *emitter) link(link Link) {
	end := max(link.End, e.done)
	for end < len(e.text) && !isSpace(e.text[end]) {
		end++
	}
	if e.textUpTo(end); link.script {
		if e.flushLinks(); e.err == nil {
			e.err = e.out.Text(e.section, []byte(link.Target))
		}
		return
	}
	// As in a browser, line ends and tabs inside a link are no part of it.
	for _, c := range []byte(strings.TrimFunc(link.Target, func(r rune) bool { return r <= ' ' })) {
		if c != '\n' && c != '\r' && c != '\t' {
			e.targets = append(e.targets, c)
		}
	}
	if e.targets = append(e.targets, '\n'); len(e.targets) > FlushSize {
		e.flushLinks()
	}
}

// FlushSize is how much text is worth passing on at once.
const FlushSize = 64 << 10

func (e *emitter) textUpTo(end int) {
	for len(e.sections) > 0 && e.sections[0].start < end {
		e.emit(e.sections[0].start)
		e.flushLinks()
		e.section, e.sections = e.sections[0].name, e.sections[1:]
	}
	e.emit(end)
}

func (e *emitter) emit(end int) {
	text := e.text[e.done:end:end]
	if e.done = end; len(bytes.TrimSpace(text)) == 0 {
		return
	}
	if e.flushLinks(); e.err == nil {
		e.err = e.out.Text(e.section, text)
	}
}

func (e *emitter) flushLinks() {
	if len(e.targets) > 0 && e.err == nil {
		e.err = e.out.Links(e.section, e.targets)
	}
	e.targets = e.targets[:0]
}
