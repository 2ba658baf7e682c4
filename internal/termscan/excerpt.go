package termscan

import (
	"bytes"
	"sort"
	"strings"
	"unicode/utf8"
)

const (
	maxMatches   = 3   // of each term that Find shows
	maxMatchSize = 300 // in bytes; a longer one is cut
	contextSize  = 40  // the most bytes shown on each side
)

// Found is what matched in a text. It does not refer to that text.
type Found struct {
	Matches []Match            // the first few of each term, which are together
	Texts   map[string]TextSet // for each expression that matched
}

// A Match is one place where a term was found, in valid UTF-8 and on one line.
type Match struct {
	Term    string
	Text    string // as the text spells it
	Context string // Text with a few words on each side
}

// ByTerm groups matches by their term, in the caller's own type. It returns nil for none.
func ByTerm[T any](matches []Match, convert func(Match) T) map[string][]T {
	if len(matches) == 0 {
		return nil
	}
	all, terms := make([]T, len(matches)), 0
	for i, m := range matches {
		if all[i] = convert(m); i == 0 || m.Term != matches[i-1].Term {
			terms++
		}
	}
	groups := make(map[string][]T, terms)
	for start, end := 0, 1; start < len(matches); end++ {
		if end == len(matches) || matches[end].Term != matches[start].Term {
			groups[matches[start].Term], start = all[start:end:end], end
		}
	}
	return groups
}

// matches returns the first few matches of each term. Their strings are cut from
// one, as a page may have thousands.
func (s *scan) matches() []Match {
	total := 0
	for _, term := range s.found {
		total += min(s.tallies[term].count, maxMatches)
	}
	if total == 0 {
		return nil
	}
	type place struct{ text, context span }
	places := make([]place, 0, total)
	// Where the contexts would cover most of the text, they share a copy of all of it.
	isDense := total*2*contextSize > len(s.spelled)
	shown := s.spelled
	if !isDense {
		shown = s.shown[:0]
	}
	matches := make([]Match, 0, total)
	for _, term := range s.found {
		for _, at := range s.firsts[term][:min(s.tallies[term].count, maxMatches)] {
			text := s.locate(at)
			context := s.contextOf(text)
			if !isDense {
				offset := len(shown) - context.start
				shown = append(shown, s.spelled[context.start:context.end]...)
				text, context = span{text.start + offset, text.end + offset}, span{context.start + offset, context.end + offset}
				s.shown = shown
			}
			places, matches = append(places, place{text, context}), append(matches, Match{Term: s.terms[term]})
		}
	}
	all := strings.ReplaceAll(string(shown), string(normalBreak), " ")
	isTidy := s.form != nil && utf8.ValidString(all) && strings.IndexByte(all, 0) < 0
	for i, p := range places {
		m := &matches[i]
		if m.Text, m.Context = all[p.text.start:p.text.end], all[p.context.start:p.context.end]; !isTidy {
			m.Text, m.Context = tidy(m.Text), tidy(m.Context)
		}
	}
	return matches
}

// tidy returns s on one line, and fit for JSON in a database, which holds no NUL.
func tidy(s string) string {
	s = strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\uFFFD"), "\uFFFD")
	return string(bytes.ReplaceAll(appendCollapsed(nil, []byte(s)), []byte{normalBreak}, []byte{' '}))
}

// locate returns the stretch of the spelled text that became text[at.start:at.end].
func (s *scan) locate(at span) span {
	if len(s.converter.shifts) > 0 {
		at = span{s.sourceOf(at.start), s.sourceOf(at.end)}
	}
	at.end = min(at.end, at.start+maxMatchSize)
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
	next := sort.Search(len(shifts), func(i int) bool { return shifts[i].normal > normal })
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
		for i := start - 1; i < at.start-contextSize/4; i++ {
			if text[i] <= ' ' {
				start = i
				break
			}
		}
	}
	if end < len(text) {
		for i := end; i >= at.end+contextSize/4; i-- {
			if text[i] <= ' ' {
				end = i
				break
			}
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
