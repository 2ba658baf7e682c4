package render_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"mime"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testbrowser"
	"github.com/urltrack/urltrack/render"
)

// A start costs as much as ten pages, so most tests share these. Their Timeout allows for a loaded machine.
var (
	shared    = &render.Browser{Timeout: time.Minute, Skip: func(url string) bool { return strings.Contains(url, "/skipped") }}
	impatient = &render.Browser{Timeout: time.Minute, LongPoll: 700 * time.Millisecond, Tabs: 6}
)

func TestMain(m *testing.M) {
	if url := os.Getenv(childVariable); url != "" {
		renderAndWait(url)
	}
	// Many tests wait out a limit, and use no core meanwhile. The command line may still say otherwise.
	if err := flag.Set("test.parallel", "8"); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	if err := errors.Join(shared.Close(), impatient.Close()); err != nil {
		fmt.Println(err)
		code = 1
	}
	os.Exit(code)
}

// newClient returns a Client that renders with b. A browser that is not shared is closed when the test ends.
func newClient(t *testing.T, b *render.Browser) *urltrack.Client {
	t.Helper()
	testbrowser.Path(t)
	if b != shared && b != impatient {
		t.Cleanup(func() {
			if err := b.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	return &urltrack.Client{Render: b}
}

// A site serves files, typed by their names, and counts the requests for each path.
type site struct {
	*http.ServeMux
	URL string

	mu   sync.Mutex
	hits map[string]int
}

type files map[string]string

func serve(t *testing.T, content files) *site {
	s := &site{ServeMux: http.NewServeMux(), hits: map[string]int{}}
	s.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		body, ok := content[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		if byName := mime.TypeByExtension(path.Ext(r.URL.Path)); byName != "" {
			w.Header().Set("Content-Type", byName)
		}
		fmt.Fprint(w, body)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.hits[r.URL.Path]++
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *site) count(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hits[path]
}

// app returns a page that runs a script, which may call show to add a paragraph.
func app(script string) string {
	return `<!doctype html><body><script>
		const show = text => { const p = document.createElement("p"); p.textContent = text; document.body.append(p) };
		const load = (...request) => fetch(...request).then(r => r.text()).then(show);
		` + script + `</script>`
}

func wantText(t *testing.T, client *urltrack.Client, url, want string) *urltrack.Page {
	t.Helper()
	page, err := client.Get(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	if got := page.Text(); got != want {
		t.Errorf("text of %s = %q, want %q", url, got, want)
	}
	return page
}

func wantError(t *testing.T, client *urltrack.Client, url string, is error, says string) {
	t.Helper()
	page, err := client.Get(t.Context(), url)
	if err == nil {
		t.Fatalf("no error, and the text %q", page.Text())
	}
	if is != nil && !errors.Is(err, is) || !strings.Contains(err.Error(), says) {
		t.Errorf("error = %v, want %v with %q", err, is, says)
	}
	if _, ok := errors.AsType[*urltrack.StatusError](err); !ok && strings.Contains(says, "HTTP") {
		t.Errorf("%v is no StatusError", err)
	}
}

func TestScriptsHaveTheirTime(t *testing.T) {
	t.Parallel()
	client := newClient(t, shared)
	for name, script := range map[string]string{
		"on load": `onload = () => show("jazz")`,
		"timer":   `setTimeout(show, 1500, "jazz"); setTimeout(show, 60000, "too late")`,
		"fetch in a timer": `setTimeout(() => fetch("/slow").then(r => r.text())` +
			`.then(text => setTimeout(show, 1000, text)), 2000)`,
		"unread fetch":       `fetch("/data.txt").then(() => setTimeout(show, 2000, "jazz"))`,
		"large unread fetch": `fetch("/large.txt").then(r => { window.kept = r.body.getReader(); setTimeout(show, 2000, "jazz") })`,
		"dropped fetch":      `const c = new AbortController(); fetch("/slow", c).catch(() => show("jazz")); c.abort()`,
		"redirected fetch":   `load("/moved")`,
		"POST of a blob":     `load("/echo", {method: "POST", body: new Blob(["ja", "zz"])})`,
		"XHR": `const x = new XMLHttpRequest(); x.open("GET", "/data.txt"); x.onload = () => show(x.response); ` +
			`x.send()`,
		"blocking XHR":     `const x = new XMLHttpRequest(); x.open("GET", "/data.txt", false); x.send(); show(x.response)`,
		"module":           `import("/module.js").then(m => show(m.word))`,
		"animation frames": `let n = 0; (function next() { ++n == 30 ? show("jazz") : requestAnimationFrame(next) })()`,
		"idle callback":    `requestIdleCallback(d => { while (d.timeRemaining() > 0); show("jazz") })`,
		"intersection":     `new IntersectionObserver((_, o) => { o.disconnect(); load("/data.txt") }).observe(document.body)`,
		"resize":           `const o = new ResizeObserver(() => { o.disconnect(); show("jazz") }); o.observe(document.body)`,
		"endless messages": `const c = new MessageChannel(); c.port1.onmessage = () => c.port2.postMessage(0); ` +
			`c.port2.postMessage(0); setTimeout(show, 100, "jazz")`,
		"endless interval": `setInterval(() => {}, 0); setTimeout(show, 4000, "jazz")`,
		"worker":           `new Worker("/worker.js").onmessage = e => show(e.data)`,
		"IndexedDB":        `indexedDB.open("a").onsuccess = () => show("jazz")`,
		"crypto":           `crypto.subtle.digest("SHA-256", new Uint8Array(9)).then(() => show("jazz"))`,
		"visible":          `document.hidden || innerWidth != 1280 || show("jazz")`,
		"messages": `let n = 0; const c = new MessageChannel(); ` +
			`c.port1.onmessage = () => ++n < 4 ? setTimeout(() => c.port2.postMessage(null), 1000) : show("jazz"); ` +
			`c.port2.postMessage(null)`,
		"changed built-in": `show("jazz"); Array.prototype.join = window.getComputedStyle = null`,
		"animations in turn": `(async () => { for (let n = 0; n < 12; n++) ` +
			`await document.body.animate({opacity: 0}, 300).finished; show("jazz") })()`,
		"animation's event": `document.body.animate({opacity: 0}, 1000).onfinish = () => load("/data.txt")`,
		"long animation":    `show("jazz"); document.body.animate({opacity: 0}, 60000).onfinish = () => show("too late")`,
		"endless animation": `document.body.animate({opacity: 0}, {duration: 100, iterations: Infinity}); ` +
			`setTimeout(show, 100, "jazz")`,
		"animationend": `document.head.innerHTML = "<style>@keyframes a { to { opacity: 0 } } body { animation: a 2s 1s }</style>"; ` +
			`onanimationend = () => show("jazz")`,
		"transitionend": `const s = document.body.style; s.transition = "opacity 2s"; ` +
			`ontransitionend = () => show("jazz"); requestAnimationFrame(() => s.opacity = 0.5)`,
		"view transition":         `document.startViewTransition(() => show("jazz"))`,
		"after a view transition": `document.startViewTransition({update() {}}).finished.then(() => show("jazz"))`,
		"picture": `const i = new Image(); i.onload = () => i.naturalWidth == 2 && show("jazz"); ` +
			`i.onerror = () => show("error"); i.src = "/moved.gif"`,
		"broken picture": `const i = new Image(); i.addEventListener("error", () => show("jazz")); ` +
			`i.onload = () => show("load"); i.src = "/missing.gif"`,
		"picture in markup": `document.write('<img src=/picture.gif onload="setTimeout(show, 100, &quot;jazz&quot;)">')`,
		"decoded picture": `Object.assign(new Image(), {src: "data:image/gif;base64,R0lGODlhAQABAAAAACw="}).decode()` +
			`.then(() => show("jazz"))`,
		"registered service worker": `navigator.serviceWorker.register("/worker.js").then(() => navigator.serviceWorker.ready)` +
			`.then(() => show("jazz"))`,
		"missing service worker": `navigator.serviceWorker.register("/missing.js").catch(() => show("jazz"))`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, files{
				"/":            app(`show("Menu");` + script), // so that the page never looks unfinished
				"/large.txt":   strings.Repeat("jazz", 1<<20),
				"/picture.gif": "GIF89a\x02\x00\x01\x00\x00\x00\x00,",
				"/data.txt":    "jazz",
				"/module.js":   `export const word = "jazz"`,
				"/worker.js":   `fetch("/data.txt").then(r => r.text()).then(postMessage)`,
			})
			s.Handle("/moved.gif", http.RedirectHandler("/picture.gif", http.StatusFound))
			s.Handle("/moved", http.RedirectHandler("/data.txt", http.StatusFound))
			s.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
			s.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
				time.Sleep(300 * time.Millisecond)
				fmt.Fprint(w, "jazz")
			})
			wantText(t, client, s.URL, "Menu jazz")
		})
	}
}
