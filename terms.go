package urltrack

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/urltrack/urltrack/internal/pagetext"
	"github.com/urltrack/urltrack/internal/termscan"
)

// A Counter is how a [Crawler] or a [PeriodicFetcher] counts in a page.
// It is called concurrently, and the page is valid only during the call.
//
// It may also be a [TermLister], a [Fingerprinter] or an [Accepter]. A type that
// embeds a *TermCounter is all three, and its own CountPage is the one called.
type Counter interface {
	CountPage(*Page) (Counts, error)
}

// A TermLister is a Counter that looks for a fixed list of terms. Batches list
// them, and one that is added to the list is not taken for a change.
type TermLister interface {
	Terms() []string
}

// A Fingerprinter is a Counter that can tell when it counts as another did, even
// in another process. An unchanged page is counted again only by a new fingerprint.
type Fingerprinter interface {
	Fingerprint() string
}

// An Accepter is a Counter that says which types of content a fetcher is to
// download for it. Any other Counter is given HTML, plain text, JSON and XML.
type Accepter interface {
	Accepts(contentType string) bool
}

// TermOptions change what a [TermCounter] counts. All are off by default.
type TermOptions struct {
	// CaseSensitive tells upper case from lower.
	CaseSensitive bool

	// WholeWord counts only matches that do not start or end inside a word. In
	// scripts without spaces, such as Chinese, a word may end anywhere.
	WholeWord bool

	// RawHTML searches a page's source in place of its visible text, and JSON
	// and XML with their escapes. With CaseSensitive too,
	// terms and text are compared exactly as written.
	RawHTML bool
}

// A TermCounter counts search terms, by default as Find in a browser would: in
// the title and visible text, whatever the letter case, spacing, style of quotes
// or way of encoding an accent, and not from one block or cell into the next.
// Each term is counted on its own, and does not overlap itself. Counts are keyed
// by the term as given, and hold no zeros.
//
// It is a [Counter], and is safe for concurrent use.
type TermCounter struct {
	search      *pagetext.Search
	fingerprint string
}

// NewTermCounter returns a counter of terms, of which there must be at least one.
// Repeats are ignored. A term that starts with "re:" is a regular expression in
// the syntax of package regexp; one that is malformed or blank is an error.
func NewTermCounter(terms []string, opts TermOptions) (*TermCounter, error) {
	matcher, err := termscan.New(terms, termscan.Options{
		CaseSensitive: opts.CaseSensitive,
		WholeWord:     opts.WholeWord,
		Verbatim:      opts.CaseSensitive && opts.RawHTML,
	})
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%v%q", opts, slices.Sorted(slices.Values(matcher.Terms()))))
	return &TermCounter{pagetext.NewSearch(matcher, opts.RawHTML), fmt.Sprintf("%x", digest[:8])}, nil
}

// Terms returns the distinct terms, in the order given.
func (t *TermCounter) Terms() []string { return t.search.Terms() }

// Count counts in plain text, which is UTF-8 unless it has a byte-order mark.
// It holds the whole text in memory only if a term is a regular expression.
func (t *TermCounter) Count(text io.Reader) (Counts, error) { return t.search.CountReader(text) }

// CountPage counts in the text that a reader of the page sees, be it HTML, plain
// text, JSON, XML, a feed, a PDF, an Office file or a compressed one of these.
// What cannot be counted is an error, never a zero: it matches [ErrNotText],
// [ErrEmpty], [ErrNeedsScripts], [ErrNoCharset] or [ErrUnreadable].
func (t *TermCounter) CountPage(p *Page) (Counts, error) {
	counts, err := t.search.CountPage(pagetext.Page{Body: p.Body, ContentType: p.contentType(), Rendered: p.Rendered, Findings: p.findings})
	return counts, markUnreadable(err)
}

// Accepts makes t an [Accepter] of all but pictures, sound, video and fonts.
func (t *TermCounter) Accepts(contentType string) bool { return pagetext.MayHoldText(contentType) }

// Fingerprint is the same for counters with the same terms and options.
func (t *TermCounter) Fingerprint() string { return t.fingerprint }

// Reasons why a page has no counts, to test for with [errors.Is].
var (
	ErrNotText      = pagetext.ErrNotText      // a picture, a scanned PDF or the like
	ErrEmpty        = pagetext.ErrEmpty        // the answer has no body
	ErrNeedsScripts = pagetext.ErrNeedsScripts // only its scripts would fill it: see Client.Render
	ErrNoCharset    = pagetext.ErrNoCharset    // it is not UTF-8, names no charset, and a term is not Western
)
