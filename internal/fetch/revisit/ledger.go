package revisit

import (
	"crypto/rand"
	"maps"
	"reflect"
)

// maxAbsence is for how many batches a site that is off the list is remembered.
const maxAbsence = 100

// A Ledger is what batches leave for the next.
type Ledger struct {
	Number int               // of the last batch
	Sites  map[string]Record // by Site.Name

	identified reflect.Value // the last counter given to Identify
	identity   string
}

// NewLedger returns an empty ledger.
func NewLedger() *Ledger { return &Ledger{Sites: map[string]Record{}} }

// AssumeTerms completes the records of a stored batch, which had the given terms.
func (l *Ledger) AssumeTerms(terms []string) {
	var set TermSet
	for name, r := range l.Sites {
		// A batch with neither a number nor terms stands for results on their own.
		if r.Batch = l.Number; r.Version.Terms == nil && (l.Number > 0 || terms != nil) {
			if set == nil {
				set = NewTermSet(terms)
			}
			r.Version.Terms = set
		}
		l.Sites[name] = r
	}
}

// Identify returns an ID for a counter that has no fingerprint. It is the same as
// last time only if counter is a copy of the interface value given then.
func (l *Ledger) Identify(counter any) string {
	// Comparing the counters would panic if they are funcs or hold slices. Their
	// Values are equal when they have one type and address, and holding the old
	// Value keeps that address from being reused.
	if v := reflect.ValueOf(counter); v != l.identified {
		l.identified, l.identity = v, rand.Text()
	}
	return l.identity
}

// Enter notes the records that the next batch left for its sites.
func (l *Ledger) Enter(sites []Site, records []Record) {
	l.Number++
	for i, r := range records {
		r.Batch = l.Number
		l.Sites[sites[i].Name] = r
	}
	maps.DeleteFunc(l.Sites, func(_ string, r Record) bool { return l.Number-r.Batch >= maxAbsence })
}

// forgetValidators makes the next fetch of each site a whole one.
func (l *Ledger) forgetValidators() {
	for name, r := range l.Sites {
		r.Version.Validators = Validators{}
		l.Sites[name] = r
	}
}
