package revisit_test

import (
	"bytes"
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
	expectResult(t, f, `map[re:\$\d:1], was map[re:\$\d:1]`)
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

// The fixture's batch was made by the first release, whose rules of counting differed.
func TestNewRulesStartANewBaseline(t *testing.T) {
	var last urltrack.Batch
	data, err := os.ReadFile("testdata/batch-v1.json")
	if err := errors.Join(err, json.Unmarshal(data, &last)); err != nil {
		t.Fatal(err)
	}
	last.Results[0].URL = siteOf(t, saying(strings.Repeat(last.Terms[0]+" ", 9)))
	f := restarted(t, saleFetcher(t, last.Results[0].URL), last, urltrack.TermOptions{})
	if b := fetchBatch(t, f); b.Number != last.Number+1 || b.Results[0].Previous != nil || b.Results[0].Counts[last.Terms[0]] != 9 {
		t.Errorf("got %+v", b)
	}
	if r := fetchBatch(t, f).Results[0]; r.Previous == nil || r.Changed() != nil {
		t.Errorf("then got %+v", r)
	}
}

func newBrowser(t *testing.T) *render.Browser {
	browser := &render.Browser{Path: testbrowser.Path(t)}
	t.Cleanup(func() { browser.Close() })
	return browser
}

func TestRenderedPagesAreCountedAnewEachTime(t *testing.T) {
	t.Parallel()
	browser := newBrowser(t)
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
			fetch("/stock").then(r => r.text())
				.then(s => app.innerHTML = "<p class=old>sale<p id=stock>" + s + "<p>" + location.hash)</script>`))
	})
	f := saleFetcher(t, url+" | #stock", url+"/#/sale")
	f.Client = &urltrack.Client{Render: browser}
	for _, step := range []struct{ stock, want string }{
		{"sale", "map[sale:1] false map[sale:2] false "},
		{"", "map[] true map[] true "}, // the data request fails as the matches go
		{"over", "map[] false map[sale:1] false "},
		{"", "map[] false map[sale:1] false "},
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
