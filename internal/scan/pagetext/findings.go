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
	IsPart          bool // a selector chose the page's elements
	UnnamedCharset  bool // the page that they are from is not UTF-8, and names no charset
	WantsFirstRules bool

	termscan.Found
	IsBlank       bool // there was no text at all
	ShowsPassword bool // there was a field for one
	// FirstRules, if wanted, are two counts between which lies that of the first release.
	FirstRules [2]map[string]int

	mu         sync.Mutex // a wrapper may run several counters at once
	searches   int
	termsFound int
}

func (f *Findings) add(termsFound int, found termscan.Found, firstRules [2]map[string]int, r *reading) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.termsFound += termsFound
	f.IsBlank = len(bytes.TrimSpace(r.text)) == 0 && (f.searches == 0 || f.IsBlank)
	f.ShowsPassword = f.ShowsPassword || r.showsPassword
	if f.searches++; f.searches == 1 {
		f.Found, f.FirstRules = found, firstRules
		return
	}
	f.Matches = termscan.Collect(slices.AppendSeq(slices.Collect(f.Matches.All()), found.Matches.All()))
	f.FirstRules = [2]map[string]int{}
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
