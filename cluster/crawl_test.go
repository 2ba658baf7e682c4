package cluster_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

func paths(root *urltrack.PageNode) (all []string) {
	for page := range root.All() {
		all = append(all, "/"+strings.SplitN(page.URL, "/", 4)[3])
	}
	return all
}

func asJSON(root *urltrack.PageNode) string {
	text, _ := json.Marshal(root)
	return string(text)
}

// together crawls with three workers, which must agree on the tree. Each crawl
// has a name of its own, since a later site may get an earlier one's port.
func together(t *testing.T, c cluster.Crawler, url string) *urltrack.PageNode {
	t.Helper()
	c.Name, c.Fetchers = fmt.Sprint(rand.Int64()), cmp.Or(c.Fetchers, 8)
	var trees [3]*urltrack.PageNode
	var errs [3]error
	var workers sync.WaitGroup
	for i := range trees {
		workers.Go(func() { trees[i], errs[i] = c.Crawl(t.Context(), url) })
	}
	workers.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		t.Fatal(err)
	}
	if asJSON(trees[0]) != asJSON(trees[1]) || asJSON(trees[0]) != asJSON(trees[2]) {
		t.Error("the workers' trees differ")
	}
	return trees[0]
}

// numbered returns prefix0, prefix1 and so on.
func numbered(prefix string, n int) (links []string) {
	for i := range n {
		links = append(links, prefix+strconv.Itoa(i))
	}
	return links
}

// An oddCounter counts under a name that databases are wary of.
type oddCounter struct{}

func (oddCounter) CountPage(p *urltrack.Page) (urltrack.Counts, error) {
	return urltrack.Counts{"\x00\u2028": len(p.Body)}, nil
}

type example struct {
	rules urltrack.Crawler
	pages web.Pages
}

func randomSite(random *rand.Rand) example {
	pages, n := web.Pages{"/": web.Links("0", "1")}, 10+random.IntN(30)
	for i := range n {
		link := func() string { return strconv.Itoa(random.IntN(n + 1)) } // the last is missing
		page := web.Links(link(), link(), link())
		if random.IntN(4) == 0 {
			page = web.Redirect(link())
		}
		pages["/"+strconv.Itoa(i)] = web.After(time.Duration(random.IntN(3)*random.IntN(20))*time.Millisecond, page)
	}
	return example{urltrack.Crawler{MaxDepth: []int{2, 3, 4, urltrack.NoLimit}[random.IntN(4)]}, pages}
}

func TestTreeAndRequestsAreThoseInMemory(t *testing.T) {
	t.Parallel()
	leaf := web.Links()
	outside := web.Serve(t, web.Pages{"/sound": leaf, "/private": web.Status(http.StatusForbidden)})
	examples := map[string]example{
		"a shorter path turns up late": {urltrack.Crawler{MaxDepth: 4}, web.Pages{
			"/": web.Links("a", "slow"), "/a": web.Links("b"), "/b": web.Links("moved"), "/slow": web.After(300*time.Millisecond, web.Links("moved")),
			"/moved": web.Redirect("x"), "/x": web.Links("y"), "/y": web.Links("z"), "/z": web.Links("beyond"),
		}},
		"redirects": {pages: web.Pages{
			"/": web.Redirect("home"), "/home": web.Links("/", "old", "new", "loop", "away", "endless"), "/old": web.Redirect("new"), "/new": leaf,
			"/loop": web.Redirect("pool"), "/pool": web.Redirect("loop"), "/away": web.Redirect(outside.URL),
			"*": func(w http.ResponseWriter, r *http.Request) { web.Redirect(r.URL.Path+"s")(w, r) },
		}},
		"chosen links": {urltrack.Crawler{Links: func(p *urltrack.Page) (next []string) {
			for _, a := range p.Select("a:last-of-type") {
				next = append(next, a.Attr("href"))
			}
			return next
		}}, web.Pages{"/": web.Links("no", "a"), "/a": web.Links("no", "b"), "/b": leaf}},
		"session ids, and a page that is unavailable": {pages: web.Pages{
			"/": web.Links("a;jsessionid=1", "down"), "/a;jsessionid=1": leaf, "/down": web.Status(http.StatusServiceUnavailable),
		}},
		"style sheets, and many links to one host": {urltrack.Crawler{Check: true}, web.Pages{
			"/":      web.Links(append(numbered(outside.URL+"/", 30), "p")...),
			"/p":     web.HTML(`<link rel=stylesheet href=a.css>`),
			"/a.css": web.With("Content-Type", "text/css", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "p{top:url(gone.png)}") }),
		}},
		"what is recorded": {urltrack.Crawler{Counter: oddCounter{}}, web.Pages{
			"/": web.Links("gone", "no", "hidden", "file", "odd", strings.Repeat("x", 3000), strings.Repeat("y", 2000)), "/robots.txt": web.HTML("User-agent: *\nDisallow: /no"),
			"/hidden": web.With("Last-Modified", "Mon, 02 Jan 2006 15:04:05 GMT", web.HTML(`<meta name=robots content=noindex><link rel=canonical href=/>`)),
			"/file":   web.File("image/png", ""), "/odd": web.HTML("<meta charset=utf-8><title>'\"\\ é 😀 \x00 \xff</title><a href='?q=\"é\\'>"),
		}},
		"a cookie set on the way": {pages: web.Pages{
			"/": web.With("Set-Cookie", "seen=1", web.Links("login", "a")), "/a": leaf,
			"/login": web.With("Set-Cookie", "member=1", web.After(100*time.Millisecond, web.Links(numbered("p", 30)...))),
			"*":      func(w http.ResponseWriter, r *http.Request) { web.HTML(fmt.Sprint("<title>", len(r.Cookies())))(w, r) },
		}},
		"the start page alone":   {urltrack.Crawler{MaxPages: 1}, web.Pages{"/": web.Links("a")}},
		"a cap that cuts":        {urltrack.Crawler{MaxPages: 5}, web.Pages{"/": web.Links(numbered("p", 9)...), "*": leaf}},
		"a cap that just allows": {urltrack.Crawler{MaxPages: 3, MaxDepth: 1}, web.Pages{"*": web.Links("a", "b")}},
		"many queries":           {pages: web.Pages{"/": web.Links(numbered("p?", 210)...), "*": leaf}},
		"queries that wait": {urltrack.Crawler{MaxPages: 103}, web.Pages{
			"/": web.Links(append(numbered("p?", 150), "a")...), "/a": web.Links("b"), "*": leaf,
		}},
	}
	sitemap := func(w http.ResponseWriter, r *http.Request) {
		web.File("application/xml", strings.ReplaceAll(`<urlset><url><loc>@a</loc></url><url><loc>@orphan</loc></url><url><loc>@lost</loc></url></urlset>`, "@", "http://"+r.Host+"/"))(w, r)
	}
	maps.Copy(examples, map[string]example{
		"no clicks": {urltrack.Crawler{MaxDepth: urltrack.StartPageOnly}, web.Pages{"/": web.Links("a")}},
		"skipped links": {pages: web.Pages{
			"/": web.Links("no", "shy", "away"), "/robots.txt": web.HTML("User-agent: *\nDisallow: /no"), "/away": web.Redirect(outside.URL),
			"/shy": web.HTML(`<meta name=robots content=nofollow><a href=x>x</a>`),
		}},
		"the link check": {urltrack.Crawler{Check: true, MaxDepth: 2, Client: &urltrack.Client{Reach: urltrack.ReachAny}}, web.Pages{
			"/":  web.HTML(`<img src=gone.png><img src=here.png><a href=a#top>a</a><a href=a#lost>a</a><a href=old>old</a><a href=out>out</a><link rel=stylesheet href=a>`),
			"/a": web.Links("b", outside.URL+"/sound", outside.URL+"/gone", outside.URL+"/private"), "/b": web.Links("beyond", "missing", outside.URL+"/gone"),
			"/here.png": web.File("image/png", "png"), "/old": web.Redirect("gone"), "/out": web.Redirect(outside.URL + "/moved"), "/beyond": leaf,
		}},
		"sitemaps": {urltrack.Crawler{Sitemaps: true}, web.Pages{
			"/": web.Links("x"), "/x": web.Links("a"), "/sitemap.xml": sitemap, "/a": leaf, "/orphan": web.Links("child"), "/child": leaf,
		}},
	})
	for seed := range uint64(6) {
		examples[fmt.Sprint("random site ", seed)] = randomSite(rand.New(rand.NewPCG(seed, 0)))
	}
	testdb.Each(t, func(t *testing.T, dsn string) {
		db := open(t, dsn)
		for name, e := range examples {
			site := web.Serve(t, e.pages)
			want, err := e.rules.Crawl(t.Context(), site.URL)
			if err != nil {
				t.Fatal(err)
			}
			inMemory := site.Targets()
			if got := together(t, cluster.Crawler{DB: db, Crawler: e.rules}, site.URL); asJSON(got) != asJSON(want) {
				t.Errorf("%s:\n got %s\nwant %s", name, asJSON(got), asJSON(want))
			}
			durable := site.Targets()[len(inMemory):]
			slices.Sort(inMemory)
			if slices.Sort(durable); !slices.Equal(durable, inMemory) {
				t.Errorf("%s: requested %s, want %s", name, durable, inMemory)
			}
		}
	})
}

// Links to both ends of a bounce put them in different jobs, which end in either order.
func TestBounceForACookieIsNoLoop(t *testing.T) {
	t.Parallel()
	members := func(w http.ResponseWriter, r *http.Request) {
		if len(r.Cookies()) == 0 {
			web.Redirect("login")(w, r)
		} else {
			web.Links("b")(w, r)
		}
	}
	testdb.Each(t, func(t *testing.T, dsn string) {
		db := open(t, dsn)
		for _, lag := range []time.Duration{-50 * time.Millisecond, 0, 50 * time.Millisecond} {
			site := web.Serve(t, web.Pages{
				"/": web.Links("a", "login", "loop", "pool"), "/a": web.After(lag, members), "/b": web.Links(),
				"/login": web.With("Set-Cookie", "member=1", web.After(-lag, web.Redirect("a"))),
				"/loop":  web.With("Set-Cookie", "member=1", web.Redirect("pool")), "/pool": web.Redirect("loop"),
			})
			want, _ := (&urltrack.Crawler{Client: &urltrack.Client{PerHost: 1}}).Crawl(t.Context(), site.URL)
			if got := together(t, cluster.Crawler{DB: db}, site.URL); asJSON(got) != asJSON(want) || !slices.Contains(paths(got), "/b") {
				t.Errorf("with a lag of %v:\n got %s\nwant %s", lag, asJSON(got), asJSON(want))
			}
		}
	})
}

// A loaded server sees some requests late, so the gaps are checked over a run of them.
func TestHostLimitsHoldAcrossWorkers(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		db := open(t, dsn)
		crawl := func(client *urltrack.Client, pages web.Pages) *web.Site {
			site := web.Serve(t, pages)
			together(t, cluster.Crawler{DB: db, Fetchers: 4, Crawler: urltrack.Crawler{Client: client}}, site.URL)
			return site
		}
		var meter testdb.Meter
		crawl(&urltrack.Client{PerHost: 5}, web.Pages{"/": web.Links(numbered("p", 80)...), "*": meter.Hold(40*time.Millisecond, web.Links())})
		if meter.Most() > 5 {
			t.Errorf("%d requests at once, with PerHost 5", meter.Most())
		}

		const gap = 50 * time.Millisecond
		for robots, client := range map[string]*urltrack.Client{"": {Delay: gap}, "User-agent: *\nCrawl-delay: 0.05": nil} {
			start := time.Now()
			site := crawl(client, web.Pages{"/": web.Links(numbered("p", 20)...), "/robots.txt": web.HTML(robots), "*": web.Links()})
			if requests := site.Requests(); requests[len(requests)-1].Time.Sub(start) < 20*gap {
				t.Errorf("with robots.txt %q, 21 pages took less than 20 gaps", robots)
			}
		}

		// With one slot, the pause is in the table before another worker can have it.
		busy := web.With("Retry-After", "1", web.Status(http.StatusTooManyRequests))
		site := crawl(&urltrack.Client{PerHost: 1}, web.Pages{"/": web.Links(numbered("p", 20)...), "/p9": web.InTurn(busy, web.Links()), "*": web.Links()})
		requests := site.Requests()
		i := slices.IndexFunc(requests, func(r web.Request) bool { return r.Target == "/p9" })
		if pause := requests[i+1].Time.Sub(requests[i].Time); pause < time.Second {
			t.Errorf("Retry-After: 1 paused the host for %v", pause)
		}
	})
}

func TestOnPageKnowsTheWay(t *testing.T) {
	t.Parallel()
	site := web.Serve(t, web.Pages{"/": web.Links("a"), "/a": web.Links("old"), "/old": web.Redirect("b"), "/b": web.Links()})
	var seen []string
	c := cluster.Crawler{DB: open(t, testdb.File(t))}
	c.OnPage = func(p *urltrack.Page) error {
		seen = append(seen, strings.ReplaceAll(fmt.Sprint(p.From, ">", p.URL, ":", p.Depth), site.URL, ""))
		return nil
	}
	if err := c.Work(t.Context(), site.URL); err != nil || strings.Join(seen, " ") != ">/:0 />/a:1 /a>/b:2" {
		t.Errorf("OnPage saw %s, %v", seen, err)
	}
}

// The site takes a request each 20 ms, with room for a burst, and refuses the rest.
func TestRateLimitSlowsAllWorkers(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		limit := rate.NewLimiter(50, 10)
		site := web.Serve(t, web.Pages{"/": web.Links(numbered("p", 150)...), "*": func(w http.ResponseWriter, r *http.Request) {
			if limit.Allow() {
				web.Links()(w, r)
			} else {
				w.WriteHeader(http.StatusTooManyRequests)
			}
		}})
		root := together(t, cluster.Crawler{DB: open(t, dsn)}, site.URL)
		refused := len(site.Targets()) - 151
		if t.Log(refused, "refused"); len(root.Nodes) != 150 || strings.Contains(asJSON(root), "error") || refused > 75 {
			t.Errorf("%d requests were refused, and the tree is %s", refused, asJSON(root))
		}
	})
}

func TestLoopingLinksWaitForRealPages(t *testing.T) {
	t.Parallel()
	pages := web.Pages{"/": web.Links("loop/", "0"), "*": web.Links(strings.Fields("a/ b/ c/ d/ e/ f/ g/ h/")...)}
	for n := range 30 {
		pages[fmt.Sprint("/", n)] = web.Links(fmt.Sprint(min(n+1, 29)))
	}
	site := web.Serve(t, pages)
	c := cluster.Crawler{DB: open(t, testdb.File(t)), Crawler: urltrack.Crawler{MaxDepth: urltrack.NoLimit, MaxPages: 150}}
	if root, err := c.Crawl(t.Context(), site.URL); err != nil || !slices.Contains(paths(root), "/29") || root.Skipped["trap"] == 0 {
		t.Errorf("got %s, %v", asJSON(root), err)
	}
}
