package revisit

import "slices"

// Pending holds the changes that a fetcher was given for its next batch. The caller locks it.
type Pending struct {
	Added   []string      // to join the sites
	Refetch bool          // the counter was replaced
	Wake    chan struct{} // full if sites were given; it has room for one
}

// Notify wakes a fetcher that waits for sites, if it now has any.
func (p *Pending) Notify(listed []string) {
	if len(listed)+len(p.Added) > 0 && len(p.Wake) == 0 {
		p.Wake <- struct{}{}
	}
}

// Apply makes the changes to the list and the ledger, and returns the batch's sites.
func (p *Pending) Apply(listed *[]string, ledger *Ledger) []Site {
	sites := Sites(slices.Concat(*listed, p.Added))
	if len(p.Added) > 0 {
		*listed = make([]string, len(sites))
		for i, s := range sites {
			(*listed)[i] = s.Typed
		}
	}
	if p.Refetch {
		ledger.forgetValidators()
	}
	p.Added, p.Refetch = nil, false
	select {
	case <-p.Wake:
	default:
	}
	return sites
}
