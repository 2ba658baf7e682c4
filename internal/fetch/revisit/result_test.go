package revisit_test

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testweb"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// A shop is a site whose one page a test can change. It honours conditional requests.
type shop struct {
	*httptest.Server
	mu       sync.Mutex
	status   int
	body     string
	etags    bool
	modified time.Time
	requests []*http.Request
}

func newShop(t *testing.T, body string) *shop {
	s := &shop{status: http.StatusOK, body: body, etags: true}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	if s.status != http.StatusOK {
		http.Error(w, s.body, s.status)
		return
	}
	if s.etags {
		w.Header().Set("Etag", fmt.Sprintf(`"%x"`, s.body))
	}
	http.ServeContent(w, r, "page.html", s.modified, strings.NewReader(s.body))
}

func (s *shop) set(status int, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status, s.body = status, body
}

// askedIfChanged reports whether the last request was conditional.
func (s *shop) askedIfChanged() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	header := s.requests[len(s.requests)-1].Header
	return header.Get("If-None-Match")+header.Get("If-Modified-Since") != ""
}

func siteOf(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func saleFetcher(t *testing.T, sites ...string) *urltrack.PeriodicFetcher {
	return &urltrack.PeriodicFetcher{Sites: sites, Counter: termCounter(t, urltrack.TermOptions{}, "sale")}
}

func fetchBatch(t *testing.T, f *urltrack.PeriodicFetcher) urltrack.Batch {
	t.Helper()
	b, err := f.Fetch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// expectResult fetches a batch and compares a description of its first result.
func expectResult(t *testing.T, f *urltrack.PeriodicFetcher, want string) urltrack.Batch {
	t.Helper()
	b := fetchBatch(t, f)
	r := b.Results[0]
	var parts []string
	for _, part := range []struct {
		present bool
		text    string
	}{
		{r.Counts != nil, fmt.Sprint(r.Counts)},
		{r.Err != nil, fmt.Sprint(r.Err)},
		{r.Previous != nil, fmt.Sprint("was ", r.Previous)},
		{r.Changed() != nil, fmt.Sprint("changed ", r.Changed())},
		{!r.DownSince.IsZero(), "was down"},
	} {
		if part.present {
			parts = append(parts, part.text)
		}
	}
	if got := strings.Join(parts, ", "); got != want {
		t.Errorf("batch %d: got %q, want %q", b.Number, got, want)
	}
	return b
}

// restarted returns a fetcher that knows of f only the JSON form of its last batch.
func restarted(t *testing.T, f *urltrack.PeriodicFetcher, last urltrack.Batch, opts urltrack.TermOptions) *urltrack.PeriodicFetcher {
	t.Helper()
	data, err := json.Marshal(last)
	var decoded urltrack.Batch
	if err := errors.Join(err, json.Unmarshal(data, &decoded)); err != nil {
		t.Fatal(err)
	}
	next := &urltrack.PeriodicFetcher{Sites: f.Sites, Counter: termCounter(t, opts, last.Terms...)}
	next.Resume(decoded)
	return next
}

func TestAFailureIsNeverAZero(t *testing.T) {
	t.Parallel()
	s := newShop(t, "sale")
	f := saleFetcher(t, s.URL)
	expectResult(t, f, "map[sale:1]")
	s.set(http.StatusServiceUnavailable, "sale")
	began := expectResult(t, f, "HTTP 503 Service Unavailable, was map[sale:1]").Results[0].Time
	s.set(http.StatusForbidden, "sale")
	failed := expectResult(t, f, "HTTP 403 Forbidden, was map[sale:1], was down").Results[0]
	if status, ok := errors.AsType[*urltrack.StatusError](failed.Err); !ok || status.Status != http.StatusForbidden {
		t.Errorf("got the error %#v", failed.Err)
	}
	s.set(http.StatusOK, "sale")
	if got := expectResult(t, f, "map[sale:1], was map[sale:1], was down").Results[0].DownSince; !got.Equal(began) {
		t.Errorf("down since %v, want %v", got, began)
	}
	s.set(http.StatusOK, "nothing")
	expectResult(t, f, "map[], was map[sale:1], changed [sale]")
	expectResult(t, f, "map[], was map[]")
}

func TestPagesThatCannotBeCounted(t *testing.T) {
	t.Parallel()
	zipped := func(size int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			fmt.Fprint(z, "sale"+strings.Repeat(" ", size-4))
			z.Close()
		}
	}
	sending := func(header http.Header, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			maps.Copy(w.Header(), header)
			fmt.Fprint(w, body)
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"not HTML or text: its type is image/png":       sending(http.Header{"Content-Type": {"image/png"}}, "sale"),
		"not HTML or text: its type is application/pdf": sending(http.Header{"Content-Type": nil}, "%PDF-1.7 sale"),
		"reading the body: unexpected EOF":              sending(http.Header{"Content-Length": {"99"}}, "sale"),
		"body too large: over 1000 bytes":               zipped(1001),
		"map[sale:1]":                                   zipped(1000),
		"HTTP 304 Not Modified":                         testweb.Status(http.StatusNotModified),
	} {
		f := saleFetcher(t, siteOf(t, handler))
		f.Client = &urltrack.Client{MaxBodyBytes: 1000, Header: map[string]http.Header{"127.0.0.1": {"Accept-Encoding": {"gzip"}}}}
		expectResult(t, f, want)
	}
}

func TestNotModifiedKeepsTheCounts(t *testing.T) {
	for _, etags := range []bool{true, false} {
		s := newShop(t, "sale new")
		if s.etags = etags; !etags {
			s.modified = time.Now().Add(-time.Hour)
		}
		f := saleFetcher(t, s.URL)
		clear(expectResult(t, f, "map[sale:1]").Results[0].Counts) // the caller's to change
		for range 2 {
			if expectResult(t, f, "map[sale:1], was map[sale:1]"); !s.askedIfChanged() {
				t.Errorf("ETags %v: the page was fetched whole", etags)
			}
		}
		f.SetCounter(termCounter(t, urltrack.TermOptions{}, "sale", "new"))
		expectResult(t, f, "map[new:1 sale:1], was map[new:1 sale:1]")
		f.Counter = termCounter(t, urltrack.TermOptions{}, "e")
		expectResult(t, f, "map[e:2], was map[e:2]")
		f.SetCounter(f.Counter)
		if fetchBatch(t, f); s.askedIfChanged() {
			t.Errorf("ETags %v: SetCounter kept the validators", etags)
		}
	}
}

func TestAChangeWithinTheSecondIsSeen(t *testing.T) {
	s := newShop(t, "sale")
	s.etags, s.modified = false, time.Now().Add(time.Hour) // never a second older than Date
	f := saleFetcher(t, s.URL)
	fetchBatch(t, f)
	s.set(http.StatusOK, "sale sale")
	expectResult(t, f, "map[sale:2], was map[sale:1], changed [sale]")
}

func TestARedirectToAnotherOldPageIsSeen(t *testing.T) {
	targets := make(chan string, 3)
	f := saleFetcher(t, siteOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			http.Redirect(w, r, <-targets, http.StatusFound)
			return
		}
		http.ServeContent(w, r, "page.txt", time.Unix(1e9, 0), strings.NewReader(r.URL.Path))
	}))
	targets <- "/sale"
	fetchBatch(t, f)
	targets <- "/over"
	targets <- "/over"
	expectResult(t, f, "map[], was map[sale:1], changed [sale]")
}

func TestResumeGoesOn(t *testing.T) {
	s := newShop(t, "sale Sale new")
	f := saleFetcher(t, s.URL)
	f = restarted(t, f, fetchBatch(t, f), urltrack.TermOptions{})
	b := expectResult(t, f, "map[sale:2], was map[sale:2]")
	if b.Number != 2 || !s.askedIfChanged() {
		t.Errorf("got batch %d; conditional: %v", b.Number, s.askedIfChanged())
	}

	cased := urltrack.TermOptions{CaseSensitive: true}
	f = restarted(t, f, b, cased)
	expectResult(t, f, "map[sale:1], was map[sale:1]")

	// A term that is added while the site is down is still new after a restart.
	s.set(http.StatusNotFound, "")
	f.SetCounter(termCounter(t, cased, "sale", "new"))
	f = restarted(t, f, expectResult(t, f, "HTTP 404 Not Found, was map[sale:1]"), cased)
	s.set(http.StatusOK, "new")
	expectResult(t, f, "map[new:1], was map[new:1 sale:1], changed [sale], was down")
}

func TestSitesAreFetchedOnceAndNamedSafely(t *testing.T) {
	s := newShop(t, "sale")
	host := strings.TrimPrefix(s.URL, "http://")
	f := saleFetcher(t, s.URL, " "+s.URL+"/", s.URL+"/#top", "http://me:secret@"+host+"/private", "ftp://me:secret@"+host)
	b := fetchBatch(t, f)
	var got []string
	for _, r := range b.Results {
		got = append(got, r.URL)
	}
	if want := []string{s.URL, s.URL + "/private", "ftp://me:xxxxx@" + host}; !slices.Equal(got, want) || len(s.requests) != 2 {
		t.Errorf("got %q in %d requests, want %q and no robots.txt", got, len(s.requests), want)
	}
	if data, _ := json.Marshal(b); strings.Contains(string(data), "secret") || !errors.Is(b.Results[2].Err, urltrack.ErrInvalidURL) {
		t.Errorf("got %s", data)
	}
}

func TestASiteWithoutASchemeIsHTTPS(t *testing.T) {
	server := httptest.NewTLSServer(newShop(t, "sale"))
	defer server.Close()
	f := saleFetcher(t, strings.TrimPrefix(server.URL, "https://")+"/news")
	f.Client = &urltrack.Client{Transport: server.Client().Transport.(*http.Transport)}
	if got := expectResult(t, f, "map[sale:1]").Results[0].URL; got != server.URL+"/news" {
		t.Errorf("got the URL %q", got)
	}
}

func TestBeforeSuppliesTheSitesAndCounter(t *testing.T) {
	s := newShop(t, `<a href="https://example.com/">`)
	f := &urltrack.PeriodicFetcher{Sites: []string{"replaced"}}
	f.Before = func(context.Context) error {
		f.SetSites([]string{s.URL})
		f.SetCounter(urltrack.HostExtractor{})
		return nil
	}
	expectResult(t, f, "map[example.com:1]")
	f.Before = nil
	if expectResult(t, f, "map[example.com:1], was map[example.com:1]"); !s.askedIfChanged() {
		t.Error("the page was fetched whole")
	}
	f.Before = func(context.Context) error { return io.ErrClosedPipe }
	if err := f.Run(t.Context(), nil); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("Run returned %v", err)
	}
}

func TestFetchLeavesNoConnectionOpen(t *testing.T) {
	s := newShop(t, "sale")
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	expectResult(t, saleFetcher(t, s.URL), "map[sale:1]")
}

func TestBatchJSON(t *testing.T) {
	const want = `{"number":2,"start":"2026-05-04T12:00:00Z","terms":["a"],"results":[` +
		`{"url":"u","time":"2026-05-04T12:00:00Z","counts":{},"previous":{}},` +
		`{"url":"v","time":"2026-05-04T12:00:00Z","downSince":"2026-05-04T12:00:00Z","error":"down","cause":"refused"}]}`
	at := time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)
	b := urltrack.Batch{Number: 2, Start: at, Terms: []string{"a"}, Results: []urltrack.Result{
		{URL: "u", Time: at, Counts: urltrack.Counts{}, Previous: urltrack.Counts{}},
		{URL: "v", Time: at, DownSince: at, Err: failure.Refused.Mark(errors.New("down"))},
	}}
	if got, err := json.Marshal(b); err != nil || string(got) != want {
		t.Errorf("got %s and error %v", got, err)
	}
	var decoded urltrack.Batch
	if err := json.Unmarshal([]byte(want), &decoded); err != nil {
		t.Fatal(err)
	}
	if got, want := failure.Of(decoded.Results[1].Err), failure.Of(b.Results[1].Err); got != want {
		t.Errorf("the failure came back as %+v, want %+v", got, want)
	}
	if decoded.Results[1].Err = b.Results[1].Err; !reflect.DeepEqual(decoded, b) {
		t.Errorf("got %+v", decoded)
	}
}

func termCounter(t *testing.T, opts urltrack.TermOptions, terms ...string) *urltrack.TermCounter {
	t.Helper()
	counter, err := urltrack.NewTermCounter(terms, opts)
	if err != nil {
		t.Fatal(err)
	}
	return counter
}

// pageCounter makes a function a Counter.
type pageCounter func(*urltrack.Page) (urltrack.Counts, error)

func (c pageCounter) CountPage(p *urltrack.Page) (urltrack.Counts, error) { return c(p) }
