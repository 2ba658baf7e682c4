package render_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

// serveTrouble serves a page, with OTHER standing for another site, and paths that go wrong.
func serveTrouble(t *testing.T, page string) *site {
	other := serve(t, files{"/data.txt": "jazz"})
	otherURL := strings.Replace(other.URL, "127.0.0.1", "localhost", 1)
	s := serve(t, files{"/": strings.ReplaceAll(page, "OTHER", otherURL), "/data.txt": "jazz", "/app.js": `document.write("jazz")`})
	s.HandleFunc("/api/me", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", http.StatusUnauthorized) })
	s.HandleFunc("/cut", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s.HandleFunc("/shell.js", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><div id=root>") })
	s.HandleFunc("/flaky", func(w http.ResponseWriter, _ *http.Request) {
		if s.count("/flaky") == 1 {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprint(w, "jazz")
	})
	s.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.HandleFunc("/soon", func(http.ResponseWriter, *http.Request) { time.Sleep(100 * time.Millisecond) })
	s.HandleFunc("/soon/", func(http.ResponseWriter, *http.Request) { time.Sleep(100 * time.Millisecond) })
	s.HandleFunc("/late", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(2 * time.Second)
		fmt.Fprint(w, "jazz")
	})
	s.HandleFunc("/events", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "retry: 10\ndata: jazz\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	return s
}

// Each trouble is only Missing from a page that shows text, and is the failure of one that does not.
func TestOnlyABlankPageFails(t *testing.T) {
	t.Parallel()
	client := newClient(t, shared)
	client.Reach = urltrack.ReachAny
	for name, c := range map[string]struct{ trouble, kind, says string }{
		"script":            {`<script src=/missing.js></script>`, "script", "/missing.js: HTTP 404"},
		"another's script":  {`<script defer src=OTHER/missing.js></script>`, "script", "/missing.js: HTTP 404"},
		"unused preload":    {`<link rel=preload as=script href=/missing.js>`, "script", "/missing.js: HTTP 404"},
		"module":            {app(`import("/missing.js")`), "script", "/missing.js: HTTP 404"},
		"worker":            {app(`new Worker("/missing.js")`), "script", "/missing.js: HTTP 404"},
		"page for a script": {`<script type=module src=/shell.js></script>`, "script", "an HTML page in its place"},
		"content policy":    {`<script src=/app.js></script>`, "script", "blocked it (csp)"},
		"style sheet":       {`<link rel=stylesheet href=/missing.css>`, "style sheet", "/missing.css: HTTP 404"},
		"not signed in":     {app(`fetch("/api/me")`), "data request", "/api/me: HTTP 401"},
		"data in a timer":   {app(`setTimeout(fetch, 3000, "/_navbar.md")`), "data request", "/_navbar.md: HTTP 404"},
		"one query of two": {
			app(`fetch("/flaky", {method: "POST", body: "a"}).then(() => fetch("/flaky", {method: "POST", body: "b"}))`), "data request",
			"HTTP 500",
		},
		"cut connection": {app(`fetch("/cut").catch(() => {})`), "data request", "/cut"},
		"CORS":           {app(`fetch("OTHER/data.txt").catch(() => {})`), "data request", "CORS"},
		"exception":      {app(`null.x`), "", `a script threw "TypeError`},
		"rejection":      {app(`fetch("/data.txt").then(r => r.json())`), "", "SyntaxError"},
		"WebSocket":      {app(`new WebSocket("ws://" + location.host)`), "", "WebSocket"},
		"dialog":         {app(`confirm("Sure?") && show("blues")`), "", `dialog: confirm("Sure?")`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var head string
			if name == "content policy" {
				head = `<meta http-equiv=content-security-policy content="script-src 'none'">`
			}
			page := wantText(t, client, serveTrouble(t, head+"<p>jazz</p>"+c.trouble).URL, "jazz")
			if len(page.Missing) == 0 || !strings.Contains(page.Missing[0].Error(), c.says) {
				t.Fatalf("Missing = %v, want %q first", page.Missing, c.says)
			}
			var kind string
			if request, ok := errors.AsType[*urltrack.RequestError](page.Missing[0]); ok {
				kind = request.Kind
			}
			if kind != c.kind {
				t.Errorf("kind = %q, want %q", kind, c.kind)
			}
			if name == "script" || name == "not signed in" || name == "exception" { // the rule is the same for every trouble
				wantError(t, client, serveTrouble(t, c.trouble).URL, nil, c.says)
			}
		})
	}
}

func TestWhatIsBlankOrStillLoading(t *testing.T) {
	t.Parallel()
	client := newClient(t, shared)
	article := "<p>" + strings.Repeat("A sentence about jazz. ", 20)
	for page, fails := range map[string]bool{
		`<div id=root>Loading…</div>`:                              true,
		`<h1>Shop</h1><p>Loading…`:                                 true,
		`<h1>Shop</h1><div aria-busy=true></div>`:                  true,
		`<nav>Menu</nav><div id=root></div><footer>Legal</footer>`: true,
		`<iframe src=OTHER/advert></iframe>`:                       true,
		`<iframe src=/content></iframe>`:                           false,
		`<frameset><frame src=/content></frameset>`:                false,
		`<p class=spinner>Sign in`:                                 false,
		article + `<p>Loading comments…`:                           false,
	} {
		_, err := client.Get(t.Context(), serveTrouble(t, `<script src=/missing.js></script>`+page).URL)
		if fails != (err != nil) || fails && !strings.Contains(err.Error(), "/missing.js: HTTP 404") {
			t.Errorf("%.60s: error = %v", page, err)
		}
	}
	wantText(t, client, serveTrouble(t, `<img src=/photo.jpg>`).URL, "") // nothing failed
	wantError(t, client, serveTrouble(t, app(`location.reload()`)).URL, nil, "reloading")
}

func TestNothingIsMissing(t *testing.T) {
	t.Parallel()
	client := newClient(t, shared)
	for name, script := range map[string]string{
		"retry":             `fetch("/flaky").then(() => load("/flaky"))`,
		"dropped request":   `const c = new AbortController(); fetch("/never", c).catch(() => show("jazz")); c.abort()`,
		"reload on a timer": `show("jazz"); setTimeout(() => location.reload(), 3000)`,
		"download":          `Object.assign(document.createElement("a"), {href: "/never.zip", download: ""}).click(); load("/data.txt")`,
		"mail program":      `show("jazz"); location = "mailto:a@example.com"`,
	} {
		if page := wantText(t, client, serveTrouble(t, app(script)).URL, "jazz"); page.Missing != nil {
			t.Errorf("%s: Missing = %v", name, page.Missing)
		}
	}
}

func TestRequestsPastTheLimitAreMissing(t *testing.T) {
	t.Parallel()
	client := newClient(t, shared)
	s := serveTrouble(t, app(`show("jazz"); for (let n = 0; n <= 2000; n++) fetch("/skipped?" + n).catch(() => {})`))
	page := wantText(t, client, s.URL, "jazz")
	if got := fmt.Sprint(page.Missing); got != "[the page makes more than 2000 requests]" {
		t.Errorf("Missing = %.200s", got)
	}
}

func TestSkipSparesAnyRequest(t *testing.T) {
	t.Parallel()
	client := newClient(t, shared)
	s := serveTrouble(t, app(`fetch("/skipped").catch(() => show("Sign in"))`))
	if page := wantText(t, client, s.URL, "Sign in"); page.Missing != nil || s.count("/skipped") > 0 {
		t.Errorf("Missing = %v, after %d requests", page.Missing, s.count("/skipped"))
	}
	wantError(t, client, serveTrouble(t, `<script src=/skipped.js></script>`).URL, nil, "/skipped.js is excluded")
}

func TestOpenRequestsDoNotHoldAPage(t *testing.T) {
	t.Parallel()
	client := newClient(t, impatient)
	for name, script := range map[string]string{
		"long poll":            `fetch("/never"); setTimeout(load, 1500, "/data.txt")`,
		"chain of polls":       `(function poll(n) { fetch("/soon?" + n).then(() => poll(n + 1)) })(0); setTimeout(show, 1500, "jazz")`,
		"tight poll":           `(function poll() { fetch("/data.txt").then(poll) })(); setTimeout(show, 1500, "jazz")`,
		"event stream":         `new EventSource("/events").onmessage = e => show(e.data)`,
		"polls with new paths": `(function poll(n) { fetch("/soon/" + n).then(() => poll(n + 1)) })(0); setTimeout(show, 1500, "jazz")`,
		"slow, with no sign":   `show("Menu"); load("/late").then(() => document.querySelector("p").remove())`,
		"slow but needed":      `show("Loading..."); load("/late").then(() => document.querySelector("p").remove())`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantText(t, client, serveTrouble(t, app(script)).URL, "jazz")
		})
	}
	t.Run("needed and never answered", func(t *testing.T) {
		t.Parallel()
		hasty := client.Clone()
		hasty.Timeout = 3 * time.Second
		wantError(t, hasty, serveTrouble(t, app(`show("Loading…"); load("/never")`)).URL, context.DeadlineExceeded, "/never")
	})
}

func TestMatchesThatGoWithAMissingPartAreNoChange(t *testing.T) {
	t.Parallel()
	var script atomic.Value
	s := serveTrouble(t, "")
	s.HandleFunc("/shop", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, app(`show("Shop");`+script.Load().(string)))
	})
	s.HandleFunc("/stock", func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "hang" {
			<-r.Context().Done()
		}
	})
	client := newClient(t, impatient)
	client.Timeout = 2 * time.Second
	fetcher := &urltrack.PeriodicFetcher{Client: client, Counter: counter(t, "jazz"), Sites: []string{s.URL + "/shop"}}
	for _, step := range []struct {
		script string
		count  int
		fails  string
	}{
		{`show("jazz"); fetch("/stock")`, 1, ""},
		{`load("/stock?hang")`, 0, "/stock?hang: no answer"},
		{`show("jazz"); fetch("/never")`, 1, ""},
		{`fetch("/never")`, 0, ""}, // it had that long poll before
	} {
		script.Store(step.script)
		batch, err := fetcher.Fetch(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		r := batch.Results[0]
		if r.Counts["jazz"] != step.count || errors.Is(r.Err, urltrack.ErrIncomplete) != (step.fails != "") ||
			!strings.Contains(fmt.Sprint(r.Err), step.fails) {
			t.Errorf("%s: got %v and the error %v", step.script, r.Counts, r.Err)
		}
	}
}
