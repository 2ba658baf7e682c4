package urltrack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/hostscan"
	"github.com/urltrack/urltrack/internal/htmlscan"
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

	// Bare also counts host names that have no scheme, as proxy and DNS logs write them.
	Bare bool

	// MaxBytes is what one input may unpack to, over all its members. The
	// default is 1 GiB, or 200 times the input's size if that is more.
	MaxBytes int64
}

// rulesVersion goes up with every release that counts some input differently.
const rulesVersion = 2

// Fingerprint is the same for extractors that count alike. It changes with the
// options and with the library's rules, so it tells when stored counts are stale.
func (e HostExtractor) Fingerprint() string {
	schemes := strings.Join(hostscan.NormalSchemes(e.Schemes), ",")
	return fmt.Sprintf("hosts/%d schemes=%s bare=%t max=%d", rulesVersion, schemes, e.Bare, max(e.MaxBytes, 0))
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

// CountContext is like Count, but stops with the context's error once that is done.
func (e HostExtractor) CountContext(ctx context.Context, r io.Reader) (Counts, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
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
