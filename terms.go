package urltrack

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/urltrack/urltrack/internal/htmlscan"
	"github.com/urltrack/urltrack/internal/termscan"
)

// A Counter is how a [Crawler] or a [PeriodicFetcher] counts in a page.
// It is called concurrently, and the page is valid only during the call.
type Counter interface {
	CountPage(*Page) (Counts, error)
}

// TermOptions change what a [TermCounter] counts. All are off by default.
type TermOptions struct {
	// CaseSensitive tells upper case from lower.
	CaseSensitive bool

	// WholeWord counts only matches that do not start or end inside a word. In
	// scripts without spaces, such as Chinese, a word may end anywhere.
	WholeWord bool

	// RawHTML searches a page's source in place of its visible text. With
	// CaseSensitive too, terms and text are compared exactly as written.
	RawHTML bool
}

// A TermCounter counts search terms, by default as Find in a browser would: in
// the title and visible text, whatever the letter case, spacing, style of quotes
// or way of encoding an accent. Each term is counted on its own, and does not
// overlap itself. Counts are keyed by the term as given, and hold no zeros.
//
// It is a [Counter], and is safe for concurrent use.
type TermCounter struct {
	matcher *termscan.Matcher
	rawHTML bool
	digest  string // the same for counters that count alike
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
	digest := sha256.Sum256(fmt.Appendf(nil, "%v%q", opts, terms))
	return &TermCounter{matcher, opts.RawHTML, fmt.Sprintf("%x", digest[:8])}, nil
}

// Terms returns the distinct terms, in the order given.
func (t *TermCounter) Terms() []string { return t.matcher.Terms() }

// Count counts in plain text, which is UTF-8 unless it has a byte-order mark.
// It holds the whole text in memory only if a term is a regular expression.
func (t *TermCounter) Count(text io.Reader) (Counts, error) {
	return t.matcher.CountReader(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
}

// CountPage counts in the visible text of HTML, or in the whole of plain text,
// JSON or XML. A page of any other type is an error that matches [ErrNotText].
func (t *TermCounter) CountPage(p *Page) (Counts, error) {
	contentType := p.contentType()
	if !htmlscan.IsText(contentType) {
		return nil, notText(contentType)
	}
	if t.rawHTML || !htmlscan.IsHTML(contentType) {
		return t.matcher.Count(htmlscan.Decode(p.Body, contentType)), nil
	}
	text := textBuffers.Get().(*[]byte)
	defer textBuffers.Put(text)
	*text = htmlscan.Read(p.Body, contentType).AppendText((*text)[:0])
	return t.matcher.Count(*text), nil
}

var textBuffers = sync.Pool{New: func() any { return new([]byte) }}

// ErrNotText is the reason that an image, a PDF or the like has no counts.
var ErrNotText = errors.New("not HTML or text")

func notText(contentType string) error {
	return fmt.Errorf("%w: its type is %s", ErrNotText, htmlscan.MediaType(contentType))
}
