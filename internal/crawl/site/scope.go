package site

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
	"github.com/urltrack/urltrack/internal/crawl/trap"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

const maxURLBytes = 2083

// A scope is the part of the web that a crawl keeps to.
type scope struct {
	rootURL   string
	root      weburl.Parts
	top       string // the root's origin and a slash
	subdomain string // how the host of a subdomain ends, if those are in scope
	folder    string // how the path of a page starts
	static    bool   // a query makes no other page, as the pages are files
	routes    bool   // a fragment such as "#/guide" makes another page
}

func newScope(root string, options *Options) scope {
	s := scope{rootURL: root, root: weburl.Split(root), routes: options.Render}
	s.top = s.root.Origin() + "/"
	if options.NoParent {
		s.folder = weburl.Dir(s.root.Target)
	}
	if options.Subdomains {
		s.subdomain = "." + strings.TrimPrefix(s.root.Host, "www.")
		// The neighbours of www.gov.uk are other people's sites.
		if hostname := weburl.Std(root).Hostname(); strings.HasPrefix(hostname, "www.") {
			if suffix, icann := publicsuffix.PublicSuffix(hostname); "www."+suffix == hostname && (icann || strings.Contains(suffix, ".")) {
				s.subdomain = "." + s.root.Host
			}
		}
	}
	return s
}

// fold returns the key by which the crawl knows a page, or "" if it is on another site.
func (s *scope) fold(u string) string {
	key, _ := s.locate(u)
	return key
}

// locate returns a page's key and the URL to request for it, which differs if it has a
// session id. Both are "" if the page is on another site.
func (s *scope) locate(u string) (key, request string) {
	if s.isClean(u) {
		return u, u
	}
	if !weburl.IsWeb(u) {
		return "", ""
	}
	switch p := weburl.Split(u); {
	case p.Host == s.root.Host && p.Scheme == s.root.Scheme:
	case weburl.Twins(p.Host, s.root.Host):
		u = s.root.Origin() + p.Target
	case s.subdomain == "" || !strings.HasSuffix(p.Host, s.subdomain):
		return "", ""
	}
	request = s.tidy(u)
	return withoutSession(request), request
}

// resolve returns the URL that a link has in the tree or, if it is to another site, in a
// like form. It returns "" for one that is not the web's.
func (s scope) resolve(base, href string) string {
	link := weburl.Resolve(base, href)
	if key := s.fold(link); key != "" || !weburl.IsWeb(link) {
		return key
	}
	s.static = false
	return s.tidy(link)
}

// withoutSession returns a tidy URL without the session ids that their names give away.
func withoutSession(u string) string {
	p := weburl.Split(weburl.WithoutFragment(u))
	if target := trap.WithoutSession(p.Target); target != p.Target {
		return p.Origin() + target + weburl.Route(u)
	}
	return u
}

// isClean reports whether u is on the root's origin and has nothing for locate to
// change, as most have not. It errs on the side of no.
func (s *scope) isClean(u string) bool {
	path, ok := strings.CutPrefix(u, s.top)
	for i := 0; ok && i < len(path); i++ {
		c := path[i]
		ok = c-'a' < 26 || c-'-' <= '9'-'-' || c-'A' < 26 || c == '_' // "-./" precede the digits
	}
	return ok && s.top != ""
}

// tidy returns u without password, anchor and tracking parameters.
func (s *scope) tidy(u string) string {
	p := weburl.Split(u)
	target := weburl.Clean(p.Target)
	if s.static {
		target, _, _ = strings.Cut(target, "?")
	}
	if s.routes {
		target += weburl.Route(u)
	}
	if p.User == "" && strings.HasPrefix(p.Target, target) {
		return u[:len(u)-len(p.Target)+len(target)]
	}
	return p.Origin() + target
}

// plainlyOutside reports whether a link as written is to another site. It is
// quicker than resolving the link, and errs on the side of no.
func (s *scope) plainlyOutside(href []byte) bool {
	rest, ok := bytes.CutPrefix(href, []byte("https://"))
	if !ok {
		if rest, ok = bytes.CutPrefix(href, []byte("http://")); !ok {
			return false
		}
	}
	host, _, _ := bytes.Cut(rest, []byte("/"))
	isOdd := func(c byte) bool { return c-'a' >= 26 && c-'0' >= 10 && c != '.' && c != '-' }
	isName := len(host) > 0 && host[0] >= 'a' && !slices.ContainsFunc(host, isOdd)
	return isName && !bytes.HasSuffix(host, []byte(strings.TrimPrefix(s.root.Host, "www.")))
}

// A target says what a crawl does about a URL that it meets.
type target struct {
	page     string         // the page to crawl, or ""
	verify   string         // the URL to verify, or ""
	kind     crawlstep.Kind // of the request that verifies it
	url      string         // as the crawl knows it; "" unless it is http or https
	spelling string         // url with its session id, or "" if it has none
	cause    string         // why it is skipped, if that is to be reported
	tooLong  bool
	invalid  bool // it is not a URL of any scheme
}

// classify applies the scope and the caller's options to a resolved link.
func (s *Site) classify(ctx context.Context, link string) target {
	if !weburl.IsWeb(link) {
		return target{invalid: link == ""}
	}
	key, request := s.scope.locate(link)
	t := target{url: key, kind: crawlstep.Inside}
	if request != key {
		t.spelling = request
	}
	if t.url == "" {
		t.url, t.kind = weburl.Redact(weburl.WithoutFragment(link)), crawlstep.Outside
	} else if s.follows(t.url) {
		t.page = t.url
	}
	if s.Check && s.verifies(t.url) {
		t.verify = t.url
		// A link to the site's twin or other scheme may fail where the page itself is sound.
		if own, written := weburl.Split(t.url), weburl.Split(link); (own.Host != written.Host || own.Scheme != written.Scheme) && s.mount == nil {
			t.verify = written.Origin() + weburl.Split(cmp.Or(request, t.url)).Target
		}
	}
	switch {
	case t.page == "" && t.verify == "":
		return target{}
	case len(t.url) > maxURLBytes && t.page != "":
		return target{tooLong: true}
	case len(t.url) > maxURLBytes:
		return target{url: t.url[:maxURLBytes], cause: sitegraph.TooLong}
	case s.mount != nil && s.visit.Spares(t.url) && s.visit.MountOf(t.url) == nil:
		return target{url: t.url, cause: s.whyUnmounted(t.url)}
	case s.isAction(t.url):
		return target{url: t.url, cause: sitegraph.Action}
	case s.rootForbids(ctx, t.url):
		return target{url: t.url, cause: sitegraph.Robots}
	}
	return t
}

// follows reports whether a page on the site is one to crawl. The root always is.
func (s *Site) follows(page string) bool {
	if page == s.scope.rootURL {
		return true
	}
	inFolder := s.scope.folder == "" || strings.HasPrefix(weburl.Split(page).Target, s.scope.folder)
	return inFolder && (s.Follow == nil || s.Follow(weburl.StdWithFragment(page)))
}

// verifier returns the caller's choice of the URLs to verify, or nil for all.
func (s *Site) verifier() func(*url.URL) bool {
	if s.Verify != nil {
		return s.Verify
	}
	return s.Follow
}

func (s *Site) verifies(u string) bool {
	accepts := s.verifier()
	return accepts == nil || u == s.scope.rootURL || accepts(weburl.StdWithFragment(u))
}

func (s *Site) isAction(u string) bool {
	return s.guardsActions() && u != s.scope.rootURL && trap.IsAction(weburl.Split(u).Target)
}

// rootForbids asks robots.txt about a URL on the root's host. Those of other
// hosts are asked when they are requested.
func (s *Site) rootForbids(ctx context.Context, u string) bool {
	if !s.obeysRobots(u) || !strings.HasPrefix(u, s.scope.top) {
		return false
	}
	rules := s.rootOrigin.latest.Load()
	if rules == nil {
		fetched, _ := s.robots(ctx, u) // if they cannot be had, Fetch says so
		rules = &fetched
	}
	return !rules.Allows(weburl.WithoutFragment(u[len(s.scope.top)-len("/"):]))
}
