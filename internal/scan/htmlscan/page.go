package htmlscan

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// Title returns the title of an HTML page, or "". It reads no further than that,
// unless the title depends on the page's charset.
func Title(body []byte, contentType string) string {
	if !IsHTML(contentType) {
		return ""
	}
	// A start that holds the title, and is UTF-8, tells the charset as well as the whole.
	if _, end := (Source{Text: body, contentType: contentType}).rawTitle(); end > 0 {
		if head := body[:indexFrom(body, min(max(end, headSize), len(body)), '<')]; utf8.Valid(head) {
			body = head
		}
	}
	title, _ := Read(body, contentType).rawTitle()
	return cleanTitle(title)
}

// rawTitle returns the title as it is written, and where it ends, or 0.
func (s Source) rawTitle() (title []byte, end int) {
	for w := s.walker(); w.next(); {
		if w.isStartOf("title") {
			return w.content, w.pos
		}
	}
	return nil, 0
}

// isStartOf reports whether the current tag begins an HTML element that is not inert.
func (w *walker) isStartOf(name string) bool {
	return string(w.name) == name && !w.closing && !w.isForeign && w.templates == 0
}

// Blocks returns the visible text of an HTML page, a block at a time and without
// the title. Words are one space apart, except in a <pre>.
func (s Source) Blocks() (blocks []string) {
	t := textWalk{walker: s.walker(), onBlock: func(text []byte, preformatted bool) {
		switch {
		case len(bytes.TrimSpace(text)) == 0:
		case preformatted:
			lines := strings.ReplaceAll(string(text), "\r\n", "\n")
			blocks = append(blocks, strings.TrimPrefix(lines, "\n")) // as browsers do
		default:
			blocks = append(blocks, string(CollapseSpaces(text)))
		}
	}}
	t.run()
	t.endBlockIn(0)
	return blocks
}

// CollapseSpaces trims text and puts one space between its words, in place.
func CollapseSpaces(text []byte) []byte {
	n, afterSpace := 0, 1
	for i := 0; i < len(text); i++ {
		c, isSpace := text[i], 0
		if c == 0xC2 || c-0xE1 < 3 { // how the spaces outside ASCII begin
			if r, size := utf8.DecodeRune(text[i:]); unicode.IsSpace(r) {
				c, i = ' ', i+size-1
			}
		}
		// Spaces come too irregularly for a branch: a second one is written, then overwritten.
		if c = oneSpace[c]; c == ' ' {
			isSpace = 1
		}
		text[n] = c
		n += 1 - isSpace&afterSpace
		afterSpace = isSpace
	}
	return text[:max(0, n-afterSpace)]
}

var oneSpace = func() (table [256]byte) {
	for c := range table {
		if table[c] = byte(c); c >= '\t' && c <= '\r' {
			table[c] = ' '
		}
	}
	return table
}()

// A Refresh sends a browser on to another page, or loads the same one again.
type Refresh struct {
	Delay  time.Duration
	Target string // unresolved, and empty for the same page
	Base   []byte // the <base href> in force, or nil
}

var refreshDelay = lazy.Regexp(`^\s*(\d+|\.)`)

// ParseRefresh reads a Refresh header, or the content of a meta refresh.
func ParseRefresh(content []byte) (r Refresh, ok bool) {
	number := bytes.TrimSpace(refreshDelay().Find(content))
	seconds, err := strconv.ParseFloat("0"+string(number), 64)
	if len(number) == 0 || err != nil {
		return r, false
	}
	return Refresh{Delay: time.Duration(min(seconds, math.MaxInt32)) * time.Second, Target: string(refreshTarget(content))}, true
}

// MetaRefresh returns the refresh that a browser with scripts would obey.
func MetaRefresh(body []byte, contentType string) (r Refresh, ok bool) {
	if !IsHTML(contentType) || !mayRefresh(body) {
		return r, false
	}
	var base []byte
	w := Read(body, contentType).walker()
	for w.scripting = true; !ok && w.next(); {
		if w.isStartOf("base") && base == nil {
			base = w.attr("href")
		} else if w.isStartOf("meta") && equalFold(w.attr("http-equiv"), "refresh") {
			r, ok = ParseRefresh(w.attr("content"))
		}
	}
	r.Base = base
	return r, ok
}

// mayRefresh spares most pages the walk, by the rarest letter of "http-equiv=refresh".
func mayRefresh(body []byte) bool {
	for _, q := range []byte("qQ") {
		for i := indexFrom(body, 0, q); i+len("quiv") < len(body); i = indexFrom(body, i+1, q) {
			if body[i+1] == 0 { // UTF-16
				return true
			}
			if equalFold(body[i:i+len("quiv")], "quiv") {
				value := bytes.TrimLeft(body[i+len("quiv"):], spaces+`="'`)
				if equalFold(value[:min(len(value), len("refresh"))], "refresh") {
					return true
				}
			}
		}
	}
	return false
}
