package revisit

import "maps"

// maxAbsence is for how many batches a site that is off the list is remembered.
const maxAbsence = 100

// A Ledger is what batches leave for the next: each site's last result. The zero value is empty.
type Ledger[Result any] struct {
	Number int // of the last batch
	sites  map[string]entry[Result]
}

type entry[Result any] struct {
	last  *Result
	batch int
}

// Last returns the result of the site with a name, or a zero one.
func (l *Ledger[Result]) Last(name string) *Result {
	if e, ok := l.sites[name]; ok {
		return e.last
	}
	return new(Result)
}

// Enter notes the results of a batch, by the names of their sites.
func (l *Ledger[Result]) Enter(batch int, results []*Result, name func(*Result) string) {
	if l.sites == nil {
		l.sites = make(map[string]entry[Result], len(results))
	}
	l.Number = batch
	for _, r := range results {
		l.sites[name(r)] = entry[Result]{r, batch}
	}
	maps.DeleteFunc(l.sites, func(_ string, e entry[Result]) bool { return batch-e.batch >= maxAbsence })
}
