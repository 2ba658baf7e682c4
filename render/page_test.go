package render_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testbrowser"
	"github.com/urltrack/urltrack/render"
)

// The text of each page must be the one that an ordinary Chromium gives as innerText.
func TestTextIsWhatChromiumShows(t *testing.T) {
	t.Parallel()
	client, ordinary := newClient(t, shared), testbrowser.New(t)
	pages := files{
		"hidden by a class":  `<link rel=stylesheet href=/style.css><p>a <b class=gone>b <i>c</i></b> d`,
		"hidden on desktops": `<style>@media (min-width: 600px) { .phone { display: none } }</style><p>a<p class=phone>b`,
		"visibility":         `<style>i { visibility: hidden } b { visibility: visible }</style>a <i>b<b>c</b>d</i> e`,
		"shown after all":    `<style>p { display: block !important }</style><p hidden>a<p style="color: red; display: none">b`,
		"visible after all":  `<style>p { visibility: visible !important }</style><p style="visibility: hidden">a`,
		"content-visibility": `<style>p { content-visibility: hidden }</style>a<p>b`,
		"spans as blocks":    `<style>span { display: block }</style><span>a</span><span>b</span>c`,
		"flex items":         `<div style="display: flex"><a>a</a><a>b</a></div>`,
		"divs in a line":     `<style>div { display: inline }</style><div>ja</div><div>zz</div>`,
		"capitals": `<meta charset=utf-8><style>p { text-transform: uppercase } b { text-transform: capitalize }</style>` +
			`<p>straße <b>new york</b>`,
		"noscript":          `a<noscript>b</noscript><template>c</template><!-- d -->`,
		"markup as text":    app(`show("<b>a</b> &amp; </p>"); document.title = ""`),
		"script's own text": app(`show("a"); document.scripts[0].text = "</" + "script>b"`),
		"blocks in a p": app(`show("a"); document.querySelector("p").append(Object.assign(document.createElement("div"), ` +
			`{innerText: "b"}), "c")`),
		"named form fields": `<form>a<input type=hidden name=childNodes><input type=hidden name=attributes>` +
			`<input type=hidden name=hidden></form>`,
		"table":   `<table><tr><td>a<td>b<tr><td>c</table>`,
		"SVG":     `a <svg><style>text { fill: red }</style><text y=20>b</text><text class=x display=none>c</text></svg>`,
		"dialog":  `a<dialog>b</dialog><dialog id=d>c</dialog><script>d.showModal()</script>`,
		"popover": `a<div popover>b</div><div popover id=d>c</div><script>d.showPopover()</script>`,
		"Latin-1": "<meta charset=iso-8859-1><p>caf\xe9" + app(`show("na\u00efve")`),
	}
	// The ordinary browser shows them all at once, each in a frame of a desktop's size.
	content := files{"/style.css": ".gone { display: none }"}
	for name, page := range pages {
		content["/"+name] = page
		content["/"] += `<iframe width=1280 height=800 src="` + name + `" title="` + name + `"></iframe>`
	}
	s := serve(t, content)
	if err := chromedp.Do(ordinary, chromedp.Navigate(s.URL)); err != nil {
		t.Fatal(err)
	}
	const texts = `Object.fromEntries([...document.querySelectorAll("iframe")].map(f => [f.title, f.contentDocument.body.innerText]))`
	shown, err := chromedp.Run(ordinary, chromedp.Evaluate[map[string]string](texts))
	if err != nil {
		t.Fatal(err)
	}
	for name := range pages {
		if shown[name] == "" {
			t.Errorf("%s has no innerText", name)
		}
		wantText(t, client, s.URL+"/"+name, strings.Join(strings.Fields(shown[name]), " "))
	}
}

// innerText leaves out some of what a reader sees or can unfold.
func TestTextBeyondInnerText(t *testing.T) {
	t.Parallel()
	client := newClient(t, shared)
	for page, want := range map[string]string{
		`<x-card id=c><b slot=s>b</b><i slot=none>x</i></x-card>` +
			`<script>c.attachShadow({mode: "open"}).innerHTML = "a <slot name=s>y</slot> c"</script>`: "a b c",
		`<x-card id=c></x-card><script>c.attachShadow({mode: "closed"}).innerHTML = "a"</script>`: "a",
		`<details><summary>a</summary>b</details>`:                                                "a b",
		`<style>li { display: inline-block; margin: 1em }</style><li>a</li><li>b</li>`:            "a b",
		`<title>old</title><script>document.title = "a < b"</script><p>c`:                         "a < b c",
		`<textarea id=a>x</textarea><input id=b><script>a.value = "a"; b.value = "b"</script>`:    "a b",
		`<p>a</p><p style="visibility: hidden"><input value=x></p>`:                               "a",
	} {
		wantText(t, client, serve(t, files{"/": page}).URL, want)
	}
}

func TestCharsetIsTheSameAsWithoutRendering(t *testing.T) {
	t.Parallel()
	for _, page := range []string{
		`<script charset=iso-8859-1></script><p>café`,
		`<meta charset=iso-8859-1><p>café`,
		"<meta charset=nonesuch><meta charset=iso-8859-15><p>caf\xe9",
		"\xff\xfec\x00a\x00f\x00\xe9\x00",
	} {
		url := serve(t, files{"/": page}).URL
		wantText(t, new(urltrack.Client), url, "café")
		wantText(t, newClient(t, shared), url, "café")
	}
}

func TestLinksOfARenderedPage(t *testing.T) {
	t.Parallel()
	s := serve(t, files{"/": `<nav style="display: none"><a href=/menu>Menu</a></nav><a id=old href=/old>Old</a><iframe src=/frame></iframe>
		<script>old.href = "/new?a=1&b=2"; document.write('<a href="#/guide">Guide</a>')</script>`})
	page := wantText(t, newClient(t, shared), s.URL, "Old Guide")
	if want := []string{s.URL + "/menu", s.URL + "/new?a=1&b=2", s.URL + "/frame", s.URL + "/#/guide"}; !slices.Equal(page.Links(), want) {
		t.Errorf("links = %v", page.Links())
	}
}

func TestRoutesAndScriptedRedirects(t *testing.T) {
	t.Parallel()
	s := serve(t, files{
		"/":          app(`show("at " + location.hash)`),
		"/leave":     app(`location.replace("/#/landed")`),
		"/leave-404": app(`location = "/missing"`),
		"/refresh":   `<meta http-equiv=refresh content="0; url=/">`,
		"/push":      app(`history.replaceState(null, "", "/pushed/"); show("pushed")`),
		"/default":   app(`location.hash = "/"; show("home")`),
		"/ping":      app(`location = "/pong"`),
		"/pong":      app(`location = "/ping"`),
	})
	s.Handle("/moved", http.RedirectHandler("/", http.StatusMovedPermanently))
	s.HandleFunc("/challenge", func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("passed"); err != nil {
			fmt.Fprint(w, app(`show("Checking"); document.cookie = "passed=1"; location.reload()`))
		} else {
			fmt.Fprint(w, "<p>welcome")
		}
	})
	client := newClient(t, shared)
	for _, c := range []struct{ path, text, final string }{
		{"/#/guide", "at #/guide", "/#/guide"},
		{"/#!/guide?n=1", "at #!/guide?n=1", "/#!/guide?n=1"},
		{"/#anchor", "at", "/"},
		{"/moved#/guide", "at #/guide", "/#/guide"},
		{"/leave", "at #/landed", "/#/landed"},
		{"/refresh", "at", "/"},
		{"/push", "pushed", "/pushed/"},
		{"/default", "home", "/default"},
		{"/challenge", "welcome", "/challenge"},
	} {
		if page := wantText(t, client, s.URL+c.path, c.text); page.URL != s.URL+c.final || page.Status != http.StatusOK {
			t.Errorf("%s ended at %s with %d, want %s", c.path, page.URL, page.Status, c.final)
		}
	}
	wantError(t, client, s.URL+"/leave-404", nil, "HTTP 404")
	wantError(t, client, s.URL+"/ping", nil, "redirect loop")
}

func TestEachPageStartsFresh(t *testing.T) {
	t.Parallel()
	s := serve(t, files{"/": app(`
		show(JSON.stringify([localStorage.a, sessionStorage.a, document.cookie, window.name, window.kept]));
		const store = () => { localStorage.a = sessionStorage.a = window.name = window.kept = "1"; document.cookie = "a=1" };
		store();
		onpagehide = store;
		indexedDB.open("a").onupgradeneeded = () => show("new");`) + `<script src=/version.js></script>`})
	s.HandleFunc("/version.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		fmt.Fprintf(w, `document.title = "v%d"`, s.count("/version.js"))
	})
	client := newClient(t, &render.Browser{Tabs: 1})
	for n := 1; n <= 5; n++ {
		wantText(t, client, s.URL, fmt.Sprintf(`v%d [null,null,"","",null] new`, n))
	}

	// A page that polls leaves the next ones all their time.
	s = serve(t, files{
		"/polls": app(`show("Menu"); setTimeout(function poll() { fetch("/late").then(poll) }, 110)`),
		"/late":  app(`show("Menu"); setTimeout(show, 4900, "jazz")`),
	})
	wantText(t, client, s.URL+"/polls", "Menu")
	for range 2 {
		wantText(t, client, s.URL+"/late", "Menu jazz")
	}
}

func TestTabGoesFromSiteToSite(t *testing.T) {
	t.Parallel()
	t.Run("with its clock ahead", func(t *testing.T) { visitSites(t, time.Hour, 0) })
	t.Run("with its clock behind", func(t *testing.T) { visitSites(t, 2500*time.Millisecond, 5*time.Second) })
}

// visitSites checks the timers and the date of several sites in one tab, which stands idle after the first.
func visitSites(t *testing.T, budget, idle time.Duration) {
	t.Parallel()
	page := app(`const start = performance.now(), date = new Date();
		setTimeout(() => fetch("/echo?" + +date).then(r => r.text())
			.then(text => show(text + " " + Math.floor((performance.now() - start) / 1000))), 2000)`)
	s := serve(t, files{"/": page})
	s.HandleFunc("/isolated", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Embedder-Policy", "require-corp")
		fmt.Fprint(w, page)
	})
	var before atomic.Int64
	s.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		if date, _ := strconv.ParseInt(r.URL.RawQuery, 10, 64); date < before.Load()-2000 || date > time.Now().UnixMilli()+2000 {
			t.Errorf("the page's date is off by %v", time.Until(time.UnixMilli(date)))
		}
		fmt.Fprint(w, "after")
	})
	other := strings.Replace(s.URL, "127.0.0.1", "localhost", 1)
	client := newClient(t, &render.Browser{Tabs: 1, Budget: budget})
	for i, url := range []string{s.URL, s.URL, other, other, s.URL + "/isolated", s.URL, s.URL + "/isolated"} {
		if i == 1 {
			time.Sleep(idle)
		}
		before.Store(time.Now().UnixMilli())
		wantText(t, client, url, "after 2")
	}
}

func TestRenderedPageIsHeldToMaxBodyBytes(t *testing.T) {
	t.Parallel()
	client := newClient(t, shared)
	client.MaxBodyBytes = 10_000
	wantError(t, client, serve(t, files{"/": app(`show("jazz ".repeat(5000))`)}).URL, urltrack.ErrTooLarge, "once rendered")
}
