package pagetext

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"github.com/urltrack/urltrack/internal/scan/termscan"
)

// Findings are what a count of terms learns besides the counts. They travel with
// the page, so that they reach a fetcher through any wrapper of its counter, and
// tell of the very text that was counted.
type Findings struct {
	// The fetcher sets these.
	IsPart         bool   // a selector chose the page's elements
	UnnamedCharset bool   // the page that they are from is not UTF-8, and names no charset
	Earlier        Sketch // of the text that was searched the last time

	termscan.Found
	Fresh     termscan.Matches // from the blocks that Earlier lacks
	Searched  Appearance       // of the text
	IsVisible bool             // that text is what a reader sees, and not the source

	mu         sync.Mutex // a wrapper may run several counters at once
	searches   int
	termsFound int
}

func (f *Findings) add(s *Search, termsFound int, found termscan.Found, r *reading) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.termsFound += termsFound
	if f.searches++; f.searches == 1 {
		f.Found, f.Searched, f.IsVisible = found, Appearance{r.sketch(), r.showsPassword}, !r.raw
		if f.Earlier != nil && !bytes.Equal(f.Earlier, f.Searched.Text) {
			f.Fresh = s.FindEnds(r.blocksNotIn(f.Earlier))
		}
		return
	}
	f.Matches = termscan.Collect(slices.AppendSeq(slices.Collect(f.Matches.All()), found.Matches.All()))
	if f.Texts == nil {
		f.Texts = found.Texts
	} else {
		maps.Copy(f.Texts, found.Texts)
	}
}

// KeepOnly drops the terms that a wrapper left out of the counts.
func (f *Findings) KeepOnly(counts map[string]int) {
	if len(counts) != f.termsFound {
		f.Matches.KeepOnly(counts)
	}
	maps.DeleteFunc(f.Texts, func(term string, _ termscan.TextSet) bool { return counts[term] == 0 })
}
