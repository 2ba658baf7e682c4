package crawlapi_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/crawlapi"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

const apiPath = "/api/v1/crawler"

func samplePages() web.Pages {
	return web.Pages{
		"/":            web.Links("a", "gone", "private"),
		"/a":           web.Links("b"),
		"/b":           web.Links(),
		"/docs/":       web.HTML(`<title>Docs</title><p>One<p>Two<img src="logo.png"><a href="../b#gone"></a><a href="old"></a>`),
		"/docs/old":    web.Redirect("new"),
		"/docs/new":    web.With("Last-Modified", "Fri, 01 May 2026 08:00:00 GMT", web.Links()),
		"/copy":        web.HTML(`<link rel=canonical href="https://example.com/">`),
		"/lonely":      web.Links(),
		"/stall":       web.Links("b", "never"),
		"/never":       web.After(time.Hour, web.Links()),
		"/robots.txt":  web.File("text/plain", "User-agent: *\nDisallow: /private"),
		"/sitemap.xml": listing("/lonely"),
	}
}

func listing(path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		web.File("application/xml", `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>http://`+r.Host+path+"</loc></url></urlset>")(w, r)
	}
}

func handlerWith(client *urltrack.Client) *crawlapi.Handler {
	return &crawlapi.Handler{Crawler: urltrack.Crawler{Client: client, MaxDepth: 1, MaxPages: 100}}
}

func get(ctx context.Context, h http.Handler, target string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodGet, target, nil))
	return answer
}

// call asks the API, and checks its answer against openapi.yaml.
func call(t *testing.T, h http.Handler, query string) *httptest.ResponseRecorder {
	t.Helper()
	answer := get(t.Context(), h, apiPath+"?"+query)
	conform(t, httptest.NewRequest(http.MethodGet, apiPath+"?"+query, nil), answer)
	return answer
}

func TestAPI(t *testing.T) {
	site, h := web.Serve(t, samplePages()).URL, handlerWith(&urltrack.Client{})
	for _, c := range []struct {
		query  string
		status int
		want   string // or, after "!", what must be absent
	}{
		{"url=SITE", 200, `"title":"/a"`},
		{"url=SITE", 200, `"skipped":{"robots":1}`},
		{"url=SITE&depth=0", 200, `"title":"/","truncated":"depth"`},
		{"url=SITE&depth=0", 200, `!"title":"/a"`},
		{"url=SITE&depth=5", 200, `"title":"/a","truncated":"depth"`},
		{"url=SITE&depth=-1&max_pages=-1", 200, `"title":"/a","truncated":"depth"`},
		{"url=SITE&max_pages=2", 200, `"truncated":"max_pages"`},
		{"url=SITE/docs/", 200, `!"broken"`},
		{"url=SITE/docs/&check=1", 200, `{"href":"logo.png","url":"SITE/docs/logo.png"`},
		{"url=SITE/docs/&check=true&format=links", 200, "SITE/docs/: ../b#gone: "},
		{"url=SITE/docs/&check=1&format=tree", 200, "logo.png"},
		{"url=SITE/docs/&check=1&format=html", 200, "<code>logo.png</code>"},
		{"url=SITE/docs/&format=html", 200, "Add check=1"},
		{"url=SITE/docs/&no_parent=0", 200, `"title":"/b"`},
		{"url=SITE/docs/&no_parent=1", 200, `!"title":"/b"`},
		{"url=SITE/docs/&format=pages", 200, `"blocks":["One","Two"]`},
		{"url=SITE/b&sitemaps=1", 200, `"title":"/lonely","orphan":true`},
		{"url=SITE&sitemaps=1", 200, `"title":"/lonely","nodes"`}, // a page past the depth limit may link it
		{"url=SITE&format=csv", 200, "SITE/gone,404,,1,1,,,false,HTTP 404 Not Found\r\n"},
		{"url=SITE/docs/&depth=0&format=markdown&content=p", 200, "<!-- SITE/docs/ -->\n\nOne\n\nTwo"},
		{"url=SITE&format=markdown&content=p[", 400, "CSS selector"},
		{"url=./public", 400, "not an http or https URL"},
		{"url=SITE&render=0", 200, `"title":"/a"`},
		{"url=SITE&format=tree", 200, "├── /a"},
		{"url=SITE&format=links", 200, "SITE/gone"},
		{"url=SITE&format=sitemap", 200, "<urlset"},
		{"url=SITE&format=html&depth=5", 200, "You asked for 5 in depth, but this server allows at most 1"},
		{"", 400, "missing"},
		{"url=nonsense", 400, "not an http"},
		{"url=ftp://me:secret@host", 400, "!secret"},
		{"url=%zz", 400, "malformed"},
		{"url=SITE&depth=deep", 400, "depth"},
		{"url=SITE&depth=-2", 400, "depth"},
		{"url=SITE&max_pages=0", 400, "max_pages"},
		{"url=SITE&check=maybe", 400, "Give 1 or 0"},
		{"url=SITE&render=1", 400, "-render"},
		{"url=SITE&format=pdf", 400, "format"},
		{"url=SITE/private", 403, "robots.txt"},
		{"url=SITE/copy&format=sitemap", 422, "canonical"},
		{"url=SITE/gone", 502, "404"},
		{"url=SITE/gone&format=pages", 502, "404"},
	} {
		answer := call(t, h, strings.Replace(c.query, "SITE", site, 1))
		got := answer.Body.String()
		if c.status != 200 {
			var failure struct{ Error string }
			_ = json.Unmarshal(answer.Body.Bytes(), &failure)
			got = failure.Error
		}
		want, absent := strings.CutPrefix(strings.ReplaceAll(c.want, "SITE", site), "!")
		if answer.Code != c.status || strings.Contains(got, want) == absent {
			t.Errorf("%s: want %d %s, got %d %.600s", c.query, c.status, c.want, answer.Code, answer.Body)
		}
	}
	for query, want := range map[string]string{"&depth=1": "", "&depth=20": "depth=1", "&depth=-1&max_pages=99999999999999999": "depth=1, max_pages=100"} {
		if got := call(t, h, "url="+site+query).Header().Get("Crawl-Lowered"); got != want {
			t.Errorf("%s: Crawl-Lowered is %q, want %q", query, got, want)
		}
	}
}

func TestZeroHandlerRefusesPrivateAddresses(t *testing.T) {
	site := web.Serve(t, samplePages())
	answer := call(t, new(crawlapi.Handler), "url="+site.URL)
	if answer.Code != http.StatusForbidden || len(site.Requests()) > 0 {
		t.Errorf("%d %s, after %d requests", answer.Code, answer.Body, len(site.Requests()))
	}
}

func TestMountsUnderAPrefix(t *testing.T) {
	site, h, mux := web.Serve(t, samplePages()).URL, handlerWith(&urltrack.Client{}), http.NewServeMux()
	defer h.Close()
	mux.Handle("/plain/", h)
	mux.Handle("/stripped/", http.StripPrefix("/stripped", h))
	mux.Handle("/slash/", http.StripPrefix("/slash/", h))
	for _, prefix := range []string{"/plain", "/stripped", "/slash"} {
		for target, want := range map[string]string{"/": "<form", apiPath + "?url=" + site: `"title":"/a"`, "/other": "not found"} {
			if got := get(t.Context(), mux, prefix+target).Body.String(); !strings.Contains(got, want) {
				t.Errorf("%s gave %.200s", prefix+target, got)
			}
		}
	}
	answer := httptest.NewRecorder()
	if h.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, apiPath, nil)); answer.Code != http.StatusMethodNotAllowed {
		t.Errorf("POST gave %d", answer.Code)
	}
}

func TestPagesAreSentAsTheyArrive(t *testing.T) {
	firstRead, pages := make(chan struct{}), samplePages()
	pages["/a"] = func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-firstRead:
		case <-r.Context().Done():
		}
		web.Links("b")(w, r)
	}
	site, server := web.Serve(t, pages), httptest.NewServer(handlerWith(&urltrack.Client{}))
	defer server.Close()
	answer, err := http.Get(server.URL + apiPath + "?format=pages&url=" + site.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	lines := bufio.NewReader(answer.Body)
	first, _ := lines.ReadString('\n')
	close(firstRead)
	rest, _ := io.ReadAll(lines)
	if !strings.Contains(first, `"title":"/"`) || !strings.Contains(string(rest), `"title":"/a"`) || answer.Trailer.Get("Crawl-Truncated") != "depth" {
		t.Errorf("got %s%s and the trailer %v", first, rest, answer.Trailer)
	}
}

func TestAPIUnderLoad(t *testing.T) {
	spec(t)
	synctest.Test(t, func(t *testing.T) {
		site, pipes := web.InMemory(t, samplePages())
		h := handlerWith(&urltrack.Client{Transport: pipes, PerHost: 64, Timeout: time.Hour})
		var callers sync.WaitGroup
		answers, start := make([]*httptest.ResponseRecorder, 40), time.Now()
		for i := range answers {
			callers.Go(func() { answers[i] = call(t, h, "url="+site.URL+"/stall") })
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
		if partial != 8 || refused != 32 || time.Since(start) != time.Minute {
			t.Errorf("%d partial trees and %d refusals after %v", partial, refused, time.Since(start))
		}

		leaving, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if get(leaving, h, apiPath+"?url="+site.URL+"/stall"); time.Since(start) != time.Minute+time.Second {
			t.Errorf("a crawl outlived its caller, to %v", time.Since(start))
		}
	})
}

func TestAPIShortOfMemory(t *testing.T) {
	spec(t)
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
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		h := handlerWith(&urltrack.Client{Transport: pipes})
		h.MaxHeap = live[0].Value.Uint64() + 32<<20
		if answer := call(t, h, "url="+site.URL+"/stall"); answer.Code != 200 || answer.Header().Get("Crawl-Truncated") != "memory" {
			t.Errorf("a crawl under way: %d %s", answer.Code, answer.Body)
		}
		synctest.Wait()
		if answer := call(t, h, "url="+site.URL+"/never"); answer.Code != http.StatusServiceUnavailable {
			t.Errorf("a new crawl: %d %s", answer.Code, answer.Body)
		}
		synctest.Wait()
		runtime.KeepAlive(ballast)
		ballast = nil
		if answer := call(t, h, "url="+site.URL+"/b"); answer.Code != 200 {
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
	go func() { served <- handlerWith(&urltrack.Client{}).Serve(ctx, listener) }()
	answer, err := http.Get("http://" + listener.Addr().String() + apiPath + "?url=" + site.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if body, _ := io.ReadAll(answer.Body); !strings.Contains(string(body), `"title":"/a"`) {
		t.Errorf("got %s", body)
	}
	if err := <-served; err != nil {
		t.Error(err)
	}
}
