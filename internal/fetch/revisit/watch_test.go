package revisit_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testweb"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// again fetches the batch after last with f's settings, knowing of it only its JSON form.
func again(t *testing.T, f *urltrack.PeriodicFetcher, last urltrack.Result) urltrack.Result {
	t.Helper()
	data, err := json.Marshal(last)
	var stored urltrack.Result
	if err := errors.Join(err, json.Unmarshal(data, &stored)); err != nil {
		t.Fatal(err)
	}
	results, err := f.Revisit(t.Context(), f.Sites, urltrack.Batch{Results: []urltrack.Result{stored}})
	if err != nil {
		t.Fatal(err)
	}
	return results[0]
}

func TestTextIsCompared(t *testing.T) {
	s := newShop(t, "")
	f := &urltrack.PeriodicFetcher{Sites: []string{s.URL}, Diff: true}
	var r urltrack.Result
	for i, step := range []struct{ page, ignore, want string }{
		{long("boots") + "<p>30 days<p>At 10:00", "", "[]"},
		{long("boots") + "<p>30 days<p>At 10:00", "", "[]"},
		{long("boots") + "<p>7\n <b>days</b><p>At 10:01", "", "[{30 days 7 days} {At 10:00 At 10:01}]"},
		{long("boots") + "<p>7 days<p>At 10:02", `\d\d:\d\d`, "[]"},
		{"<title>Robot?</title><p>Prove that you are human", `\d\d:\d\d`, `"Robot?"`},
		{long("boots") + "<p>At 10:04<p>New", `\d\d:\d\d`, "[{7 days } { New}]"},
		{long("hats"), "", "tells of hats"},
	} {
		s.set(http.StatusOK, step.page)
		if f.Ignore = nil; step.ignore != "" {
			f.Ignore = []*regexp.Regexp{regexp.MustCompile(step.ignore)}
		}
		r = again(t, f, r)
		if got := fmt.Sprint(r.Diff, r.Err); !strings.Contains(got, step.want) || (r.Err != nil) != (i == 4) {
			t.Errorf("fetch %d: got %.300s, want %s", i+1, got, step.want)
		}
	}
}

func TestJSONIsSelectedAndCompared(t *testing.T) {
	const stock = `{"at":%d,"items":{"b":{"price":1299.00,"name":"Caf\u00e9"},"a":{"price":%d,"name":"Tea"}}}`
	for selector, want := range map[string]string{
		"":                                `[{"at": 1, "at": 2,} {"price": 499, "price": 299,}] 2 <nil>`,
		" | $.items.*.price":              "[{499 299}] 1 <nil>",
		" | $.items[?@.price > 300].name": "[{Tea }] 0 <nil>",
		" | $.gone":                       `[] 0 no element matches the selector "$.gone"`,
	} {
		page := func(at, price int) http.HandlerFunc {
			return testweb.File("application/json", fmt.Sprintf(stock, at, price))
		}
		site := testweb.Serve(t, testweb.Pages{"/": testweb.InTurn(page(1, 499), page(2, 299))})
		const cheap = `below:300:\d+`
		f := &urltrack.PeriodicFetcher{Sites: []string{site.URL + selector}, Diff: true,
			Counter: termCounter(t, urltrack.TermOptions{}, cheap)}
		r := again(t, f, again(t, f, urltrack.Result{}))
		if got := fmt.Sprint(r.Diff, " ", r.Counts[cheap], " ", r.Err); got != want {
			t.Errorf("%q: got %s, want %s", selector, got, want)
		}
	}
	if err := urltrack.CheckSite("example.com | $.["); err == nil || !strings.Contains(err.Error(), "JSONPath") {
		t.Errorf("got %v", err)
	}
}

func TestStatusAndRequiredPhrases(t *testing.T) {
	site := testweb.Serve(t, testweb.Pages{
		"/204": testweb.Status(http.StatusNoContent), "/empty": saying(""), "/picture": testweb.File("image/png", "\x89PNG"),
		"/endless": testweb.Endless("data", time.Millisecond), "/ok": saying("All systems <b>Operational</b>"), "/bad": saying("Degraded"),
	})
	for path, want := range map[string][2]failure.Kind{
		"/204": {"", failure.PhraseMissing}, "/empty": {"", failure.PhraseMissing}, "/picture": {"", failure.NotText},
		"/endless": {"", failure.TooLarge}, "/ok": {"", ""}, "/bad": {"", failure.PhraseMissing}, "/gone": {failure.Status, failure.Status},
	} {
		for i, phrases := range [][]string{nil, {"systems", "operational"}} {
			f := &urltrack.PeriodicFetcher{Sites: []string{site.URL + path}, Require: phrases, Client: &urltrack.Client{MaxBodyBytes: 100}}
			if r := fetchBatch(t, f).Results[0]; failure.Of(r.Err).Cause != want[i] {
				t.Errorf("%s with %q: got %v", path, phrases, r.Err)
			}
		}
	}
}

func TestACertificateIsExpiringTwice(t *testing.T) {
	server := httptest.NewTLSServer(testweb.InTurn(saying("a"), testweb.Status(http.StatusNotFound), saying("a")))
	defer server.Close()
	f := &urltrack.PeriodicFetcher{Sites: []string{server.URL},
		Client: &urltrack.Client{Transport: server.Client().Transport.(*http.Transport)}}
	defer f.Client.CloseIdleConnections()
	expires := server.Certificate().NotAfter
	r := again(t, f, urltrack.Result{})
	if r = again(t, f, r); !r.CertExpires.Equal(expires) || r.Expiring || r.Err == nil {
		t.Fatalf("got %+v", r)
	}
	server.Close() // the last certificate known still counts
	f.Client = &urltrack.Client{Wrap: func(http.RoundTripper) http.RoundTripper { return nowhere{} }}
	synctest.Test(t, func(t *testing.T) {
		var told []string
		time.Sleep(time.Until(expires.Add(-20 * 24 * time.Hour)))
		for range 44 {
			if r = again(t, f, r); r.Expiring {
				told = append(told, time.Until(expires).String())
			}
			time.Sleep(12 * time.Hour)
		}
		if fmt.Sprint(told) != "[336h0m0s 24h0m0s]" {
			t.Errorf("it was expiring with %v left", told)
		}
	})
}

type nowhere struct{}

func (nowhere) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, &net.DNSError{IsNotFound: true}
}

func TestANewMatchComesFirst(t *testing.T) {
	threeLong := strings.Repeat("One more thing among so very many others is on sale. ", 3)
	const three = "<li>Hats on sale<li>Boots on sale<li>Coats on sale"
	for _, c := range []struct{ then, now, want string }{
		{three, three + "<li>Gloves on sale", "Gloves on "},
		{three + "<li>Socks on sale", three + "<li>Gloves on sale<li>Socks on sale", "Gloves on "},
		{"<li>Hats on sale", "<li>Hats on sale<li>Gloves on sale", "Gloves on "},
		{threeLong, threeLong + "And at long last there are also some Gloves on sale", "Gloves on "},
		{"nothing", "wholesale prices and a sale", "prices and a "},
	} {
		s := newShop(t, c.then)
		f := &urltrack.PeriodicFetcher{Sites: []string{s.URL}, Counter: termCounter(t, urltrack.TermOptions{WholeWord: true}, "sale")}
		r := again(t, f, urltrack.Result{})
		s.set(http.StatusOK, c.now)
		matches := again(t, f, r).Matches["sale"]
		if first := matches[0]; !strings.HasSuffix(strings.Split(first.Context, first.Text)[0], c.want) || len(matches) > 3 {
			t.Errorf("%q: got %+v", c.now, matches)
		}
	}
}
