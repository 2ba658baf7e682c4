package main

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testweb"
)

func limitsWith(client *urltrack.Client) job {
	return job{crawler: urltrack.Crawler{Client: client}, depth: 1, maxPages: 100, deadline: time.Minute, format: "json"}
}

func call(ctx context.Context, h http.Handler, query string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodGet, "/api/v1/crawler?"+query, nil))
	return answer
}

func TestAPI(t *testing.T) {
	site := web.Serve(t, samplePages()).URL
	h := newHandler(limitsWith(nil), math.MaxUint64)
	for _, c := range []struct {
		query  string
		status int
		want   string
	}{
		{"url=SITE", 200, `"title":"/a"`},
		{"url=SITE&depth=0", 200, `"title":"/","truncated":"depth","nodes":[]`},
		{"url=SITE&depth=5", 200, `"title":"/a","truncated":"depth"`},
		{"url=SITE&depth=-1&max_pages=-1", 200, `"title":"/a","truncated":"depth"`},
		{"url=SITE&max_pages=2", 200, `"truncated":"max_pages"`},
		{"url=SITE&format=tree", 200, "├── /a"},
		{"url=SITE&format=sitemap", 200, "<urlset"},
		{"url=SITE&format=html", 200, "<details"},
		{"", 400, "missing"},
		{"url=nonsense", 400, "not an http"},
		{"url=%zz", 400, "malformed"},
		{"url=SITE&depth=deep", 400, "depth"},
		{"url=SITE&depth=-2", 400, "depth"},
		{"url=SITE&max_pages=0", 400, "pages"},
		{"url=SITE&format=pdf", 400, "format"},
		{"url=SITE/private", 403, "robots.txt"},
		{"url=SITE/gone", 502, "404"},
	} {
		answer := call(t.Context(), h, strings.Replace(c.query, "SITE", site, 1))
		got := answer.Body.String()
		if c.status != 200 {
			var failure struct{ Error string }
			_ = json.Unmarshal(answer.Body.Bytes(), &failure)
			got = failure.Error
		}
		if answer.Code != c.status || !strings.Contains(got, c.want) {
			t.Errorf("%s: %d %s", c.query, answer.Code, answer.Body)
		}
	}

	guarded := newHandler(limitsWith(&urltrack.Client{Reach: urltrack.ReachPublic}), math.MaxUint64)
	if answer := call(t.Context(), guarded, "url="+site); answer.Code != http.StatusForbidden {
		t.Errorf("a private address: %d %s", answer.Code, answer.Body)
	}
}

func TestAPIUnderLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, pipes := web.InMemory(t, samplePages())
		h := newHandler(limitsWith(&urltrack.Client{Transport: pipes, PerHost: 64, Timeout: time.Hour}), math.MaxUint64)
		var callers sync.WaitGroup
		answers, start := make([]*httptest.ResponseRecorder, 200), time.Now()
		for i := range answers {
			callers.Go(func() { answers[i] = call(t.Context(), h, "url="+site.URL+"/stall") })
		}
		callers.Wait()
		partial, refused := 0, 0
		for _, answer := range answers {
			if answer.Code == http.StatusTooManyRequests {
				refused++
			} else if answer.Header().Get("Crawl-Truncated") == "deadline" && strings.Contains(answer.Body.String(), `"/b"`) {
				partial++
			}
		}
		if partial != 8 || refused != 192 || time.Since(start) != time.Minute {
			t.Errorf("%d partial trees and %d refusals after %v", partial, refused, time.Since(start))
		}

		leaving, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if call(leaving, h, "url="+site.URL+"/stall"); time.Since(start) != time.Minute+time.Second {
			t.Errorf("a crawl outlived its caller, to %v", time.Since(start))
		}
	})
}

func TestAPIShortOfMemory(t *testing.T) {
	var ballast []byte
	pages := samplePages()
	never := pages["/never"]
	pages["/never"] = func(w http.ResponseWriter, r *http.Request) {
		ballast = make([]byte, 64<<20)
		runtime.GC()
		never(w, r)
	}
	synctest.Test(t, func(t *testing.T) {
		site, pipes := web.InMemory(t, pages)
		runtime.GC()
		h := newHandler(limitsWith(&urltrack.Client{Transport: pipes}), liveHeap()+32<<20)
		if answer := call(t.Context(), h, "url="+site.URL+"/stall"); answer.Code != 200 || answer.Header().Get("Crawl-Truncated") != "memory" {
			t.Errorf("a crawl under way: %d %s", answer.Code, answer.Body)
		}
		synctest.Wait()
		if answer := call(t.Context(), h, "url="+site.URL+"/never"); answer.Code != http.StatusServiceUnavailable {
			t.Errorf("a new crawl: %d %s", answer.Code, answer.Body)
		}
		synctest.Wait()
		runtime.KeepAlive(ballast)
		ballast = nil
		if answer := call(t.Context(), h, "url="+site.URL+"/b"); answer.Code != 200 {
			t.Errorf("once memory is free: %d %s", answer.Code, answer.Body)
		}
	})
}

func TestShutdownLetsACrawlFinish(t *testing.T) {
	ctx, shutDown := context.WithCancel(t.Context())
	site := web.Serve(t, web.Pages{"/a": web.Links(), "/": func(w http.ResponseWriter, r *http.Request) {
		shutDown()
		web.After(50*time.Millisecond, web.Links("a"))(w, r)
	}})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan error)
	go func() { served <- serve(ctx, listener, limitsWith(nil)) }()
	for _, c := range [][2]string{{"/", "<form"}, {"/api/v1/crawler?url=" + site.URL, `"title":"/a"`}} {
		answer, err := http.Get("http://" + listener.Addr().String() + c[0])
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(answer.Body)
		answer.Body.Close()
		if !strings.Contains(string(body), c[1]) {
			t.Errorf("%s gave %s", c[0], body)
		}
	}
	if err := <-served; err != nil {
		t.Error(err)
	}
}
