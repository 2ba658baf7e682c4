package site

import (
	"bytes"
	"context"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/scan/mdscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// Scanning a page can take ten times its size, so a crawl does the huge ones in
// turn, and does not keep their scanners.
const hugePageBytes = 4 << 20

// A format is a sort of file that a crawl reads.
type format int

const (
	other format = iota
	htmlPage
	markdownPage
	styleSheet
)

func (f format) isPage() bool { return f == htmlPage || f == markdownPage }

// formatOf says how the answer from a URL is read. Servers give Markdown any type, so its name decides.
func (s *Site) formatOf(u, contentType string) format {
	isHTML := htmlscan.IsHTML(contentType)
	switch {
	case s.markdown && (!isHTML || contentType == "") && namedLikeMarkdown(u):
		return markdownPage
	case isHTML:
		return htmlPage
	case s.Check && htmlscan.MediaType(contentType) == "text/css":
		return styleSheet
	}
	return other
}

func namedLikeMarkdown(u string) bool {
	_, ok := dialectOf(u)
	return ok
}

func dialectOf(u string) (dialect mdscan.Dialect, isMarkdown bool) {
	u, _, _ = strings.Cut(weburl.WithoutFragment(weburl.Split(u).Target), "?")
	ending := strings.ToLower(path.Ext(u))
	if ending == ".mdx" {
		return mdscan.MDX, true
	}
	return mdscan.GitHub, ending == ".md" || ending == ".markdown"
}

// A scanner is the memory that reading one page leaves to the next.
type scanner struct {
	outline htmlscan.Outline
	format  format // of the last
	fault   error  // why it could not be read
	pages   int    // how many it has read
	cache   linkCache
	key     []byte
	links   []string
	refs    []crawlstep.Ref
	hrefs   map[string]bool // those of refs
	anchors map[string]bool
}

const (
	maxCachedLinks = 1 << 14
	maxKeyBytes    = 512
)

// A linkCache remembers the targets of links, each by the link and the part of the
// base that it depends on. On a site where few links repeat, it mostly rests.
type linkCache struct {
	entries  map[string]*cached
	hits     int
	resting  int    // how many more links it does not store
	unstored cached // the last of those
}

type cached struct {
	target
	listedOn int // the last page that has it among its links or skipped links
}

func (c *linkCache) get(key []byte) *cached {
	entry := c.entries[string(key)]
	if entry != nil {
		c.hits++
	}
	return entry
}

// put returns an entry that is valid until the next call.
func (c *linkCache) put(key []byte, t target) *cached {
	if len(c.entries) == maxCachedLinks {
		if c.hits < maxCachedLinks/2 {
			c.resting = 16 * maxCachedLinks
		}
		c.entries, c.hits = map[string]*cached{}, 0
	}
	if c.resting > 0 || len(key) > maxKeyBytes {
		c.resting, c.unstored = max(c.resting-1, 0), cached{target: t}
		return &c.unstored
	}
	entry := &cached{target: t}
	c.entries[string(key)] = entry
	return entry
}

// A scannerPool hands out the scanner that was used last, whose cache is the
// fullest. A sync.Pool would lose the caches to the garbage collector.
type scannerPool struct {
	mu   sync.Mutex
	idle []*scanner
}

func (p *scannerPool) get() *scanner {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return newScanner()
	}
	sc := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return sc
}

func (p *scannerPool) put(sc *scanner) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle = append(p.idle, sc); len(p.idle) > 2*runtime.GOMAXPROCS(0) {
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

func newScanner() *scanner { return &scanner{cache: linkCache{entries: map[string]*cached{}}} }

// withScanner scans an answer, and calls read with the result.
func (s *Site) withScanner(ctx context.Context, resp *transport.Response, read func(*scanner) error) error {
	var sc *scanner
	if len(resp.Body) > hugePageBytes {
		s.hugePage.Lock()
		defer s.hugePage.Unlock()
		if err := ctx.Err(); err != nil {
			return err
		}
		sc = newScanner()
	} else {
		sc = s.scanners.get()
		defer s.scanners.put(sc)
	}
	sc.pages++
	sc.fault = nil
	sc.outline.Want = htmlscan.Extras{Actions: s.guardsActions(), Resources: s.Check, Lines: s.Check && s.mount != nil}
	contentType := resp.Header.Get("Content-Type")
	if sc.format = s.formatOf(resp.URL, contentType); resp.Refused {
		sc.format = other
	}
	switch sc.format {
	case htmlPage:
		sc.outline.Scan(resp.Body, contentType)
	case markdownPage:
		dialect, _ := dialectOf(resp.URL)
		if err := mdscan.Scan(&sc.outline, resp.Body, contentType, dialect); err != nil {
			sc.fault = failure.TooLarge.Mark(err)
		}
	case styleSheet:
		sc.outline.ScanCSS(resp.Body, contentType)
	default:
		sc.outline.Reset()
	}
	return read(sc)
}

// hasFewLinks spares most pages a second reading. A few may be such as "skip to content".
func (sc *scanner) hasFewLinks() bool { return len(sc.outline.Links) <= 4 }

// isShell reports whether the scanned page is empty until its scripts have run.
func (sc *scanner) isShell(resp *transport.Response) bool {
	return sc.format == htmlPage && !resp.Rendered && sc.hasFewLinks() && htmlscan.IsShell(resp.Body, resp.Header.Get("Content-Type"))
}

// forwardsFragment reports whether the scanned page stands for one that has moved,
// with a script that takes the fragment along, as those of rustdoc and MkDocs do.
func (sc *scanner) forwardsFragment(resp *transport.Response) bool {
	if !sc.hasFewLinks() || !bytes.Contains(resp.Body, []byte("location.hash")) {
		return false
	}
	return len(sc.outline.Links) > 0 && scriptRedirect().Match(resp.Body)
}

var scriptRedirect = lazy.Regexp(`location(\.replace\(|(\.href)?\s*=[^=])`)

// addAnchors records what a fragment can name on the scanned page, if that is known.
func (sc *scanner) addAnchors(record *crawlstep.Record, resp *transport.Response) {
	record.HasAnchors = !sc.isShell(resp) && !sc.forwardsFragment(resp)
	all := string(bytes.Join(sc.outline.Anchors, nil)) // one allocation for them all
	record.Anchors = make([]string, len(sc.outline.Anchors))
	for i, anchor := range sc.outline.Anchors {
		record.Anchors[i], all = all[:len(anchor)], all[len(anchor):]
	}
}
