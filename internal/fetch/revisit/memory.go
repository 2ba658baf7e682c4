package revisit

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/scan/termscan"
)

// A Memory is the hidden part of a urltrack.Result, which only the site's next fetch needs.
// Most of it tells of the last good fetch: which page was read, and how. Its maps and
// slices are never changed, so that results may share them.
type Memory struct {
	Validators
	Signs    Signs                       `json:"doubts,omitzero"`
	Searched pagetext.Sketch             `json:"searched,omitempty"`
	Whole    pagetext.Sketch             `json:"whole,omitempty"` // of the page's visible text, unless that is what was searched
	Text     Text                        `json:"text,omitempty"`  // if that is watched
	Texts    map[string]termscan.TextSet `json:"texts,omitempty"`
	Body     uint64                      `json:"body,omitempty,string"` // a hash, if the counter has no fingerprint
	Matches  termscan.Matches            `json:"-"`                     // set only while the result is the fetcher's own

	Counter   string    `json:"counter"` // its type and fingerprint; empty in a result that the caller made up
	Rules     int       `json:"rules,omitempty"`
	Terms     TermSet   `json:"terms,omitzero"`      // nil if they are those of the batch
	Uncounted []string  `json:"uncounted,omitempty"` // in format 2, those of Terms that were added during an outage
	Settings  *Settings `json:"settings,omitempty"`  // nil before format 3
	ReadAs    string    `json:"readAs,omitempty"`    // the site's name then, if its selector has changed since

	FailedCounts map[string]int `json:"doubted,omitzero"`  // of a later fetch that was a soft failure
	Urgency      urgency        `json:"urgency,omitempty"` // of the certificate, at the last fetch
}

// Settings are all that decides what is seen in a page, besides the counter and its terms.
type Settings struct {
	Options  pagetext.Options `json:"options,omitzero"`
	Renderer string           `json:"renderer,omitempty"` // its fingerprint; "" if no script is run
	Diff     bool             `json:"diff,omitempty"`
	Ignore   []string         `json:"ignore,omitempty"`
	Require  []string         `json:"require,omitempty"`
}

// readsLike reports whether both find the same counts and the same text in a page.
func (s *Settings) readsLike(other *Settings) bool {
	return s.Options == other.Options && s.Renderer == other.Renderer && slices.Equal(s.Ignore, other.Ignore)
}

// Stored returns m for a Result that the caller gets: without the matches, which that has
// unpacked, and without the terms if they are those of its batch. The batch may be nil.
func (m Memory) Stored(batch TermSet) Memory {
	m.Matches = termscan.Matches{}
	if batch != nil && bytes.Equal(m.Terms, batch) {
		m.Terms = nil
	}
	return m
}

// Restored is the reverse of Stored.
func (m Memory) Restored(matches termscan.Matches, batch TermSet) Memory {
	m.Matches = matches
	if m.Terms == nil {
		m.Terms = batch
	}
	return m
}

func (m *Memory) pageText() pagetext.Sketch {
	if m.Whole != nil {
		return m.Whole
	}
	return m.Searched
}

// hasSameCounter reports whether the counts of m were made by the pipeline's counter.
func (p *Pipeline) hasSameCounter(m *Memory) bool {
	return m.Counter == p.Counter.id && m.Rules == termscan.Rules && (m.Terms == nil || bytes.Equal(m.Terms, p.Counter.termSet))
}

// maxReuses is how many answers of 304 in a row are believed, as some servers give one wrongly.
const maxReuses = 19

// mayReuse reports whether the site's last result would still hold if its page had not changed.
func (p *Pipeline) mayReuse(site Site) bool {
	last, m := site.Last, site.Last.Memory
	return !p.Refetch && last.Name == site.Name && last.Err == nil && last.Reuses < maxReuses &&
		p.hasSameCounter(m) && reflect.DeepEqual(m.Settings, p.settings) && (m.Text != "" || !p.Diff)
}
