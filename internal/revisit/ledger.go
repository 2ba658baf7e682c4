package revisit

import (
	"crypto/rand"
	"maps"
	"reflect"
	"slices"
	"time"
)

// maxAbsence is for how many batches a site that is off the list is remembered.
const maxAbsence = 100

// A Ledger is what batches leave for the next.
type Ledger struct {
	Number int               // of the last batch
	Sites  map[string]Record // by Site.Name

	counter string   // the ID of the counter in use
	terms   []string // its terms, or nil if it has no list of them

	identified reflect.Value // the last counter given to Identify
	identity   string
}

// A Record is what is remembered of a site.
type Record struct {
	Batch     int            // the last that listed it
	Counts    map[string]int // the last good ones, or nil
	DownSince time.Time
	Failures  int
	Source
}

// A Source tells where a site's last good counts came from.
type Source struct {
	Version   Version  `json:"version,omitzero"`
	Uncounted []string `json:"uncounted,omitempty"` // the terms added since
}

// NewLedger returns an empty ledger, for records that were counted with terms.
func NewLedger(terms []string) *Ledger {
	return &Ledger{Sites: map[string]Record{}, terms: slices.Clone(terms)}
}

// EndBatch notes that the records of a batch have been entered in Sites.
func (l *Ledger) EndBatch(number int) {
	l.Number = number
	maps.DeleteFunc(l.Sites, func(_ string, r Record) bool { return number-r.Batch >= maxAbsence })
}

// Identify returns an ID for a counter whose settings cannot be seen. It is the
// same as last time only if counter is a copy of the interface value given then.
func (l *Ledger) Identify(counter any) string {
	// Comparing the counters would panic if they are funcs or hold slices. Their
	// Values are equal when they have one type and address, and holding the old
	// Value keeps that address from being reused.
	if v := reflect.ValueOf(counter); v != l.identified {
		l.identified, l.identity = v, rand.Text()
	}
	return l.identity
}

// Adapt brings the records in line with the counter of the coming batch. Pages
// that were counted in another way, or all if refetch is set, will be fetched whole.
func (l *Ledger) Adapt(counter string, terms []string, refetch bool) {
	otherKind := (len(terms) == 0) != (len(l.terms) == 0) // as hosts and terms are
	otherTerms := !otherKind && !slices.Equal(terms, l.terms)
	before, now := setOf(l.terms), setOf(terms)
	added := slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return before[term] })
	for name, r := range l.Sites {
		// A record that the caller made up names no counter, and is taken on trust.
		otherCounter := r.Version.Counter != counter && r.Version.Counter != ""
		if otherCounter || otherTerms || refetch {
			r.Version = Version{Counter: r.Version.Counter}
		}
		switch {
		case otherCounter && otherKind:
			r.Counts, r.Uncounted = nil, nil
		case otherTerms && r.Counts != nil:
			maps.DeleteFunc(r.Counts, func(term string, _ int) bool { return !now[term] })
			r.Uncounted = slices.DeleteFunc(slices.Concat(r.Uncounted, added), func(term string) bool { return !now[term] })
		}
		l.Sites[name] = r
	}
	l.counter, l.terms = counter, terms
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
