// Package site holds the rules for one request of a crawl: how it is made,
// whether robots.txt and the scope allow it, and what is recorded of it. Which
// request comes next is left to the caller.
package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/trap"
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
	ChoosesLinks, FollowActions        bool
	Follow, Verify                     func(*url.URL) bool

	// Open, if set, is called for each page that is read, and returns the hooks for it.
	Open func(Page) Hooks
}

// A Page is what the hooks are shown. It is valid only until the last has returned.
type Page struct {
	Response *transport.Response
	Job      crawlstep.Job
	Record   *crawlstep.Record

	// Resolve gives a link the URL that it has in the tree, or "" if it is not the web's. It may be kept.
	Resolve func(base, href string) string
}

// Hooks are the caller's functions for one page, in the order of their calls. Any may be nil.
type Hooks struct {
	Links  func() []string
	Count  func() (map[string]int, error) // its error goes into the page's record
	OnPage func() error                   // its error goes to the caller
}

// A Site implements crawlstep.Site.
type Site struct {
	Options
	named       string // the start URL as given, with any password
	agent       string // our name in robots.txt
	visit       *transport.Visit
	signsIn     bool             // the Client is set to send credentials to some host in scope
	mount       *transport.Mount // that answers the root, or nil
	markdown    bool             // files named as Markdown are pages
	resolveLink func(base, href string) string
	scope       scope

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

// noteStart takes in the URL that the crawl starts at, or has been redirected to.
func (s *Site) noteStart(u string) {
	s.mount = s.visit.MountOf(u)
	s.markdown = s.mount != nil || namedLikeMarkdown(u)
}

// Locate returns the jobs for one more start: none if it needs a crawl of its own,
// and one for each page below it if it is a mounted folder.
func (s *Site) Locate(typed string) (jobs []crawlstep.Job) {
	u, err := weburl.ParseWithRoute(typed)
	key, request := s.scope.locate(u)
	switch {
	case err != nil, key == "", weburl.Split(u).User != weburl.Split(s.named).User, s.visit.MountOf(key) != s.mount:
		return nil
	case !strings.HasPrefix(weburl.Split(key).Target, s.scope.folder), namedLikeSitemap(key), namedLikeMarkdown(key) && !s.markdown:
		return nil
	case s.mount != nil && s.mount.IsFolder(key):
		urls, _ := s.mount.Pages(key) // its own crawl then says what is wrong
		for _, page := range urls {
			if page = s.scope.fold(page); s.follows(page) {
				jobs = append(jobs, crawlstep.Job{Key: page})
			}
		}
		return jobs
	case request != key:
		return []crawlstep.Job{{Key: key, URL: request}}
	}
	return []crawlstep.Job{{Key: key}}
}

func (s *Site) setRoot(root string) {
	s.noteStart(root)
	scope := newScope(root, &s.Options)
	scope.static = s.mount != nil && !s.Render
	s.scope, s.resolveLink, s.rootOrigin = scope, scope.resolve, s.origin(root)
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
	if s.noteStart(start); s.mount != nil && s.mount.IsFolder(start) && s.mount.File(start) == "" {
		return s.startAtListing(ctx, start)
	}
	var chain []string
	admit := func(target string) (string, error) {
		chain = append(chain, target)
		s.noteStart(target)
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
		at := chain[len(chain)-1]
		return s.formatOf(at, contentType) != other || mayBeSitemap(at, contentType)
	}}
	if namedLikeSitemap(start) {
		request.Prefix = sitemap.MaxBytes + 1
	}
	resp, err := s.visit.Get(ctx, request)
	if end := chain[len(chain)-1]; err != nil && ctx.Err() == nil && end != start {
		return nil, fmt.Errorf("%s redirects elsewhere: %w", start, &url.Error{Op: "Get", URL: end, Err: failure.WithoutURL(err)})
	} else if err != nil {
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
	if len(records) > 0 && s.mount != nil && !s.ChoosesLinks && s.mount.IsFolder(root) {
		last := &records[len(records)-1]
		last.Links = append(last.Links, crawlstep.Sitemap.Key(root))
	}
	return records, err
}

// Fetch implements crawlstep.Site.
func (s *Site) Fetch(ctx context.Context, job crawlstep.Job, claim crawlstep.Claim) ([]crawlstep.Record, error) {
	kind, url := crawlstep.SplitKey(job.Key)
	if job.Again && (kind == crawlstep.Outside || !s.Client.HasRateLimit(url)) { // only the site's own rate limit is waited out
		return nil, nil
	}
	var record crawlstep.Record
	var err error
	switch kind {
	case crawlstep.Page:
		return s.fetchPage(ctx, job, claim)
	case crawlstep.Sitemap:
		record, err = s.fetchSitemap(ctx, url)
	default:
		record, err = s.verify(ctx, url, cmp.Or(job.URL, url))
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
	if errors.Is(err, failure.NotChecked) { // as is a rendered page that may be blank only to us
		f.Cause = failure.NotChecked
	}
	record.Error, record.ErrorCause, record.Status = f.Error, string(f.Cause), f.Status
}
