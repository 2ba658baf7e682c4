package fetch_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testbrowser"
	"github.com/urltrack/urltrack/render"
)

// revisited revisits a site, knowing of the last result only its JSON form.
func revisited(t *testing.T, c *urltrack.Client, site string, counter urltrack.Counter, last urltrack.Result) urltrack.Result {
	t.Helper()
	data, err := json.Marshal(last)
	var stored urltrack.Result
	if err := errors.Join(err, json.Unmarshal(data, &stored)); err != nil {
		t.Fatal(err)
	}
	r, err := c.Revisit(t.Context(), site, counter, stored)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRevisitNeedsOnlyTheLastResult(t *testing.T) {
	s, client := newShop(t, "sale new"), new(urltrack.Client)
	defer client.CloseIdleConnections()
	terms := func(terms ...string) urltrack.Counter { return termCounter(t, urltrack.TermOptions{}, terms...) }
	own := pageCounter(func(*urltrack.Page) (urltrack.Counts, error) { return urltrack.Counts{"own": 1}, nil })
	var r urltrack.Result
	for i, step := range []struct {
		page    string
		counter urltrack.Counter
		want    string
	}{
		{"sale new", terms("sale", "old"), "200 map[sale:1] []"},
		{"sale new", terms("sale", "old"), "304 map[sale:1] []"},
		{"sale new old", terms("new", "old"), "200 map[new:1 old:1] [old]"},
		{"sale new old", own, "200 map[own:1] []"},
		{"sale new old", own, "304 map[own:1] []"},
	} {
		s.set(http.StatusOK, step.page)
		r = revisited(t, client, s.URL, step.counter, r)
		if got := fmt.Sprint(r.Status, " ", r.Counts, " ", r.Changed()); got != step.want {
			t.Errorf("visit %d: got %s, want %s", i+1, got, step.want)
		}
		if s.requests[i].RemoteAddr != s.requests[0].RemoteAddr {
			t.Errorf("visit %d opened a connection", i+1)
		}
	}
	failed := r.NextFailure(io.ErrClosedPipe).NextFailure(io.ErrClosedPipe)
	if r = revisited(t, client, s.URL, own, failed); r.Failures != 2 || r.Previous["own"] != 1 || r.DownSince.IsZero() {
		t.Errorf("after two failures, got %+v", r)
	}
}

// withoutAdverts wraps a TermCounter, and counts in a page of its own making.
type withoutAdverts struct{ *urltrack.TermCounter }

func (w withoutAdverts) CountPage(p *urltrack.Page) (urltrack.Counts, error) {
	cut := *p
	cut.Body, _, _ = bytes.Cut(p.Body, []byte("Advert"))
	return w.TermCounter.CountPage(&cut)
}

func TestAWrapperOfATermCounter(t *testing.T) {
	s := newShop(t, "$1 Advert $2")
	inner := termCounter(t, urltrack.TermOptions{}, `re:\$\d`)
	f := &urltrack.PeriodicFetcher{Sites: []string{s.URL}, Counter: inner}
	fetchBatch(t, f)
	f.Counter = withoutAdverts{inner}
	expectResult(t, f, `map[re:\$\d:1], was map[re:\$\d:2], changed [re:\$\d]`)
	s.set(http.StatusOK, "$1 Advert $3")
	b := expectResult(t, f, `map[re:\$\d:1], was map[re:\$\d:1]`)
	if !slices.Equal(b.Terms, inner.Terms()) || fmt.Sprint(b.Results[0].Matches) != `map[re:\$\d:[{$1 $1}]]` {
		t.Errorf("got %+v", b)
	}
}

// pictureSizes is a counter that says which content it accepts.
type pictureSizes struct{}

func (pictureSizes) Accepts(contentType string) bool { return contentType == "image/png" }

func (pictureSizes) CountPage(p *urltrack.Page) (urltrack.Counts, error) {
	return urltrack.Counts{"bytes": len(p.Body)}, nil
}

func TestTheCounterSaysWhatItAccepts(t *testing.T) {
	url, set := switchable(t, saying("abc", "Content-Type", "image/png"))
	f := &urltrack.PeriodicFetcher{Sites: []string{url}, Counter: pictureSizes{}}
	expectResult(t, f, "map[bytes:3]")
	set(saying("abc"))
	expectResult(t, f, "not HTML or text: its type is text/html, was map[bytes:3]")
}

// The fixture's batch was made by the first release, from each page's "then".
func TestNewRulesRaiseNoFalseChanges(t *testing.T) {
	var fixture struct {
		Batch urltrack.Batch
		Pages []struct {
			Type, Then, Now string
			Changed         []string
		}
	}
	data, err := os.ReadFile("../../testdata/batch-v1.json")
	if err := errors.Join(err, json.Unmarshal(data, &fixture)); err != nil {
		t.Fatal(err)
	}
	for i, p := range fixture.Pages {
		last := fixture.Batch
		last.Results = last.Results[i : i+1 : i+1]
		url := siteOf(t, saying(cmp.Or(p.Now, p.Then), "Content-Type", p.Type))
		last.Results[0].URL = url
		f := restarted(t, saleFetcher(t, url), last, urltrack.TermOptions{})
		for _, want := range [][]string{p.Changed, nil} {
			if r := fetchBatch(t, f).Results[0]; r.Err != nil || r.Previous == nil || !slices.Equal(r.Changed(), want) {
				t.Errorf("%q: %v was %v, with error %v; want %q changed", p.Then, r.Counts, r.Previous, r.Err, want)
			}
		}
	}
}

func TestResultsComeAsTheyAreReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := saleFetcher(t)
		for i := range 400 { // the first half on one host
			f.Sites = append(f.Sites, fmt.Sprintf("http://127.0.0.%d/%d", max(i-198, 1), i))
		}
		f.Client = fakeSites(func(r *http.Request) io.Reader {
			if r.URL.Path == "/0" {
				return drip{r}
			}
			return answeringAfter(100 * time.Millisecond)(r)
		}).client()
		start, inTime := time.Now(), 0
		f.OnResult = func(batch int, r urltrack.Result) {
			if batch == 1 && time.Since(start) == 100*time.Millisecond {
				inTime++
			}
			if r.Err == nil && r.Elapsed != 100*time.Millisecond {
				t.Errorf("%s took %v", r.URL, r.Elapsed)
			}
		}
		if fetchBatch(t, f); inTime < 200+7 || inTime > 200+8 {
			t.Errorf("%d results came at once, want those of 200 hosts and as many of the other as its limit allows", inTime)
		}
	})
}

// A meteredBody adds what is read of it to a total.
type meteredBody struct {
	io.Reader
	total *atomic.Int64
}

func (m meteredBody) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.total.Add(int64(n))
	return n, err
}

func TestMemoryIsBoundedByBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		page, release := strings.Repeat("a", 3<<20), make(chan struct{})
		var read atomic.Int64
		f := &urltrack.PeriodicFetcher{
			Client: fakeSites(func(*http.Request) io.Reader { return meteredBody{strings.NewReader(page), &read} }).client(),
			Counter: pageCounter(func(p *urltrack.Page) (urltrack.Counts, error) {
				<-release
				return urltrack.Counts{"bytes": len(p.Body)}, nil
			}),
		}
		for i := range 60 {
			f.Sites = append(f.Sites, fmt.Sprint("http://127.0.0.", i+1))
		}
		time.AfterFunc(time.Minute, func() { // longer than the timeout, which waiting does not use up
			if held := read.Load() >> 20; held > 60 {
				t.Errorf("%d MiB are held", held)
			}
			close(release)
		})
		for _, r := range fetchBatch(t, f).Results {
			if r.Counts["bytes"] != len(page) {
				t.Errorf("got %+v", r)
			}
		}
	})
}

func TestRenderedPagesAreCountedAnewEachTime(t *testing.T) {
	t.Setenv("URLTRACK_CHROMIUM", testbrowser.Path(t))
	browser := new(render.Browser)
	defer browser.Close()
	var stock atomic.Value
	url := siteOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stock" {
			if text := stock.Load().(string); text != "" {
				fmt.Fprint(w, text)
			} else {
				http.NotFound(w, r)
			}
			return
		}
		w.Header().Set("Etag", `"same"`)
		http.ServeContent(w, r, "a.html", time.Time{}, strings.NewReader(`<style>.old{display:none}</style><div id=app></div><script>
			fetch("/stock").then(r => r.text()).then(s => app.innerHTML = "<p class=old>sale<p id=stock>" + s + "<p>" + location.hash)</script>`))
	})
	f := saleFetcher(t, url+" | #stock", url+"/#/sale")
	f.Client = &urltrack.Client{Render: browser}
	for _, step := range []struct{ stock, want string }{
		{"sale", "map[sale:1] false map[sale:2] false "},
		{"over", "map[] false map[sale:1] false "},
		{"", "map[] true map[] true "},
	} {
		stock.Store(step.stock)
		got := ""
		for _, r := range fetchBatch(t, f).Results {
			got += fmt.Sprint(r.Counts, r.Err != nil, " ")
		}
		if got != step.want {
			t.Errorf("with %q: got %s, want %s", step.stock, got, step.want)
		}
	}
}
