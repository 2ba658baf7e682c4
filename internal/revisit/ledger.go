package revisit

import (
	"maps"
	"slices"
	"time"
)

// A Ledger is what one batch leaves for the next.
type Ledger struct {
	Number int
	Terms  []string
	Sites  map[string]Record // by Site.Name
}

// A Record is what is remembered of a site.
type Record struct {
	Counts    map[string]int // the last good ones, or nil
	Uncounted []string       // the terms added since then
	Version   Version        // of the page that they came from
	DownSince time.Time
}

// Adapt brings the records in line with the counter of the coming batch. Its
// terms are nil if it has no list of them.
func (l *Ledger) Adapt(counter string, terms []string) {
	newTerms := len(l.Terms) > 0 && !slices.Equal(terms, l.Terms)
	before, now := setOf(l.Terms), setOf(terms)
	for name, r := range l.Sites {
		if newTerms || r.Version.Counter != counter {
			r.Version = Version{}
		}
		if newTerms && r.Counts != nil {
			maps.DeleteFunc(r.Counts, func(term string, _ int) bool { return !now[term] })
			uncounted := setOf(r.Uncounted)
			r.Uncounted = nil
			for _, term := range terms {
				if !before[term] || uncounted[term] {
					r.Uncounted = append(r.Uncounted, term)
				}
			}
		}
		l.Sites[name] = r
	}
	l.Terms = slices.Clone(terms)
}

// Baseline returns a copy of the last good counts, in which each term added since
// has its count from latest, and so shows no change.
func (r Record) Baseline(latest map[string]int) map[string]int {
	baseline := maps.Clone(r.Counts)
	for _, term := range r.Uncounted {
		if n := latest[term]; n != 0 && baseline != nil {
			baseline[term] = n
		}
	}
	return baseline
}

func setOf(terms []string) map[string]bool {
	set := make(map[string]bool, len(terms))
	for _, term := range terms {
		set[term] = true
	}
	return set
}
