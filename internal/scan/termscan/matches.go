package termscan

import (
	"iter"
	"slices"
	"strings"
)

// Found is what matched in a text. It does not refer to that text.
type Found struct {
	Matches Matches
	Texts   map[string]TextSet // for each expression that matched
}

// A Match is one place where a term was found, in valid UTF-8 and on one line.
type Match struct {
	Term    string
	Text    string // as the text spells it
	Context string // Text with a few words on each side; it is the first Text in that
}

// Matches are the first few of each term, which are together. A page may have
// thousands, so they are held as offsets, which cost the garbage collector nothing.
type Matches struct {
	terms      []string
	shown      string
	places     []place
	termsFound int // at most
}

type place struct {
	term          int32    // in terms
	text, context [2]int32 // in shown
}

// Collect returns a list of matches as Matches.
func Collect(list []Match) (m Matches) {
	var shown strings.Builder
	add := func(s string) [2]int32 {
		shown.WriteString(s)
		return [2]int32{int32(shown.Len() - len(s)), int32(shown.Len())}
	}
	for i, match := range list {
		if i == 0 || match.Term != list[i-1].Term {
			m.terms = append(m.terms, match.Term)
		}
		m.places = append(m.places, place{int32(len(m.terms) - 1), add(match.Text), add(match.Context)})
	}
	m.shown, m.termsFound = shown.String(), len(m.terms)
	return m
}

// All yields the matches.
func (m Matches) All() iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for _, p := range m.places {
			if !yield(Match{m.terms[p.term], m.shown[p.text[0]:p.text[1]], m.shown[p.context[0]:p.context[1]]}) {
				return
			}
		}
	}
}

// KeepOnly drops the matches of the terms that have no count.
func (m *Matches) KeepOnly(counts map[string]int) {
	term, isCounted := int32(-1), false
	m.places = slices.DeleteFunc(m.places, func(p place) bool {
		if p.term != term {
			term, isCounted = p.term, counts[m.terms[p.term]] != 0
		}
		return !isCounted
	})
}

// ByTerm groups matches by their term. It returns nil for none.
func ByTerm[T any](m Matches, excerpt func(text, context string) T) map[string][]T {
	if len(m.places) == 0 {
		return nil
	}
	all := make([]T, len(m.places))
	for i := range m.places {
		p := &m.places[i]
		all[i] = excerpt(m.shown[p.text[0]:p.text[1]], m.shown[p.context[0]:p.context[1]])
	}
	groups := make(map[string][]T, m.termsFound)
	for start, end := 0, 1; start < len(all); end++ {
		if term := m.places[start].term; end == len(all) || m.places[end].term != term {
			groups[m.terms[term]], start = all[start:end:end], end
		}
	}
	return groups
}

// Promote returns m with a new match first for each term that has changed. It is one of
// fresh, which are from the blocks that are new: the first that earlier lacks, or the last.
func (m Matches) Promote(fresh, earlier Matches, hasChanged func(term string) bool) Matches {
	known, news := map[Match]bool{}, map[string]Match{}
	for match := range earlier.All() {
		known[match] = true
	}
	for match := range fresh.All() {
		if chosen, ok := news[match.Term]; hasChanged(match.Term) && (!ok || known[chosen]) {
			news[match.Term] = match
		}
	}
	if len(news) == 0 {
		return m
	}
	var list []Match
	for _, firsts := range m.byTerm() {
		if match, ok := news[firsts[0].Term]; ok {
			// Among the first, the same match has the words of the blocks round it too.
			if i := slices.IndexFunc(firsts, match.isWithin); i >= 0 {
				match = firsts[i]
				firsts = slices.Delete(firsts, i, i+1)
			}
			firsts = slices.Insert(firsts[:min(len(firsts), maxMatches-1)], 0, match)
		}
		list = append(list, firsts...)
	}
	return Collect(list)
}

func (m Matches) byTerm() (groups [][]Match) {
	for match := range m.All() {
		if len(groups) == 0 || groups[len(groups)-1][0].Term != match.Term {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], match)
	}
	return groups
}

// isWithin reports whether other is the same match, with as much context or more.
func (m Match) isWithin(other Match) bool {
	before, after, _ := strings.Cut(m.Context, m.Text)
	otherBefore, otherAfter, _ := strings.Cut(other.Context, other.Text)
	return m.Text == other.Text && strings.HasSuffix(otherBefore, before) && strings.HasPrefix(otherAfter, after)
}
