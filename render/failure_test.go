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
	"github.com/urltrack/urltrack/render"
)

// serveTrouble serves a page, with OTHER standing for another site, and paths that go wrong.
func serveTrouble(t *testing.T, page string) *site {
	other := serve(t, files{"/data.txt": "jazz", "/ads.js": `fetch(new URL("/missing", document.currentScript.src))`})
	otherURL := strings.Replace(other.URL, "127.0.0.1", "localhost", 1)
	s := serve(t, files{"/": strings.ReplaceAll(page, "OTHER", otherURL), "/data.txt": "jazz", "/app.js": `document.write("jazz")`})
	s.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", http.StatusInternalServerError) })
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

func TestFailureIsNeverAZero(t *testing.T) {
	client := newClient(t, &render.Browser{Timeout: time.Minute, LongPoll: time.Minute})
	client.Reach = urltrack.ReachAny
	for name, c := range map[string]struct{ page, says string }{
		"script":                {`<p>Menu<script src=/missing.js></script>`, "/missing.js: HTTP 404"},
		"async script":          {`<p>Menu<script async src=/missing.js></script>`, "/missing.js: HTTP 404"},
		"script on a CDN":       {`<p>Menu<script src=OTHER/missing.js></script>`, "/missing.js: HTTP 404"},
		"module":                {app(`show("Menu"); import("/missing.js")`), "/missing.js: HTTP 404"},
		"worker":                {app(`show("Menu"); new Worker("/missing.js")`), "/missing.js: HTTP 404"},
		"page for a script":     {`<p>Menu<script type=module src=/shell.js></script>`, "an HTML page in its place"},
		"data":                  {app(`show("Menu"); fetch("/broken").catch(() => {})`), "/broken: HTTP 500"},
		"data in a timer":       {app(`show("Menu"); setTimeout(load, 3000, "/missing")`), "/missing: HTTP 404"},
		"cut connection":        {app(`show("Menu"); load("/cut")`), "data request"},
		"CORS":                  {app(`show("Menu"); load("OTHER/data.txt")`), "CORS"},
		"content policy":        {`<meta http-equiv=content-security-policy content="script-src 'none'"><p>Menu<script src=/app.js></script>`, "blocked it (csp)"},
		"this route's file":     {app(`show("Menu"); location.hash = "/gone"; load("/gone.md")`) + `<a href="#/gone">Gone</a>`, "/gone.md: HTTP 404"},
		"exception":             {app(`null.x`), "a script threw \"TypeError"},
		"exception in a frame":  {`<nav>Menu</nav><div id=root></div><footer>Legal</footer><script>null.x</script>`, "a script threw"},
		"rejection":             {app(`show("Loading…"); fetch("/data.txt").then(r => r.json())`), "SyntaxError"},
		"WebSocket":             {app(`new WebSocket("ws://" + location.host).onmessage = e => show(e.data)`), "WebSocket"},
		"add-on that is needed": {`<script async src=OTHER/missing.js></script>`, "blank or still loading"},
		"endless reloads":       {app(`location.reload()`), "reloading"},
		"too many requests":     {app(`for (let n = 0; n <= 2000; n++) fetch("/never?" + n)`), "more than 2000 requests"},
	} {
		t.Run(name, func(t *testing.T) {
			wantError(t, client, serveTrouble(t, c.page).URL, nil, c.says)
		})
	}
}

func TestWhatAPageCanDoWithout(t *testing.T) {
	client := newClient(t, nil)
	client.Reach = urltrack.ReachAny
	for name, page := range map[string]string{
		"style sheet":       `<link rel=stylesheet href=/missing.css><p>jazz`,
		"analytics":         `<p>jazz<script async src=OTHER/missing.js></script>`,
		"analytics' data":   `<p>jazz<script async src=OTHER/ads.js></script>`,
		"exception":         app(`show("jazz"); null.x`),
		"WebSocket":         app(`show("jazz"); new WebSocket("ws://" + location.host)`),
		"retry":             app(`fetch("/flaky").then(() => load("/flaky"))`),
		"folder above":      app(`fetch("/guide/data.txt").then(() => load("/data.txt"))`),
		"mirror":            `<script src=OTHER/app.js></script><script>document.write('<script src=/app.js><\/script>')</script>`,
		"linked page":       app(`fetch("/gone?prefetch")`) + `<a href=/gone>jazz</a>`,
		"linked route":      app(`fetch("/gone.md")`) + `<a href="#/gone">jazz</a>`,
		"reload on a timer": app(`show("jazz"); setTimeout(() => location.reload(), 3000)`),
		"mail program":      app(`show("jazz"); location = "mailto:a@example.com"`),
	} {
		t.Run(name, func(t *testing.T) { wantText(t, client, serveTrouble(t, page).URL, "jazz") })
	}
}

func TestOpenRequestsDoNotHoldAPage(t *testing.T) {
	t.Parallel()
	client := newClient(t, &render.Browser{LongPoll: 700 * time.Millisecond, Timeout: time.Minute, Tabs: 8})
	for name, script := range map[string]string{
		"long poll":            `fetch("/never"); setTimeout(load, 1500, "/data.txt")`,
		"chain of polls":       `(function poll(n) { fetch("/soon?" + n).then(() => poll(n + 1)) })(0); setTimeout(show, 1500, "jazz")`,
		"tight poll":           `(function poll() { fetch("/data.txt").then(poll) })(); setTimeout(show, 1500, "jazz")`,
		"event stream":         `new EventSource("/events").onmessage = e => show(e.data)`,
		"slow, with a spinner": `show("jazz"); const p = document.querySelector("p"); p.className = "spinner"; p.textContent = "Menu"; load("/late").then(() => p.remove())`,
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
	client := newClient(t, &render.Browser{LongPoll: 500 * time.Millisecond, Timeout: time.Minute})
	client.Timeout = 2 * time.Second
	fetcher := &urltrack.PeriodicFetcher{Client: client, Counter: counter(t, "jazz"), Sites: []string{s.URL + "/shop"}}
	for _, step := range []struct {
		script string
		count  int
		fails  string
	}{
		{`show("jazz")`, 1, ""},
		{`load("/never")`, 0, "/never: no answer"},
		{`null.x; show("jazz")`, 0, "a script threw"},
		{`show("jazz"); fetch("/never")`, 1, ""},
		{`fetch("/never")`, 0, ""}, // it had that long poll before
	} {
		script.Store(step.script)
		batch, err := fetcher.Fetch(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		r := batch.Results[0]
		if r.Counts["jazz"] != step.count || errors.Is(r.Err, urltrack.ErrIncomplete) != (step.fails != "") || !strings.Contains(fmt.Sprint(r.Err), step.fails) {
			t.Errorf("%s: got %v and the error %v", step.script, r.Counts, r.Err)
		}
	}
}
