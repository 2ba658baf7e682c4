package site

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/htmlscan"
	"github.com/urltrack/urltrack/internal/robots"
	"github.com/urltrack/urltrack/internal/sitegraph"
	"github.com/urltrack/urltrack/internal/transport"
	"github.com/urltrack/urltrack/internal/weburl"
)

const (
	maxTitleBytes  = 2048
	maxCachedLinks = 1 << 14
	maxKeyBytes    = 512

	// Scanning a page can take ten times its size, so a crawl does the huge ones in
	// turn, and does not keep their scanners.
	hugePageBytes = 4 << 20
)

// A scanner is the memory that reading one page leaves to the next.
type scanner struct {
	outline htmlscan.Outline
	links   []string
	key     []byte
	cache   map[string]string // from a link and the base it depends on, to what admit made of it
}

func newScanner() *scanner { return &scanner{cache: map[string]string{}} }

// read adds to records that of a page that answered, shows the page to the
// hooks, and releases the answer.
func (s *Site) read(ctx context.Context, records []sitegraph.Record, page string, resp *transport.Response) ([]sitegraph.Record, error) {
	defer resp.Release()
	record, err := s.scan(ctx, page, resp)
	if err != nil {
		return nil, err
	}
	resp.URL = page
	if s.Count != nil && !resp.Refused {
		if counts, err := s.Count(resp); err != nil {
			record.Error = "counting: " + err.Error()
		} else {
			record.Counts = counts
		}
	}
	if s.OnPage != nil && !resp.Refused {
		err = s.OnPage(resp)
	}
	return put(records, record), err
}

// scan records what a page says. It fails only if ctx ends.
func (s *Site) scan(ctx context.Context, page string, resp *transport.Response) (sitegraph.Record, error) {
	record := sitegraph.Record{URL: page}
	var sc *scanner
	if len(resp.Body) > hugePageBytes {
		s.hugePage.Lock()
		defer s.hugePage.Unlock()
		if err := ctx.Err(); err != nil {
			return record, err
		}
		sc = newScanner()
	} else {
		sc = s.scanners.Get().(*scanner)
		defer s.scanners.Put(sc)
	}
	sc.outline.Scan(resp.Body, resp.Header.Get("Content-Type"))
	base := weburl.Base(resp.URL, sc.outline.Base)
	directives := s.directives(resp.Header, sc.outline.Metas)

	record.Title, record.NoIndex = sc.outline.Title, directives.NoIndex
	if len(record.Title) > maxTitleBytes {
		record.Title = strings.ToValidUTF8(record.Title[:maxTitleBytes], "") + "…"
	}
	if modified := resp.Header.Get("Last-Modified"); modified != "" {
		record.Modified, _ = http.ParseTime(modified) // a bad date is no date
	}
	if canonical := s.canonical(resp, base, sc.outline.Canonical); canonical != page {
		record.Canonical = canonical
	}
	var err error
	if !directives.NoFollow || s.IgnoreRobots {
		err = s.addLinks(ctx, &record, sc, base)
	}
	return record, err
}

func (s *Site) directives(header http.Header, metas []htmlscan.Meta) (d robots.Directives) {
	for _, value := range header["X-Robots-Tag"] {
		d.AddHeader(value, s.agent)
	}
	for _, meta := range metas {
		d.AddMeta(meta.Name, meta.Content, s.agent)
	}
	return d
}

var canonicalHeader = regexp.MustCompile(`(?i)<([^>]*)>[^<]*;\s*rel="?canonical\b`)

// canonical returns the URL that a page names as its own, by a tag or a header, or "".
func (s *Site) canonical(resp *transport.Response, base string, tag []byte) string {
	var u string
	if tag != nil {
		u = weburl.Resolve(base, string(tag))
	} else if m := canonicalHeader.FindStringSubmatch(strings.Join(resp.Header["Link"], ",")); m != nil {
		u = weburl.Resolve(resp.URL, m[1])
	}
	if !weburl.IsWeb(u) || len(u) > maxURLBytes {
		return ""
	}
	return cmp.Or(s.scope.fold(u), clean(u))
}

// tooLong stands in the cache for a link over maxURLBytes.
const tooLong = " "

// addLinks records the scanned links that the crawl may follow.
func (s *Site) addLinks(ctx context.Context, record *sitegraph.Record, sc *scanner, base string) error {
	rules, _ := s.robots(ctx, s.scope.root.String()) // if they cannot be had, Fetch says so
	dir, previous := weburl.Dir(base), record.URL
	sc.links = sc.links[:0]
	for _, ref := range sc.outline.Links {
		if base == record.URL && (len(ref) == 0 || ref[0] == '#') {
			continue
		}
		sc.key = appendKey(sc.key[:0], base, dir, ref)
		link, ok := sc.cache[string(sc.key)]
		if !ok {
			if err := ctx.Err(); err != nil {
				return err
			}
			if len(sc.cache) == maxCachedLinks {
				clear(sc.cache)
			}
			if link = s.admit(weburl.Resolve(base, string(ref)), rules); len(sc.key) <= maxKeyBytes {
				sc.cache[string(sc.key)] = link
			}
		}
		if link == tooLong {
			record.Truncated = sitegraph.ByURLLength
		} else if link != "" && link != previous {
			sc.links, previous = append(sc.links, link), link
		}
	}
	record.Links = slices.Clone(sc.links)
	return nil
}

// appendKey appends all that the page at the end of a link depends on: the link
// up to its fragment, and the base, or only its directory if that is enough.
func appendKey(key []byte, base, dir string, ref []byte) []byte {
	if hash := bytes.IndexByte(ref, '#'); hash >= 0 {
		ref = ref[:hash+1]
	}
	colon := bytes.IndexByte(ref, ':')
	if len(ref) > 0 && ref[0] > '#' && ref[0] != '?' && (colon < 0 || bytes.HasPrefix(ref[colon:], []byte("://"))) {
		base = dir
	}
	return append(append(append(key, base...), '\n'), ref...)
}

// admit returns the page that a resolved link leads to, tooLong, or "" if the
// crawl is to leave it alone. The rules are those of the root's origin.
func (s *Site) admit(link string, rules robots.Rules) string {
	page := s.scope.fold(link)
	if page == "" || !s.follows(page) {
		return ""
	}
	if len(page) > maxURLBytes {
		return tooLong
	}
	if p := weburl.Split(page); p.Host == s.scope.root.Host && !rules.Allows(p.Target) {
		return ""
	}
	return page
}
