package revisit

import (
	"maps"
)

// maxAbsence is for how many batches a site that is off the list is remembered.
const maxAbsence = 100

// A Ledger is what batches leave for the next.
type Ledger struct {
	Number int              // of the last batch
	Sites  map[string]State // by Site.Name
}

// NewLedger returns an empty ledger.
func NewLedger() *Ledger { return &Ledger{Sites: map[string]State{}} }

// AssumeTerms completes the states of a stored batch, which had the given terms.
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

// Enter notes the states that the next batch left for its sites.
func (l *Ledger) Enter(sites []Site, states []State) {
	l.Number++
	for i, r := range states {
		r.Batch = l.Number
		l.Sites[sites[i].Name] = r
	}
	maps.DeleteFunc(l.Sites, func(_ string, r State) bool { return l.Number-r.Batch >= maxAbsence })
}

// forgetValidators makes the next fetch of each site a whole one.
func (l *Ledger) forgetValidators() {
	for name, r := range l.Sites {
		r.Version.Validators = Validators{}
		l.Sites[name] = r
	}
}
