package pagetext

import (
	"bytes"
	"maps"
	"sync"

	"github.com/urltrack/urltrack/internal/scan/termscan"
)

// Findings are what a count of terms learns besides the counts. They travel with
// the page, so that they reach a fetcher through any wrapper of its counter, and
// tell of the very text that was counted.
type Findings struct {
	// The fetcher sets these.
	IsPart         bool     // a selector chose the page's elements
	UnnamedCharset bool     // the page that they are from is not UTF-8, and names no charset
	Earlier        Sketch   // of the text that was searched the last time
	Options        *Options // if set, they stand in for those of the search

	termscan.Found
	Fresh     termscan.Matches // from the blocks that Earlier lacks
	Searched  Appearance       // of the text
	IsVisible bool             // that text is what a reader sees, and not the source

	mu       sync.Mutex // a wrapper may run several counters at once
	searches int
}

// add notes what one matcher found in a text. The first also gives the text's appearance.
func (f *Findings) add(m *termscan.Matcher, found termscan.Found, r *reading) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.searches++; f.searches == 1 {
		f.Searched, f.IsVisible = r.appearance(), !r.raw
	}
	f.Matches, f.Texts = merged(f.Matches, found.Matches), union(f.Texts, found.Texts)
	if f.Earlier != nil && !bytes.Equal(f.Earlier, f.Searched.Text) {
		f.Fresh = merged(f.Fresh, m.FindEnds(r.blocksNotIn(f.Earlier)))
	}
}

func merged(a, b termscan.Matches) termscan.Matches {
	if a.TermsFound() == 0 {
		return b
	}
	return termscan.Pack(union(termscan.Unpack[termscan.Match](a), termscan.Unpack[termscan.Match](b)))
}

func union[V any](a, b map[string]V) map[string]V {
	if a == nil {
		return b
	}
	maps.Copy(a, b)
	return a
}

// KeepOnly drops the terms that a wrapper left out of the counts.
func (f *Findings) KeepOnly(counts map[string]int) {
	if len(counts) != f.Matches.TermsFound() {
		byTerm := termscan.Unpack[termscan.Match](f.Matches)
		maps.DeleteFunc(byTerm, func(term string, _ []termscan.Match) bool { return counts[term] == 0 })
		f.Matches = termscan.Pack(byTerm)
	}
	maps.DeleteFunc(f.Texts, func(term string, _ termscan.TextSet) bool { return counts[term] == 0 })
}
