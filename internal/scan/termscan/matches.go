package termscan

import (
	"math"
	"slices"
	"strings"
)

// Found is what matched in a text. It does not refer to that text.
type Found struct {
	Matches Matches
	Texts   map[string]TextSet // for each expression that matched
}

// A Match is one place where a term was found, in valid UTF-8 and on one line.
// A urltrack.Excerpt has the same underlying type.
type Match = struct {
	Text    string `json:"text"`    // as the text spells it
	Context string `json:"context"` // Text with a few words on each side; it is the first Text in that
}

// Matches are the first few of each term. A page may have thousands, so they are
// packed as offsets, which cost the garbage collector nothing. They are never changed.
type Matches struct {
	terms      []string
	shown      string
	places     []place // those of one term are together
	termsFound int
}

type place struct {
	term, start   int32  // in terms, and in shown
	size          uint16 // of the text
	before, after uint8  // the sizes of its context
}

// Pack is the reverse of [Unpack]. It drops a context that Find could not have given.
func Pack[M ~Match](byTerm map[string][]M) (m Matches) {
	var shown strings.Builder
	for term, matches := range byTerm {
		for _, match := range matches {
			text, context := Match(match).Text, Match(match).Context
			before := strings.Index(context, text)
			after := len(context) - before - len(text)
			if before < 0 || max(before, after) > math.MaxUint8 || len(text) > math.MaxUint16 {
				text = text[:min(len(text), math.MaxUint16)]
				context, before, after = text, 0, 0
			}
			m.places = append(m.places, place{int32(len(m.terms)), int32(shown.Len()), uint16(len(text)), uint8(before), uint8(after)})
			shown.WriteString(context)
		}
		m.terms = append(m.terms, term)
	}
	m.shown, m.termsFound = shown.String(), len(m.terms)
	return m
}

// Unpack returns the matches by their term, or nil if there are none.
func Unpack[M ~Match](m Matches) map[string][]M {
	if len(m.places) == 0 {
		return nil
	}
	all := make([]M, len(m.places))
	for i, p := range m.places {
		context := m.shown[p.start:][:int(p.before)+int(p.size)+int(p.after)]
		all[i] = M{context[p.before:][:p.size], context}
	}
	byTerm := make(map[string][]M, m.termsFound)
	for start, end := 0, 1; start < len(all); end++ {
		if term := m.places[start].term; end == len(all) || m.places[end].term != term {
			byTerm[m.terms[term]], start = all[start:end:end], end
		}
	}
	return byTerm
}

// TermsFound returns how many terms have a match.
func (m Matches) TermsFound() int { return m.termsFound }

// Promote returns m with a new match first for each term that has changed. It is one of
// fresh, which are from the blocks that are new: the first that earlier lacks, or the last.
func (m Matches) Promote(fresh, earlier Matches, hasChanged func(term string) bool) Matches {
	if !slices.ContainsFunc(fresh.places, func(p place) bool { return hasChanged(fresh.terms[p.term]) }) {
		return m
	}
	byTerm, known := Unpack[Match](m), Unpack[Match](earlier)
	for term, candidates := range Unpack[Match](fresh) {
		firsts := byTerm[term]
		if firsts == nil || !hasChanged(term) {
			continue
		}
		match := candidates[len(candidates)-1]
		if i := slices.IndexFunc(candidates, func(c Match) bool { return !slices.Contains(known[term], c) }); i >= 0 {
			match = candidates[i]
		}
		// Among the first, the same match has the words of the blocks round it too.
		if i := slices.IndexFunc(firsts, func(first Match) bool { return isWithin(match, first) }); i >= 0 {
			match = firsts[i]
			firsts = slices.Delete(firsts, i, i+1)
		}
		byTerm[term] = slices.Insert(firsts[:min(len(firsts), maxMatches-1)], 0, match)
	}
	return Pack(byTerm)
}

// isWithin reports whether other is the same match as m, with as much context or more.
func isWithin(m, other Match) bool {
	before, after, _ := strings.Cut(m.Context, m.Text)
	otherBefore, otherAfter, _ := strings.Cut(other.Context, other.Text)
	return m.Text == other.Text && strings.HasSuffix(otherBefore, before) && strings.HasPrefix(otherAfter, after)
}
