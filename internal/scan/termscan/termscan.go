// Package termscan counts many search terms in one pass over UTF-8 text, in which
// a form feed parts blocks that a plain term does not match across.
package termscan

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Rules goes up with every release that counts ordinary pages differently.
const Rules = 2

const (
	// maxTermBytes bounds the terms' total size, and so the automaton's.
	maxTermBytes = 4 << 20
	// chunkSize is how much of a stream is read at a time.
	chunkSize = 64 << 10
)

// Options say what counts as a match.
type Options struct {
	CaseSensitive bool
	WholeWord     bool
	Verbatim      bool // compare bytes, with no normal form
}

// A Matcher counts a fixed list of terms. It is safe for concurrent use.
type Matcher struct {
	terms       []string
	expressions []*expression // by term, and nil for a plain one
	hasRegexp   bool
	clueless    []int // the expressions that must read the whole text

	needles   []needle // by their number in the automaton, less one
	automaton *automaton

	opts  Options
	form  *form // nil if verbatim
	scans sync.Pool
}

// A needle is a plain term's normal form, or a literal of an expression's clue.
type needle struct{ term, size int32 }

// New compiles terms, ignoring repeats. One that starts with "re:" is a regular
// expression, and so is the end of "below:NUMBER:EXPR" and "above:NUMBER:EXPR".
func New(terms []string, opts Options) (*Matcher, error) {
	m := &Matcher{opts: opts}
	switch {
	case opts.Verbatim:
	case opts.CaseSensitive:
		m.form = casedForm
	default:
		m.form = foldedForm
	}
	var needles []string
	seen, size := make(map[string]bool, len(terms)), 0
	for _, term := range terms {
		if seen[term] {
			continue
		}
		seen[term] = true
		if size += len(term); size > maxTermBytes {
			return nil, fmt.Errorf("the terms are over %d MiB in all", maxTermBytes>>20)
		}
		more, err := m.add(term)
		if err != nil {
			return nil, fmt.Errorf("term %q: %w", term, err)
		}
		needles = append(needles, more...)
	}
	if len(m.terms) == 0 {
		return nil, errors.New("no terms to count")
	}
	m.automaton = newAutomaton(needles)
	m.scans.New = func() any { return newScan(m) }
	return m, nil
}

// add compiles a term, and returns the strings that the automaton is to find for it.
func (m *Matcher) add(term string) (needles []string, err error) {
	source, isRegexp := strings.CutPrefix(term, "re:")
	bound, bounded, err := cutBound(term)
	if err != nil {
		return nil, err
	} else if bound != nil {
		source, isRegexp = bounded, true
	}
	needles = []string{source}
	if m.form != nil {
		needles[0] = m.form.of(source)
	}
	if strings.TrimSpace(needles[0]) == "" {
		return nil, errors.New("nothing to search for")
	}
	var expr *expression
	if isRegexp {
		if expr, err = compile(source, m.form, m.opts.WholeWord); err != nil {
			return nil, err
		}
		expr.bound = bound
		needles, m.hasRegexp = expr.clue.literals, true
		if needles == nil {
			m.clueless = append(m.clueless, len(m.terms))
		}
	}
	for _, s := range needles {
		m.needles = append(m.needles, needle{int32(len(m.terms)), int32(len(s))})
	}
	m.terms, m.expressions = append(m.terms, term), append(m.expressions, expr)
	return needles, nil
}

// Terms returns the distinct terms, in the order given.
func (m *Matcher) Terms() []string { return slices.Clone(m.terms) }

// SplitTerms returns the terms that compare no number with a limit, and those that do.
func (m *Matcher) SplitTerms() (words, numbers []string) {
	for i, term := range m.terms {
		if expr := m.expressions[i]; expr != nil && expr.bound != nil {
			numbers = append(numbers, term)
		} else {
			words = append(words, term)
		}
	}
	return words, numbers
}

// Count returns how often each term that occurs in text does so.
func (m *Matcher) Count(text []byte) map[string]int {
	s := m.scans.Get().(*scan)
	defer s.end()
	s.write(text)
	return s.counts()
}

// Find is Count, and also tells what matched.
func (m *Matcher) Find(text []byte) (map[string]int, Found) {
	s := m.scans.Get().(*scan)
	defer s.end()
	s.spelled, s.wantsTexts = s.write(text), true
	counts := s.counts()
	return counts, Found{s.matches(), s.texts}
}

// FindEnds returns the first two matches of each term, and its last.
func (m *Matcher) FindEnds(text []byte) Matches {
	s := m.scans.Get().(*scan)
	defer s.end()
	s.spelled, s.wantsLast = s.write(text), true
	s.counts()
	return s.matches()
}

// CountReader is Count for a stream, which is UTF-16 if it starts with that
// byte-order mark. It holds only a small part of the text at a time, unless a
// term is a regular expression.
func (m *Matcher) CountReader(r io.Reader) (map[string]int, error) {
	s := m.scans.Get().(*scan)
	defer s.end()
	if s.reader == nil {
		s.reader = bufio.NewReaderSize(nil, chunkSize)
	}
	s.reader.Reset(r)
	defer s.reader.Reset(nil)

	text := s.reader
	if mark, err := text.Peek(2); err != nil && err != io.EOF {
		return nil, err
	} else if string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		text = bufio.NewReaderSize(transform.NewReader(s.reader, unicode.BOMOverride(transform.Nop)), chunkSize)
	}
	chunk, err := text.Peek(chunkSize)
	skip := len(chunk) - len(bytes.TrimPrefix(chunk, []byte("\uFEFF")))
	for keep := utf8.UTFMax + m.automaton.longest; err == nil; skip = 0 {
		n := wholeRunes(chunk)
		s.write(chunk[skip:n])
		if !m.hasRegexp && len(s.text) > 2*keep+chunkSize {
			s.match(len(s.text) - 2*maxCluster) // what follows may still change
			s.discard(s.matched - keep)
		}
		_, _ = text.Discard(n) // they are in the buffer
		chunk, err = text.Peek(chunkSize)
	}
	if err != io.EOF {
		return nil, err
	}
	s.write(chunk[skip:])
	return s.counts(), nil
}

// wholeRunes returns the length of data without an unfinished last character.
func wholeRunes(data []byte) int {
	for i := max(0, len(data)-utf8.UTFMax); i < len(data); i++ {
		if !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}
