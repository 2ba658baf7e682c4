// Package site holds the rules for one page of a crawl: how it is fetched,
// whether robots.txt and the scope allow it, and what is recorded of it. Which
// page comes next is left to the caller.
package site

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/urltrack/urltrack/internal/htmlscan"
	"github.com/urltrack/urltrack/internal/robots"
	"github.com/urltrack/urltrack/internal/sitegraph"
	"github.com/urltrack/urltrack/internal/transport"
	"github.com/urltrack/urltrack/internal/weburl"
)

// ErrDisallowed marks a start URL that robots.txt forbids.
var ErrDisallowed = errors.New("forbidden by robots.txt")

// Options are the fields of urltrack.Crawler that bear on one page.
type Options struct {
	Client       *transport.Client
	Subdomains   bool
	Follow       func(*url.URL) bool
	IgnoreRobots bool

	// Count and OnPage, if set, see each HTML page. An error from Count goes
	// into the page's record, and one from OnPage to the caller.
	Count  func(*transport.Response) (map[string]int, error)
	OnPage func(*transport.Response) error
}

// OptionsOf returns the Options of a *urltrack.Crawler. The root package sets it,
// so that the cluster can have them without a public name.
var OptionsOf func(crawler any) Options

// A Site is one crawl's view of a site. Once it has a root, from Start or
// Join, it is safe for concurrent use.
type Site struct {
	Options
	start string
	agent string // our name in robots.txt
	visit *transport.Visit
	scope scope

	robotsByOrigin sync.Map   // of *robotsFile
	scanners       sync.Pool  // of *scanner
	hugePage       sync.Mutex // held while one is scanned
}

// New returns the Site for a start URL as typed. It sends nothing yet.
func New(start string, options Options) (*Site, error) {
	start, err := weburl.Parse(start)
	if err != nil {
		return nil, err
	}
	return &Site{
		Options: options, start: clean(start), agent: robots.Agent(options.Client.UserAgent), visit: options.Client.Visit(start),
		scanners: sync.Pool{New: func() any { return newScanner() }},
	}, nil
}

// Join is Start for a process that joins a crawl whose root is known. It fails
// as Start does if robots.txt cannot be had.
func (s *Site) Join(ctx context.Context, root string) error {
	s.scope = newScope(root, s.Subdomains)
	if _, err := s.robots(ctx, root); err != nil {
		return &url.Error{Op: "Get", URL: root, Err: err}
	}
	return nil
}

// Visit returns the visit that makes the requests and holds their cookies.
func (s *Site) Visit() *transport.Visit { return s.visit }

// Start fetches the start URL, wherever it redirects. The last record is the
// root page's. The error may be OnPage's, and then there are records too.
func (s *Site) Start(ctx context.Context) ([]sitegraph.Record, error) {
	var chain []string
	admit := func(target string) (string, error) {
		chain = append(chain, target)
		rules, err := s.robots(ctx, target)
		if err == nil && !rules.Allows(weburl.Split(target).Target) {
			err = ErrDisallowed
		}
		return target, err
	}
	if _, err := admit(s.start); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, &url.Error{Op: "Get", URL: s.start, Err: err}
	}
	resp, err := s.visit.Get(ctx, transport.Request{URL: s.start, Accept: htmlscan.IsHTML, Redirect: admit})
	if err != nil {
		return nil, err
	}

	root := clean(resp.URL)
	s.scope = newScope(root, s.Subdomains)
	var records []sitegraph.Record
	for _, hop := range chain {
		if hop = s.scope.fold(hop); hop != "" {
			records = put(records, sitegraph.Record{URL: hop, Redirect: root})
		}
	}
	return s.read(ctx, records, root, resp)
}

// A Claim marks a URL as taken, and reports whether it was free until now.
type Claim func(url string) (bool, error)

// Fetch requests a link from some Record, which the caller has taken. It follows
// a redirect only if it can claim the target, and returns one record for the
// link and one for each URL claimed. A page's failure goes in its record: the
// error is that of ctx or claim, without records, or that of OnPage, with them.
func (s *Site) Fetch(ctx context.Context, link string, claim Claim) ([]sitegraph.Record, error) {
	c := chain{Site: s, claim: claim, at: link}
	var resp *transport.Response
	gap, allowed, err := c.permit(ctx)
	if allowed {
		redirect := func(target string) (string, error) { return c.redirect(ctx, target) }
		resp, err = s.visit.Get(ctx, transport.Request{URL: link, Gap: gap, Accept: htmlscan.IsHTML, Redirect: redirect})
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case c.claimErr != nil:
		return nil, c.claimErr
	case c.ended || errors.Is(err, transport.ErrRedirects):
		return c.records, nil
	case err != nil:
		failure := sitegraph.Record{URL: c.at, Error: transport.Cause(err).Error()}
		if status, ok := transport.Cause(err).(*transport.StatusError); ok { //nolint:errorlint // a wrapped one may be robots.txt's
			failure.Status = status.Status
		}
		return put(c.records, failure), nil
	}
	return s.read(ctx, c.records, c.at, resp)
}

// A chain follows the redirects from one link.
type chain struct {
	*Site
	claim    Claim
	claimErr error
	at       string // the page being requested
	hops     int
	records  []sitegraph.Record
	ended    bool // records says all there is to say
}

// permit asks robots.txt about the page being requested.
func (c *chain) permit(ctx context.Context) (gap time.Duration, allowed bool, err error) {
	rules, err := c.robots(ctx, c.at)
	if err != nil {
		return 0, false, err
	}
	if !rules.Allows(weburl.Split(c.at).Target) {
		c.end(sitegraph.Record{URL: c.at, LeftOut: true})
	}
	return rules.Delay, !c.ended, nil
}

func (c *chain) end(last sitegraph.Record) { c.records, c.ended = put(c.records, last), true }

// redirect returns what to request for a redirect's target, or "" for nothing.
func (c *chain) redirect(ctx context.Context, target string) (string, error) {
	page := c.scope.fold(target)
	if page == "" || !c.follows(page) {
		c.end(sitegraph.Record{URL: c.at, LeftOut: true})
		return "", nil
	}
	if len(page) > maxURLBytes {
		c.end(sitegraph.Record{URL: c.at, LeftOut: true, Truncated: sitegraph.ByURLLength})
		return "", nil
	}
	c.records, c.at = put(c.records, sitegraph.Record{URL: c.at, Redirect: page}), page
	if c.hops++; c.hops > transport.MaxRedirects {
		c.ended = true
		return "", nil
	}
	if slices.ContainsFunc(c.records, func(r sitegraph.Record) bool { return r.URL == page }) {
		return target, nil // the site wants a cookie, or its own spelling of this page
	}
	var free bool
	if free, c.claimErr = c.claim(page); !free {
		c.ended = true
		return "", nil
	}
	if _, allowed, err := c.permit(ctx); !allowed {
		return "", err
	}
	return page, nil
}

// put appends a record, in place of any earlier one for its URL.
func put(records []sitegraph.Record, r sitegraph.Record) []sitegraph.Record {
	return append(slices.DeleteFunc(records, func(old sitegraph.Record) bool { return old.URL == r.URL }), r)
}
