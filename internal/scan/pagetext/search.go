// Package pagetext finds the text that a reader sees in a page of any type, and
// counts terms in it.
package pagetext

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/scan/termscan"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// NotText returns failure.NotText for a page of the given type.
func NotText(contentType string) error {
	return fmt.Errorf("%w: its type is %s", failure.NotText, htmlscan.MediaType(contentType))
}

// MayHoldText reports whether a body of this type is worth downloading to search.
func MayHoldText(contentType string) bool {
	t := htmlscan.MediaType(contentType)
	family, _, _ := strings.Cut(t, "/")
	return !slices.Contains([]string{"image", "audio", "video", "font", "model"}, family)
}

// A Page is a body to search.
type Page struct {
	Body        []byte
	ContentType string
	Rendered    bool      // its scripts have run
	Findings    *Findings // may be nil
}

// Options are those of a urltrack.TermCounter.
type Options struct {
	CaseSensitive bool `json:"caseSensitive,omitempty"`
	WholeWord     bool `json:"wholeWord,omitempty"`
	RawHTML       bool `json:"rawHTML,omitempty"`
}

// A Search counts terms in pages. It is safe for concurrent use.
type Search struct {
	*termscan.Matcher
	Options Options

	// In HTML, the terms that compare numbers read a text of their own: see spellPrices.
	words, numbers *termscan.Matcher // either may be nil

	nonWestern string                 // a term that Windows-1252 cannot spell, or ""
	other      atomic.Pointer[Search] // the last that with returned
}

// NewSearch compiles terms.
func NewSearch(terms []string, opts Options) (*Search, error) {
	form := termscan.Options{CaseSensitive: opts.CaseSensitive, WholeWord: opts.WholeWord, Verbatim: opts.CaseSensitive && opts.RawHTML}
	all, err := termscan.New(terms, form)
	if err != nil {
		return nil, err
	}
	s := &Search{Matcher: all, Options: opts, words: all}
	if words, numbers := all.SplitTerms(); len(numbers) > 0 && !opts.RawHTML {
		s.words, _ = termscan.New(words, form) // it can fail only for lack of terms
		s.numbers, _ = termscan.New(numbers, form)
	}
	if i := slices.IndexFunc(terms, isNonWestern); i >= 0 {
		s.nonWestern = terms[i]
	}
	return s, nil
}

// with returns a search for the same terms under other options.
func (s *Search) with(opts Options) (*Search, error) {
	if other := s.other.Load(); other != nil && other.Options == opts {
		return other, nil
	}
	other, err := NewSearch(s.Terms(), opts)
	s.other.Store(other)
	return other, err
}

var scriptClass = lazy.Regexp(`\\p\{(\w+)\}`)

func isNonWestern(term string) bool {
	if strings.Contains(term, `\p{`) {
		for _, class := range scriptClass().FindAllStringSubmatch(term, -1) {
			if unicode.Scripts[class[1]] != nil && class[1] != "Latin" && class[1] != "Common" {
				return true
			}
		}
	}
	return strings.ContainsFunc(norm.NFC.String(term), func(r rune) bool {
		_, isWestern := charmap.Windows1252.EncodeRune(r)
		return !isWestern && unicode.IsLetter(r)
	})
}

// CountPage counts in p, and adds what matched to its Findings.
func (s *Search) CountPage(p Page) (_ map[string]int, err error) {
	if !MayHoldText(p.ContentType) {
		return nil, NotText(p.ContentType)
	}
	if p.Findings != nil && p.Findings.Options != nil {
		if s, err = s.with(*p.Findings.Options); err != nil {
			return nil, err
		}
	}
	counts, err := s.count(s.words, p)
	if err != nil || s.numbers == nil {
		return counts, err
	}
	if htmlscan.IsHTML(p.ContentType) && !isDocument(p.Body, p.ContentType) {
		p.Body = spellPrices(p.Body)
	}
	numbers, err := s.count(s.numbers, p)
	if err != nil {
		return nil, err
	}
	return union(counts, numbers), nil
}

func (s *Search) count(m *termscan.Matcher, p Page) (map[string]int, error) {
	if m == nil {
		return nil, nil
	}
	r, err := read(p, s.Options.RawHTML)
	defer r.release()
	if err != nil {
		return nil, err
	}
	if s.nonWestern != "" && (r.unnamedCharset || p.Findings != nil && p.Findings.UnnamedCharset) {
		return nil, fmt.Errorf("%w, so %q cannot be looked for", failure.NoCharset, s.nonWestern)
	}
	if p.Findings == nil {
		return m.Count(r.text), nil
	}
	counts, found := m.Find(r.text)
	p.Findings.add(m, found, r)
	return counts, nil
}
