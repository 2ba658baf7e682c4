package revisit

import "maps"

// maxAbsence is for how many batches a site that is off the list is remembered.
const maxAbsence = 100

// A Last is what a Pipeline needs of a site's last result. It is empty for a new site.
type Last struct {
	Name   string // of the site that it is from
	Err    error
	Reuses int
	Memory *Memory
}

// A Ledger is what batches leave for the next: each site's last result. The zero value is empty.
type Ledger[Result any] struct {
	Number int // of the last batch
	sites  map[string]entry[Result]
	names  []string // of the last batch's good results, in order
}

type entry[Result any] struct {
	result *Result
	last   Last
	batch  int
}

// Enter notes the results of a batch.
func (l *Ledger[Result]) Enter(batch int, results []*Result, lastOf func(*Result) Last) {
	if l.sites == nil {
		l.sites = make(map[string]entry[Result], len(results))
	}
	l.Number, l.names = batch, l.names[:0]
	for _, r := range results {
		last := lastOf(r)
		l.sites[last.Name] = entry[Result]{r, last, batch}
		if last.Err == nil {
			l.names = append(l.names, last.Name)
		}
	}
	maps.DeleteFunc(l.sites, func(_ string, e entry[Result]) bool { return batch-e.batch >= maxAbsence })
}

// Recall sets each site's Last, and returns the results that those are from.
//
// A site that joins the list takes over from one with the same URL that has just left it, as then only
// the selector has changed. It does not if that one was failing, so a new selector ends any failure.
func (l *Ledger[Result]) Recall(sites []Site) []*Result {
	results, none := make([]*Result, len(sites)), entry[Result]{result: new(Result), last: Last{Memory: new(Memory)}}
	var left map[string][]string
	for i, site := range sites {
		e, isKnown := l.sites[site.Name]
		if isNew := !isKnown || e.batch < l.Number; isNew && len(l.names) > 0 {
			if left == nil {
				left = l.notIn(sites)
			}
			if url, _, _ := Split(site.Name); len(left[url]) > 0 {
				e, left[url] = l.sites[left[url][0]], left[url][1:]
			}
		}
		if e.result == nil {
			e = none
		}
		results[i], sites[i].Last = e.result, e.last
	}
	return results
}

// notIn returns, by URL, the names of the last batch's good sites that a list lacks.
func (l *Ledger[Result]) notIn(sites []Site) map[string][]string {
	listed, left := make(map[string]bool, len(sites)), map[string][]string{}
	for _, site := range sites {
		listed[site.Name] = true
	}
	for _, name := range l.names {
		if url, _, _ := Split(name); !listed[name] {
			left[url] = append(left[url], name)
		}
	}
	return left
}
