package dashboard

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/fetch/diff"
	"github.com/urltrack/urltrack/internal/web/failure"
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
	Full    int       `json:"full,omitempty"`    // as in an Entry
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
	Gone  bool                `json:"gone,omitempty"` // Match is from before the change

	// A change of the page's text has these, and no Term.
	Edits     []urltrack.Edit `json:"edits,omitempty"`
	MoreEdits int             `json:"moreEdits,omitempty"`
}

// abridged returns as much of a change as the history keeps.
func (c change) abridged() change {
	const maxEdits, maxBlock = 5, 300
	edits := c.Edits[:min(len(c.Edits), maxEdits)]
	c.Edits, c.MoreEdits = nil, c.MoreEdits+len(c.Edits)-len(edits)
	for _, e := range edits {
		c.Edits = append(c.Edits, urltrack.Edit(diff.Edit(e).Abridged(maxBlock)))
	}
	c.Text.Before, c.Text.After = diff.Abridge(c.Text.Before, c.Text.After, maxBlock)
	return c
}

// An outage is a site that began to fail, or that recovered.
type outage struct {
	event
	failure.Failure           // format 1 did not keep it
	Since           time.Time `json:"since,omitzero"` // of a recovery: when the failure began
	Ended           bool      `json:"ended,omitempty"`
}

func summarize(b urltrack.Batch, changes []change, outages []outage) summary {
	s := summary{Number: b.Number, Start: b.Start, Sites: len(b.Results), Changes: len(changes), Outages: len(outages)}
	for i := range b.Results {
		if b.Results[i].Err != nil {
			s.Down++
		}
	}
	return s
}

// eventsOf returns all the events of b, in time order. The batch before it may be zero.
func eventsOf(b, before urltrack.Batch) (changes []change, outages []outage) {
	if len(b.Results) == 0 {
		return nil, nil
	}
	earlier := make(map[string]map[string][]urltrack.Excerpt, len(before.Results))
	for _, r := range before.Results {
		earlier[r.URL] = r.Matches
	}
	for _, r := range b.Results {
		at := event{b.Number, r.Time, r.URL}
		switch wasDown := !r.DownSince.IsZero(); {
		case r.Err != nil && !wasDown:
			outages = append(outages, outage{event: at, Failure: failure.Of(r.Err)})
		case r.Err == nil && wasDown:
			outages = append(outages, outage{event: at, Since: r.DownSince, Ended: true})
		}
		for _, term := range r.Changed() {
			c := change{event: at, Term: term, From: r.Previous[term], To: r.Counts[term], Text: r.TextChanges[term]}
			c.quote(earlier[r.URL][term], r.Matches[term])
			changes = append(changes, c)
		}
		if len(r.Diff) > 0 {
			changes = append(changes, change{event: at, Edits: r.Diff})
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.Time.Compare(b.Time) })
	slices.SortStableFunc(outages, func(a, b outage) int { return a.Time.Compare(b.Time) })
	return changes, outages
}

// quote picks the match that shows a change best: one that has come or, if the count
// fell, one that has gone. Where the earlier matches do not tell, it is the first.
func (c *change) quote(earlier, now []urltrack.Excerpt) {
	lacking := func(others []urltrack.Excerpt) func(urltrack.Excerpt) bool {
		return func(m urltrack.Excerpt) bool { return !slices.Contains(others, m) }
	}
	newText := slices.IndexFunc(now, func(m urltrack.Excerpt) bool { return slices.Contains(c.Text.After, m.Text) })
	switch gone := slices.IndexFunc(earlier, lacking(now)); {
	case newText >= 0:
		c.Match = now[newText]
	case c.To < c.From && gone >= 0:
		c.Match, c.Gone = earlier[gone], true
	case len(now) > 0:
		c.Match = now[max(0, slices.IndexFunc(now, lacking(earlier)))]
	}
}

// latest returns the first maxEvents of newer and then older.
func latest[E change | outage](newer, older []E) []E {
	newer = newer[:min(len(newer), maxEvents)]
	return slices.Concat(newer, older[:min(len(older), maxEvents-len(newer))])
}

// upgrade brings a history of format 1 to format 2, which adds the outages.
// They are worked out from the marks, so they have their batch's time and no cause.
func (h *History) upgrade() {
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
			since = time.Time{}
			if down {
				since = b.Start
			}
		}
	}
	slices.SortStableFunc(outages, func(a, b outage) int { return cmp.Compare(b.Batch, a.Batch) })
	h.Outages = latest(outages, nil)
}
