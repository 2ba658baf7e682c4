// Package notify tells people what a [urltrack.PeriodicFetcher] has found, and
// which hosts have turned up in watched files.
//
// [Events] turns a site's result into events, and a [Sender], such as a
// [Webhook] or a [Command], sends them. A [Notifier] runs a fetcher and does
// both, or starts an [Outbox] for any events; it keeps what could not be sent.
// [Deliver] and [Queue] are for those who store events themselves.
package notify

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/fetch/diff"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// A Kind says what has happened.
type Kind string

// The kinds of Event.
const (
	Found     Kind = "found"     // a site's first good fetch has matches
	Changed   Kind = "changed"   // a term's count differs, or an expression's texts do, or the page's text does
	Down      Kind = "down"      // a site has failed several times in a row
	Recovered Kind = "recovered" // a site that was down is good again
	Expiring  Kind = "expiring"  // a site's certificate is near its end

	Listed  Kind = "listed"   // a file has gained URLs of a host that is on a watch list
	NewHost Kind = "new-host" // a file names a host that was never seen before
)

// An Event is one piece of news about one site, or about one host in one file.
type Event struct {
	Kind  Kind      `json:"kind"`
	Batch int       `json:"batch,omitempty"`
	Time  time.Time `json:"time"`
	URL   string    `json:"url,omitempty"` // the site, as in its Result

	Counts urltrack.Counts `json:"counts,omitempty"` // Found: of every term
	Change *Change         `json:"change,omitempty"` // Changed, of a term

	// Diff is of Changed, for the page's text. It holds the first edits, and MoreEdits counts the
	// rest. A very long block is cut down to its changed words, with a little context.
	Diff      []urltrack.Edit `json:"diff,omitempty"`
	MoreEdits int             `json:"moreEdits,omitempty"`

	// Matches holds the first matches of the term that changed, or of the terms found most.
	Matches map[string][]urltrack.Excerpt `json:"matches,omitempty"`

	Error       string    `json:"error,omitempty"`      // Down: the latest failure
	Cause       string    `json:"cause,omitempty"`      // Down: its kind, as in a Result's JSON
	DownSince   time.Time `json:"downSince,omitzero"`   // Down and Recovered: the first failure
	CertExpires time.Time `json:"certExpires,omitzero"` // Expiring

	// These are of Listed and NewHost.
	File  string     `json:"file,omitempty"`
	Host  string     `json:"host,omitempty"`
	Count int        `json:"count,omitempty"` // of the URLs that were added
	URLs  []Sighting `json:"urls,omitempty"`  // the first few
}

// A Change is how one term differs from the site's last good fetch.
type Change struct {
	Term string `json:"term"`
	From int    `json:"from"`
	To   int    `json:"to"`
	urltrack.TextChange
}

const (
	defaultDownAfter = 2
	termsShown       = 5 // in a Found line
	maxEdits         = 50
	maxBlock         = 1000 // bytes
)

// Events returns the news in one result of a batch. A site is down once it has
// failed downAfter times in a row, by default 2; a shorter outage makes no event.
func Events(batch int, r urltrack.Result, downAfter int) (events []Event) {
	add := func(e Event) {
		e.Batch, e.Time, e.URL = batch, r.Time, r.URL
		events = append(events, e)
	}
	downAfter = cmp.Or(downAfter, defaultDownAfter)
	if r.Expiring {
		add(Event{Kind: Expiring, CertExpires: r.CertExpires})
	}
	earlier := earlierFailures(r)
	if r.Err != nil {
		if earlier+1 == downAfter {
			add(Event{Kind: Down, Error: r.Err.Error(), Cause: string(failure.Of(r.Err).Cause), DownSince: cmp.Or(r.DownSince, r.Time)})
		}
		return events
	}
	if earlier >= downAfter {
		add(Event{Kind: Recovered, DownSince: r.DownSince})
	}
	if r.Previous == nil && len(r.Counts) > 0 {
		add(Event{Kind: Found, Counts: r.Counts, Matches: matchesOf(r, mostFound(r.Counts)...)})
	}
	for _, term := range r.Changed() {
		change := &Change{term, r.Previous[term], r.Counts[term], r.TextChanges[term]}
		change.Before, change.After = diff.Abridge(change.Before, change.After, maxBlock)
		add(Event{Kind: Changed, Change: change, Matches: matchesOf(r, term)})
	}
	if len(r.Diff) > 0 {
		e := Event{Kind: Changed, MoreEdits: max(0, len(r.Diff)-maxEdits)}
		for _, edit := range r.Diff[:len(r.Diff)-e.MoreEdits] {
			e.Diff = append(e.Diff, urltrack.Edit(diff.Edit(edit).Abridged(maxBlock)))
		}
		add(e)
	}
	return events
}

// earlierFailures returns how many fetches in a row failed just before r.
func earlierFailures(r urltrack.Result) int {
	switch {
	case r.DownSince.IsZero():
		return 0
	case r.Err != nil:
		return max(1, r.Failures-1)
	}
	return max(1, r.Failures)
}

func mostFound(counts urltrack.Counts) (terms []string) {
	for term := range counts.Sorted() {
		if terms = append(terms, term); len(terms) == termsShown {
			break
		}
	}
	return terms
}

func matchesOf(r urltrack.Result, terms ...string) (matches map[string][]urltrack.Excerpt) {
	for _, term := range terms {
		if excerpts := r.Matches[term]; len(excerpts) > 0 {
			if matches == nil {
				matches = map[string][]urltrack.Excerpt{}
			}
			matches[term] = excerpts
		}
	}
	return matches
}

// String returns the event as one line, which is safe to show on a terminal.
func (e Event) String() string {
	return plaintext.Printable(fmt.Sprintf("%s %-9s %s%s", e.Time.Format(time.RFC3339), e.verb(), e.subject(), e.detail()))
}

func (e Event) verb() string {
	if e.Kind == Down && e.DownSince.Equal(e.Time) {
		return "failed" // once is not yet down
	}
	return string(e.Kind)
}

// subject returns the site or host that a line is about.
func (e Event) subject() string { return cmp.Or(e.URL, defang(e.Host)) }

// detail returns what follows the subject in a line.
func (e Event) detail() string {
	switch {
	case e.Host != "":
		return e.sightings()
	case e.Kind == Down:
		return ": " + e.Error
	case e.Kind == Recovered:
		return fmt.Sprintf(" after %v", e.Time.Sub(e.DownSince).Round(time.Second))
	case e.Kind == Expiring:
		date := e.CertExpires.Format("2 January 2006 at 15:04 MST")
		return ": its certificate expires " + timeLeft(e.CertExpires.Sub(e.Time)) + ", on " + date
	case len(e.Diff) > 0:
		return ": " + e.edits()
	case e.Change != nil:
		c := e.Change
		return fmt.Sprintf(": %q %d -> %d%s%s", c.Term, c.From, c.To, textChange(c.TextChange), e.context(c.Term, c.After))
	}
	var parts []string
	for _, term := range mostFound(e.Counts) {
		parts = append(parts, fmt.Sprintf("%q %d%s", term, e.Counts[term], e.context(term, nil)))
	}
	if more := len(e.Counts) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return ": " + strings.Join(parts, ", ")
}

func timeLeft(d time.Duration) string {
	const day = 24 * time.Hour
	if d <= day {
		return "within a day"
	}
	return fmt.Sprintf("in %d days", (d+day-1)/day)
}

// maxWhole is the most bytes of a block that a line quotes whole.
const maxWhole = 100

func (e Event) edits() string {
	var parts []string
	for _, edit := range e.Diff {
		switch edit := diff.Edit(edit).Abridged(maxWhole); {
		case edit.Before == "":
			parts = append(parts, `added "`+edit.After+`"`)
		case edit.After == "":
			parts = append(parts, `removed "`+edit.Before+`"`)
		default:
			parts = append(parts, `was "`+edit.Before+`", now "`+edit.After+`"`)
		}
	}
	if e.MoreEdits > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", e.MoreEdits))
	}
	return strings.Join(parts, "; ")
}

func textChange(c urltrack.TextChange) (s string) {
	c.Before, c.After = diff.Abridge(c.Before, c.After, maxWhole)
	if len(c.Before) > 0 {
		s += `, was "` + strings.Join(c.Before, `", "`) + `"`
	}
	if len(c.After) > 0 {
		s += `, now "` + strings.Join(c.After, `", "`) + `"`
	}
	return s
}

// context quotes the words round one match of a term, if possible one with a new text.
func (e Event) context(term string, newTexts []string) string {
	excerpts := e.Matches[term]
	if len(excerpts) == 0 {
		return ""
	}
	shown := excerpts[0]
	for _, excerpt := range excerpts {
		if len(newTexts) > 0 && excerpt.Text == newTexts[0] {
			shown = excerpt
			break
		}
	}
	if len(newTexts) > 0 && len(newTexts[0]) > maxWhole { // it is its own context
		return ""
	}
	return ` in "` + shown.Context + `"`
}

// Sample returns made-up events, with which to try a Sender.
func Sample() []Event {
	const term = "sold out"
	return Events(1, urltrack.Result{
		URL: "https://example.com/tickets", Time: time.Now(), Previous: urltrack.Counts{}, Counts: urltrack.Counts{term: 1},
		Matches: map[string][]urltrack.Excerpt{term: {{Text: term, Context: "This is only a test: nothing has sold out"}}},
	}, 0)
}
