package crawl_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
	"github.com/urltrack/urltrack/internal/view/crawlview"
)

func unverifiedOn(page *urltrack.PageNode) string {
	var links []string
	for _, link := range page.Unverified {
		links = append(links, link.Href+"="+link.Cause)
	}
	return sortedWords(links)
}

func TestEachUnverifiedLinkSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crawler, site := checkerInMemory(t, web.Pages{
			"/":    web.Links("//a.test/403", "//b.test/no", "//c.test/503", "logout"),
			"/403": web.Status(403), "/503": web.Status(503), "/own": web.Links("503", "no"),
			"/robots.txt": web.HTML("User-agent: *\nDisallow: /no"),
		})
		root := mustCrawl(t, crawler, "http://ann:secret@site.test/")
		if got := unverifiedOn(root); got != "//a.test/403=status //b.test/no=disallowed //c.test/503=unavailable logout=action" ||
			crawlview.Unchecked(root) != "" {
			t.Errorf("got %s, and %q", got, crawlview.Unchecked(root))
		}
		root = mustCrawl(t, crawler, site.URL+"/own")
		if got := unverifiedOn(root); got != "503=unavailable no=disallowed" ||
			crawlview.Unchecked(root) != "the crawl did not read 2 URLs of its own" {
			t.Errorf("got %s, and %q", got, crawlview.Unchecked(root))
		}
	})
}

func TestADeadlineKeepsWhatWasFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := wideSite(931, 0)
		pages["*"] = web.After(time.Second, web.HTML(`<img src=/gone.png><a href=//other.test/gone.png></a>`))
		pages["/gone.png"] = web.Status(404)
		crawler, site := checkerInMemory(t, pages)
		ctx, cancel := context.WithTimeout(t.Context(), 5500*time.Millisecond)
		defer cancel()
		root, _ := crawler.Crawl(ctx, site.URL)
		if read := len(root.Nodes); read == 0 || len(strings.Fields(brokenHrefs(root))) != 2*read || len(root.Unverified) != 931-read {
			t.Errorf("%d pages were read, with %d broken links; %d are unverified", read, len(strings.Fields(brokenHrefs(root))),
				len(root.Unverified))
		}
	})
}

func TestASilentHostCostsOneTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var links []string
		for i := range 20 {
			links = append(links, fmt.Sprint("//silent.test/", i))
		}
		silent := web.After(time.Hour, nil)
		crawler, site := checkerInMemory(t, web.Pages{"/": web.Links(links...), "*": silent,
			"/robots.txt": func(w http.ResponseWriter, r *http.Request) {
				if r.Host == "silent.test" {
					silent(w, r)
				}
			}})
		began := time.Now()
		root := mustCrawl(t, crawler, site.URL)
		if len(root.Broken) != 8 || root.Broken[0].Cause != "timeout" || len(root.Unverified) != 12 || time.Since(began) != 35*time.Second {
			t.Errorf("%d broken and %d unverified after %v", len(root.Broken), len(root.Unverified), time.Since(began))
		}
	})
}

func TestFragments(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, depth := range []int{0, urltrack.StartPageOnly} {
			crawler, site := checkerInMemory(t, web.Pages{
				"/":     web.Links("new#usage", "old#gone", "older#here", "new#nope", "#nope", "new#gone", "code#L1-L2", "code#L2-L3"),
				"/code": web.HTML(`<p id=L1>one<p id=L2>two`),
				"/old":  web.Redirect("/new#here"), "/older": web.Redirect("/new#gone"),
				"/new": web.HTML(`<p id=here><p id=user-content-usage>Text`),
			})
			crawler.MaxDepth, crawler.Verify = depth, func(u *url.URL) bool { return u.Fragment != "nope" }
			if got := brokenHrefs(mustCrawl(t, crawler, site.URL)); got != "older#here new#gone code#L2-L3" {
				t.Errorf("at depth %d: %s", depth, got)
			}
		}
	})
}

func TestAProxysRefusalIsNoVerdict(t *testing.T) {
	proxy := httptest.NewServer(web.Status(http.StatusProxyAuthRequired))
	defer proxy.Close()
	site := web.Serve(t, web.Pages{"/": web.Links("https://127.0.0.1:1/", "http://127.0.0.1:1/")})
	client := &urltrack.Client{Transport: &http.Transport{Proxy: func(r *http.Request) (*url.URL, error) {
		if r.URL.Port() != "1" {
			return nil, nil
		}
		return url.Parse(proxy.URL)
	}}}
	root := mustCrawl(t, urltrack.Crawler{Check: true, Client: client}, site.URL)
	if unverifiedOn(root) != "http://127.0.0.1:1/=proxy https://127.0.0.1:1/=proxy" ||
		!strings.Contains(root.Unverified[0].Error, "HTTPS_PROXY") {
		t.Errorf("got %+v", root)
	}
}

func TestASoundOutsideLinkIsTrustedForADay(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		crawler, site := checkerInMemory(t, web.Pages{"/": web.Links("//other.test/fine", "//other.test/gone"), "/fine": web.Links()})
		crawler.Client.CacheDir = dir
		for _, want := range []int{1, 1, 2} {
			root := mustCrawl(t, crawler, site.URL)
			if got := strings.Count(fmt.Sprint(site.Targets()), "/fine"); got != want || len(root.Broken) != 1 {
				t.Errorf("%d requests, want %d; broken: %v", got, want, root.Broken)
			}
			time.Sleep(13 * time.Hour)
		}
	})
}

func TestAPagePastTheDepthLimitMayLinkAListedOne(t *testing.T) {
	site := web.Serve(t, web.Pages{
		"/": web.Links("a"), "/a": web.Links("b"), "/b": web.Links("listed"), "/listed": web.Links(),
		"/sitemap.xml": func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "http://%s/listed", r.Host) },
	})
	if root := mustCrawl(t, urltrack.Crawler{Sitemaps: true, MaxDepth: 1}, site.URL); shapeOf(root) != "/(/a /listed)" ||
		root.Nodes[1].Orphan {
		t.Errorf("got %s, with %+v", shapeOf(root), root.Nodes[1])
	}
}
