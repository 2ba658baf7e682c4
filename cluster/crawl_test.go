package cluster_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	web "github.com/urltrack/urltrack/internal/testweb"
	"github.com/urltrack/urltrack/internal/weburl"
)

func paths(root *urltrack.PageNode) (all []string) {
	for page := range root.All() {
		all = append(all, weburl.Split(page.URL).Target)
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
	leaf := web.Links()
	examples := map[string]example{
		"a shorter path turns up late": {urltrack.Crawler{MaxDepth: 4}, web.Pages{
			"/": web.Links("a", "slow"), "/a": web.Links("b"), "/b": web.Links("moved"), "/slow": web.After(300*time.Millisecond, web.Links("moved")),
			"/moved": web.Redirect("x"), "/x": web.Links("y"), "/y": web.Links("z"), "/z": web.Links("beyond"),
		}},
		"redirects": {pages: web.Pages{
			"/": web.Redirect("home"), "/home": web.Links("/", "old", "new", "loop", "away", "endless"), "/old": web.Redirect("new"), "/new": leaf,
			"/loop": web.Redirect("pool"), "/pool": web.Redirect("loop"), "/away": web.Redirect("http://127.0.0.2:1/"),
			"*": func(w http.ResponseWriter, r *http.Request) { web.Redirect(r.URL.Path+"s")(w, r) },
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

func TestStopAndGoOn(t *testing.T) {
	testdb.Each(t, func(t *testing.T, dsn string) {
		ctx, stop := context.WithCancel(t.Context())
		hang := func(_ http.ResponseWriter, r *http.Request) { stop(); <-r.Context().Done() }
		members := func(w http.ResponseWriter, r *http.Request) {
			if len(r.Cookies()) > 0 {
				web.Links("c")(w, r)
			}
		}
		// The second run is sent elsewhere, and must still answer for the first's claim.
		site := web.Serve(t, web.Pages{
			"/": web.With("Set-Cookie", "member=1", web.Links("a")), "/a": web.InTurn(web.Redirect("first"), web.Redirect("b")),
			"/first": web.InTurn(hang, web.Links()), "/b": members, "/c": web.Links("first"),
		})
		var last cluster.Status
		c := cluster.Crawler{DB: open(t, dsn), OnProgress: func(s cluster.Status) { last = s }}
		if root, err := c.Crawl(ctx, site.URL); !errors.Is(err, context.Canceled) || root == nil || root.Truncated != "stopped" {
			t.Fatalf("stopping gave %s, %v", asJSON(root), err)
		}
		for _, run := range []string{"going on", "a finished crawl"} {
			root, err := c.Crawl(t.Context(), site.URL)
			if got := strings.Join(paths(root), " "); err != nil || got != "/ /b /c /first" || root.Truncated != "" {
				t.Fatalf("%s gave %s, %v", run, asJSON(root), err)
			}
			if len(site.Targets()) != 7 || last.Finished.Before(last.Started) || last.Done != last.Total {
				t.Errorf("after %s: requests %s, status %+v", run, site.Targets(), last)
			}
		}
		if err := c.Forget(t.Context(), site.URL); err != nil {
			t.Fatal(err)
		}
		if _, err := c.Tree(t.Context(), site.URL); !errors.Is(err, cluster.ErrNoCrawl) {
			t.Errorf("a forgotten crawl gave %v", err)
		}
	})
}

func TestWorkersStartOverAfterForget(t *testing.T) {
	testdb.Each(t, func(t *testing.T, dsn string) {
		c := cluster.Crawler{DB: open(t, dsn)}
		forget := func(_ http.ResponseWriter, r *http.Request) {
			if err := c.Forget(t.Context(), "http://"+r.Host); err != nil {
				t.Error(err)
			}
		}
		site := web.Serve(t, web.Pages{"/": web.InTurn(web.Links("old"), web.Links("new")), "/old": forget, "/new": web.Links()})
		if root, err := c.Crawl(t.Context(), site.URL); err != nil || strings.Join(paths(root), " ") != "/ /new" {
			t.Errorf("got %s, %v", asJSON(root), err)
		}
	})
}

func TestForgetBeforeTheTreeIsRead(t *testing.T) {
	site := web.Serve(t, web.Pages{"/": web.InTurn(web.Links("old"), web.Links("new")), "*": web.Links()})
	c := cluster.Crawler{DB: open(t, testdb.File(t))}
	forget := sync.OnceValue(func() error { return c.Forget(t.Context(), site.URL) })
	c.OnProgress = func(s cluster.Status) {
		if !s.Finished.IsZero() && forget() != nil {
			t.Error(forget())
		}
	}
	if root, err := c.Crawl(t.Context(), site.URL); err != nil || strings.Join(paths(root), " ") != "/ /new" {
		t.Errorf("got %s, %v", asJSON(root), err)
	}
}

// An outage can cut off the answer in which a worker is given a job.
func TestJobLostOnItsWay(t *testing.T) {
	file := testdb.File(t)
	lose := func(http.ResponseWriter, *http.Request) {
		execute(t, file+"?_pragma=busy_timeout(30000)",
			`UPDATE river_job SET state = 'running', attempted_by = jsonb_array((SELECT id FROM urltrack_workers))`)
	}
	site := web.Serve(t, web.Pages{"/": web.Links("a", "b"), "/a": lose, "/b": web.Links()})
	c := cluster.Crawler{DB: open(t, file), Fetchers: 1}
	if err := c.Work(t.Context(), site.URL); err != nil || strings.Join(site.Targets(), " ") != "/ /a /b" {
		t.Errorf("got %v after requests for %s", err, site.Targets())
	}
}

func TestFailuresLoseNothing(t *testing.T) {
	var robotsDown atomic.Bool
	site := web.Serve(t, web.Pages{
		"/": web.InTurn(web.Status(http.StatusNotFound), web.Links("a")), "/a": web.Links(),
		"/robots.txt": func(w http.ResponseWriter, _ *http.Request) {
			if robotsDown.Load() {
				w.WriteHeader(http.StatusInternalServerError)
			}
		},
	})
	c := cluster.Crawler{DB: open(t, testdb.File(t))}
	fails := func(want string) {
		t.Helper()
		if err := c.Work(t.Context(), site.URL); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
	}
	fails("404")
	c.OnPage = func(p *urltrack.Page) error {
		if p.Title() == "/a" {
			return errors.New("disk full")
		}
		return nil
	}
	fails("disk full")
	c.OnPage = func(*urltrack.Page) error { panic("a bug") }
	fails("panic: a bug")
	c.OnPage = nil
	robotsDown.Store(true)
	fails("robots.txt")
	robotsDown.Store(false)
	if root, err := c.Crawl(t.Context(), site.URL); err != nil || len(root.Nodes) != 1 || root.Nodes[0].Title != "/a" {
		t.Errorf("got %s, %v", asJSON(root), err)
	}
}
