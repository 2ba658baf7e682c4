package urltrack

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/urltrack/urltrack/internal/hostscan"
	"github.com/urltrack/urltrack/internal/htmlscan"
	"github.com/urltrack/urltrack/internal/termscan"
	"github.com/urltrack/urltrack/internal/unpack"
)

// Counts says how often each host or term was found.
// Like any map, it may be read by many goroutines or changed by one.
type Counts map[string]int

// Add adds other to c, which must not be nil.
func (c Counts) Add(other Counts) {
	for name, n := range other {
		c[name] += n
	}
}

// Domain returns the total of the host name and all hosts under it: "example.com"
// takes in "www.example.com" but not "notexample.com". The name may be written
// as people type it: ".COM", "bücher.example" or "https://example.com/".
func (c Counts) Domain(name string) int {
	domain, total := hostscan.Normalize(name), 0
	for host, n := range c {
		if hostscan.Within(host, domain) {
			total += n
		}
	}
	return total
}

// Sorted yields the names and their counts, highest first, then by name.
func (c Counts) Sorted() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		type row struct {
			name  string
			count int
		}
		rows := make([]row, 0, len(c))
		for name, count := range c {
			rows = append(rows, row{name, count})
		}
		slices.SortFunc(rows, func(a, b row) int {
			if a.count != b.count {
				return cmp.Compare(b.count, a.count)
			}
			return cmp.Compare(a.name, b.name)
		})
		for _, r := range rows {
			if !yield(r.name, r.count) {
				return
			}
		}
	}
}

// A Counter is how a [Crawler] or a [PeriodicFetcher] counts in a page.
// It is called concurrently, and the page is valid only during the call.
type Counter interface {
	CountPage(*Page) (Counts, error)
}

// ErrUnreadable marks content that cannot be read, however often it is tried:
// it is encrypted, damaged, in an unsupported format, or past a limit.
// A [Watcher] does not retry a file whose handler returns an error that wraps it.
var ErrUnreadable = errors.New("unreadable content")

// A HostExtractor finds the URLs in any stream and counts their hosts.
//
// It knows a format by its content. It reads text of any line length, UTF-16
// and UTF-32 with a byte-order mark, gzip, bzip2, zip, tar, mail, Office and
// OpenDocument files and PDF, and scans other binary data as it is.
//
// A host is given in lower case, without user, port or trailing dot.
// International names are punycode, and IPv6 addresses have no brackets.
// Templates such as https://api.${ZONE} and pieces of hosts do not count.
//
// The zero value is ready to use, by any number of goroutines at once.
type HostExtractor struct {
	// Schemes are the URL schemes that count. The default is http and https.
	Schemes []string
}

// Count returns how many URLs in r name each host.
//
// If the error wraps [ErrUnreadable], the counts are those of all that could
// be read, such as the other members of an archive. With any other error, or
// past 10 million distinct hosts, they are nil.
func (e HostExtractor) Count(r io.Reader) (Counts, error) {
	scanner, err := hostscan.New(e.Schemes)
	if err != nil {
		return nil, err
	}
	tally := hostscan.NewTally(scanner)
	err = markUnreadable(unpack.Walk(r, tally.Add))
	if err != nil && !errors.Is(err, ErrUnreadable) || errors.Is(err, hostscan.ErrTooManyHosts) {
		return nil, err
	}
	return tally.Counts(), err
}

// CountPage counts the hosts in the page's source, which makes e a [Counter].
func (e HostExtractor) CountPage(p *Page) (Counts, error) {
	source := p.Body
	if strings.HasPrefix(http.DetectContentType(source), "text/") { // an archive has no charset, whatever its label
		source = htmlscan.Decode(source, p.contentType())
	}
	return e.Count(bytes.NewReader(source))
}

// URLs yields each URL that Count would count, in order, unescaped, with its
// host in normal form and cut at 8 KiB. An error comes last, with an empty URL.
func (e HostExtractor) URLs(r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		scanner, err := hostscan.New(e.Schemes)
		if err != nil {
			yield("", err)
			return
		}
		errEnough := errors.New("the caller has enough")
		err = unpack.Walk(r, func(text io.Reader) error {
			return scanner.URLs(text, func(url string) error {
				if !yield(url, nil) {
					return errEnough
				}
				return nil
			})
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield("", markUnreadable(err))
		}
	}
}

func markUnreadable(err error) error {
	if _, ok := errors.AsType[*unpack.Error](err); ok || errors.Is(err, hostscan.ErrTooManyHosts) {
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return err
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
	*text = htmlscan.AppendText((*text)[:0], p.Body, contentType)
	return t.matcher.Count(*text), nil
}

var textBuffers = sync.Pool{New: func() any { return new([]byte) }}

// ErrNotText is the reason that an image, a PDF or the like has no counts.
var ErrNotText = errors.New("not HTML or text")

func notText(contentType string) error {
	return fmt.Errorf("%w: its type is %s", ErrNotText, htmlscan.MediaType(contentType))
}
