package termscan

import (
	"bufio"
	"slices"
)

// A scan is the state of one count. Its memory serves the next.
type scan struct {
	*Matcher
	converter converter
	reader    *bufio.Reader
	collapsed []byte // room for the text on its way to the normal form

	text    []byte   // in the normal form
	matched int      // how much of text the automaton has read
	states  []uint32 // room for the automaton's trace of a block
	ends    []uint32 // and for the places in it where a needle ends
	tallies []tally  // by term
	firsts  [][maxMatches]span
	windows [][]span // by term: where its expression may match
	found   []int    // the terms with a tally or a window

	// These are for Find.
	wantsTexts bool
	spelled    []byte // the text as it is shown
	shown      []byte // room for the parts of it that are
	texts      map[string]TextSet
	seen       map[uint64]struct{}
}

type tally struct {
	count int
	end   int // of the last match, in text
}

func newScan(m *Matcher) *scan {
	n, block := len(m.terms), blockSize+lanes*m.automaton.longest
	return &scan{
		Matcher: m, converter: converter{form: m.form}, states: make([]uint32, block), ends: make([]uint32, block),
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
	for s.matched < limit && len(s.needles) > 0 {
		states := s.states[:min(len(s.states), limit-s.matched)]
		s.automaton.trace(states, s.text, s.matched)
		// Hits come too irregularly for a branch, so they are first gathered without one.
		ends, n := s.ends[:len(states)], uint32(0)
		for i, state := range states {
			ends[n] = uint32(i)
			n += state & accepting
		}
		for _, i := range ends[:n] {
			s.hit(s.automaton.ending[states[i]/2], s.matched+int(i)+1)
		}
		s.matched += len(states)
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
		} else if at.start >= s.tallies[term].end && !s.splitsWord(s.text, at.start, end) {
			if s.tallies[term].count == 0 {
				s.found = append(s.found, term)
			}
			s.tally(term, at)
		}
	}
}

func (s *scan) tally(term int, at span) {
	t := &s.tallies[term]
	if t.count < maxMatches {
		s.firsts[term][t.count] = at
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
		if s.expressions[term] != nil {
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
	for _, w := range s.windows[term] {
		start, end := max(whole.start, w.start-1), min(whole.end, w.end+1)
		for _, found := range s.expressions[term].FindAllIndex(s.text[start:end], -1) {
			at := span{start + found[0], start + found[1]}
			if at.start == at.end || s.splitsWord(s.text, at.start, at.end) {
				continue
			}
			if s.tally(term, at); s.wantsTexts {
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
		s.tallies[term], s.windows[term] = tally{}, s.windows[term][:0]
	}
	s.text, s.found, s.matched = s.text[:0], s.found[:0], 0
	s.wantsTexts, s.spelled, s.texts = false, nil, nil
	s.scans.Put(s)
}
