package revisit

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/scan/termscan"
)

const (
	// countingRules numbers the rules of what is counted. Records made by the first have no number.
	countingRules = 2
	// maxReuses is how many answers of 304 in a row are believed, as some servers give one wrongly.
	maxReuses = 19
)

// A Record is what is remembered of a site. Its maps and slices are never
// changed, so that records and results may share them.
type Record struct {
	Batch     int            // the last that listed it
	Counts    map[string]int // the last good ones, or nil
	Matches   termscan.Matches
	DownSince time.Time
	Failures  int // in a row
	Source
}

// A Source tells where a site's last good counts came from. It is the part of a
// record that a result shows only in its JSON.
type Source struct {
	Version   Version  `json:"version,omitzero"`
	Uncounted []string `json:"uncounted,omitempty"` // the terms added since
}

// A Version identifies the page that some counts came from, and how they were made.
type Version struct {
	Validators
	Reuses  int     `json:"reuses,omitempty"` // answers of 304 since it was fetched whole
	Landing Landing `json:"landing,omitzero"`
	Doubts  Doubts  `json:"doubts,omitzero"`

	Counter string                      `json:"counter"` // its ID; empty in a record that the caller made up
	Rules   int                         `json:"rules,omitempty"`
	Terms   TermSet                     `json:"terms,omitzero"` // at the last fetch, good or not; nil if unknown
	Texts   map[string]termscan.TextSet `json:"texts,omitempty"`
}

// Failed returns the record after a fetch that failed at the given time.
func (r Record) Failed(at time.Time) Record {
	if r.DownSince.IsZero() {
		r.DownSince = at
	}
	r.Failures++
	r.Matches, r.Version.Validators = termscan.Matches{}, Validators{} // so the next fetch is whole
	return r
}

// adaptedTo returns the record as the coming fetch needs it: with validators only
// if its counts may be reused, and with counts only of what c counts.
func (r Record) adaptedTo(c *Counter) Record {
	v := &r.Version
	if v.Counter == c.ID && (v.Terms == nil || v.Terms.equal(c.termSet)) {
		if v.Terms = c.termSet; v.Reuses >= maxReuses {
			v.Validators = Validators{}
		}
		return r
	}
	before := v.Terms
	v.Validators, v.Terms = Validators{}, c.termSet
	switch hadTerms, hasTerms := len(before) > 0, len(c.Terms) > 0; {
	case r.Counts == nil, v.Counter == "" && !hadTerms: // nothing to adapt, or made up and taken on trust
	case hasTerms && (hadTerms || before == nil):
		r.keepOnly(c, before)
	case hasTerms, hadTerms: // hosts cannot be compared with terms
		r.Counts, r.Uncounted, v.Texts = nil, nil, nil
	}
	return r
}

// keepOnly forgets the terms that c lacks, and notes those that it adds to before.
func (r *Record) keepOnly(c *Counter, before TermSet) {
	counts, uncounted, wasUncounted := map[string]int{}, []string(nil), NewTermSet(r.Uncounted)
	for _, term := range c.Terms {
		if n := r.Counts[term]; n != 0 {
			counts[term] = n
		} else if !before.has(term) || wasUncounted.has(term) {
			uncounted = append(uncounted, term)
		}
	}
	r.Counts, r.Uncounted = counts, uncounted
}

// isOfFirstRules reports whether the record's counts were made by the first release.
func (r Record) isOfFirstRules() bool { return r.Version.Counter != "" && r.Version.Rules == 0 }

// baseline returns a copy of the last good counts, in which each term added since
// has its count from latest, and so shows no change.
func (r Record) baseline(latest map[string]int) map[string]int {
	baseline := maps.Clone(r.Counts)
	for _, term := range r.Uncounted {
		if n := latest[term]; n != 0 && baseline != nil {
			baseline[term] = n
		}
	}
	return baseline
}

// excuseNewRules gives each term in baseline its latest count, unless the first
// rules could not have made its old count from today's page.
func excuseNewRules(baseline, latest map[string]int, found *pagetext.Findings) {
	for _, term := range slices.AppendSeq(slices.Collect(maps.Keys(baseline)), maps.Keys(latest)) {
		a, b := found.FirstRules[0][term], found.FirstRules[1][term]
		if old := baseline[term]; old < min(a, b) || old > max(a, b) {
			continue
		}
		if baseline[term] = latest[term]; latest[term] == 0 {
			delete(baseline, term)
		}
	}
}

// textChanges compares what each expression matches now with what it last did.
func (r Record) textChanges(latest map[string]termscan.TextSet, counts map[string]int) map[string]termscan.TextChange {
	var changes map[string]termscan.TextChange
	compare := func(term string) {
		then, now := r.Version.Texts[term], latest[term]
		isKnown := (then.Texts != nil || r.Counts[term] == 0) && (now.Texts != nil || counts[term] == 0)
		if change, differs := now.Since(then); differs && isKnown && !slices.Contains(r.Uncounted, term) {
			if changes == nil {
				changes = map[string]termscan.TextChange{}
			}
			changes[term] = change
		}
	}
	if r.Counts == nil || r.isOfFirstRules() {
		return nil
	}
	for term := range latest {
		compare(term)
	}
	for term := range r.Version.Texts {
		if latest[term].Texts == nil && r.Counts[term] != 0 {
			compare(term)
		}
	}
	return changes
}

// Changed returns, sorted, the names whose counts differ and those whose texts do.
func Changed(then, now map[string]int, withOtherTexts iter.Seq[string]) []string {
	names := slices.Collect(withOtherTexts)
	for name, n := range now {
		if n != then[name] {
			names = append(names, name)
		}
	}
	for name, n := range then {
		if n != 0 && now[name] == 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
