package revisit

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/scan/termscan"
)

// maxReuses is how many answers of 304 in a row are believed, as some servers give one wrongly.
const maxReuses = 19

// A State is what is remembered of a site from one fetch to the next. Its maps and
// slices are never changed, so that states may share them.
type State struct {
	Batch       int            // the last that listed it
	Counts      map[string]int // the last good ones, or nil
	Matches     termscan.Matches
	Warnings    []string
	DownSince   time.Time
	Failures    int  // in a row
	TimedOut    bool // the last of those did
	Reuses      int  // answers of 304 since the page was fetched whole
	CertExpires time.Time
	Source
}

// A Source tells where a site's last good counts came from. It is the part of a
// state that a result shows only in its JSON.
type Source struct {
	Version   Version        `json:"version,omitzero"`
	Uncounted []string       `json:"uncounted,omitempty"` // the terms added since
	Doubted   map[string]int `json:"doubted,omitzero"`    // the counts of a later fetch, which failed by the rule of doubt
	Urgency   Urgency        `json:"urgency,omitempty"`   // of its certificate
	Text      Text           `json:"text,omitempty"`      // if that is watched
}

// A Version identifies the page that some counts came from, and how they were made.
type Version struct {
	Validators
	Signs Signs `json:"doubts,omitzero"`

	Searched pagetext.Sketch `json:"searched,omitempty"`
	Whole    pagetext.Sketch `json:"whole,omitempty"` // of the page's visible text, unless that is what was searched

	Counter string                      `json:"counter"`         // its ID; empty in a result that the caller made up
	Watch   string                      `json:"watch,omitempty"` // the ID of that
	Rules   int                         `json:"rules,omitempty"`
	Terms   TermSet                     `json:"terms,omitzero"` // at the last fetch, good or not; nil if unknown
	Texts   map[string]termscan.TextSet `json:"texts,omitempty"`
}

func (v Version) pageText() pagetext.Sketch {
	if v.Whole != nil {
		return v.Whole
	}
	return v.Searched
}

// Failed returns the state after a fetch that failed at the given time.
func (s State) Failed(at time.Time, err error) State {
	if s.DownSince.IsZero() {
		s.DownSince = at
	}
	s.Failures++
	s.Reuses, s.TimedOut = 0, IsTimeout(err)
	s.Matches, s.Warnings, s.Version.Validators = termscan.Matches{}, nil, Validators{} // so the next fetch is whole
	return s
}

// adaptedTo returns the state as the coming fetch needs it: with validators only
// if its counts may be reused, and with counts only of what c counts.
func (s State) adaptedTo(c *Counter, w Watch) State {
	v := &s.Version
	if v.hasOtherRules(c) { // such counts cannot be compared
		s.Counts, s.Source = nil, Source{}
	}
	if s.Reuses >= maxReuses || v.Watch != w.id || w.Diff && s.Text == "" {
		v.Validators = Validators{}
	}
	if v.Counter == c.ID && (v.Terms == nil || v.Terms.equal(c.termSet)) {
		v.Terms = c.termSet
		return s
	}
	before := v.Terms
	v.Validators, v.Terms = Validators{}, c.termSet
	switch hadTerms, hasTerms := len(before) > 0, len(c.Terms) > 0; {
	case s.Counts == nil, v.Counter == "" && !hadTerms: // nothing to adapt, or made up and taken on trust
	case hasTerms && (hadTerms || before == nil):
		s.keepOnly(c, before)
	case hasTerms, hadTerms: // hosts cannot be compared with terms
		s.Counts, s.Uncounted, v.Texts = nil, nil, nil
	}
	return s
}

// rulesInID finds the version of the rules in the fingerprint of one of the library's counters.
var rulesInID = regexp.MustCompile(` (hosts|terms)/\d+ `)

// hasOtherRules reports whether v was counted by a release whose rules differ from c's.
func (v Version) hasOtherRules(c *Counter) bool {
	if v.Counter == "" || v.Counter == c.ID && v.Rules == termscan.Rules {
		return false
	}
	then, now := rulesInID.FindString(v.Counter), rulesInID.FindString(c.ID)
	return v.Rules != termscan.Rules || then != "" && now != "" && then != now
}

// keepOnly forgets the terms that c lacks, and notes those that it adds to before.
func (s *State) keepOnly(c *Counter, before TermSet) {
	counts, uncounted, wasUncounted := map[string]int{}, []string(nil), NewTermSet(s.Uncounted)
	for _, term := range c.Terms {
		if n := s.Counts[term]; n != 0 {
			counts[term] = n
		} else if !before.has(term) || wasUncounted.has(term) {
			uncounted = append(uncounted, term)
		}
	}
	s.Counts, s.Uncounted = counts, uncounted
}

// Baseline returns a copy of the last good counts, in which each term added since
// has its count from latest, and so shows no change.
func (s State) Baseline(latest map[string]int) map[string]int {
	baseline := maps.Clone(s.Counts)
	for _, term := range s.Uncounted {
		if n := latest[term]; n != 0 && baseline != nil {
			baseline[term] = n
		}
	}
	return baseline
}

// TextChanges compares what each expression matches now with what it last did.
func (s State) TextChanges(next State) map[string]termscan.TextChange {
	latest, counts := next.Version.Texts, next.Counts
	var changes map[string]termscan.TextChange
	compare := func(term string) {
		then, now := s.Version.Texts[term], latest[term]
		isKnown := (then.Texts != nil || s.Counts[term] == 0) && (now.Texts != nil || counts[term] == 0)
		if change, differs := now.Since(then); differs && isKnown && !slices.Contains(s.Uncounted, term) {
			if changes == nil {
				changes = map[string]termscan.TextChange{}
			}
			changes[term] = change
		}
	}
	if s.Counts == nil {
		return nil
	}
	for term := range latest {
		compare(term)
	}
	for term := range s.Version.Texts {
		if latest[term].Texts == nil && s.Counts[term] != 0 {
			compare(term)
		}
	}
	return changes
}

// Changed returns, sorted, the names whose counts differ and those whose texts do.
func Changed(then, now map[string]int, withOtherTexts iter.Seq[string]) []string {
	names := slices.Collect(withOtherTexts)
	if names == nil && maps.Equal(then, now) {
		return nil
	}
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
