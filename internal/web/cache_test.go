package web_test

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

// neverModified answers 304 to any condition, as a server does that looks only at a date.
func neverModified(page http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Last-Modified", "Mon, 02 Jan 2006 15:04:05 GMT")
		if r.Header.Get("If-Modified-Since") != "" {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		page(w, r)
	}
}

func TestCache(t *testing.T) {
	echo := neverModified(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "for ", r.Header.Get("Cookie"), r.Header.Get("Authorization"), r.Header.Get("Accept-Language"))
	})
	site := web.Serve(t, web.Pages{
		"/": echo, "/secret": web.With("Cache-Control", "private, No-Store", echo), "/varies": web.With("Vary", "Accept-Language", echo),
		"/packed": neverModified(web.With("Content-Encoding", "gzip", web.HTML(encode("for *", "gzip")))),
		"/login": func(w http.ResponseWriter, r *http.Request) {
			web.With("Set-Cookie", r.URL.RawQuery, web.Redirect("/"))(w, r)
		},
	})
	dir := filepath.Join(t.TempDir(), "cache")
	get := func(target string, header http.Header, wantBody string, wantUnchanged bool) {
		t.Helper()
		client := &urltrack.Client{CacheDir: dir, Wrap: func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				maps.Copy(r.Header, header)
				return next.RoundTrip(r)
			})
		}}
		defer client.CloseIdleConnections()
		if page, err := client.Get(t.Context(), site.URL+target); err != nil {
			t.Fatal(err)
		} else if string(page.Body) != wantBody || page.Unchanged != wantUnchanged || page.Status != http.StatusOK {
			t.Errorf("%s with %v: got %q, unchanged %v", target, header, page.Body, page.Unchanged)
		}
	}
	for _, again := range []bool{false, true} {
		get("/", nil, "for *", again)
		get("/packed", nil, "for *", again)
		get("/secret", nil, "for *", false)
		get("/", http.Header{"Cookie": {"ann"}}, "for ann*", again)
		get("/", http.Header{"Cookie": {"bob"}}, "for bob*", again)
		get("/", http.Header{"Authorization": {"key"}}, "for key*", again)
		get("/login?u=ann", nil, "for u=ann*", again)
		get("/login?u=bob", nil, "for u=bob*", again)
		get("/varies", http.Header{"Accept-Language": {"de"}}, "for de", false)
		get("/varies", http.Header{"Accept-Language": {"fr"}}, "for fr", false)
	}

	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if info, _ := entry.Info(); info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		if text, err := os.ReadFile(path); err == nil { // each entry is damaged
			return os.WriteFile(path, []byte(strings.Replace(string(text), "for", "FOR", 1)), 0o600)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	get("/", nil, "for *", false)
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	get("/", nil, "for *", false)
	get("/", nil, "for *", true)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestASecondCrawlGivesTheSameTree(t *testing.T) {
	var visits atomic.Int64
	site := web.Serve(t, web.Pages{"*": neverModified(web.Links("a", "b")), "/robots.txt": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", fmt.Sprint("visit=", visits.Add(1)))
	}})
	var unchanged atomic.Int64
	crawler := urltrack.Crawler{Client: &urltrack.Client{CacheDir: t.TempDir()}, OnPage: func(page *urltrack.Page) error {
		if page.Unchanged {
			unchanged.Add(1)
		}
		return nil
	}}
	first, _ := crawler.Crawl(t.Context(), site.URL)
	second, err := crawler.Crawl(t.Context(), site.URL)
	if err != nil || !reflect.DeepEqual(first, second) || unchanged.Load() != 3 {
		t.Errorf("%+v and then %+v, with %d pages unchanged: %v", first, second, unchanged.Load(), err)
	}
}
