package cluster_test

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

// The hosts that hang answer only once the site's last page and the quick host have been reached.
func TestHostsThatHangHoldUpNoOther(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		hanging, release := context.WithCancel(t.Context())
		defer release()
		var links []string
		for range 4 {
			slow := web.Serve(t, web.Pages{"*": func(http.ResponseWriter, *http.Request) { <-hanging.Done() }})
			links = append(links, numbered(slow.URL+"/", 50)...)
		}
		quick := web.Serve(t, web.Pages{"/": func(http.ResponseWriter, *http.Request) { release() }})
		pages := chain(5)
		pages["/"], pages["/5"] = web.Links(append(links, "0")...), web.Links(quick.URL)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		rules := urltrack.Crawler{Check: true, Client: &urltrack.Client{Timeout: time.Hour}}
		root, err := (&cluster.Crawler{DB: open(t, dsn), Crawler: rules}).Crawl(ctx, web.Serve(t, pages).URL)
		if err != nil || root.Skipped != nil || root.Broken != nil {
			t.Errorf("got %s, %v", asJSON(root), err)
		}
	})
}

func TestAWorkerUsesItsJarAndCache(t *testing.T) {
	t.Parallel()
	site := web.Serve(t, web.Pages{"*": func(w http.ResponseWriter, r *http.Request) {
		switch w.Header().Set("Etag", `"1"`); {
		case r.Header.Get("Cookie") != "sid=secret":
			w.WriteHeader(http.StatusForbidden)
		case r.Header.Get("If-None-Match") != "":
			w.WriteHeader(http.StatusNotModified)
		default:
			web.Links("a", "logout")(w, r)
		}
	}})
	jar, _ := cookiejar.New(nil)
	start, _ := url.Parse(site.URL)
	jar.SetCookies(start, []*http.Cookie{{Name: "sid", Value: "secret"}})
	var unchanged atomic.Int64
	rules := urltrack.Crawler{Client: &urltrack.Client{Jar: jar, CacheDir: t.TempDir()}, OnPage: func(p *urltrack.Page) error {
		if p.Unchanged {
			unchanged.Add(1)
		}
		return nil
	}}
	file := testdb.File(t)
	db := open(t, file)
	for run, name := range []string{"first", "second"} {
		root, err := (&cluster.Crawler{DB: db, Crawler: rules, Name: name}).Crawl(t.Context(), site.URL)
		if err != nil || len(root.Nodes) != 1 || root.Skipped["action"] != 1 || unchanged.Load() != int64(2*run) {
			t.Errorf("the %s run gave %s, %v, with %d pages unchanged", name, asJSON(root), err, unchanged.Load())
		}
	}
	for _, name := range []string{file, file + "-wal"} {
		if data, err := os.ReadFile(name); err != nil || strings.Contains(string(data), "secret") {
			t.Errorf("%s holds the login, or cannot be read: %v", name, err)
		}
	}
}
