package crawl_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

// brokenHrefs lists a tree's broken links as written, in order.
func brokenHrefs(root *urltrack.PageNode) string {
	var hrefs []string
	for page := range root.All() {
		for _, link := range page.Broken {
			hrefs = append(hrefs, link.Href)
		}
	}
	return strings.Join(hrefs, " ")
}

// requestsFor lists a site's requests as "host/path", but for robots.txt.
func requestsFor(site *web.Site) (urls []string) {
	for _, r := range site.Requests() {
		if r.Target != "/robots.txt" {
			urls = append(urls, r.Host+r.Target)
		}
	}
	return urls
}

// checkerInMemory leads every host to the pages.
func checkerInMemory(t *testing.T, pages web.Pages) (urltrack.Crawler, *web.Site) {
	crawler, site := crawlerInMemory(t, pages)
	crawler.Check, crawler.Client.Reach = true, urltrack.ReachAny
	return crawler, site
}

func TestCheck(t *testing.T) {
	picture := web.File("image/png", "")
	getOnly := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodHead {
				w.WriteHeader(status)
			} else {
				web.Endless("body", time.Second)(w, r)
			}
		}
	}
	for name, c := range map[string]struct {
		adjust  func(*urltrack.Crawler)
		pages   web.Pages
		broken  string
		skipped map[string]int
		spared  string // part of a URL that gets no request
	}{
		"what a page loads": {
			pages: web.Pages{"/ok.png": picture, "/a,b.png": picture, "/": web.HTML(`Text
				<img src=a.png srcset="ok.png 1x, b.png 2x,a,b.png 3x"><img src="">
				<picture><source srcset="c.png, ok.png 2x"></picture><script src=d.js></script>
				<link rel=stylesheet href=e.css><link rel="shortcut icon" href=f.ico>
				<video src=g.mp4 poster=h.png><track src=i.vtt></video><audio src=j.mp3></audio>
				<object data=k.svg></object><input type=image src=l.png>
				<svg><use xlink:href="m.svg#icon"/></svg><img src="data:image/png;base64,` + strings.Repeat("A ", 20_000) + `">
				<link rev=made href=//no.test><link rel=preconnect href=//no.test><link rel=dns-prefetch href=//no.test>
				<template><img src=//no.test/a></template>`)},
			broken: "b.png a.png c.png d.js e.css f.ico g.mp4 h.png i.vtt j.mp3 k.svg l.png m.svg#icon", spared: "no.test",
		},
		"fragments": {
			pages: web.Pages{
				"/": web.Links("p#gone", "#gone", "p#id", "p#name", "p#", "#", "p#top", "#TOP", "p#:~:text=a", "p#id:~:text=a", "p#!x",
					"#/x", "p#k%C3%B6ln", "p#köln",
					"p#a%20b", "p#100%", "p#ID", "p#field", "moved#id", "moved#nope", "file#page=2", "http://other.test/p#unread"),
				"/p": web.HTML(`<p id=id><a name=name></a><b ID="köln"></b><i id="a b"></i><i id="100%"></i><input name=field>` +
					`<a href="#id"></a>`),
				"/moved": web.Redirect("/p"), "/file": web.File("application/pdf", ""),
			},
			broken: "p#gone #gone p#ID p#field moved#nope",
		},
		"a page that has moved, and takes the fragment along or not": {
			pages: web.Pages{"/": web.Links("script#id", "meta#id"), "/new": web.HTML(`<p id=id>Text`),
				"/script": web.HTML(`Moved to <a href=new>here</a><script>location.replace("new" + location.hash)</script>`),
				"/meta":   web.HTML(`<meta http-equiv=refresh content="0; url=new">`)},
			broken: "meta#id",
		},
		"the links of a nofollow page are verified, not crawled": {
			pages: web.Pages{"/": web.With("X-Robots-Tag", "nofollow", web.Links("p#a", "p#b", "gone")),
				"/p": web.HTML(`<a id=a href=deeper>`)},
			broken: "p#b gone", skipped: map[string]int{"nofollow": 2}, spared: "deeper",
		},
		"a redirect to a page that is gone": {pages: web.Pages{"/": web.Links("/old"), "/old": web.Redirect("/gone")}, broken: "/old"},
		"a redirect to another host": {
			pages: web.Pages{"/": web.Links("/download", "/fine"), "/download": web.Redirect("http://other.test/gone"),
				"/fine": web.Redirect("http://other.test/file"), "/file": picture},
			broken: "/download", skipped: map[string]int{"redirected_away": 1},
		},
		"a redirect to a mail address or an app": {
			pages: web.Pages{"/": web.Links("/mail", "//other.test/app", "/bad"), "/mail": web.Redirect("mailto:a@b.test"),
				"/app": web.Redirect("slack://open"), "/bad": web.With("Location", "http://[oops", web.Status(302))},
			broken: "/bad",
		},
		"redirect loops": {
			pages: web.Pages{"/": web.Links("/loop", "http://other.test/round"), "/loop": web.Redirect("/loop"),
				"/round": web.Redirect("/round")},
			broken: "/loop http://other.test/round",
		},
		"no URL": {
			pages: web.Pages{"/": web.Links("http://[oops", "https://", "mailto:a@b", "javascript:", "tel:1",
				"/cdn-cgi/l/email-protection#0a6b")},
			broken: "http://[oops https://",
		},
		"HEAD is refused": {
			pages: web.Pages{"/": web.Links("//other.test/403", "//other.test/404", "//other.test/405", "//other.test/untyped"),
				"/403": getOnly(403), "/404": getOnly(404), "/405": getOnly(405),
				"/untyped": func(w http.ResponseWriter, r *http.Request) {
					w.Header()["Content-Type"] = nil
					for r.Context().Err() == nil {
						fmt.Fprint(w, strings.Repeat("text", 4096))
					}
				}},
		},
		"robots are turned away": {
			pages: web.Pages{"/": web.Links("//a.test/401", "//b.test/403", "//c.test/429", "//d.test/999", "//e.test/no", "/no",
				"//f.test/500", "/403"),
				"/401": web.Status(401), "/403": web.Status(403), "/429": web.Status(429), "/999": web.Status(999), "/500": web.Status(500),
				"/robots.txt": web.File("text/plain", "User-agent: *\nDisallow: /no")},
			broken: "//f.test/500 /403", skipped: map[string]int{"unverified": 6}, spared: "/no",
		},
		"another site is not crawled": {
			pages: web.Pages{"/": web.Links("http://other.test/p"), "/p": web.Links("/deeper")}, spared: "deeper",
		},
		"a picture that is linked too": {
			pages: web.Pages{"/": web.HTML(`<img src=a.png><img src=b.png><a href=p></a>`), "/p": web.Links("a.png", "b.png"),
				"/a.png": picture}, broken: "b.png b.png",
		},
		"links past the depth limit are verified, not crawled": {
			adjust: func(c *urltrack.Crawler) { c.MaxDepth = urltrack.StartPageOnly },
			pages:  web.Pages{"/": web.Links("p#a", "p#b", "gone"), "/p": web.HTML(`<a id=a href=deeper>`)}, broken: "p#b gone",
			spared: "deeper",
		},
		"links past the page cap are not requested": {
			adjust: func(c *urltrack.Crawler) { c.MaxPages = 1 },
			pages:  web.Pages{"/": web.HTML(`<a href=page></a><img src=a.png>`)}, broken: "a.png",
			skipped: map[string]int{"unverified": 1}, spared: "page",
		},
		"Follow spares links": {
			adjust: func(c *urltrack.Crawler) { c.Follow = func(u *url.URL) bool { return u.Path != "/no" } },
			pages: web.Pages{"/": web.HTML(`<a href=no></a><a href=//other.test/no></a><img src=no><img src=detour><a href=gone>`),
				"/detour": web.Redirect("//third.test/no")},
			broken: "gone", spared: "/no",
		},
		"Verify reaches past Follow": {
			adjust: func(c *urltrack.Crawler) {
				c.Follow, c.Verify = func(*url.URL) bool { return false }, func(u *url.URL) bool { return u.Path != "/no" }
			},
			pages: web.Pages{"/": web.Links("p", "gone", "no"), "/p": web.Links("note")}, broken: "gone", spared: "/no",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				crawler, site := checkerInMemory(t, c.pages)
				if c.adjust != nil {
					c.adjust(&crawler)
				}
				began := time.Now()
				root := mustCrawl(t, crawler, site.URL)
				if got := brokenHrefs(root); got != c.broken || !maps.Equal(root.Skipped, c.skipped) || !root.Checked {
					t.Errorf("broken: %s, skipped: %v; want %s and %v", got, root.Skipped, c.broken, c.skipped)
				}
				requests := requestsFor(site)
				if c.spared != "" && strings.Contains(fmt.Sprint(requests), c.spared) ||
					len(slices.Compact(slices.Sorted(slices.Values(requests)))) < len(requests) {
					t.Errorf("requests: %s", requests)
				}
				if took := time.Since(began); took > time.Second {
					t.Errorf("it waited %v, as for a body", took)
				}
			})
		})
	}
}

func TestCheckOnRealSockets(t *testing.T) {
	private := web.ServeOn(t, "127.0.0.2", web.Pages{})
	plain := web.Serve(t, web.Pages{"*": web.Links()})
	secure := strings.Replace(plain.URL, "http:", "https:", 1) + "/"
	site := web.Serve(t, web.Pages{"/old": web.Redirect("/gone"), "/p": web.Links(), "/": func(w http.ResponseWriter, r *http.Request) {
		web.Links("old", "p#x", plain.URL, secure, "https://"+r.Host+"/p", private.URL)(w, r)
	}})

	if root := mustCrawl(t, urltrack.Crawler{}, site.URL); brokenHrefs(root) != "" || plain.Requests() != nil {
		t.Errorf("without Check: %s, and outside requests %v", brokenHrefs(root), plain.Requests())
	}
	root := mustCrawl(t, urltrack.Crawler{Check: true}, site.URL)
	if len(root.Broken) != 4 || root.Skipped["unverified"] != 1 || root.SkippedExample["unverified"] != private.URL+"/" ||
		private.Requests() != nil {
		t.Fatalf("broken: %v, skipped: %v", root.Broken, root.SkippedExample)
	}
	want := []urltrack.BrokenLink{
		{Href: "old", URL: site.URL + "/old", Error: "HTTP 404 Not Found", Cause: "status", Status: 404},
		{Href: "p#x", URL: site.URL + "/p#x", Error: "the page has no such fragment", Cause: "no_fragment"},
	}
	if !slices.Equal(root.Broken[:2], want) || !strings.Contains(root.Broken[2].Error, "https") ||
		!strings.Contains(root.Broken[3].Error, "https") {
		t.Errorf("broken: %v", root.Broken)
	}
}

func TestCheckAsksOnceForALinkOnManyPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := wideSite(500, 0)
		pages["*"], pages["/gone"] = web.Links("http://other.test/gone"), web.Status(404)
		crawler, site := checkerInMemory(t, pages)
		root := mustCrawl(t, crawler, site.URL)
		if entries, requests := len(strings.Fields(brokenHrefs(root))), len(site.Targets()); entries != 500 || requests != 502 {
			t.Errorf("%d entries from %d requests", entries, requests)
		}
	})
}

func TestCheckIsNotHeldUpByAHostThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hrefs []string
		for i := range 1000 {
			hrefs = append(hrefs, fmt.Sprint("http://slow.test/", i))
		}
		var reached atomic.Int64
		began := time.Now()
		crawler, site := checkerInMemory(t, web.Pages{
			"/": web.Links(append(hrefs, "http://quick.test/fine")...), "*": web.After(time.Hour, web.Links()),
			"/fine": func(http.ResponseWriter, *http.Request) { reached.Store(1 + int64(time.Since(began))) },
		})
		root := mustCrawl(t, crawler, site.URL)
		if reached.Load() != 1 || time.Since(began) > 2*time.Minute || len(root.Broken) == 0 ||
			len(root.Broken)+root.Skipped["unverified"] != 1000 {
			t.Errorf("the quick host was asked after %d ns; %d broken and %v after %v", reached.Load(), len(root.Broken), root.Skipped,
				time.Since(began))
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		root, err := crawler.Crawl(ctx, site.URL)
		if !errors.Is(err, context.DeadlineExceeded) || root.Truncated != urltrack.TruncatedDeadline || root.Broken != nil ||
			root.Skipped["unverified"] != 1000 {
			t.Errorf("at a deadline: %v, truncated by %q, %d broken, skipped %v", err, root.Truncated, len(root.Broken), root.Skipped)
		}
	})
}
