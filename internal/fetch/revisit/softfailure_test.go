package revisit_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testweb"
)

// long returns a few dozen blocks about a subject, under a title.
func long(subject string) string {
	page := "<title>Shop</title><nav><p>Home<p>Shoes<p>Hats<p>Contact</nav>"
	for i := range 40 {
		page += fmt.Sprintf("<p>Paragraph %d tells of %s, at the length that a paragraph has.", i, subject)
	}
	return page
}

func TestChangeOrFailure(t *testing.T) {
	const (
		box   = "<header><input type=password></header>"
		robot = "<title>Just a moment</title><h1>Checking that you are human</h1>"
	)
	stocked, plain := saying(long("boots")+"<p>sale<p>sale"), func(text string) http.HandlerFunc { return testweb.File("text/plain", text) }
	type step struct {
		page http.HandlerFunc
		want string // in the error, or the count
	}
	for name, steps := range map[string][]step{
		"a long page gains a login box": {{stocked, "2"}, {saying(box + long("boots")), "0"},
			{saying(box + long("boots") + "<p>sale"), "1"}},
		"a redirect to the same text": {{stocked, "2"}, {testweb.Redirect("/services/maintenance.html"), "1"}},
		"a robot check": {{stocked, "2"}, {saying(robot), `"Just a moment"`}, {saying(robot), `"Just a moment"`},
			{stocked, "2"}},
		"a sign-in among the same menus": {
			{stocked, "2"}, {saying("<title>Sign in</title><nav><p>Home<p>Shoes<p>Hats<p>Contact</nav><input type=email>"), `"Sign in"`},
		},
		"a count rises during a failure": {{stocked, "2"}, {saying(robot), "may not be whole"}, {saying(robot + "sale"), "1"}},
		"a wall takes no match":          {{saying(long("boots")), "0"}, {saying(robot), "0"}},
		"a short page is edited":         {{saying("<title>A</title>sale"), "1"}, {saying("<title>B</title>Sold out"), "0"}},
		"a short page under its title": {{saying("<title>The best shop in town</title>sale"), "1"},
			{testweb.Redirect("/login"), "redirected to"}},
		"a list of errors is emptied": {{plain(strings.Repeat("sale\n", 40)), "40"}, {plain(""), "0"}, {plain("sale"), "1"}},
	} {
		t.Run(name, func(t *testing.T) {
			var pages []http.HandlerFunc
			for _, s := range steps {
				pages = append(pages, s.page)
			}
			site := testweb.Serve(t, testweb.Pages{
				"/": testweb.InTurn(pages...), "/services/maintenance.html": saying(long("boots") + "<p>sale"),
				"/login": saying("<title>The best shop in town</title><input type=password>"),
			})
			var r urltrack.Result
			for i, s := range steps {
				r = revisited(t, nil, site.URL, termCounter(t, urltrack.TermOptions{}, "sale"), r)
				if r.Err == nil && fmt.Sprint(r.Counts["sale"]) != s.want ||
					r.Err != nil && (len(s.want) < 3 || !strings.Contains(r.Err.Error(), s.want)) {
					t.Errorf("fetch %d: got %v and error %v, want %s", i+1, r.Counts, r.Err, s.want)
				}
			}
		})
	}
}

func TestASelectedPartMayBeReplacedWhole(t *testing.T) {
	url, set := switchable(t, saying(long("jobs")+"<ul>"+strings.Repeat("<li>A job in sale</li>", 30)+"</ul>"))
	f := saleFetcher(t, url+" | ul")
	fetchBatch(t, f)
	set(saying(long("jobs") + "<ul><li>None</ul>"))
	expectResult(t, f, "map[], was map[sale:30], changed [sale]")
}

func TestWarnings(t *testing.T) {
	for want, page := range map[string]http.HandlerFunc{
		"asks for a password": sendingTo("/login", http.StatusFound),
		"RENDER": saying(`<a href=/spec>The specification</a><div id=swagger-ui></div><script src=ui.js></script>`,
			"Etag", `"a"`),
		"frame of another site": saying(`<iframe src="https://elsewhere.invalid/"></iframe>`),
		"[]":                    saying(long("boots") + "<script src=ui.js></script><input type=password>"),
	} {
		url, _ := switchable(t, page)
		if r := fetchBatch(t, saleFetcher(t, url)).Results[0]; r.Err != nil || !strings.Contains(fmt.Sprint(r.Warnings), want) {
			t.Errorf("got the warnings %q and error %v, want %q", r.Warnings, r.Err, want)
		}
	}
}

func TestAPageIsReadThroughItsFrames(t *testing.T) {
	t.Parallel()
	site := testweb.Serve(t, testweb.Pages{
		"/set":    saying(`<title>Shop</title><frameset><frame src=/a><frame src=/inline><noframes>sale</noframes></frameset>`),
		"/inline": saying(`&nbsp;<iframe src=/b></iframe><iframe src=/inline></iframe><iframe hidden src=/gone></iframe>`),
		"/own":    saying(`<iframe src=/a></iframe><p>Its own text`),
		"/broken": saying(`<iframe src=/gone></iframe>`),
		"/a":      testweb.File("text/html; charset=latin1", "<p id=a>caf\xe9 sale"),
		"/b":      testweb.File("text/plain", "<sale>"),
	})
	check := func(t *testing.T, client *urltrack.Client) {
		for path, want := range map[string]string{
			"/set": "map[café:1 sale:2] <nil>", "/set | #a": "map[café:1 sale:1] <nil>", "/inline": "map[sale:1] <nil>",
			"/own":    "map[] <nil>",
			"/broken": "map[] its frame " + site.URL + "/gone: HTTP 404 Not Found",
		} {
			r := revisited(t, client, site.URL+path, termCounter(t, urltrack.TermOptions{}, "sale", "café"), urltrack.Result{})
			if got := fmt.Sprint(r.Counts, " ", r.Err); got != want {
				t.Errorf("%s: got %s, want %s", path, got, want)
			}
		}
	}
	check(t, nil)
	t.Run("rendered", func(t *testing.T) { check(t, &urltrack.Client{Render: newBrowser(t)}) })
}

func TestOnlyADataRequestThatUsedToWorkIsAFailure(t *testing.T) {
	t.Parallel()
	browser := newBrowser(t)
	client := &urltrack.Client{Render: browser}
	asking := func(paths string) http.HandlerFunc {
		return saying(long("boots") + "<script>for (const path of " + paths + ") " +
			"fetch(path + '?' + Math.random()).then(r => r.ok ? r.text() : '').then(text => document.body.append(text))</script>")
	}
	sale, soldOut := testweb.File("text/plain", " sale"), testweb.File("text/plain", " sold out")
	for name, c := range map[string]struct {
		then, now string // what the page asks for
		stock     http.HandlerFunc
		fails     bool
	}{
		"it fails":                  {"['/stock']", "['/stock']", http.NotFound, true},
		"it redirects to a failure": {"['/stock']", "['/stock']", testweb.Redirect("/gone?from=stock"), true},
		"a new one fails":           {"['/stock']", "['/stock', '/gone']", soldOut, false},
		"another always fails":      {"['/stock', '/gone']", "['/stock', '/gone']", soldOut, false},
	} {
		site := testweb.Serve(t, testweb.Pages{"/": testweb.InTurn(asking(c.then), asking(c.now)), "/stock": testweb.InTurn(sale, c.stock)})
		counter := termCounter(t, urltrack.TermOptions{}, "sale")
		r := revisited(t, client, site.URL, counter, revisited(t, client, site.URL, counter, urltrack.Result{}))
		if r.Previous["sale"] != 1 || r.Counts["sale"] != 0 || errors.Is(r.Err, urltrack.ErrIncomplete) != c.fails {
			t.Errorf("%s: got %v after %v, and error %v", name, r.Counts, r.Previous, r.Err)
		}
	}
}
