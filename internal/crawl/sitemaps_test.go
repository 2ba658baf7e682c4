package crawl_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

// sitemapOf returns a urlset or a sitemapindex. A path is on site.test.
func sitemapOf(root string, locs ...string) string {
	entry, file := map[string]string{"urlset": "url", "sitemapindex": "sitemap"}[root], ""
	for _, loc := range locs {
		if strings.HasPrefix(loc, "/") {
			loc = "http://site.test" + loc
		}
		file += fmt.Sprintf("<%s><loc>%s</loc></%[1]s>", entry, loc)
	}
	return fmt.Sprintf(`<?xml version="1.0"?><%s xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">%s</%[1]s>`, root, file)
}

func gzipText(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func TestCrawlWithSitemaps(t *testing.T) {
	leaf := web.Links()
	list := func(locs ...string) http.HandlerFunc {
		return web.File("application/xml", sitemapOf("urlset", locs...))
	}
	index := func(locs ...string) http.HandlerFunc { return web.File("text/xml", sitemapOf("sitemapindex", locs...)) }
	for name, c := range map[string]struct {
		crawler                            urltrack.Crawler
		start                              string
		pages                              web.Pages
		shape, orphans, warning, truncated string
	}{
		"linked pages keep their places": {
			pages: web.Pages{"/sitemap.xml": list("/", "/child", "/b", "/lone", "/a", "/ring1", "/ring2"), "/": web.Links("a"), "/a": web.Links("b"),
				"/lone": web.Links("lone", "child", "b"), "/ring1": web.Links("ring2"), "/ring2": web.Links("ring1"), "*": leaf},
			shape: "/(/a(/b) /lone(/child) /ring1(/ring2))", orphans: "/lone /ring1",
		},
		"robots.txt, an index and gzip twice": {
			pages: web.Pages{"/robots.txt": web.File("text/plain", "SITEMAP: http://site.test/index.xml\r\nSitemap: /list.txt"), "*": leaf,
				"/index.xml": index("/part.xml.gz", "/index.xml"), "/list.txt": web.File("text/plain", "\uFEFFhttp://site.test/a\r\n\r\n"),
				"/part.xml.gz": web.With("Content-Encoding", "gzip", web.File("application/gzip", gzipText(gzipText(sitemapOf("urlset", "/b")))))},
			shape: "/(/a /b)", orphans: "/a /b",
		},
		"robots.txt is read for them though ignored": {
			crawler: urltrack.Crawler{IgnoreRobots: true},
			pages:   web.Pages{"/robots.txt": web.HTML("User-agent: *\nDisallow: /\nSitemap: /s.xml"), "/s.xml": list("/a"), "*": leaf}, shape: "/(/a)", orphans: "/a",
		},
		"gone, and out of scope": {pages: web.Pages{"/": leaf, "/sitemap.xml": list("/gone", "http://other.test/a")}, shape: "/(/gone!)"},
		"depth counts from a listed page": {
			crawler: urltrack.Crawler{MaxDepth: 1},
			pages:   web.Pages{"/sitemap.xml": list("/b"), "/": web.Links("a"), "/a": web.Links("b"), "/b": web.Links("c")}, shape: "/(/a(/b))", truncated: "depth",
		},
		"the page cap": {crawler: urltrack.Crawler{MaxPages: 2}, pages: web.Pages{"/sitemap.xml": list("/a", "/b"), "*": leaf}, shape: "/(/a)", truncated: "max_pages"},
		"a link that is not followed is still a link": {
			pages: web.Pages{"/sitemap.xml": list("/a", "/b"), "/": web.With("X-Robots-Tag", "nofollow", web.Links("a")), "*": leaf}, shape: "/(/a /b)", orphans: "/b",
		},
		"the start is a sitemap served as HTML": {start: "/map.php", pages: web.Pages{"/map.php": web.HTML(sitemapOf("urlset", "/")), "/": leaf}, shape: "/map.php(/)"},
		"the start is a list": {
			start: "/urls.txt", pages: web.Pages{"/urls.txt": web.File("text/plain", "http://site.test/\n# a remark\n"), "/": leaf}, shape: "/urls.txt(/)",
		},
		"the start is a feed": {
			start: "/feed", pages: web.Pages{"/feed": web.File("application/rss+xml", "<rss><item><link>http://site.test/</link></item></rss>"), "/": leaf}, shape: "/feed(/)",
		},
		"there is none":       {pages: web.Pages{"/": web.Links("a"), "/a": leaf}, shape: "/(/a)", warning: "no sitemap at http://site.test/sitemap.xml"},
		"a page in its place": {pages: web.Pages{"*": leaf}, shape: "/", warning: "not a sitemap"},
		"damaged": {
			pages: web.Pages{"/sitemap.xml": web.File("text/xml", strings.TrimSuffix(sitemapOf("urlset", "/a"), "</urlset>")), "*": leaf}, shape: "/", warning: "damaged",
		},
		"that of the live site, in a local build": {
			pages: web.Pages{"/robots.txt": web.HTML("Sitemap: https://other.test/s.xml"), "/sitemap.xml": list("https://other.test/a"), "/": leaf},
			shape: "/", warning: "only pages of other sites",
		},
		"the start is a sitemap": {
			start: "/map", pages: web.Pages{"/map": list("/", "/a", "/lone", "/gone"), "/": web.Links("a", "b"), "/a": leaf, "/b": leaf, "/lone": leaf},
			shape: "/map(/(/b) /a /lone /gone!)", orphans: "/lone",
		},
		"the start is a packed index": {
			start: "/i.xml.gz", pages: web.Pages{"/i.xml.gz": web.File("application/octet-stream", gzipText(sitemapOf("sitemapindex", "/s"))), "/s": list("/"), "/": leaf},
			shape: "/i.xml.gz(/)",
		},
		"the start is an empty sitemap": {start: "/sitemap.xml", pages: web.Pages{"*": web.File("text/xml", "")}, shape: "/sitemap.xml", warning: "not a sitemap"},
		"the start is other XML":        {start: "/a.xml", pages: web.Pages{"/a.xml": web.File("text/xml", `<a href="b"/>`)}, shape: "/a.xml"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				site, pipes := web.InMemory(t, c.pages)
				c.crawler.Client, c.crawler.Sitemaps = &urltrack.Client{Transport: pipes, Reach: urltrack.ReachAny}, c.start == ""
				root := mustCrawl(t, c.crawler, site.URL+c.start)
				var orphans []string
				for page := range root.All() {
					if page.Orphan {
						orphans = append(orphans, strings.TrimPrefix(page.URL, site.URL))
					}
					if page.Failed() && !slices.Equal(page.LinkedFrom, []string{site.URL + "/sitemap.xml"}) && !slices.Equal(page.LinkedFrom, []string{root.URL}) {
						t.Errorf("%s is linked from %s", page.URL, page.LinkedFrom)
					}
				}
				if shapeOf(root) != c.shape || sortedWords(orphans) != c.orphans || root.Truncated != c.truncated {
					t.Errorf("tree %s, orphans %s, truncated by %q", shapeOf(root), orphans, root.Truncated)
				}
				if warnings := strings.Join(root.Warnings, "\n"); !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
					t.Errorf("warnings: %s", warnings)
				}
				if requests := requestsFor(site); strings.Contains(fmt.Sprint(requests), "other.test") || len(slices.Compact(slices.Sorted(slices.Values(requests)))) < len(requests) {
					t.Errorf("requests: %s", requests)
				}
			})
		})
	}
}
