package revisit_test

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/urltrack/urltrack"
)

// switchable returns a site, and a function that replaces how its front page answers.
// Its other pages are a login, a new page, and one that refreshes to the front.
func switchable(t *testing.T, front http.HandlerFunc) (url string, set func(http.HandlerFunc)) {
	var current atomic.Value
	current.Store(front)
	return siteOf(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/login":
			saying("<form>Sign in <input TYPE=Password></form>")(w, r)
		case "/users/sign_in", "/maintenance.html":
			saying("One moment <input type=email>")(w, r)
		case "/new":
			saying("sale sale")(w, r)
		case "/back":
			saying(`<meta http-equiv=refresh content="0;url=/">`)(w, r)
		default:
			current.Load().(http.HandlerFunc)(w, r)
		}
	}), func(h http.HandlerFunc) { current.Store(h) }
}

func saying(html string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		fmt.Fprint(w, html)
	}
}

func sendingTo(url string, status int) http.HandlerFunc {
	return http.RedirectHandler(url, status).ServeHTTP
}

func TestAPageThatLeadsElsewhere(t *testing.T) {
	other, _ := switchable(t, saying("Wait in line"))
	partial := func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusPartialContent)
		fmt.Fprint(w, "sa")
	}
	answering := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
	}
	for name, c := range map[string]struct {
		then     http.HandlerFunc
		count    int
		err      string
		finalURL string
	}{
		"302 to another host": {sendingTo(other, 302), 0, "redirected to " + other, other + "/"},
		"307 to another host": {sendingTo(other+"/new", 307), 2, "", "/new"},
		"303 to a login":      {sendingTo("/login?next=a", 303), 0, "redirected to", "/login?next=a"},
		"refresh to a login":  {saying("a", "Refresh", "0; url=/login"), 0, "redirected to", "/login"},
		"302 to a sign-in":    {sendingTo("/users/sign_in", 302), 0, "redirected to", "/users/sign_in"},
		"307 to a stand-in":   {sendingTo("/maintenance.html", 307), 0, "redirected to", "/maintenance.html"},
		"301 to a login":      {sendingTo("/login", 301), 0, "ask for a password", "/login"},
		"a login in place":    {saying("Protected <input type=password>"), 0, "ask for a password", "/"},
		"a hidden login":      {saying("over <p hidden><input type=password>"), 0, "", "/"},
		"a login beside it":   {saying("sale <input type=password>"), 1, "", "/"},
		"206":                 {partial, 0, "only a part", "/"},
		"only tags":           {saying("<html><body></body></html>"), 0, "empty of text", "/"},
		"302 on the host":     {sendingTo("/new", 302), 2, "", "/new"},
		"301 to another host": {sendingTo(other+"/new", 301), 2, "", other + "/new"},
		"308 to another host": {sendingTo(other+"/new", 308), 2, "", other + "/new"},
		"204":                 {answering(204), 0, "empty", "/"},
		"202 without a body":  {answering(202), 0, "empty", "/"},
		"200 without a body":  {answering(200), 0, "empty", "/"},
		"meta refresh":        {saying(`<base href=/a/><META HTTP-EQUIV="Refresh" content="5; URL='../new'">`), 2, "", "/new"},
		"Refresh header":      {saying("", "Refresh", "0;url="+other+"/new"), 2, "", other + "/new"},
		"a slow refresh":      {saying(`<meta http-equiv=refresh content="6;url=/new">sale`), 1, "", "/"},
		"a refresh of itself": {saying(`<meta http-equiv=refresh content=60>sale`), 1, "", "/"},
		"a quick one":         {saying(`<meta http-equiv=refresh content="1;url=/#top">sale`), 1, "", "/"},
		"one for no scripts":  {saying(`<noscript><meta http-equiv=refresh content="0;url=/new"></noscript>sale`), 1, "", "/"},
		"a loop of refreshes": {saying(`<meta http-equiv=refresh content="0;url=/back">`), 0, "refresh loop", "/"},
	} {
		t.Run(name, func(t *testing.T) {
			url, set := switchable(t, saying("sale"))
			f := saleFetcher(t, url)
			last := fetchBatch(t, f)
			set(c.then)
			for range 2 {
				f = restarted(t, f, last, urltrack.TermOptions{})
				last = fetchBatch(t, f)
				r := last.Results[0]
				if r.Counts["sale"] != c.count || (r.Err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(r.Err), c.err) {
					t.Errorf("got %v and error %v, want %d and %q", r.Counts, r.Err, c.count, c.err)
				}
				if !strings.HasSuffix(r.FinalURL, c.finalURL) || r.Status/100 != 2 {
					t.Errorf("ended at %q with status %d, want %q", r.FinalURL, r.Status, c.finalURL)
				}
			}
		})
	}
}

func TestAPageThatHasAlwaysHadALoginBox(t *testing.T) {
	url, set := switchable(t, saying("sale <input type=password>"))
	f := saleFetcher(t, url)
	f = restarted(t, f, fetchBatch(t, f), urltrack.TermOptions{})
	set(saying("over <input type=password>"))
	expectResult(t, f, "map[], was map[sale:1], changed [sale]")
}

func TestAPageThatHasAlwaysRedirected(t *testing.T) {
	other, _ := switchable(t, saying("sale"))
	url, set := switchable(t, sendingTo(other, 302))
	f := saleFetcher(t, url)
	expectResult(t, f, "map[sale:1]")
	set(sendingTo(other+"/new", 302))
	if r := expectResult(t, f, "map[sale:2], was map[sale:1], changed [sale]").Results[0]; r.FinalURL != other+"/new" {
		t.Errorf("ended at %q", r.FinalURL)
	}
	set(sendingTo(other+"/login", 302))
	if r := fetchBatch(t, f).Results[0]; !errors.Is(r.Err, urltrack.ErrDiverted) {
		t.Errorf("got the error %v", r.Err)
	}
}

func TestAFalse304IsSeenWithin20Batches(t *testing.T) {
	url, set := switchable(t, saying("sale", "Etag", `"a"`))
	f := saleFetcher(t, url)
	b := fetchBatch(t, f)
	set(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
		} else {
			saying("over", "Etag", `"a"`)(w, r)
		}
	})
	for range 19 {
		f = restarted(t, f, b, urltrack.TermOptions{})
		b = expectResult(t, f, "map[sale:1], was map[sale:1]")
		if b.Results[0].Status != http.StatusNotModified || len(b.Results[0].Matches["sale"]) != 1 {
			t.Fatalf("got %+v", b.Results[0])
		}
	}
	expectResult(t, f, "map[], was map[sale:1], changed [sale]")
}

func TestOtherTextsAtTheSameCountAreAChange(t *testing.T) {
	const price = `re:\$\d+k?`
	s := newShop(t, "<li>$1<li>$2<li>$3K<li>$4<li>Now $499")
	f := &urltrack.PeriodicFetcher{Sites: []string{s.URL}, Counter: termCounter(t, urltrack.TermOptions{}, price)}
	b := fetchBatch(t, f)
	for _, step := range []struct{ page, want string }{
		{"<li>$1<li>$2<li>$3K<li>$4<li>Now $299", "[" + price + "] {[$499] [$299]}"},
		{"$299 $4 $3k $2 $1", "[] {[] []}"},
		{"", "[] {[] []}"}, // a failure
		{"$299 $4 $3k $2 $7", "[" + price + "] {[$1] [$7]}"},
		{"$299 $4 $3k $2 $7", "[] {[] []}"},
		{"$299 $4", "[" + price + "] {[$3k $2 $7] []}"},
		{"none", "[" + price + "] {[$299 $4] []}"},
		{"$5", "[" + price + "] {[] [$5]}"},
	} {
		s.set(http.StatusOK, step.page)
		b = fetchBatch(t, restarted(t, f, b, urltrack.TermOptions{}))
		if r := b.Results[0]; fmt.Sprint(r.Changed(), " ", r.TextChanges[price]) != step.want {
			t.Errorf("%q: got %v %v, want %s", step.page, r.Changed(), r.TextChanges, step.want)
		}
	}

	f = restarted(t, f, b, urltrack.TermOptions{})
	s.set(http.StatusOK, "$6")
	f.SetCounter(termCounter(t, urltrack.TermOptions{}, price, `re:\d`))
	if got := fetchBatch(t, f).Results[0].Changed(); !reflect.DeepEqual(got, []string{price}) {
		t.Errorf("with a new expression, %q changed", got)
	}
}

func TestMatchesAreAsThePageSpellsThem(t *testing.T) {
	filler := strings.Repeat("word ", 50)
	s := newShop(t, "<p>"+filler+"the <b>Große</b>\n STRASSE</p><p>next "+filler+"große straße, große straße, große straße")
	f := &urltrack.PeriodicFetcher{Sites: []string{s.URL}, Counter: termCounter(t, urltrack.TermOptions{}, "grosse strasse", "none")}
	r := fetchBatch(t, f).Results[0]
	want := urltrack.Excerpt{Text: "Große STRASSE",
		Context: strings.Repeat("word ", 7) + "the Große STRASSE next" + strings.Repeat(" word", 7)}
	if got := r.Matches["grosse strasse"]; len(r.Matches) != 1 || len(got) != 3 || got[0] != want {
		t.Errorf("got %q", r.Matches)
	}
	if r.Status != http.StatusOK || r.FinalURL != s.URL+"/" {
		t.Errorf("got %+v", r)
	}
}

func TestSelectors(t *testing.T) {
	s := newShop(t, `<title>sale</title><div id=stock>sale <p class=a>sale</p></div><table><td class=a>sa<td class=a>le</table>`+
		`<div hidden><p id=old>sale</div><p id=none></p><script type="application/ld+json">{"a":"sale"}</script>`)
	f := saleFetcher(t, s.URL+" | #stock", s.URL+"/ |  #stock ", s.URL+"\t| #stock, .a", s.URL+"| #old", s.URL+" |#none",
		s.URL+" | script[type*=json]", s.URL+" | #gone", s.URL+" | p[", s.URL)
	want := []string{" | #stock 2 <nil>", " | #stock, .a 2 <nil>", " | #old 0 <nil>", " | #none 0 <nil>", " | script[type*=json] 1 <nil>",
		` | #gone 0 no element matches the selector "#gone"`, ` | p[ 0 bad CSS selector "p[": expected identifier, found EOF instead`,
		" 3 <nil>"}
	for batch := 1; batch <= 2; batch++ {
		var got []string
		for _, r := range fetchBatch(t, f).Results {
			got = append(got, fmt.Sprint(strings.TrimPrefix(r.URL, s.URL), " ", r.Counts["sale"], " ", r.Err))
		}
		if !reflect.DeepEqual(got, want) || len(s.requests) != batch {
			t.Errorf("got %q in %d requests", got, len(s.requests))
		}
	}
}

func TestSelectorsOnPagesThatCannotBeCounted(t *testing.T) {
	for _, c := range []struct {
		page http.HandlerFunc
		want error
	}{
		{saying("<div id=app></div><script src=a.js></script>"), urltrack.ErrNeedsScripts},
		{saying("<h1>Shop</h1><div id=app></div><script src=a.js></script>"), urltrack.ErrNeedsScripts},
		{saying("<script src=a.js></script>"), urltrack.ErrNeedsScripts},
		{saying("<p id=app>\xe4\xe0"), urltrack.ErrNoCharset},
		{saying("{}", "Content-Type", "application/json"), urltrack.ErrNoElement},
		{saying(""), urltrack.ErrEmpty},
	} {
		f := &urltrack.PeriodicFetcher{Sites: []string{siteOf(t, c.page) + " | #app"},
			Counter: termCounter(t, urltrack.TermOptions{}, "да")}
		if err := fetchBatch(t, f).Results[0].Err; !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}

func TestCheckSite(t *testing.T) {
	for site, isGood := range map[string]bool{
		"example.com/?a=b|c": true, "example.com | [lang|=en] > p": true, "example.com | ": false, "example.com | p[": false, " | p": false,
	} {
		if err := urltrack.CheckSite(site); (err == nil) != isGood {
			t.Errorf("%q: got %v", site, err)
		}
	}
}

func TestFailuresInARow(t *testing.T) {
	s := newShop(t, "sale")
	f := saleFetcher(t, s.URL)
	var got []string
	for _, status := range []int{200, 404, 410, 200, 200, 404} {
		s.set(status, "sale")
		b := fetchBatch(t, f)
		got, f = append(got, fmt.Sprint(b.Results[0].Status, ":", b.Results[0].Failures)), restarted(t, f, b, urltrack.TermOptions{})
	}
	if fmt.Sprint(got) != "[200:0 404:1 410:2 200:2 304:0 404:1]" {
		t.Errorf("got %v", got)
	}
}
