// Package termscan counts many search terms in one pass over UTF-8 text.
package termscan

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	// maxTermBytes bounds the terms' total size, and so the automaton's.
	maxTermBytes = 4 << 20
	// A stream is read in chunks, and matched in blocks that fit the processor's cache.
	chunkSize, blockSize = 64 << 10, 4 << 10
)

// Options say what counts as a match.
type Options struct {
	CaseSensitive bool
	WholeWord     bool
	Verbatim      bool // compare bytes, with no normal form
}

// A Matcher counts a fixed list of terms. It is safe for concurrent use.
type Matcher struct {
	terms     []string
	literals  []string // each term's normal form, or what its regexp requires
	regexps   map[int]*regexp.Regexp
	automaton *automaton
	form      *form // nil if verbatim
	wholeWord bool
	scans     sync.Pool
}

// New compiles terms, ignoring repeats. One that starts with "re:" is a regular expression.
func New(terms []string, opts Options) (*Matcher, error) {
	m := &Matcher{regexps: map[int]*regexp.Regexp{}, wholeWord: opts.WholeWord}
	switch {
	case opts.Verbatim:
	case opts.CaseSensitive:
		m.form = casedForm
	default:
		m.form = foldedForm
	}
	seen, size := make(map[string]bool, len(terms)), 0
	for _, term := range terms {
		if seen[term] {
			continue
		}
		seen[term] = true
		if size += len(term); size > maxTermBytes {
			return nil, fmt.Errorf("the terms are over %d MiB in all", maxTermBytes>>20)
		}
		if err := m.add(term); err != nil {
			return nil, fmt.Errorf("term %q: %w", term, err)
		}
	}
	if len(m.terms) == 0 {
		return nil, errors.New("no terms to count")
	}
	m.automaton = newAutomaton(m.literals)
	m.scans.New = func() any {
		states := make([]uint32, blockSize+4*m.automaton.longest)
		return &scan{Matcher: m, states: states, tallies: make([]tally, len(m.terms)), clusters: clusterCache{}}
	}
	return m, nil
}

func (m *Matcher) add(term string) (err error) {
	expr, isRegexp := strings.CutPrefix(term, "re:")
	literal := expr
	if m.form != nil {
		literal = m.form.of(literal)
	}
	if strings.TrimSpace(literal) == "" {
		return errors.New("nothing to search for")
	}
	if isRegexp {
		if m.regexps[len(m.terms)], literal, err = compile(expr, m.form, m.wholeWord); err != nil {
			return err
		}
	}
	m.terms, m.literals = append(m.terms, term), append(m.literals, literal)
	return nil
}

// Terms returns the distinct terms, in the order given.
func (m *Matcher) Terms() []string { return slices.Clone(m.terms) }

// Count returns how often each term that occurs in text does so.
func (m *Matcher) Count(text []byte) map[string]int {
	s := m.scans.Get().(*scan)
	s.write(text)
	return s.finish()
}

// CountReader is Count for a stream. It holds only a small part of the text at
// a time, unless a term is a regular expression.
func (m *Matcher) CountReader(r io.Reader) (map[string]int, error) {
	s := m.scans.Get().(*scan)
	keep := utf8.UTFMax + m.automaton.longest
	chunks := bufio.NewScanner(r)
	chunks.Buffer(nil, chunkSize)
	chunks.Split(wholeRunes)
	for chunks.Scan() {
		s.write(chunks.Bytes())
		if len(m.regexps) == 0 && len(s.text) > 2*keep+chunkSize {
			s.match(len(s.text) - 2*maxCluster) // what follows may still change
			s.discard(s.matched - keep)
		}
	}
	counts := s.finish()
	if err := chunks.Err(); err != nil {
		return nil, err
	}
	return counts, nil
}

// wholeRunes is a [bufio.SplitFunc] that takes all but an unfinished character.
func wholeRunes(data []byte, atEOF bool) (n int, token []byte, _ error) {
	n = len(data)
	for i := n - 1; !atEOF && i >= max(0, len(data)-utf8.UTFMax); i-- {
		if !utf8.FullRune(data[i:]) {
			n = i
		}
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}

// A scan is the state of one count.
type scan struct {
	*Matcher
	text     []byte   // in the normal form
	matched  int      // how much of text the automaton has read
	states   []uint32 // room for the automaton's trace of a block
	tallies  []tally  // by term
	found    []int    // the terms whose tally is not zero
	clusters clusterCache
}

type tally struct {
	count int
	end   int // of the last match, in text
}

func (s *scan) write(text []byte) {
	if s.form == nil {
		s.text = append(s.text, text...)
	} else {
		s.text = s.form.append(s.text, text, s.clusters)
	}
}

// match tallies the literals that end in text[:limit].
func (s *scan) match(limit int) {
	for s.matched < limit {
		states := s.states[:min(len(s.states), limit-s.matched)]
		s.automaton.trace(states, s.text, s.matched)
		for i, state := range states {
			if state >= accepting {
				s.tally(s.automaton.longestAt(state), s.matched+i+1)
			}
		}
		s.matched += len(states)
	}
}

// tally counts the literal id, which ends at end, and the shorter ones that do too.
func (s *scan) tally(id uint32, end int) {
	for ; id != 0; id = s.automaton.shorter[id] {
		term := int(id - 1)
		t, start := &s.tallies[term], end-len(s.literals[term])
		if start < t.end || s.splitsWord(s.text, start, end) && s.regexps[term] == nil {
			continue
		}
		if t.count == 0 {
			s.found = append(s.found, term)
		}
		t.count, t.end = t.count+1, end
	}
}

// discard forgets the first n bytes of the text.
func (s *scan) discard(n int) {
	s.text = slices.Delete(s.text, 0, n)
	s.matched -= n
	for _, term := range s.found {
		s.tallies[term].end = max(0, s.tallies[term].end-n)
	}
}

// finish returns the counts, and puts s back in the pool.
func (s *scan) finish() map[string]int {
	s.match(len(s.text))
	counts := make(map[string]int, len(s.found))
	for term, re := range s.regexps {
		if s.literals[term] == "" || s.tallies[term].count > 0 {
			s.tallies[term].count = 0
			if n := s.countRegexp(re); n > 0 {
				counts[s.terms[term]] = n
			}
		}
	}
	for _, term := range s.found {
		if n := s.tallies[term].count; n > 0 {
			counts[s.terms[term]] = n
		}
		s.tallies[term] = tally{}
	}
	s.text, s.found, s.matched = s.text[:0], s.found[:0], 0
	s.scans.Put(s)
	return counts
}

func (s *scan) countRegexp(re *regexp.Regexp) (n int) {
	text := s.text
	if s.form != nil {
		text = bytes.Trim(text, " ") // so that ^ and $ are next to the first and last word
	}
	for _, at := range re.FindAllIndex(text, -1) {
		if at[0] < at[1] && !s.splitsWord(text, at[0], at[1]) {
			n++
		}
	}
	return n
}

// splitsWord reports whether whole words are wanted and text[start:end] is not that.
func (m *Matcher) splitsWord(text []byte, start, end int) bool {
	return m.wholeWord && (insideWord(text, start) || insideWord(text, end))
}

func insideWord(text []byte, i int) bool {
	before, _ := utf8.DecodeLastRune(text[:i])
	after, _ := utf8.DecodeRune(text[i:])
	return isWordRune(before) && isWordRune(after)
}

// unspaced are the scripts that put no spaces between words, so that a word may
// end after any of their characters.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
	{R16: []unicode.Range16{{Lo: 'ー', Hi: 'ー', Stride: 1}}}, // shared by both kana
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) &&
		!unicode.In(r, unspaced...) && !unicode.Is(unicode.Variation_Selector, r)
}
