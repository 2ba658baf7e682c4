package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

func TestStopAndGoOn(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		ctx, stop := context.WithCancel(t.Context())
		hang := web.Hang(stop)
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
	t.Parallel()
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
	t.Parallel()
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

func TestFailuresLoseNothing(t *testing.T) {
	t.Parallel()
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

func TestHigherCapGoesOn(t *testing.T) {
	t.Parallel()
	pages := web.Pages{"/": web.With("Set-Cookie", "member=1", web.Links(append(numbered("p?", 120), "0")...)), "/p": web.Links()}
	for n := range 200 {
		pages[fmt.Sprint("/", n)] = func(w http.ResponseWriter, r *http.Request) {
			if len(r.Cookies()) > 0 {
				web.Links(fmt.Sprint(2*n+1), fmt.Sprint(2*n+2))(w, r)
			}
		}
	}
	testdb.Each(t, func(t *testing.T, dsn string) {
		site, c := web.Serve(t, pages), cluster.Crawler{DB: open(t, dsn)}
		c.MaxDepth = 7
		var root *urltrack.PageNode
		for _, c.MaxPages = range []int{1, 5, 150, urltrack.NoLimit} {
			var err error
			if root, err = c.Crawl(t.Context(), site.URL); err != nil || c.MaxPages > 0 && (len(paths(root)) != c.MaxPages || root.Truncated != "max_pages") {
				t.Fatalf("a cap of %d gave %s, %v", c.MaxPages, paths(root), err)
			}
		}
		requests := site.Targets()
		want, _ := c.Crawler.Crawl(t.Context(), site.URL)
		if asJSON(root) != asJSON(want) || !slices.Equal(slices.Sorted(slices.Values(requests)), slices.Sorted(slices.Values(paths(want)))) {
			t.Errorf("after requests for %s\n got %s\nwant %s", requests, asJSON(root), asJSON(want))
		}
		c.MaxPages = 5
		if root, err := c.Crawl(t.Context(), site.URL); err != nil || len(paths(root)) != 5 {
			t.Errorf("a lower cap gave %s, %v", paths(root), err)
		}
	})
}

func TestLongRetryAfterEndsEveryWorker(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		busy := web.With("Retry-After", "120", web.Status(http.StatusTooManyRequests))
		site := web.Serve(t, web.Pages{"/": web.Links(numbered("p", 30)...), "/p5": web.InTurn(busy, web.Links()), "*": web.Links()})
		c := cluster.Crawler{DB: open(t, dsn), Crawler: urltrack.Crawler{Client: &urltrack.Client{PerHost: 1}}}
		for _, worker := range []string{"first", "second"} {
			root, err := c.Crawl(t.Context(), site.URL)
			if requests := site.Requests(); err != nil || root.Truncated != "rate_limit" || strings.Contains(asJSON(root), "error") || requests[len(requests)-1].Target != "/p5" {
				t.Fatalf("the %s worker gave %s, %v after requests for %s", worker, asJSON(root), err, site.Targets())
			}
		}
		execute(t, dsn, `DELETE FROM urltrack_hosts`) // as if the time were up
		if root, err := c.Crawl(t.Context(), site.URL); err != nil || root.Truncated != "" || len(root.Nodes) != 30 {
			t.Errorf("going on gave %s, %v", asJSON(root), err)
		}
	})
}
