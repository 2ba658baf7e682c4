package crawlstep

import (
	"time"

	"github.com/urltrack/urltrack/internal/web/failure"
)

// A Record is the outcome of one request: a redirect, a URL left out, a failure,
// a page or a sitemap. It is whole after a trip through JSON. A scheduler needs
// only Key, Redirect, Loops and [Record.IsUnavailable].
type Record struct {
	Key      string `json:"url"`
	URL      string `json:"shownAs,omitempty"`  // as the tree has it, if that is not Key
	Redirect string `json:"redirect,omitempty"` // the page that it leads to

	Fragment string `json:"fragment,omitempty"` // of a redirect, with its "#"; it replaces that of a link
	File     string `json:"file,omitempty"`     // what answered, within a Client.Mount

	LeftOut bool   `json:"leftOut,omitempty"` // it is neither sound nor broken, and has no place in the tree
	Cause   string `json:"cause,omitempty"`   // why, as for a Skip
	Away    string `json:"away,omitempty"`    // the key that verifies a redirect which is not followed

	Error      string   `json:"error,omitempty"`
	ErrorCause string   `json:"errorCause,omitempty"` // the kind of Error, as in PageNode.Cause
	Status     int      `json:"status,omitempty"`     // of a failure
	Warning    string   `json:"warning,omitempty"`    // about a sitemap
	Missing    []string `json:"missing,omitempty"`    // what a rendered page had to do without

	Title     string         `json:"title,omitempty"`
	Asset     bool           `json:"asset,omitempty"`
	Canonical string         `json:"canonical,omitempty"` // if not its own URL
	NoIndex   bool           `json:"noindex,omitempty"`
	Modified  time.Time      `json:"modified,omitzero"`
	Counts    map[string]int `json:"counts,omitempty"`

	Links     []string `json:"links,omitempty"`     // the keys of pages and sitemaps, in document order; may repeat
	Skipped   []Skip   `json:"skipped,omitempty"`   // links that are not followed
	Truncated string   `json:"truncated,omitempty"` // the limit that kept others out of Links
	Loops     bool     `json:"loops,omitempty"`     // its relative links seem to loop: see [InLoop]
	IsSitemap bool     `json:"isSitemap,omitempty"`

	// Spellings holds, for each URL in Links and Refs that lacks the session id
	// which the page gave it, the URL to request.
	Spellings map[string]string `json:"spellings,omitempty"`

	// These are for Crawler.Check.
	Refs       []Ref    `json:"refs,omitempty"`
	Anchors    []string `json:"anchors,omitempty"`
	HasAnchors bool     `json:"hasAnchors,omitempty"` // Anchors is all that a fragment can name
	Linkless   bool     `json:"linkless,omitempty"`   // it was read, and names no URL at all
}

// IsUnavailable reports whether a request was refused, with 429 or 503, each time that it was tried.
func (r *Record) IsUnavailable() bool {
	return r.ErrorCause == string(failure.Unavailable) && !r.LeftOut
}

// A Skip is a URL that is passed over.
type Skip struct {
	URL   string `json:"url"`
	Cause string `json:"cause"`          // mostly a key of PageNode.Skipped
	Href  string `json:"href,omitempty"` // as written, if it was to be verified
	Line  int    `json:"line,omitempty"`
}

// A Ref is a reference to verify.
type Ref struct {
	Href string `json:"href"`           // as written
	URL  string `json:"url,omitempty"`  // as it is requested; "" if Href is no URL
	Kind Kind   `json:"kind,omitempty"` // Page if URL is among the record's Links, or is its own
	Line int    `json:"line,omitempty"` // in a file of a Client.Mount
}
