package crawl_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

func TestCrawlSaysWhatItSkipped(t *testing.T) {
	leaf := web.Links()
	var sessions atomic.Int64
	withSession := func(format string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			var hrefs []string
			for _, page := range []string{"", "a", "b", "c"} {
				hrefs = append(hrefs, fmt.Sprintf(format, page, sessions.Add(1)))
			}
			web.Links(hrefs...)(w, r)
		}
	}
	actions := web.Pages{"*": leaf, "/bye": web.Redirect("/logout"), "/": web.HTML(`<a href=/logout></a><a href="/post?action=trash&amp;id=1"></a>
		<a href="/vote?_wpnonce=1"></a><a href=/item data-method=delete></a><a href=/like rel="ugc nofollow"></a><a href=/bye></a>
		<a href=/u/7><i class=icon></i> Sign out</a><a href=/both rel=nofollow></a><a href=/both></a><a href=/how-to-delete-files></a>`)}
	for name, c := range map[string]struct {
		crawler urltrack.Crawler
		header  http.Header
		start   string
		pages   web.Pages
		shape   string
		skipped map[string]int
	}{
		"the start says nofollow": {
			pages: web.Pages{"/": web.HTML(`<meta name=robots content="index, nofollow"><a href=a></a><a href=b></a><a href=a#x></a><a href=/></a><a href=//other.test>`)},
			shape: "/", skipped: map[string]int{"nofollow": 2},
		},
		"a staging header": {pages: web.Pages{"/": web.With("X-Robots-Tag", "none", web.Links("a"))}, shape: "/", skipped: map[string]int{"nofollow": 1}},
		"a link that another page follows": {
			pages: web.Pages{"/": web.Links("a", "b"), "/a": web.With("X-Robots-Tag", "nofollow", web.Links("c")), "/b": web.Links("c"), "/c": leaf},
			shape: "/(/a /b(/c))",
		},
		"robots.txt": {
			pages: web.Pages{"/": web.Links("no", "a", "old"), "/a": web.Links("no"), "/old": web.Redirect("/not"), "/robots.txt": web.HTML("User-agent: *\nDisallow: /no")},
			shape: "/(/a)", skipped: map[string]int{"robots": 2},
		},
		"all lead to a sign-in host": {
			pages: web.Pages{"/": web.Links("a", "b"), "*": web.Redirect("https://login.test/")}, shape: "/", skipped: map[string]int{"redirected_away": 2},
		},
		"a shell":               {pages: web.Pages{"/": web.HTML(`<title>App</title><div id=root></div><script src=app.js></script>`)}, shape: "/", skipped: map[string]int{"scripts": 1}},
		"a page with a script":  {pages: web.Pages{"/": web.HTML(`<p>Hello</p><script src=app.js></script>`)}, shape: "/"},
		"a Refresh header":      {pages: web.Pages{"/": web.With("Refresh", "0; url=/home", leaf), "/home": leaf}, shape: "/(/home)"},
		"a shadow root":         {pages: web.Pages{"/": web.HTML(`<div><template shadowrootmode=open><a href=a></a></template></div>`), "/a": leaf}, shape: "/(/a)"},
		"a hidden mail address": {pages: web.Pages{"/": web.Links("/cdn-cgi/l/email-protection#0a6b", "/cdn-cgi/l/email-protection")}, shape: "/"},
		"Java's session id":     {pages: web.Pages{"*": withSession("/%s;jsessionid=%d")}, shape: "/(/a /b /c)"},
		"PHP's session id":      {pages: web.Pages{"*": withSession("/%s?PHPSESSID=%d")}, shape: "/(/a /b /c)"},
		"ASP.NET's session id":  {pages: web.Pages{"*": withSession("/(S(x%[2]d))/%[1]s")}, shape: "/(/a /b /c)"},
		"an id that all links share, and a cookie has": {
			pages: web.Pages{"*": func(w http.ResponseWriter, r *http.Request) {
				id := fmt.Sprintf("?sid=%032d", sessions.Add(1))
				if r.URL.Path == "/" {
					w.Header().Set("Set-Cookie", id[1:])
				}
				web.Links("/a"+id, "/b"+id, "/c"+id)(w, r)
			}},
			shape: "/(/a /b /c)",
		},
		"ids that name pages": {
			pages: web.Pages{"/": web.Links("a?sid="+strings.Repeat("1", 32), "a?sid="+strings.Repeat("2", 32)), "*": leaf},
			shape: "/(/a?sid=" + strings.Repeat("1", 32) + " /a?sid=" + strings.Repeat("2", 32) + ")",
		},
		"actions, with credentials": {
			header: http.Header{"Cookie": {"admin=1"}}, pages: actions, shape: "/(/both /how-to-delete-files)", skipped: map[string]int{"action": 7},
		},
		"actions, with credentials and Check": {
			crawler: urltrack.Crawler{Check: true},
			header:  http.Header{"Cookie": {"admin=1"}}, pages: actions, shape: "/(/both /how-to-delete-files)", skipped: map[string]int{"action": 7},
		},
		"actions, without": {pages: actions, shape: "/(/logout /post?action=trash&id=1 /vote?_wpnonce=1 /item /like /u/7 /both /how-to-delete-files)"},
		"NoParent": {
			crawler: urltrack.Crawler{NoParent: true}, start: "/docs",
			pages: web.Pages{"/docs": web.Redirect("/docs/"), "*": web.Links("/", "/docs/a", "/docs-old/a")}, shape: "/docs/(/docs/a)",
		},
		"pages that merely look like a trap": {
			pages: web.Pages{"/": web.Links("a/a/a/a/a/a/", "b"), "/a/a/a/a/a/a/": web.Links("a/"), "*": leaf}, shape: "/(/a/a/a/a/a/a/(/a/a/a/a/a/a/a/) /b)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				site, pipes := web.InMemory(t, c.pages)
				c.crawler.Client = &urltrack.Client{Transport: pipes, Header: map[string]http.Header{"site.test": c.header}}
				root := mustCrawl(t, c.crawler, site.URL+c.start)
				if shapeOf(root) != c.shape || !maps.Equal(root.Skipped, c.skipped) || len(root.SkippedExample) != len(c.skipped) {
					t.Errorf("tree %s, skipped %v; want %s and %v", shapeOf(root), root.Skipped, c.shape, c.skipped)
				}
				if c.header != nil && sortedWords(site.Targets()) != "/ /both /bye /how-to-delete-files" {
					t.Errorf("requests: %s", site.Targets())
				}
			})
		})
	}
}

func TestCredentialsCountWhereTheStartEndsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crawler, site := crawlerInMemory(t, web.Pages{"/": web.Redirect("http://www.site.test/home"), "*": web.Links("logout")})
		crawler.Client.Reach, crawler.Client.Header = urltrack.ReachAny, map[string]http.Header{"www.site.test": {"Cookie": {"admin=1"}}}
		if root := mustCrawl(t, crawler, site.URL); shapeOf(root) != "/home" || root.Skipped["action"] != 1 {
			t.Errorf("%s, skipped %v", shapeOf(root), root.Skipped)
		}
	})
}

func TestTrapsWait(t *testing.T) {
	looping := func(n int, format string) http.HandlerFunc {
		var hrefs []string
		for i := range n {
			hrefs = append(hrefs, fmt.Sprintf(format, i))
		}
		return web.Links(hrefs...)
	}
	var sessions atomic.Int64
	withToken := func(format string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			id := sessions.Add(1)
			web.Links(fmt.Sprintf(format, id, "a"), fmt.Sprintf(format, id, "b"), fmt.Sprintf(format, id, "c"))(w, r)
		}
	}
	for name, c := range map[string]struct {
		trap     http.HandlerFunc
		maxPages int
	}{
		"four looping links": {looping(4, "s%d/"), 0}, "four, and a low cap": {looping(4, "s%d/"), 300},
		"thirty": {looping(30, "s%d/x/page"), 0}, "twelve, and a low cap": {looping(12, "s%d/"), 300},
		"a token for a folder": {withToken("/trap/%032d/%s"), 800}, "a token for a parameter": {withToken("/trap/%[2]s;visit=%[1]d"), 800},
	} {
		synctest.Test(t, func(t *testing.T) {
			hrefs, pages := []string{"/trap/"}, web.Pages{"*": c.trap}
			for i := range 200 {
				hrefs = append(hrefs, fmt.Sprint("/real", i))
				pages[hrefs[i+1]] = web.After(time.Second, web.Links())
			}
			pages["/"] = web.Links(hrefs...)
			crawler, site := crawlerInMemory(t, pages)
			crawler.MaxPages = c.maxPages
			root := mustCrawl(t, crawler, site.URL)
			if len(root.Nodes) != 201 || len(site.Targets()) > 2000 || !strings.Contains(root.SkippedExample["trap"], "/trap/") {
				t.Errorf("%s: %d pages under the root, %d requests, skipped %v", name, len(root.Nodes), len(site.Targets()), root.SkippedExample)
			}
		})
	}
}

func TestCrawlObeysALongRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := wideSite(100, 0)
		pages["*"] = web.With("Retry-After", "120", web.Status(429))
		crawler, site := crawlerInMemory(t, pages)
		crawler.Check = true
		root := mustCrawl(t, crawler, site.URL)
		if shapeOf(root) != "/" || root.Truncated != urltrack.TruncatedRateLimit || root.Broken != nil || len(site.Targets()) > 1+8 {
			t.Errorf("%s, truncated by %q, after %d requests", shapeOf(root), root.Truncated, len(site.Targets()))
		}
	})
}

func TestAFewPagesThatAlwaysAnswer503(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := wideSite(1000, 10*time.Millisecond)
		pages["/3"], pages["/40"], pages["/500"] = web.Status(503), web.Status(503), web.Status(503)
		crawler, site := crawlerInMemory(t, pages)
		began := time.Now()
		root := mustCrawl(t, crawler, site.URL)
		failed := slices.DeleteFunc(slices.Collect(root.All()), func(n *urltrack.PageNode) bool { return n.Cause != "unavailable" || n.Failed() })
		if len(failed) != 3 || pagesIn(root) != 1001 || root.Truncated != "" || time.Since(began) > 15*time.Second {
			t.Errorf("%d of %d pages failed in %v, truncated by %q", len(failed), pagesIn(root), time.Since(began), root.Truncated)
		}
	})
}

func TestOnPageMayKeepThePage(t *testing.T) {
	site := web.Serve(t, web.Pages{
		"/": web.Links("old"), "/old": web.Redirect("/a"), "/a": web.Links("b"),
		"/b": web.HTML(`<title>/b</title><meta name=robots content=noindex><link rel=canonical href=a>`),
	})
	var mu sync.Mutex
	var pages []*urltrack.Page
	mustCrawl(t, urltrack.Crawler{OnPage: func(p *urltrack.Page) error {
		mu.Lock()
		defer mu.Unlock()
		pages = append(pages, p)
		return nil
	}}, site.URL)
	var got string
	for _, p := range pages {
		got += strings.ReplaceAll(fmt.Sprintf("%s %s from %q %d %v %q; ", p.URL, p.Title(), p.From, p.Depth, p.NoIndex, p.Canonical), site.URL, "")
	}
	if want := `/ / from "" 0 false ""; /a /a from "/" 1 false ""; /b /b from "/a" 2 true "/a"; `; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCrawlProgress(t *testing.T) {
	site := web.Serve(t, web.Pages{"/": web.HTML(`<a href=a></a><a href=old></a><img src=p.png>`), "/a": web.Links("b"), "/old": web.Redirect("/new"), "*": web.Links()})
	var calls []string
	mustCrawl(t, urltrack.Crawler{Client: &urltrack.Client{PerHost: 1}, Check: true, OnProgress: func(done, found int) {
		calls = append(calls, fmt.Sprint(done, "/", found))
	}}, site.URL)
	// The picture is checked while the pages are fetched, so only the first and last figures are certain.
	if len(calls) != 5 || calls[0] != "1/3" || calls[4] != "5/5" {
		t.Errorf("progress: %s", calls)
	}
}

func TestAPageTooLargeToReadIsNoBrokenLink(t *testing.T) {
	site := web.Serve(t, web.Pages{"/": web.Links("large#part"), "/large": web.HTML(strings.Repeat("a", 2000))})
	root := mustCrawl(t, urltrack.Crawler{Client: &urltrack.Client{MaxBodyBytes: 1000}, Check: true}, site.URL)
	if large := root.Nodes[0]; len(root.Broken) > 0 || large.Failed() || !strings.Contains(large.Error, "too large") {
		t.Errorf("got %+v, and the broken links %v", large, root.Broken)
	}
}
