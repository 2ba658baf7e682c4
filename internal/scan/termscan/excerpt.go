package termscan

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const (
	maxMatches   = 3   // of each term that Find shows
	maxMatchSize = 300 // in bytes; a longer one is cut
	contextSize  = 40  // the most bytes shown on each side
)

// matches returns the first few matches of each term.
func (s *scan) matches() Matches {
	total, termsFound := 0, 0
	for _, term := range s.found {
		total += min(s.tallies[term].count, maxMatches)
		termsFound += min(s.tallies[term].count, 1)
	}
	if total == 0 {
		return Matches{}
	}
	// Where the contexts would cover most of the text, they share a copy of all of it.
	isDense := total*2*contextSize > len(s.spelled)
	s.shown = s.shown[:0]
	if isDense {
		s.shown = append(s.shown, s.spelled...)
	}
	m := Matches{terms: s.terms, places: make([]place, 0, total), termsFound: termsFound}
	for _, term := range s.found {
		// Where every occurrence of a term is a match, the last one tells whether a context has another.
		isEveryOne, last := !s.opts.WholeWord && !s.wantsLast && (!s.hasRegexp || s.expressions[term] == nil), span{}
		for _, at := range s.firsts[term][:min(s.tallies[term].count, maxMatches)] {
			text, offset := s.locate(at, maxMatchSize), 0
			context := s.contextOf(text)
			if !isEveryOne || last.end > context.start {
				context.start = s.pastTheSame(context.start, text)
			}
			last = text
			if !isDense {
				offset, s.shown = len(s.shown)-context.start, append(s.shown, s.spelled[context.start:context.end]...)
			}
			m.places = append(m.places, place{
				term: int32(term), start: int32(context.start + offset),
				before: uint8(text.start - context.start), size: uint16(text.end - text.start), after: uint8(context.end - text.end),
			})
		}
	}
	replaceBreaks(s.shown)
	m.shown = string(s.shown)
	if s.form != nil && !s.converter.sawInvalid && bytes.IndexByte(s.shown, 0) < 0 {
		return m
	}
	byTerm := Unpack[Match](m)
	for _, matches := range byTerm {
		for i, match := range matches {
			matches[i] = Match{tidy(match.Text), tidy(match.Context)}
		}
	}
	return Pack(byTerm)
}

// tidy returns s on one line, and fit for JSON in a database, which holds no NUL.
func tidy(s string) string {
	s = strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\uFFFD"), "\uFFFD")
	var room [4 * contextSize]byte
	if line := appendCollapsed(room[:0], []byte(s)); string(line) != s {
		return strings.ReplaceAll(string(line), string(normalBreak), " ")
	}
	return s
}

// locate returns the stretch of the spelled text that became text[at.start:at.end], cut to about most bytes.
func (s *scan) locate(at span, most int) span {
	if len(s.converter.shifts) > 0 {
		at = span{s.sourceOf(at.start), s.sourceOf(at.end)}
	}
	at.end = min(at.end, at.start+most)
	for limit := at.start - utf8.UTFMax; at.start > max(0, limit) && at.start < len(s.spelled) && !utf8.RuneStart(s.spelled[at.start]); {
		at.start--
	}
	for limit := at.end + utf8.UTFMax; at.end < min(limit, len(s.spelled)) && !utf8.RuneStart(s.spelled[at.end]); {
		at.end++
	}
	return at
}

func (s *scan) sourceOf(normal int) int {
	shifts := s.converter.shifts
	next := 0 // the first shift after normal
	for n := len(shifts); n > 0; n /= 2 {
		// All ones if that shift is not after normal. A branch here could not be predicted.
		isBefore := (shifts[next+n/2].normal - normal - 1) >> 63
		next += (n - n/2) & isBefore
	}
	source := normal
	if next > 0 {
		source += shifts[next-1].source - shifts[next-1].normal
	}
	if next < len(shifts) { // it may lie inside what one character became
		source = min(source, shifts[next].source-1)
	}
	return source
}

// contextOf widens a stretch of the spelled text by whole words, or in a script
// without spaces by whole characters.
func (s *scan) contextOf(at span) span {
	text := s.spelled
	start, end := max(0, at.start-contextSize), min(len(text), at.end+contextSize)
	if start > 0 {
		if i := firstSpace(text[start-1 : at.start-contextSize/4]); i >= 0 {
			start += i
		}
	}
	if end < len(text) {
		if i := lastSpace(text[at.end+contextSize/4 : end+1]); i >= 0 {
			end = at.end + contextSize/4 + i
		}
	}
	for start < at.start && (text[start] <= ' ' || !utf8.RuneStart(text[start])) {
		start++
	}
	for end > at.end && (text[end-1] <= ' ' || end < len(text) && !utf8.RuneStart(text[end])) {
		end--
	}
	return span{start, end}
}

// pastTheSame moves the start of a match's context past any word that holds the
// same text, so that the first such text in a context is always the match.
func (s *scan) pastTheSame(start int, at span) int {
	text := s.spelled
	for start < at.start {
		same := start + bytes.Index(text[start:at.end], text[at.start:at.end])
		if same == at.start {
			break
		}
		start = at.start
		if i := firstSpace(text[same:at.start]); i >= 0 {
			start = same + i + 1
		}
	}
	for start < at.start && text[start] <= ' ' {
		start++
	}
	return start
}
