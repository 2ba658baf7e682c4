package crawl_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

// shapeOf writes a tree as "/(/a(/b) /c!)", where "!" marks a failed page.
func shapeOf(n *urltrack.PageNode) string {
	shape := "/" + strings.SplitN(n.URL, "/", 4)[3]
	if n.Error != "" {
		shape += "!"
	}
	var children []string
	for _, child := range n.Nodes {
		children = append(children, shapeOf(child))
	}
	if children != nil {
		shape += "(" + strings.Join(children, " ") + ")"
	}
	return shape
}

func mustCrawl(t *testing.T, c urltrack.Crawler, start string) *urltrack.PageNode {
	t.Helper()
	root, err := c.Crawl(t.Context(), start)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func pagesIn(root *urltrack.PageNode) int { return len(slices.Collect(root.All())) }

func sortedWords(words []string) string {
	return strings.Join(slices.Sorted(slices.Values(words)), " ")
}

func TestCrawlShapes(t *testing.T) {
	leaf := web.Links()
	needsCookie := func(elsewhere http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if len(r.Cookies()) > 0 {
				web.Links("/a")(w, r)
			} else {
				elsewhere(w, r)
			}
		}
	}
	for name, c := range map[string]struct {
		crawler   urltrack.Crawler
		pages     web.Pages
		shape     string
		requests  string // if not each page of the shape once
		truncated string
	}{
		"a shorter path turns up late": {
			crawler: urltrack.Crawler{MaxDepth: 3},
			pages: web.Pages{"/": web.Links("a", "s"), "/a": web.Links("b"), "/b": web.Links("x"), "/s": web.After(time.Second, web.Links("x")),
				"/x": web.Links("leaf"), "/leaf": leaf},
			shape: "/(/a(/b) /s(/x(/leaf)))",
		},
		"depth counts clicks": {
			crawler: urltrack.Crawler{MaxDepth: 1},
			pages:   web.Pages{"/": web.Links("/a/b/c/d/e"), "*": web.Links("/z")},
			shape:   "/(/a/b/c/d/e)", truncated: "depth",
		},
		"limits that lose nothing": {
			crawler: urltrack.Crawler{MaxDepth: 1, MaxPages: 2},
			pages:   web.Pages{"/": web.Links("a", "no"), "/a": web.Links("/", "no"), "/robots.txt": web.HTML("User-agent: *\nDisallow: /no")},
			shape:   "/(/a)",
		},
		"the start page alone": {
			crawler: urltrack.Crawler{MaxPages: 1}, pages: web.Pages{"/": web.Links("a")}, shape: "/", truncated: "max_pages",
		},
		"a URL too long": {
			pages: web.Pages{"/": web.Links(strings.Repeat("a", 2083))}, shape: "/", truncated: "url_length",
		},
		"a redirect to a URL too long": {
			pages: web.Pages{"/": web.Links("a"), "/a": web.Redirect(strings.Repeat("a", 2083))}, shape: "/", requests: "/ /a", truncated: "url_length",
		},
		"huge pages": {
			pages: web.Pages{"/": web.Links("a", "b"), "*": web.HTML(strings.Repeat(" ", 5<<20) + "<a href=c>")}, shape: "/(/a(/c) /b)",
		},
		"tracking parameters": {
			pages: web.Pages{"/": web.Links("/p", "/p?utm_source=x", "/p?gclid=1&fbclid=2", "/p/", "/p?a=1&utm_id=2"), "*": leaf},
			shape: "/(/p /p/ /p?a=1)",
		},
		"fragments":            {pages: web.Pages{"/": web.Links("p#a", "p#b", "p#50%"), "/p": leaf}, shape: "/(/p)"},
		"a start with no path": {pages: web.Pages{"/": web.Links("/", "", "#top")}, shape: "/"},
		"base": {
			pages: web.Pages{"/": web.Links("/a/p"), "/a/p": web.HTML(`<a href="x"><base href="/docs/"><base href="/no/">`), "*": leaf},
			shape: "/(/a/p(/docs/x))",
		},
		"links that depend on more than the directory": {
			pages: web.Pages{"/": web.Links("a", "b"), "*": web.Links("?q", " ?r", "http:?s")},
			shape: "/(/a(/a?q /a?r /a?s) /b(/b?q /b?r /b?s))",
		},
		"untidy hrefs": {
			pages: web.Pages{"/": web.Links(" My Page.html ", "two\r\nlines", `\`, "50%", "a|b", "a%7Cb"), "*": leaf},
			shape: "/(/My%20Page.html /twolines /50%25 /a%7Cb)",
		},
		"links to no page": {
			pages: web.Pages{"/": web.Links("a", "http://[oops", "mailto:", "javascript:", "b"), "*": leaf}, shape: "/(/a /b)",
		},
		"an entity's name in a query": {pages: web.Pages{"/": web.Links("?a=1&copy=2", "?a=1&amp;copy=2")}, shape: "/(/?a=1&copy=2)"},
		"where links are": {
			pages: web.Pages{"*": leaf, "/": web.HTML(`<meta http-equiv="refresh" content="5; url=a"><noscript><a href=b></noscript><area href=c>
				<frame src=d><iframe src=e></iframe><!-- <a href=no> --><script>"<a href=no>"</script><template><a href=no></template><img src=no>`)},
			shape: "/(/a /b /c /d /e)",
		},
		"a redirect to a page that is linked too": {
			pages: web.Pages{"/": web.Links("/old", "/new"), "/old": web.Redirect("/new"), "/new": leaf},
			shape: "/(/new)", requests: "/ /new /old",
		},
		"a redirect costs no depth": {
			crawler: urltrack.Crawler{MaxDepth: 1},
			pages:   web.Pages{"/": web.Links("/old"), "/old": web.Redirect("/dir/new#top"), "/dir/new": leaf},
			shape:   "/(/dir/new)", requests: "/ /dir/new /old",
		},
		"the start redirects": {
			pages: web.Pages{"/": web.Redirect("/en/"), "/en/": web.Links("/", "a"), "/en/a": leaf},
			shape: "/en/(/en/a)", requests: "/ /en/ /en/a",
		},
		"a redirect that adds tracking": {
			pages: web.Pages{"/": web.Links("a"), "/a": web.Redirect("/a?utm_id=1"), "/a?utm_id=1": leaf},
			shape: "/(/a)", requests: "/ /a /a?utm_id=1",
		},
		"a cookie and a redirect to itself": {
			pages: web.Pages{"/": needsCookie(web.With("Set-Cookie", "k=v", web.Redirect("/"))), "/a": needsCookie(web.Status(403))},
			shape: "/(/a)", requests: "/ / /a",
		},
		"a cookie from a detour": {
			pages: web.Pages{"/": web.Links("a"), "/a": needsCookie(web.Redirect("/set")), "/set": web.With("Set-Cookie", "k=v", web.Redirect("/a"))},
			shape: "/(/a)", requests: "/ /a /a /set",
		},
		"redirect loops": {
			pages: web.Pages{"/": web.Links("a", "b", "c"), "/a": web.Redirect("b"), "/b": web.Redirect("a"), "/c": web.Redirect("c")},
			shape: "/(/a! /b! /c!)",
		},
		"redirects without end": {
			pages: web.Pages{"/": web.Links("a"), "*": func(w http.ResponseWriter, r *http.Request) { web.Redirect(r.URL.Path+"a")(w, r) }},
			shape: "/(/a!)", requests: "/ /a /aa /aaa /aaaa /aaaaa /aaaaaa /aaaaaaa /aaaaaaaa /aaaaaaaaa /aaaaaaaaaa /aaaaaaaaaaa",
		},
		"robots.txt": {
			pages: web.Pages{"/": web.Links("no", "old", "a"), "/old": web.Redirect("/not"), "*": leaf,
				"/robots.txt": web.File("text/plain", "User-agent: *\nDisallow: /\n\nUser-agent: urltrack\nDisallow: /no")},
			shape: "/(/a)", requests: "/ /a /old",
		},
		"an endless robots.txt": {
			pages: web.Pages{"/": web.Links("no", "a"), "*": leaf, "/robots.txt": web.Endless(strings.Repeat("User-agent: *\nDisallow: /no\n", 999), 0)},
			shape: "/(/a)",
		},
		"nofollow": {
			pages: web.Pages{"/": web.Links("a", "c", "e", "g"), "*": leaf,
				"/a": web.HTML(`<meta name=robots content=noindex><a href=b>`), "/c": web.HTML(`<a href=d><meta name=ROBOTS content=NoFollow>`),
				"/e": web.With("X-Robots-Tag", "urltrack: nofollow", web.Links("f")), "/g": web.HTML(`<meta name=otherbot content=none><a href=h>`)},
			shape: "/(/a(/b) /c /e /g(/h))",
		},
		"robots ignored": {
			crawler: urltrack.Crawler{IgnoreRobots: true},
			pages:   web.Pages{"*": web.With("X-Robots-Tag", "none", web.Links("a")), "/robots.txt": web.Status(503)},
			shape:   "/(/a)",
		},
		"Follow narrows": {
			crawler: urltrack.Crawler{Follow: func(u *url.URL) bool { return strings.HasPrefix(u.Path, "/docs/") }},
			pages:   web.Pages{"/": web.Links("no", "docs/a", "docs/old", "http://other.test/docs/"), "/docs/old": web.Redirect("/no"), "*": leaf},
			shape:   "/(/docs/a)", requests: "/ /docs/a /docs/old",
		},
		"files are leaves": {
			pages: web.Pages{"/": web.Links("notes", "download"), "/notes": web.File("text/plain", "<a href=no>"),
				"/download": web.With("Content-Type", "application/zip", web.With("Content-Length", "2000000000", web.Endless("PK", time.Minute)))},
			shape: "/(/notes /download)",
		},
		"no Content-Type": {
			pages: web.Pages{"/": web.File("", "<meta charset=utf-8><a href=a>"), "/a": web.File("", "%PDF-1.7 <a href=no>")},
			shape: "/(/a)",
		},
		"a page that sends a byte a second": {
			pages: web.Pages{"/": web.Links("slow", "a"), "/slow": web.Endless("a", time.Second), "/a": leaf}, shape: "/(/slow! /a)",
		},
		"100,000 nested tags": {pages: web.Pages{"*": web.HTML(strings.Repeat("<div>", 100_000) + "<a href=a>")}, shape: "/(/a)"},
	} {
		for _, perHost := range []int{1, 8} {
			t.Run(fmt.Sprint(name, "/", perHost), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					site, pipes := web.InMemory(t, c.pages)
					c.crawler.Client = &urltrack.Client{Transport: pipes, PerHost: perHost}
					root := mustCrawl(t, c.crawler, site.URL)
					if shapeOf(root) != c.shape || root.Truncated != c.truncated {
						t.Errorf("tree %s, truncated by %q; want %s and %q", shapeOf(root), root.Truncated, c.shape, c.truncated)
					}
					if c.requests == "" {
						c.requests = sortedWords(strings.FieldsFunc(c.shape, func(r rune) bool { return strings.ContainsRune("() !", r) }))
					}
					if got := sortedWords(site.Targets()); got != c.requests {
						t.Errorf("requests %s, want %s", got, c.requests)
					}
				})
			})
		}
	}
}

func TestCrawlNodes(t *testing.T) {
	site := web.Serve(t, web.Pages{
		"/":         web.Links("icon", "empty", "cyrillic", "gone", "copy", "self", "file"),
		"/icon":     web.HTML("<svg><title>icon</title></svg><title> Real\n title </title><a href=gone><a href=moved>"),
		"/empty":    web.HTML(`<svg><title/></svg><a href=moved>`),
		"/moved":    web.Redirect("/gone"),
		"/cyrillic": web.HTML("<meta charset=windows-1251><title>\xcc\xe8\xf0</title>"),
		"/copy":     web.HTML(`<link rel=canonical href=self><meta name=robots content=noindex>`),
		"/self":     web.With("Last-Modified", "Sun, 06 Nov 1994 08:49:37 GMT", web.HTML(`<link rel=canonical href="self?utm_id=1">`)),
		"/file":     web.With("Link", `</a.css>; rel=preload, </self>; rel="canonical"`, web.With("X-Robots-Tag", "noindex", web.File("application/pdf", ""))),
	})
	got, _ := json.Marshal(mustCrawl(t, urltrack.Crawler{}, strings.Replace(site.URL, "//", "//ann:secret@", 1)))
	want := `{"url":"/","title":"/","nodes":[` +
		`{"url":"/icon","title":"Real title","nodes":[]},{"url":"/empty","title":"","nodes":[]},{"url":"/cyrillic","title":"Мир","nodes":[]},` +
		`{"url":"/gone","title":"","nodes":[],"error":"HTTP 404 Not Found","cause":"status","status":404,"linkedFrom":["/","/icon","/empty"],"redirectedFrom":["/moved"]},` +
		`{"url":"/copy","title":"","nodes":[],"canonical":"/self","noindex":true},` +
		`{"url":"/self","title":"","nodes":[],"modified":"1994-11-06T08:49:37Z"},` +
		`{"url":"/file","title":"","nodes":[],"canonical":"/self","noindex":true}]}`
	if got := strings.ReplaceAll(string(got), site.URL, ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for _, r := range site.Requests() {
		if r.Header.Get("Authorization") == "" {
			t.Errorf("%s was asked for without the password", r.Target)
		}
	}
}

// A randomSite's pages are numbered, and the first is the start.
type randomSite []struct {
	links    []int
	redirect bool // to its first link, which has a lower number
	latency  time.Duration
}

func drawSite(t *rapid.T) randomSite {
	site := make(randomSite, rapid.IntRange(1, 25).Draw(t, "pages"))
	for i := range site {
		p := &site[i]
		p.links = rapid.SliceOfN(rapid.IntRange(0, len(site)-1), 1, 4).Draw(t, "links")
		p.redirect = p.links[0] < i && i-p.links[0] > 2 && rapid.Bool().Draw(t, "redirect")
		p.latency = time.Duration(rapid.IntRange(0, 9).Draw(t, "latency")) * time.Millisecond
	}
	return site
}

func (s randomSite) pages() web.Pages {
	pages := web.Pages{}
	for i, p := range s {
		hrefs := strings.Fields(strings.Trim(fmt.Sprint(p.links), "[]"))
		page := web.Links(hrefs...)
		if p.redirect {
			page = web.Redirect(hrefs[0])
		}
		pages[fmt.Sprint("/", i)] = web.After(p.latency, page)
	}
	return pages
}

// shape builds the tree straight from its definition.
func (s randomSite) shape(maxDepth int) string {
	end := func(i int) int {
		for s[i].redirect {
			i = s[i].links[0]
		}
		return i
	}
	clicks := map[int]int{0: 0}
	for depth := range min(maxDepth, len(s)) {
		for i, p := range s {
			for _, link := range p.links {
				if d, reached := clicks[i]; reached && d == depth {
					if _, seen := clicks[end(link)]; !seen {
						clicks[end(link)] = depth + 1
					}
				}
			}
		}
	}
	placed := map[int]bool{}
	var place func(i int) *urltrack.PageNode
	place = func(i int) *urltrack.PageNode {
		node := &urltrack.PageNode{URL: fmt.Sprint("http://site.test/", i)}
		placed[i] = true
		for _, link := range s[i].links {
			if link = end(link); !placed[link] && clicks[link] == clicks[i]+1 {
				node.Nodes = append(node.Nodes, place(link))
			}
		}
		return node
	}
	return shapeOf(place(0))
}

// order is that of a plain recursive search.
func (s randomSite) order(i int, seen []string) []string {
	if path := fmt.Sprint("/", i); !slices.Contains(seen, path) {
		seen = append(seen, path)
		for n, link := range s[i].links {
			if n == 0 || !s[i].redirect {
				seen = s.order(link, seen)
			}
		}
	}
	return seen
}

func TestCrawlOfRandomSites(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		model, depth := drawSite(r), rapid.SampledFrom([]int{1, 2, 3, 4, 1000, urltrack.NoLimit}).Draw(r, "depth")
		var roots []*urltrack.PageNode
		var requests [][]string
		synctest.Test(t, func(t *testing.T) {
			for _, perHost := range []int{1, 3, 16} {
				site, pipes := web.InMemory(t, model.pages())
				crawler := urltrack.Crawler{Client: &urltrack.Client{Transport: pipes, PerHost: perHost}, MaxDepth: depth}
				roots, requests = append(roots, mustCrawl(t, crawler, site.URL+"/0")), append(requests, site.Targets())
			}
		})
		if depth == urltrack.NoLimit {
			depth = 1000
		}
		if got, want := shapeOf(roots[0]), model.shape(depth); got != want {
			r.Fatalf("tree %s, want %s", got, want)
		}
		if want := model.order(0, nil); depth == 1000 && !slices.Equal(requests[0], want) {
			r.Fatalf("order %s, want %s", requests[0], want)
		}
		for i, root := range roots {
			if !reflect.DeepEqual(root, roots[0]) {
				r.Fatalf("tree %s, but %s one page at a time", shapeOf(root), shapeOf(roots[0]))
			}
			if len(slices.Compact(slices.Sorted(slices.Values(requests[i])))) != len(requests[i]) {
				r.Fatalf("a URL was requested twice: %s", requests[i])
			}
		}
	})
}
