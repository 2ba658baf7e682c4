// Package site holds the rules for one request of a crawl: how it is made,
// whether robots.txt and the scope allow it, and what is recorded of it. Which
// request comes next is left to the caller.
package site

import (
	"cmp"
	"context"
	"net/url"
	"sync"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/trap"
	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/robots"
	"github.com/urltrack/urltrack/internal/web/sitemap"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// Options are the fields of urltrack.Crawler that bear on one request.
type Options struct {
	Client     *transport.Client
	OwnsClient bool // it was made for this crawl

	Subdomains, NoParent, IgnoreRobots bool
	Sitemaps, Check, Render            bool
	FollowActions                      bool
	Follow, Verify                     func(*url.URL) bool

	// Count and OnPage, if set, see each HTML page. An error from Count goes
	// into the page's record, and one from OnPage to the caller.
	Count  func(Page) (map[string]int, error)
	OnPage func(Page) error
}

// A Page is what the hooks are shown. It is valid only during their call.
type Page struct {
	Response *transport.Response
	Job      crawlstep.Job
	Record   *crawlstep.Record
}

// A Site implements crawlstep.Site.
type Site struct {
	Options
	named   string // the start URL as given, with any password
	agent   string // our name in robots.txt
	visit   *transport.Visit
	signsIn bool // the Client is set to send credentials to some host in scope
	scope   scope

	origins    sync.Map // of *origin
	rootOrigin *origin
	loops      trap.LoopFinder
	scanners   scannerPool
	hugePage   sync.Mutex // held while one is scanned
}

// New returns the Site for a start URL as typed. It sends nothing yet.
func New(start string, options Options) (*Site, error) {
	start, err := weburl.ParseWithRoute(start)
	if err != nil {
		return nil, err
	}
	visit := options.Client.Visit(weburl.WithoutFragment(start))
	return &Site{
		Options: options, named: start, agent: robots.Agent(options.Client.UserAgent), visit: visit,
		signsIn: weburl.Split(start).User != "" || options.Client.WouldSignIn(start), scope: scope{routes: options.Render},
	}, nil
}

// Join implements crawlstep.Site.
func (s *Site) Join(ctx context.Context, root string) error {
	s.setRoot(root)
	if _, err := s.robots(ctx, root); err != nil {
		return &url.Error{Op: "Get", URL: root, Err: err}
	}
	return nil
}

func (s *Site) setRoot(root string) {
	s.scope, s.rootOrigin = newScope(root, &s.Options), s.origin(root)
	s.signsIn = s.signsIn || s.Client.WouldSignIn(root)
	for host := range s.Client.Header {
		if u := weburl.Resolve("", "https://"+host); u != "" && s.scope.fold(u) != "" { // a subdomain, say
			s.signsIn = s.signsIn || s.Client.WouldSignIn(u)
		}
	}
}

// guardsActions reports whether action links are skipped, as a request for one could do harm.
func (s *Site) guardsActions() bool { return !s.FollowActions && (s.signsIn || s.visit.SignedIn()) }

// Cookies implements crawlstep.Site.
func (s *Site) Cookies(url string) string { return s.visit.Cookies(url) }

// AdoptCookies implements crawlstep.Site.
func (s *Site) AdoptCookies(url, header string) { s.visit.AdoptCookies(url, header) }

// HasCookies implements crawlstep.Site.
func (s *Site) HasCookies() bool { return s.visit.HasCookies() }

// Close implements crawlstep.Site.
func (s *Site) Close() {
	if s.OwnsClient {
		s.Client.CloseIdleConnections()
	}
}

// Start implements crawlstep.Site.
func (s *Site) Start(ctx context.Context) ([]crawlstep.Record, error) {
	start := s.scope.tidy(s.named)
	var chain []string
	admit := func(target string) (string, error) {
		chain = append(chain, target)
		rules, err := s.robots(ctx, target)
		if err == nil && !allows(rules, target) {
			err = failure.Disallowed
		}
		return target, err
	}
	if _, err := admit(start); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, &url.Error{Op: "Get", URL: start, Err: err}
	}
	request := transport.Request{URL: start, Render: s.Render, Redirect: admit, Accept: func(contentType string) bool {
		return htmlscan.IsHTML(contentType) || mayBeSitemap(chain[len(chain)-1], contentType)
	}}
	if namedLikeSitemap(start) {
		request.Prefix = sitemap.MaxBytes + 1
	}
	resp, err := s.visit.Get(ctx, request)
	if err != nil {
		return nil, err
	}
	defer resp.Release()

	root := withoutSession(s.scope.tidy(resp.URL))
	s.setRoot(root)
	var records []crawlstep.Record
	for _, hop := range chain {
		if hop = s.scope.fold(hop); hop != "" {
			records = put(records, crawlstep.Record{Key: hop, Redirect: root})
		}
	}
	if record, ok := s.readStartSitemap(ctx, root, resp); ok {
		return put(records, record), nil
	}
	records, err = s.read(ctx, records, crawlstep.Job{Key: root}, resp)
	if s.Sitemaps && len(records) > 0 {
		s.addSitemaps(ctx, &records[len(records)-1])
	}
	return records, err
}

// Fetch implements crawlstep.Site.
func (s *Site) Fetch(ctx context.Context, job crawlstep.Job, claim crawlstep.Claim) ([]crawlstep.Record, error) {
	var record crawlstep.Record
	var err error
	switch kind, url := crawlstep.SplitKey(job.Key); kind {
	case crawlstep.Page:
		return s.fetchPage(ctx, job, claim)
	case crawlstep.Sitemap:
		record, err = s.fetchSitemap(ctx, url)
	default:
		record, err = s.verify(ctx, cmp.Or(job.URL, url))
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, err
	}
	record.Key = job.Key
	return []crawlstep.Record{record}, nil
}

// failed returns the record of a request that failed.
func failed(key string, err error) crawlstep.Record {
	record := crawlstep.Record{Key: key}
	setFailure(&record, err)
	return record
}

func setFailure(record *crawlstep.Record, err error) {
	f := failure.Of(err)
	record.Error, record.ErrorCause, record.Status = f.Error, string(f.Cause), f.Status
}
