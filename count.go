package urltrack

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/extract"
	"github.com/urltrack/urltrack/internal/scan/hostscan"
	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/scan/ranking"
	"github.com/urltrack/urltrack/internal/scan/termscan"
	"github.com/urltrack/urltrack/internal/unpack"
	"github.com/urltrack/urltrack/internal/web/failure"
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
func (c Counts) Sorted() iter.Seq2[string, int] { return ranking.Sorted(c) }

// ErrUnreadable marks content that cannot be read, however often it is tried:
// it is encrypted, damaged, in an unsupported format, or past a limit.
// A [Watcher] does not retry a file whose handler returns an error that wraps it.
var ErrUnreadable error = failure.Unreadable

// An UnreadableError says what could not be read, and why. It matches [ErrUnreadable].
// If several members are unreadable, their errors are joined, as by [errors.Join].
type UnreadableError struct {
	Member string // as in [Match]; "" for the input as a whole
	Cause  Cause
	Err    error // the details
}

func (e *UnreadableError) Error() string {
	if e.Member == "" {
		return fmt.Sprintf("%v: %v", ErrUnreadable, e.Err)
	}
	return fmt.Sprintf("%v: member %q: %v", ErrUnreadable, e.Member, e.Err)
}

// Unwrap returns [ErrUnreadable] and Err.
func (e *UnreadableError) Unwrap() []error { return []error{ErrUnreadable, e.Err} }

// A Cause is a reason why content cannot be read.
type Cause string

// The causes of an [UnreadableError].
const (
	// Encrypted content needs a password or a key. Excel also encrypts a workbook whose structure
	// is protected. A PDF that is encrypted only to restrict printing or copying is read.
	Encrypted Cause = "encrypted"

	// Damaged content has a wrong checksum or a block of zeros, or breaks off. It is read
	// as far as it goes, except for a 7z archive, whose directory comes last.
	Damaged Cause = "damaged"

	// Unsupported are databases, data sets and packet captures; lzip, lzma, lzop, .Z, snappy, zlib,
	// Mozilla's lz4, cab, CHM, WIM, SZDD, xar and rpm; the rarer methods of zip and 7z; rar in several
	// volumes; the cells of an xlsb; a fast-saved Word 95 file; XPS pages in pieces; and a PDF whose
	// fonts do not say which characters they show.
	Unsupported Cause = "unsupported"

	// PastLimit content is nested too deep, unpacks to too much, or needs too much memory.
	PastLimit Cause = "past a limit"
)

// A HostExtractor finds the URLs in any stream and counts their hosts.
//
// It knows a format by its content. It reads text of any line length, compressed
// files, archives, mail, web archives, Office and OpenDocument files, RTF and PDF,
// and scans other binary data as it is. A format whose bytes would give a wrong
// count, such as SQLite or Parquet, is [Unsupported], and the error says how to export it.
//
// A host is the one that a browser would reach, in lower case, without user,
// port or trailing dot. International names are punycode, and IPv6 addresses
// have no brackets. A defanged URL, such as hxxp://bad[.]example, counts under its
// real host. Templates such as https://api.${ZONE} and pieces of hosts do not count.
//
// The zero value is ready to use, by any number of goroutines at once.
type HostExtractor struct {
	// Schemes are the URL schemes that count. The default is http and https.
	Schemes []string

	// Bare also counts host names that have no scheme, as proxy and DNS logs write them.
	// They need a real top-level domain. File names and e-mail addresses do not count.
	// The target of a CONNECT and the server in a URL of another scheme do, even as addresses.
	Bare bool

	// MaxBytes is what one input may unpack to, over all its members. The default is
	// 1 GiB, or 200 times the input's size if that is more. Plain text has no limit.
	MaxBytes int64

	// MaxMemory is how many bytes one call may hold at a time: for its distinct hosts,
	// at about 170 each; for the windows of decompressors; and for archives and documents
	// that must be buffered. A member that needs more is skipped, and a count whose hosts
	// need more ends there. The error's Cause is then [PastLimit].
	//
	// By default a call may take 256 MiB for windows and buffers, and up to 1.7 GB more
	// for 10 million hosts. Set it for input that you do not trust. It keeps a count to one core.
	//
	// In either case fixed buffers add about 1 MB, or up to 30 MB for some formats,
	// and Go may keep as much again as garbage. All calls in a process also share
	// 24 MiB, which two at a time may exceed while the others wait. None waits
	// over a moment for a call that is itself waiting for its reader or its loop.
	MaxMemory int64
}

// rulesVersion goes up with every release that counts some input differently.
const rulesVersion = 3

// Fingerprint is the same for extractors that count alike. It changes with the
// options and with the library's rules, so it tells when stored counts are stale.
func (e HostExtractor) Fingerprint() string {
	schemes := strings.Join(hostscan.NormalSchemes(e.Schemes), ",")
	return fmt.Sprintf("hosts/%d schemes=%s bare=%t max=%d memory=%d",
		rulesVersion, schemes, e.Bare, max(e.MaxBytes, 0), max(e.MaxMemory, 0))
}

// Accepts reports whether content of a media type is worth downloading to count
// its hosts: all is but pictures, sound, video and fonts.
func (e HostExtractor) Accepts(contentType string) bool {
	kind, subtype, _ := strings.Cut(strings.ToLower(strings.TrimSpace(contentType)), "/")
	return !slices.Contains([]string{"image", "audio", "video", "font"}, kind) || strings.HasPrefix(subtype, "svg")
}

// Count returns how many URLs in r name each host.
//
// If the error wraps [ErrUnreadable], the counts are those of all that could
// be read, such as the other members of an archive. With any other error, or
// past 10 million distinct hosts, they are nil.
func (e HostExtractor) Count(r io.Reader) (Counts, error) {
	return e.CountContext(context.Background(), r)
}

// CountContext is like Count, but stops with the context's error once that is
// done. It cannot interrupt a call of r.Read.
//
// If r is an [io.ReaderAt] and an [io.Seeker], as a file is, archives are read
// in place, and a large plain file is counted on several cores.
func (e HostExtractor) CountContext(ctx context.Context, r io.Reader) (Counts, error) {
	counts, err := e.extractor().Count(ctx, r)
	return counts, markUnreadable(err)
}

// CountPage counts the hosts in the page's source, which makes e a [Counter].
func (e HostExtractor) CountPage(p *Page) (Counts, error) {
	source := p.Body
	if len(source) == 0 {
		return nil, ErrEmpty
	}
	if strings.HasPrefix(http.DetectContentType(source), "text/") { // an archive has no charset, whatever its label
		source = htmlscan.Decode(source, p.contentType())
	}
	return e.Count(bytes.NewReader(source))
}

// A Match is one URL, and where it was found.
type Match struct {
	// URL is unescaped, has its host in normal form, and is cut at 8 KiB.
	// That of a bare name has no scheme, unless it was written with one.
	URL  string
	Host string

	Member   string // "message 3/logs.zip/app.log", "page 2"; "" in a plain file
	Line     int    // in plain text, from 1; otherwise 0
	Defanged bool   // written so as not to be requested; URL is the real one
}

// Matches yields each URL that Count would count, in order. An error comes
// last, with an empty Match, after all that could be read.
func (e HostExtractor) Matches(ctx context.Context, r io.Reader) iter.Seq2[Match, error] {
	return func(yield func(Match, error) bool) {
		err := e.extractor().Matches(ctx, r, extract.WithLines, func(m extract.Match) bool {
			return yield(Match{m.URL, m.Host, m.Member, m.Line, m.Defanged}, nil)
		})
		if err != nil {
			yield(Match{}, markUnreadable(err))
		}
	}
}

// URLs yields the URL of each [Match] that is not defanged, and so may be
// requested. An error comes last, with an empty URL.
func (e HostExtractor) URLs(r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		err := e.extractor().Matches(context.Background(), r, extract.WithoutLines, func(m extract.Match) bool {
			return m.Defanged || yield(m.URL, nil)
		})
		if err != nil {
			yield("", markUnreadable(err))
		}
	}
}

func (e HostExtractor) extractor() extract.Extractor {
	return extract.Extractor{
		Scan:   hostscan.Options{Schemes: e.Schemes, Bare: e.Bare},
		Unpack: unpack.Walker{MaxBytes: max(e.MaxBytes, 0), MaxMemory: max(e.MaxMemory, 0)},
	}
}

// markUnreadable turns the errors of unreadable content in err into public ones.
func markUnreadable(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, hostscan.ErrTooManyHosts) {
		return &UnreadableError{Cause: PastLimit, Err: err}
	}
	problem, ok := errors.AsType[*unpack.Error](err)
	if !ok {
		return err
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return &UnreadableError{problem.Member, Cause(problem.Cause.String()), problem.Err}
	}
	var marked []error
	for _, err := range joined.Unwrap() {
		marked = append(marked, markUnreadable(err))
	}
	return errors.Join(marked...)
}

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
// Unlike Find, it tells é from e, hiragana from katakana, and ² from 2. It reads <br> as a
// space, counts the options of a list, and leaves out a field's placeholder. Of styles, it
// knows only the hidden attribute and an inline display:none, unless the page was rendered.
//
// It is a [Counter], and is safe for concurrent use. To change what it sees, embed it in
// a type whose CountPage hands it a copy of the page with another Body.
type TermCounter struct {
	search      *pagetext.Search
	fingerprint string
}

// NewTermCounter returns a counter of terms, of which there must be at least one.
// Repeats are ignored. A term that starts with "re:" is a regular expression in
// the syntax of package regexp; one that is malformed or blank is an error. After (?m),
// ^ and $ are a block's ends. One that requires no particular word, such as \pL+, is slower.
//
// "below:300:EXPR" and "above:300:EXPR" count the matches of an expression whose first
// number, or that of its first group, is strictly so. 1,299.00, 1.299,00, 1 299 and 1.299 are all 1299.
func NewTermCounter(terms []string, opts TermOptions) (*TermCounter, error) {
	search, err := pagetext.NewSearch(terms, pagetext.Options(opts))
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%v%q", opts, slices.Sorted(slices.Values(search.Terms()))))
	return &TermCounter{search, fmt.Sprintf("terms/%d %x", termscan.Rules, digest[:8])}, nil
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

func (t *TermCounter) options() pagetext.Options { return t.search.Options }

// Accepts makes t an [Accepter] of all but pictures, sound, video and fonts.
func (t *TermCounter) Accepts(contentType string) bool { return pagetext.MayHoldText(contentType) }

// Fingerprint is the same for counters with the same terms, options and rules of counting.
func (t *TermCounter) Fingerprint() string { return t.fingerprint }

// Reasons why a page has no counts, to test for with [errors.Is].
var (
	ErrNotText      error = failure.NotText      // a picture, a scanned PDF or the like
	ErrEmpty        error = failure.Empty        // the answer has no body, and is not plain text
	ErrNeedsScripts error = failure.NeedsScripts // only its scripts would fill it: see Client.Render
	ErrNoCharset    error = failure.NoCharset    // it is not UTF-8, names no charset, and a term is not Western
)
