package dashboard

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/chart"
)

const (
	// HistoryVersion numbers the stored format.
	HistoryVersion = 3
	// window is how many batches the history covers.
	window = 100
)

// A History is what a Folder remembers, and stores as JSON. It holds only the
// points at which a count changed, so quiet batches add next to nothing.
type History struct {
	Version int                     `json:"version"`
	Last    urltrack.Batch          `json:"last"`
	Batches []summary               `json:"batches"` // oldest first
	Changes []change                `json:"changes"` // newest first
	Outages []outage                `json:"outages"` // newest first
	Terms   map[string]marks        `json:"terms"`
	Sites   map[string]*siteHistory `json:"sites"`
}

type siteHistory struct {
	Marks  marks             `json:"marks"`
	Counts map[string]series `json:"counts,omitempty"` // without those that are all zero

	News   int               `json:"news,omitempty"`   // the last batch in which the site came, changed, failed or recovered
	Texts  map[string]change `json:"texts,omitempty"`  // by expression, its last other texts; under "", the last edits
	Millis []int             `json:"millis,omitempty"` // the response time at each mark up to the last, or -1; nil unless timed

	marked int // the batch of the last mark, unless that was loaded
}

// marks has a character for each batch up to the last, saying what became of a
// site or term. It starts at the first batch in the window that listed it.
type marks string

const (
	markCounted  = '.'
	markFailed   = 'x'
	markUnlisted = ' '
)

// followedBy adds the mark of a new batch.
func (m marks) followedBy(mark rune) marks {
	return marks(strings.TrimLeft(string(m[max(0, len(m)+1-window):])+string(mark), string(markUnlisted)))
}

// at returns the mark of the batch that came age batches before the newest.
func (m marks) at(age int) byte {
	if age >= len(m) {
		return markUnlisted
	}
	return m[len(m)-1-age]
}

// A series is a count over time. It is zero before its first point.
type series []point

// A point is the number of a batch, and the count from that batch on.
type point [2]int

func (p point) batch() int { return p[0] }
func (p point) count() int { return p[1] }

func (s series) current() int {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)-1].count()
}

// since drops the points that say nothing about batch and later ones.
func (s series) since(batch int) series {
	for len(s) > 1 && s[1].batch() <= batch || len(s) > 0 && s[0].count() == 0 {
		s = s[1:]
	}
	return s
}

// NewHistory returns an empty history.
func NewHistory() History {
	return History{Version: HistoryVersion, Terms: map[string]marks{}, Sites: map[string]*siteHistory{}}
}

// Check reports whether a history that was read has all its parts, and brings
// one of an earlier format up to date.
func (h *History) Check() error {
	complete := h.Version >= 1 && len(h.Batches) > 0 && h.Terms != nil
	for _, r := range h.Last.Results {
		complete = complete && h.Sites[r.URL] != nil
	}
	if !complete || h.Sites == nil || slices.Contains(slices.Collect(maps.Values(h.Sites)), nil) {
		return errors.New("parts are missing")
	}
	h.upgrade()
	h.Version = HistoryVersion // what format 3 adds may be absent
	return nil
}

// Add records b, whose entry is e, and forgets what has left the window.
func (h *History) Add(b urltrack.Batch, e Entry) {
	news := b // a result that repeats the last has no events
	news.Results = nil
	for _, place := range slices.Sorted(maps.Keys(e.Others)) {
		news.Results = append(news.Results, e.Others[place])
	}
	changes, outages := eventsOf(news, h.Last)
	s := summarize(b, changes, outages)
	h.Last, s.Full = b, e.Full
	h.Batches = append(h.Batches[max(0, len(h.Batches)+1-window):], s)
	h.Changes, h.Outages = latest(changes, h.Changes), latest(outages, h.Outages)
	for i := range min(len(changes), maxEvents) {
		h.Changes[i] = h.Changes[i].abridged()
	}

	terms := make(map[string]marks, len(b.Terms))
	for term, m := range h.Terms {
		terms[term] = m.followedBy(markUnlisted)
	}
	for _, term := range b.Terms {
		terms[term] = h.Terms[term].followedBy(markCounted)
	}
	maps.DeleteFunc(terms, func(_ string, m marks) bool { return m == "" })
	h.Terms = terms

	for i := range b.Results {
		r := &b.Results[i]
		site := h.Sites[r.URL]
		if site == nil {
			site = &siteHistory{News: b.Number}
			h.Sites[r.URL] = site
		}
		if r.Err != nil {
			site.mark(b.Number, markFailed, chart.Gap, e.Timed)
			continue
		}
		site.mark(b.Number, markCounted, int(max(1, r.Elapsed.Round(time.Millisecond).Milliseconds())), e.Timed)
		if _, isOther := e.Others[i]; isOther {
			site.count(r.Counts, b.Number, h.Batches[0].Number)
		}
	}
	maps.DeleteFunc(h.Sites, func(_ string, site *siteHistory) bool {
		site.mark(b.Number, markUnlisted, chart.Gap, site.Millis != nil)
		return site.Marks == ""
	})
	for _, o := range outages {
		h.Sites[o.Site].News = b.Number
	}
	for _, c := range changes {
		h.Sites[c.Site].note(c)
	}
}

// indexOf returns the place in the window of a batch, or 0 if it is older.
func (h *History) indexOf(batch int) int {
	x, _ := slices.BinarySearchFunc(h.Batches, batch, func(b summary, n int) int { return b.Number - n })
	return min(x, len(h.Batches)-1)
}

// expand returns the count of s at each batch in the window.
func (h *History) expand(s series) []int {
	counts, count := make([]int, len(h.Batches)), 0
	for x := range counts {
		for ; len(s) > 0 && s[0].batch() <= h.Batches[x].Number; s = s[1:] {
			count = s[0].count()
		}
		counts[x] = count
	}
	return counts
}

// withGaps marks for a chart the batches in which the site failed, or in which it or a term was not listed.
func (site *siteHistory) withGaps(counts []int, term marks) []int {
	for x := range counts {
		switch age := len(counts) - 1 - x; {
		case site.Marks.at(age) == markFailed:
			counts[x] = chart.Outage
		case site.Marks.at(age) == markUnlisted, term.at(age) == markUnlisted:
			counts[x] = chart.Gap
		}
	}
	return counts
}

func (site *siteHistory) note(c change) {
	site.News = c.Batch
	if len(c.Edits)+len(c.Text.Before)+len(c.Text.After) == 0 {
		return
	}
	if site.Texts == nil {
		site.Texts = map[string]change{}
	}
	c.Site, c.Match = "", urltrack.Excerpt{}
	site.Texts[c.Term] = c.abridged()
}

// mark notes what became of the site in a batch, unless that has been noted.
func (site *siteHistory) mark(batch int, mark rune, millis int, timed bool) {
	if site.marked == batch {
		return
	}
	site.marked, site.Marks = batch, site.Marks.followedBy(mark)
	if timed {
		site.Millis = append(site.Millis[max(0, len(site.Millis)+1-window):], millis)
	} else {
		site.Millis = nil
	}
}

func (site *siteHistory) count(now urltrack.Counts, batch, oldest int) {
	counts := make(map[string]series, len(now))
	for term, s := range site.Counts {
		if n := now[term]; n != s.current() {
			s, site.News = append(s, point{batch, n}), batch
		}
		if s = s.since(oldest); len(s) > 0 {
			counts[term] = s
		}
	}
	for term, n := range now {
		if counts[term] == nil && n != 0 {
			counts[term], site.News = series{{batch, n}}, batch
		}
	}
	site.Counts = counts
}
