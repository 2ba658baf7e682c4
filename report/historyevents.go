package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/urltrack/urltrack"
)

// maxEvents is how many changes the history keeps, and how many outages.
// A batch's own page lists all of its events.
const maxEvents = 100

// A summary is a batch in a few figures.
type summary struct {
	Number  int       `json:"number"`
	Start   time.Time `json:"start"`
	Sites   int       `json:"sites"`
	Down    int       `json:"down"`
	Changes int       `json:"changes"`
	Outages int       `json:"outages,omitempty"` // that began or ended
}

// An event is where and when something happened.
type event struct {
	Batch int       `json:"batch"`
	Time  time.Time `json:"time"`
	Site  string    `json:"site"`
}

// A change is a count, or the text that an expression matches, that differs from the last good one.
type change struct {
	event
	Term  string              `json:"term"`
	From  int                 `json:"from"`
	To    int                 `json:"to"`
	Text  urltrack.TextChange `json:"text,omitzero"`
	Match urltrack.Excerpt    `json:"match,omitzero"`
}

// An outage is a site that began to fail, or that recovered.
type outage struct {
	event
	Error string    `json:"error,omitempty"` // of a failure; format 1 did not keep it
	Since time.Time `json:"since,omitzero"`  // of a recovery: when the failure began
	Ended bool      `json:"ended,omitempty"`
}

// eventsOf returns the figures of b, and all its events.
func eventsOf(b urltrack.Batch) (s summary, changes []change, outages []outage) {
	s = summary{Number: b.Number, Start: b.Start, Sites: len(b.Results)}
	for _, r := range b.Results {
		at := event{b.Number, r.Time, r.URL}
		if r.Err != nil {
			s.Down++
		}
		switch wasDown := !r.DownSince.IsZero(); {
		case r.Err != nil && !wasDown:
			outages = append(outages, outage{event: at, Error: r.Err.Error()})
		case r.Err == nil && wasDown:
			outages = append(outages, outage{event: at, Since: r.DownSince, Ended: true})
		}
		for _, term := range r.Changed() {
			changes = append(changes, change{at, term, r.Previous[term], r.Counts[term], r.TextChanges[term], newestMatch(r, term)})
		}
	}
	s.Changes, s.Outages = len(changes), len(outages)
	return s, changes, outages
}

// newestMatch returns a match of term whose text is new, or else the first.
func newestMatch(r urltrack.Result, term string) urltrack.Excerpt {
	matches := r.Matches[term]
	if len(matches) == 0 {
		return urltrack.Excerpt{}
	}
	isNew := func(m urltrack.Excerpt) bool { return slices.Contains(r.TextChanges[term].After, m.Text) }
	return matches[max(0, slices.IndexFunc(matches, isNew))]
}

// latest returns the first maxEvents of newer and then older.
func latest[E change | outage](newer, older []E) []E {
	newer = newer[:min(len(newer), maxEvents)]
	return slices.Concat(newer, older[:min(len(older), maxEvents-len(newer))])
}

// upgrade brings a history of format 1 to format 2, which adds the outages.
// They are worked out from the marks, so they have their batch's time and no cause.
func (h *history) upgrade() {
	if h.Version != 1 {
		return
	}
	var outages []outage
	for _, url := range slices.Sorted(maps.Keys(h.Sites)) {
		var down bool
		var since time.Time
		for i := range h.Batches {
			b, mark := &h.Batches[i], h.Sites[url].Marks.at(len(h.Batches)-1-i)
			if mark == markUnlisted || down == (mark == markFailed) {
				continue
			}
			down = !down
			if down && i == 0 && len(h.Batches) == window {
				continue // it may have begun before the window
			}
			b.Outages++
			outages = append(outages, outage{event: event{b.Number, b.Start, url}, Since: since, Ended: !down})
			if since = (time.Time{}); down {
				since = b.Start
			}
		}
	}
	slices.SortStableFunc(outages, func(a, b outage) int { return cmp.Compare(b.Batch, a.Batch) })
	h.Version, h.Outages = 2, latest(outages, nil)
}
