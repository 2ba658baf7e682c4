// Package linked collects a document's text and its hyperlinks, and passes them
// on in order, so that a link whose text is its own target appears once.
package linked

import (
	"bytes"
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// A Link is a hyperlink on the text from Start up to End, which may be none.
type Link struct {
	Start, End int
	Target     string

	script bool // Target is text that may have URLs in it, and not a URL
}

// LinkSize is the memory that a Link takes beside its target.
const LinkSize = 40

// A Text is a stretch of a document.
type Text struct {
	Bytes []byte
	Links []Link

	sections []section // in order
	targets  int       // their length
	held     int       // memory that the budget knows of
}

// Size is how long t is, with its links.
func (t *Text) Size() int { return len(t.Bytes) + LinkSize*len(t.Links) + t.targets/copies }

// copies is how many of a text there may be, as it grows and as it is passed on.
const copies = 4

// Charge tells budget of the memory that t takes once it has more bytes.
func (t *Text) Charge(budget *limit.Budget, more int) error {
	extra := copies*(t.Size()+more) - t.held
	if extra <= 0 {
		return nil
	}
	t.held += extra
	return budget.Hold(extra)
}

// DropLastWord is for a text that broke off, perhaps inside a host.
func (t *Text) DropLastWord() {
	word := t.Bytes[bytes.LastIndexAny(t.Bytes, " \t\n")+1:]
	blank(word)
}

// joinPieces makes one link of those that a change of style or line split.
func joinPieces(text []byte, links []Link) []Link {
	slices.SortStableFunc(links, func(a, b Link) int { return cmp.Compare(a.Start, b.Start) })
	joined := links[:0]
	for _, link := range links {
		if n := len(joined) - 1; n >= 0 && joined[n].Target == link.Target {
			if gap := link.Start - joined[n].End; gap <= 0 || gap == 1 && isSpace(text[link.Start-1]) {
				joined[n].End = max(joined[n].End, link.End)
				continue
			}
		}
		joined = append(joined, link)
	}
	return joined
}

// A search looks for the text that spells the target of links[0].
type search struct {
	text  []byte
	links []Link
	steps int
}

const (
	freeSteps    = 2 << 10 // for one link, beside stepsPerByte of its target: above any real one
	stepsPerByte = 16
	lookAhead    = 8 // links that may come between the pieces of one
)

func (s *search) mayGoOn() bool { return s.steps < freeSteps+stepsPerByte*len(s.links[0].Target) }

// eraseTarget blanks out the target where it is spelled on or across the link.
func (s *search) eraseTarget() {
	link := s.links[0]
	if link.Start == link.End {
		return
	}
	for _, spelling := range spellings(link.Target) {
		start := link.Start
		for start > 0 && link.Start-start < len(spelling) && !isSpace(s.text[start-1]) {
			start--
		}
		for ; start < link.End && s.mayGoOn(); start++ {
			if s.steps++; lower(s.text[start]) == lower(spelling[0]) && s.erase(start, spelling) {
				return
			}
		}
	}
}

// spellings returns the ways that a document may show target.
func spellings(target string) []string {
	target = strings.TrimSuffix(strings.TrimSpace(target), "/")
	if target == "" {
		return nil
	}
	if !strings.Contains(target, "%") && !strings.Contains(target, "xn--") {
		return []string{target}
	}
	readable, err := url.PathUnescape(target)
	if err != nil {
		readable = target
	}
	if u, err := url.Parse(target); err == nil {
		if host, err := idna.ToUnicode(u.Hostname()); err == nil {
			readable = strings.Replace(readable, u.Hostname(), host, 1)
		}
	}
	return []string{target, readable}
}

// erase blanks out want if the text spells it from start on. It may be spread
// over lines, and go on in a later link past a footer or another column.
func (s *search) erase(start int, want string) bool {
	var pieces []Link
	at, link := start, 0
	for len(want) > 0 && s.mayGoOn() {
		s.steps++
		switch rest := s.text[at:]; {
		case len(rest) > 0 && lower(rest[0]) == lower(want[0]):
			at, want = at+1, want[1:]
		case len(rest) > 0 && isSpace(rest[0]) || bytes.HasPrefix(rest, []byte("-\n")):
			at++
		default:
			// If this piece is used up, try the next.
			end, next := s.links[link].End, s.nextPiece(link)
			if at < end-1 || next < 0 {
				return false
			}
			pieces = append(pieces, Link{Start: start, End: min(at, end)})
			start, at, link = s.links[next].Start, s.links[next].Start, next
		}
	}
	if at < len(s.text) && s.text[at] == '/' {
		at++
	}
	if len(want) > 0 || at <= s.links[0].Start || at != s.links[link].End && goesOn(s.text[at:]) {
		return false
	}
	for _, piece := range append(pieces, Link{Start: start, End: at}) {
		blank(s.text[piece.Start:piece.End])
	}
	for next := s.nextPiece(0); next > 0 && s.links[next].Start < at; next = s.nextPiece(next) {
		s.links[next].Target = ""
	}
	return true
}

// nextPiece returns the first link after links[i] with the same target, or -1.
func (s *search) nextPiece(i int) int {
	for j := i + 1; j < min(len(s.links), i+lookAhead); j++ {
		if s.links[j].Target == s.links[0].Target && s.links[j].Start >= s.links[i].End {
			return j
		}
	}
	return -1
}

// goesOn reports whether rest makes the URL before it a longer one.
func goesOn(rest []byte) bool {
	if len(rest) > 1 && strings.IndexByte(".-_:/?#&=%", rest[0]) >= 0 {
		rest = rest[1:]
	}
	return len(rest) > 0 && ('a' <= lower(rest[0]) && lower(rest[0]) <= 'z' || '0' <= rest[0] && rest[0] <= '9')
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func blank(text []byte) {
	for i := range text {
		text[i] = ' '
	}
}
