package urltrack_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

// crawlerOf returns a crawler for which every host has these pages.
func crawlerOf(t *testing.T, pages web.Pages) (*urltrack.Crawler, *web.Site) {
	site, pipes := web.InMemory(t, pages)
	return &urltrack.Crawler{Client: &urltrack.Client{Transport: pipes, Reach: urltrack.ReachAny}}, site
}

// collect runs Pages to its end, and returns the URLs in order of name, and the errors.
func collect(t *testing.T, c *urltrack.Crawler, starts ...string) (urls string, errs []error) {
	var all []string
	for page, err := range c.Pages(t.Context(), starts...) {
		if err != nil {
			errs = append(errs, err)
		} else {
			all = append(all, strings.TrimPrefix(page.URL, "http://site.test"))
		}
	}
	slices.Sort(all)
	return strings.Join(all, " "), errs
}

// endlessSite has two new links on each page.
var endlessSite = web.Pages{"*": func(w http.ResponseWriter, r *http.Request) { web.Links(r.URL.Path+"0", r.URL.Path+"1")(w, r) }}

func TestPagesYieldsEachPageAndFailureOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, site := crawlerOf(t, web.Pages{
			"/": web.Links("a", "gone", "loop", "busy", "file"), "/a": web.Links("/", "gone"), "/loop": web.Redirect("loop"),
			"/busy": web.Status(503), "/file": web.File("image/png", ""),
		})
		urls, errs := collect(t, c, site.URL)
		var failed []string
		for _, err := range errs {
			if named, ok := errors.AsType[*url.Error](err); ok {
				failed = append(failed, strings.TrimPrefix(named.URL, site.URL))
			}
		}
		if urls != "/ /a" || len(errs) != 3 || !slices.Equal(failed, []string{"/gone", "/loop", "/busy"}) {
			t.Fatalf("got %s and %v", urls, errs)
		}
		if status, ok := errors.AsType[*urltrack.StatusError](errs[0]); !ok || status.Status != 404 || !errors.Is(errs[2], urltrack.ErrRateLimited) {
			t.Errorf("got %v", errs)
		}
	})
}

func TestPagesFromSeveralStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, site := crawlerOf(t, web.Pages{
			"/a": web.Links("shared"), "/b": web.Links("shared", "a"), "/shared": web.Links(), "/alone": web.Links(),
			"/moved": web.Redirect("http://other.test/alone"), "/robots.txt": web.HTML("User-agent: *\nDisallow: /no"),
		})
		starts := []string{"/gone", "/a", "/b", "/a#top", "/missing", "/no", "/moved"}
		for i := range starts {
			starts[i] = site.URL + starts[i]
		}
		urls, errs := collect(t, c, append(starts, "http://other.test/alone", "not a URL")...)
		if urls != "/a /b /shared http://other.test/alone" || len(errs) != 4 {
			t.Errorf("got %s and %v", urls, errs)
		}
		if all := errors.Join(errs...); !errors.Is(all, urltrack.ErrDisallowed) || !errors.Is(all, urltrack.ErrInvalidURL) {
			t.Errorf("got %v", errs)
		}
		for _, page := range []string{"/a", "/b", "/shared"} {
			if n := strings.Count(fmt.Sprint(site.Targets(), " "), page+" "); n > 1 {
				t.Errorf("%s was requested %d times", page, n)
			}
		}
	})
}

func TestPagesNeverFindsNothingInSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, site := crawlerOf(t, web.Pages{"/": web.File("application/pdf", "")})
		if urls, errs := collect(t, c, site.URL); urls != "" || len(errs) != 1 || !errors.Is(errs[0], urltrack.ErrNotText) {
			t.Errorf("got %s and %v", urls, errs)
		}
	})
}

func TestEachStartIsAtDepthZero(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, site := crawlerOf(t, endlessSite)
		c.MaxDepth = 1
		root, err := c.CrawlAll(t.Context(), site.URL+"/a", site.URL+"/a0", "http://other.test/b")
		var urls []string
		for page := range root.All() {
			urls = append(urls, strings.TrimPrefix(page.URL, site.URL))
		}
		const want = "/a /a0 /a00 /a01 /a1 http://other.test/b http://other.test/b0 http://other.test/b1"
		if got := strings.Join(urls, " "); got != want || err != nil || root.Truncated != urltrack.TruncatedDepth {
			t.Errorf("got %s, truncated by %q, and %v", got, root.Truncated, err)
		}
	})
}

func TestPagesNamesTheLimitLast(t *testing.T) {
	for limit, set := range map[string]func(*urltrack.Crawler){
		urltrack.TruncatedDepth:    func(c *urltrack.Crawler) { c.MaxDepth = 2 },
		urltrack.TruncatedMaxPages: func(c *urltrack.Crawler) { c.MaxPages = 7 },
	} {
		synctest.Test(t, func(t *testing.T) {
			c, site := crawlerOf(t, endlessSite)
			set(c)
			urls, errs := collect(t, c, site.URL)
			if cut, ok := errors.AsType[*urltrack.TruncatedError](errors.Join(errs...)); len(strings.Fields(urls)) != 7 || !ok || cut.Limit != limit {
				t.Errorf("got %s and %v", urls, errs)
			}
		})
	}
}

// synctest fails the test if a goroutine is left.
func TestASlowLoopHoldsTheCrawlBackAndBreakEndsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, site := crawlerOf(t, endlessSite)
		seen := 0
		for _, err := range c.Pages(t.Context(), site.URL) {
			time.Sleep(time.Hour)
			if seen++; seen == 20 || err != nil {
				break
			}
		}
		time.Sleep(time.Hour)
		if requests := len(site.Targets()); seen != 20 || requests > seen+8 {
			t.Errorf("%d requests for %d pages", requests, seen)
		}
	})
}

func TestPagesEndsWithTheContextsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, site := crawlerOf(t, endlessSite)
		ctx, cancel := context.WithCancel(t.Context())
		var errs []error
		for _, err := range c.Pages(ctx, site.URL) {
			if cancel(); err != nil {
				errs = append(errs, err)
			}
		}
		if cancel(); len(errs) != 1 || !errors.Is(errs[0], context.Canceled) {
			t.Errorf("got %v", errs)
		}
	})
}

func TestLinksChoosesWithinTheRules(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, site := crawlerOf(t, web.Pages{
			"/":        web.HTML(`<a href=ignored></a><a href=gone></a><a href=/item data-method=delete></a><div data-next="hidden?page=2#x"></div>`),
			"/ignored": web.Links("deeper"), "/hidden": web.Links(), "/robots.txt": web.HTML("User-agent: *\nDisallow: /no"),
		})
		c.Client.Header = map[string]http.Header{"site.test": {"Cookie": {"sid=1"}}}
		c.Links = func(page *urltrack.Page) (next []string) {
			for _, div := range page.Select("[data-next]") {
				next = append(next, div.Attr("data-next"), "", "/no", "http://other.test/", "logout", site.URL+"/item", "mailto:a@b.test")
			}
			return next
		}
		if urls, errs := collect(t, c, site.URL); urls != "/ /hidden?page=2" || errs != nil || len(site.Targets()) != 2 {
			t.Errorf("got %s and %v, after requests for %s", urls, errs, site.Targets())
		}
		c.Check = true
		if root, _ := c.Crawl(t.Context(), site.URL); len(root.Nodes) != 1 || len(root.Broken) != 1 || root.Broken[0].Href != "gone" {
			t.Errorf("with Check: %+v", root)
		}
	})
}

func TestAnchorsJoinWithTheTree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, site := crawlerOf(t, web.Pages{"*": web.Links("a#part", "b?utm_source=x", "https://www.site.test/c", "d;jsessionid=1", "e|f", "")})
		c.Client.PerHost = 1
		var links []urltrack.Link
		c.OnPage = func(page *urltrack.Page) error {
			links = append(links, page.Anchors()...)
			return nil
		}
		root, _ := c.Crawl(t.Context(), site.URL)
		nodes := map[string]bool{}
		for page := range root.All() {
			nodes[page.URL] = true
		}
		if i := slices.IndexFunc(links, func(link urltrack.Link) bool { return !nodes[link.URL] }); i >= 0 || len(links) != 36 {
			t.Errorf("of %d links, number %d is to no node", len(links), i)
		}
	})
}
