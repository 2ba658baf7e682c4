package termscan

import (
	"bufio"
	"math/bits"
	"slices"
)

// A scan is the state of one count. Its memory serves the next.
type scan struct {
	*Matcher
	converter converter
	reader    *bufio.Reader
	collapsed []byte // room for the text on its way to the normal form

	text    []byte             // in the normal form
	matched int                // how much of text the automaton has read
	state   uint32             // and where that has left it
	tallies []tally            // by term
	firsts  [][maxMatches]span // by term; apart, so that the tallies stay in the cache
	windows [][]span           // by term: where its expression may match
	found   []int              // the terms with a tally or a window

	// These are for Find.
	wantsTexts bool
	wantsLast  bool   // in the last place of firsts
	spelled    []byte // the text as it is shown
	shown      []byte // room for the parts of it that are
	texts      map[string]TextSet
	seen       map[uint64]struct{}

	path path // room for the automaton's trace of a block
}

type tally struct {
	count int
	end   int // of the last match, in text
}

func newScan(m *Matcher) *scan {
	n := len(m.terms)
	return &scan{
		Matcher: m, converter: converter{form: m.form},
		tallies: make([]tally, n), firsts: make([][maxMatches]span, n), windows: make([][]span, n),
	}
}

// write adds to the text, and returns what the converter's shifts refer to.
func (s *scan) write(text []byte) (spelled []byte) {
	if s.form == nil {
		s.text = append(s.text, text...)
		return text
	}
	s.collapsed = appendCollapsed(s.collapsed[:0], text)
	s.text = s.converter.append(s.text, s.collapsed)
	return s.collapsed
}

// match takes the needles that end in text[:limit].
func (s *scan) match(limit int) {
	s.text = slices.Grow(s.text, blockSize)
	for s.matched < limit && len(s.needles) > 0 {
		n := min(blockSize, limit-s.matched)
		s.automaton.trace(&s.path, s.text[s.matched:][:n], s.state)
		for start := 0; start < n; start += 64 {
			for ends := s.path.acceptingFrom(start, n); ends != 0; ends &= ends - 1 {
				i := start + bits.TrailingZeros64(ends)
				s.hit(s.automaton.ending[s.path.states[i]/2], s.matched+i+1)
			}
		}
		s.matched, s.state = s.matched+n, s.path.states[n-1]
	}
}

// hit takes the needle id, which ends at end, and the shorter ones that do too.
func (s *scan) hit(id uint32, end int) {
	for ; id != 0; id = s.automaton.shorter[id] {
		n := s.needles[id-1]
		term, at := int(n.term), span{end - int(n.size), end}
		if s.hasRegexp && s.expressions[term] != nil {
			if len(s.windows[term]) == 0 {
				s.found = append(s.found, term)
			}
			s.windows[term] = s.expressions[term].clue.addWindow(s.windows[term], s.text, at)
		} else if t := &s.tallies[term]; at.start >= t.end && !s.splitsWord(s.text, at.start, end) {
			if t.count == 0 {
				s.found = append(s.found, term)
			}
			s.add(term, at)
		}
	}
}

func (s *scan) add(term int, at span) {
	t := &s.tallies[term]
	if t.count < maxMatches || s.wantsLast {
		s.firsts[term][min(t.count, maxMatches-1)] = at
	}
	t.count, t.end = t.count+1, at.end
}

// discard forgets the first n bytes of the text.
func (s *scan) discard(n int) {
	s.text = slices.Delete(s.text, 0, n)
	s.matched -= n
	for _, term := range s.found {
		s.tallies[term].end = max(0, s.tallies[term].end-n)
	}
}

// counts reads the rest of the text, and returns the counts.
func (s *scan) counts() map[string]int {
	s.match(len(s.text))
	for _, term := range s.clueless {
		s.found, s.windows[term] = append(s.found, term), append(s.windows[term], span{0, len(s.text)})
	}
	counts := make(map[string]int, len(s.found))
	for _, term := range s.found {
		if s.hasRegexp && s.expressions[term] != nil {
			s.runExpression(term)
		}
		if n := s.tallies[term].count; n > 0 {
			counts[s.terms[term]] = n
		}
	}
	return counts
}

// runExpression tallies an expression's matches in its windows.
func (s *scan) runExpression(term int) {
	whole := span{0, len(s.text)}
	if s.form != nil && len(s.text) > 1 { // so that ^ and $ are next to the first and last word
		if isSpace(s.text[0]) {
			whole.start++
		}
		if isSpace(s.text[whole.end-1]) {
			whole.end--
		}
	}
	var set TextSet
	expr := s.expressions[term]
	for _, w := range s.windows[term] {
		for at := range expr.matchesIn(s.text, span{max(whole.start, w.start-1), min(whole.end, w.end+1)}) {
			if at.start == at.end || s.splitsWord(s.text, at.start, at.end) {
				continue
			}
			s.add(term, at)
			if s.wantsTexts && expr.bound == nil { // a number is news only as it crosses its bound
				s.addText(&set, at)
			}
		}
	}
	if set.Texts != nil {
		if s.texts == nil {
			s.texts = map[string]TextSet{}
		}
		s.texts[s.terms[term]] = set
	}
}

// end puts s back in the pool.
func (s *scan) end() {
	for _, term := range s.found {
		s.tallies[term] = tally{}
		if s.hasRegexp {
			s.windows[term] = s.windows[term][:0]
		}
	}
	s.text, s.found, s.matched, s.state = s.text[:0], s.found[:0], 0, 0
	s.wantsTexts, s.wantsLast, s.spelled, s.texts = false, false, nil, nil
	s.scans.Put(s)
}
