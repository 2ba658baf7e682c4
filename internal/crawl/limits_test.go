package crawl_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

// wideSite's start page links n leaves, which answer after latency.
func wideSite(n int, latency time.Duration) web.Pages {
	hrefs := make([]string, n)
	for i := range hrefs {
		hrefs[i] = fmt.Sprint(i)
	}
	return web.Pages{"/": web.Links(hrefs...), "*": web.After(latency, web.Links())}
}

func crawlerInMemory(t *testing.T, pages web.Pages) (urltrack.Crawler, *web.Site) {
	site, pipes := web.InMemory(t, pages)
	return urltrack.Crawler{Client: &urltrack.Client{Transport: pipes}}, site
}

func TestCrawlPageCap(t *testing.T) {
	site := web.Serve(t, wideSite(100, 0))
	root := mustCrawl(t, urltrack.Crawler{MaxPages: 10}, site.URL)
	if len(site.Targets()) != 10 || len(root.Nodes) != 9 || root.Truncated != "max_pages" {
		t.Errorf("%d requests gave %s, truncated by %q", len(site.Targets()), shapeOf(root), root.Truncated)
	}
}

func TestCrawlOfAnEndlessSite(t *testing.T) {
	site := web.Serve(t, web.Pages{"*": web.Links("1/")})
	if root := mustCrawl(t, urltrack.Crawler{}, site.URL+"/t/1/"); pagesIn(root) != 11 || root.Truncated != "depth" {
		t.Errorf("%d pages, truncated by %q", pagesIn(root), root.Truncated)
	}
}

func TestFiltersDoNotEatThePageCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shop := func(w http.ResponseWriter, r *http.Request) {
			var hrefs []string
			for i := range 20 {
				query := r.URL.Query()
				query.Set(fmt.Sprint("f", i), "1")
				hrefs = append(hrefs, "?"+query.Encode())
			}
			web.Links(hrefs...)(w, r)
		}
		crawler, site := crawlerInMemory(t, web.Pages{
			"/": web.Links("shop", "about"), "/shop": shop, "/about": web.After(time.Second, web.Links("team")), "/team": web.Links(),
		})
		crawler.MaxPages = 1000
		if root := mustCrawl(t, crawler, site.URL); pagesIn(root) != 1000 || shapeOf(root.Nodes[1]) != "/about(/team)" {
			t.Errorf("%d pages, and %s", pagesIn(root), shapeOf(root.Nodes[1]))
		}
	})
}

func TestCrawlKeepsGoroutinesBounded(t *testing.T) {
	site, before := web.Serve(t, wideSite(50_000, 0)), runtime.NumGoroutine()
	crawler := urltrack.Crawler{MaxPages: 300, OnPage: func(*urltrack.Page) error {
		if more := runtime.NumGoroutine() - before; more > 100 {
			return fmt.Errorf("%d more goroutines", more)
		}
		return nil
	}}
	if root := mustCrawl(t, crawler, site.URL); pagesIn(root) != 300 {
		t.Errorf("%d pages", pagesIn(root))
	}
}

func TestCrawlIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crawler, site := crawlerInMemory(t, wideSite(1000, time.Second))
		crawler.Client.PerHost = 2
		ctx, cancel := context.WithCancel(t.Context())
		start, after := time.Now(), 2500*time.Millisecond
		time.AfterFunc(after, cancel)
		root, err := crawler.Crawl(ctx, site.URL)
		if !errors.Is(err, context.Canceled) || time.Since(start) != after || shapeOf(root) != "/(/0 /1 /2 /3)" || root.Truncated != "stopped" {
			t.Errorf("%v after %v, with %s truncated by %q", err, time.Since(start), shapeOf(root), root.Truncated)
		}
		if time.Sleep(time.Minute); len(site.Targets()) != 7 {
			t.Errorf("requests: %s", site.Targets())
		}
	})
}

func TestCrawlLeavesNoGoroutine(t *testing.T) {
	site := web.Serve(t, wideSite(40, time.Millisecond))
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for timeout := time.Microsecond; timeout < time.Minute; timeout *= 2 {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		root, err := new(urltrack.Crawler).Crawl(ctx, site.URL)
		if cancel(); err == nil {
			return
		}
		if !errors.Is(err, context.DeadlineExceeded) || root != nil && pagesIn(root) < 41 && root.Truncated != "deadline" {
			t.Fatalf("after %v: %v, %+v", timeout, err, root)
		}
	}
	t.Error("the crawl never finished")
}

func TestCrawlPacing(t *testing.T) {
	busy := web.InTurn(web.With("Retry-After", "1", web.Status(429)), web.Links())
	for name, c := range map[string]struct {
		pages   web.Pages
		perHost int
		delay   time.Duration
		starts  string // of robots.txt and each page
	}{
		"Crawl-delay": {web.Pages{"/robots.txt": web.HTML("User-agent: *\nCrawl-delay: 1"), "*": web.Links("a", "b", "c")}, 8, 0, "[0s 0s 1s 2s 3s]"},
		"Delay":       {web.Pages{"*": web.Links("a", "b")}, 8, time.Second, "[0s 1s 2s 3s]"},
		"Retry-After": {web.Pages{"/": web.Links("a", "b", "c"), "/a": web.After(time.Second/4, busy), "*": web.After(time.Second/2, web.Links())},
			2, 0, "[0s 0s 0s 0s 1.25s 1.25s]"},
	} {
		synctest.Test(t, func(t *testing.T) {
			crawler, site := crawlerInMemory(t, c.pages)
			crawler.Client.PerHost, crawler.Client.Delay = c.perHost, c.delay
			begin, root := time.Now(), mustCrawl(t, crawler, site.URL)
			var starts []time.Duration
			for _, r := range site.Requests() {
				starts = append(starts, r.Time.Sub(site.Requests()[0].Time).Truncate(time.Second/4))
			}
			if fmt.Sprint(starts) != c.starts || strings.Contains(shapeOf(root), "!") || time.Since(begin) > 3*time.Second {
				t.Errorf("%s: requests at %v gave %s", name, starts, shapeOf(root))
			}
		})
	}
}

func TestCrawlStartFails(t *testing.T) {
	for problem, pages := range map[string]web.Pages{
		"HTTP 404 Not Found":        {},
		"redirect loop":             {"/": web.Redirect("/")},
		"forbidden by robots.txt":   {"/": web.Redirect("/no"), "/robots.txt": web.HTML("User-agent: *\nDisallow: /no")},
		"robots.txt gives HTTP 503": {"/": web.Links(), "/robots.txt": web.Status(503)},
	} {
		synctest.Test(t, func(t *testing.T) {
			crawler, site := crawlerInMemory(t, pages)
			root, err := crawler.Crawl(t.Context(), site.URL)
			_, hasStatus := errors.AsType[*urltrack.StatusError](err)
			if root != nil || !strings.Contains(fmt.Sprint(err), problem) || hasStatus != strings.Contains(problem, "HTTP") ||
				errors.Is(err, urltrack.ErrDisallowed) != strings.Contains(problem, "forbidden") {
				t.Errorf("want %s; got %v, %v", problem, root, err)
			}
			if slices.Contains(site.Targets(), "/no") || strings.Contains(problem, "503") && site.Targets() != nil {
				t.Errorf("%s: requests %s", problem, site.Targets())
			}
		})
	}
}

func TestCrawlAcrossHosts(t *testing.T) {
	b := web.ServeOn(t, "127.0.0.2", web.Pages{"*": web.Links("a", "no"), "/robots.txt": web.HTML("User-agent: *\nDisallow: /no")})
	a := web.Serve(t, web.Pages{"/": web.Links("away", b.URL), "/away": web.Redirect(b.URL)})
	anywhere := urltrack.Crawler{Client: &urltrack.Client{Reach: urltrack.ReachAny}}

	if root := mustCrawl(t, anywhere, a.URL); shapeOf(root) != "/" || b.Requests() != nil {
		t.Errorf("a later page led to the other host: %s, %v", shapeOf(root), b.Requests())
	}
	if _, err := new(urltrack.Crawler).Crawl(t.Context(), a.URL+"/away"); !errors.Is(err, urltrack.ErrPrivateAddress) || b.Requests() != nil {
		t.Errorf("the start got round the address rule: %v, %v", err, b.Requests())
	}
	if root := mustCrawl(t, anywhere, a.URL+"/away"); root.URL != b.URL+"/" || shapeOf(root) != "/(/a)" {
		t.Errorf("the scope did not move with the start: %s, %s", root.URL, shapeOf(root))
	}
}

func TestCrawlScope(t *testing.T) {
	for _, c := range []struct {
		start      string
		subdomains bool
		want       string
	}{
		{"site.test", false, "https://site.test/ https://site.test/a"},
		{"http://www.site.test", false, "http://www.site.test/ http://www.site.test/a"},
		{"www.site.test", true, "https://docs.site.test/b https://www.site.test/ https://www.site.test/a"},
		{"www.gov.uk", true, "https://www.gov.uk/"},
	} {
		synctest.Test(t, func(t *testing.T) {
			crawler, site := crawlerInMemory(t, web.Pages{"*": web.Links("http://www.site.test/a", "https://notsite.test/",
				"https://site.test:8443/", "https://docs.site.test/b", "https://docs.site.test/no", "https://other.gov.uk/"),
				"/robots.txt": web.HTML("User-agent: *\nDisallow: /no")})
			crawler.Subdomains, crawler.Client.Reach = c.subdomains, urltrack.ReachAny
			var urls []string
			for page := range mustCrawl(t, crawler, c.start).All() {
				urls = append(urls, page.URL)
			}
			if sortedWords(urls) != c.want || len(site.Targets()) != len(urls) {
				t.Errorf("from %s: %s, by requests %s", c.start, urls, site.Targets())
			}
		})
	}
}

func TestCookiesLastForOneCrawl(t *testing.T) {
	site := web.Serve(t, web.Pages{"*": web.With("Set-Cookie", "k=v", web.Links("a"))})
	crawler := urltrack.Crawler{Client: new(urltrack.Client), IgnoreRobots: true}
	mustCrawl(t, crawler, site.URL)
	mustCrawl(t, crawler, site.URL)
	for i, r := range site.Requests() {
		if (r.Header.Get("Cookie") != "") != (r.Target == "/a") {
			t.Errorf("request %d, for %s, had cookies %q", i, r.Target, r.Header.Get("Cookie"))
		}
	}
}

// Links to both ends of a bounce put them in different workers' hands, which finish in either order.
func TestBounceForACookieIsNoLoop(t *testing.T) {
	members := func(w http.ResponseWriter, r *http.Request) {
		if len(r.Cookies()) == 0 {
			web.Redirect("login")(w, r)
		} else {
			web.Links("b")(w, r)
		}
	}
	for _, perHost := range []int{1, 8} {
		for _, lag := range []time.Duration{10 * time.Millisecond, 20 * time.Millisecond, 30 * time.Millisecond} {
			site := web.Serve(t, web.Pages{
				"/": web.Links("a", "login", "loop", "pool"), "/a": web.After(lag, members), "/b": web.Links(),
				"/login": web.With("Set-Cookie", "member=1", web.After(20*time.Millisecond, web.Redirect("a"))),
				"/loop":  web.After(lag, web.Redirect("pool")), "/pool": web.After(lag, web.Redirect("loop")),
			})
			root := mustCrawl(t, urltrack.Crawler{Client: &urltrack.Client{PerHost: perHost}}, site.URL)
			if got := shapeOf(root); got != "/(/a(/b) /loop! /pool!)" {
				t.Errorf("%d at a time, with a lag of %v: %s", perHost, lag, got)
			}
		}
	}
}

type titleCounter struct{}

func (titleCounter) CountPage(p *urltrack.Page) (urltrack.Counts, error) {
	if p.Title() == "/bad" {
		return nil, errors.New("cannot count")
	}
	return urltrack.Counts{p.Title(): 1}, nil
}

func TestCrawlHooks(t *testing.T) {
	site := web.Serve(t, web.Pages{"/": web.Links("bad", "gone"), "/bad": web.Links("a"), "/a": web.Links("b"), "/b": web.Links()})
	root := mustCrawl(t, urltrack.Crawler{Counter: titleCounter{}}, site.URL)
	if shapeOf(root) != "/(/bad!(/a(/b)) /gone!)" || root.Counts["/"] != 1 || root.Nodes[0].Nodes[0].Counts["/a"] != 1 {
		t.Errorf("%s, with counts %v", shapeOf(root), root.Counts)
	}

	enough := errors.New("enough")
	for stopAt, want := range map[int64]string{1: "/", 2: "/(/bad)"} {
		var seen atomic.Int64
		crawler := urltrack.Crawler{Client: &urltrack.Client{PerHost: 1}, OnPage: func(*urltrack.Page) error {
			if seen.Add(1) == stopAt {
				return enough
			}
			return nil
		}}
		if root, err := crawler.Crawl(t.Context(), site.URL); !errors.Is(err, enough) || shapeOf(root) != want || root.Truncated != "stopped" {
			t.Errorf("stopped at page %d: %v, %s", stopAt, err, shapeOf(root))
		}
	}
}
