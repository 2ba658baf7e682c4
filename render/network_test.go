package render_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testbrowser"
	"github.com/urltrack/urltrack/render"
)

// A tripwire counts the TCP connections and UDP packets that reach one port.
type tripwire struct {
	addr string
	hits atomic.Int64
}

func newTripwire(t *testing.T, ip string) *tripwire {
	for range 10 {
		tcp, err := net.Listen("tcp", ip+":0")
		if err != nil {
			t.Skipf("skipped: %v", err)
		}
		t.Cleanup(func() { tcp.Close() })
		w := &tripwire{addr: tcp.Addr().String()}
		udp, err := net.ListenPacket("udp", w.addr)
		if err != nil {
			continue
		}
		t.Cleanup(func() { udp.Close() })
		go func() {
			for conn, err := tcp.Accept(); err == nil; conn, err = tcp.Accept() {
				w.hits.Add(1)
				conn.Close()
			}
		}()
		go func() {
			for packet := make([]byte, 2048); ; w.hits.Add(1) {
				if _, _, err := udp.ReadFrom(packet); err != nil {
					return
				}
			}
		}()
		return w
	}
	t.Fatal("no port is free for both TCP and UDP")
	return nil
}

// waysOut are scripts that try to reach ADDR. Those marked as sure get through at
// once in an ordinary Chromium, which shows that the tripwire would catch them.
var waysOut = []struct {
	name, script string
	sure         bool
}{
	{"fetch", `fetch("http://ADDR/")`, true},
	{"keepalive", `fetch("http://ADDR/", {keepalive: true, mode: "no-cors", method: "POST"})`, true},
	{"redirect", `fetch("/redirect?to=http://ADDR/")`, true},
	{"XHR", `const x = new XMLHttpRequest(); x.open("GET", "http://ADDR/"); x.send()`, true},
	{"event stream", `new EventSource("http://ADDR/")`, true},
	{"beacon", `navigator.sendBeacon("http://ADDR/", "x")`, true},
	{"beacon on leaving", `onpagehide = () => navigator.sendBeacon("http://ADDR/", "x")`, false},
	{"WebSocket", `new WebSocket("ws://ADDR/")`, true},
	{"WebTransport", `new WebTransport("https://ADDR/")`, true},
	{"WebRTC STUN", `rtc({urls: "stun:ADDR"})`, false},
	{"WebRTC TURN", `rtc({urls: "turn:ADDR?transport=tcp", username: "a", credential: "b"})`, true},
	{"WebRTC TURN over UDP", `rtc({urls: "turn:ADDR", username: "a", credential: "b"})`, true},
	{"WebRTC peer", `const c = rtc({urls: "stun:ADDR"}), peer = new RTCPeerConnection();
		c.createOffer().then(offer => peer.setRemoteDescription(offer)).then(() => peer.createAnswer())
			.then(answer => c.setRemoteDescription(answer))
			.then(() => c.addIceCandidate({sdpMLineIndex: 0,
				candidate: "candidate:1 1 udp 1 " + "ADDR".replace(":", " ") + " typ host"}))`, true},
	{"worker", `new Worker(blob('fetch("http://ADDR/")'))`, true},
	{"worker's WebSocket", `new Worker(blob('new WebSocket("ws://ADDR/")'))`, true},
	{"worker's import", `new Worker(blob('importScripts("http://ADDR/")'))`, true},
	{"shared worker", `new SharedWorker(blob('fetch("http://ADDR/")'))`, true},
	{"service worker", `navigator.serviceWorker.register("/worker.js?ADDR")`, true},
	{"script", `add('<script src="http://ADDR/"><\/script>')`, true},
	{"module", `import("http://ADDR/")`, true},
	{"style sheet", `add('<link rel=stylesheet href="http://ADDR/">')`, true},
	{"font", `add('<style>@font-face { font-family: f; src: url(http://ADDR/) }</style><p style="font-family: f">a')`, true},
	{"picture", `add('<img src="http://ADDR/">')`, true},
	{"awaited picture", `Object.assign(new Image(), {onerror() {}, src: "http://ADDR/"})`, true},
	{"video", `add('<video autoplay src="http://ADDR/"></video>')`, true},
	{"object", `add('<object data="http://ADDR/"></object>')`, true},
	{"frame", `add('<iframe src="http://ADDR/"></iframe>')`, true},
	{"sandboxed frame", `add('<iframe sandbox=allow-scripts srcdoc="<script>fetch(&quot;http://ADDR/&quot;)<\/script>"></iframe>')`, true},
	{"pop-up", `open("http://ADDR/")`, true},
	{"link to a new tab", `add('<a id=out target=_blank href="http://ADDR/">a</a>'); out.click()`, false},
	{"prefetch", `add('<link rel=prefetch href="http://ADDR/">')`, true},
	{"preload", `add('<link rel=preload as=script href="http://ADDR/">')`, true},
	{"preconnect", `add('<link rel=preconnect href="http://ADDR/">')`, false},
	{"speculation rules", `add('<script type=speculationrules>{"prefetch": [{"urls": ["http://ADDR/"]}], "prerender": [{"urls": ` +
		`["http://ADDR/a"]}]}<\/script>')`, false},
	{"download", `add('<a id=file download href="/redirect?to=http://ADDR/">a</a>'); file.click()`, false},
	{"form", `add('<form id=form method=post action="http://ADDR/"></form>'); form.submit()`, false},
	{"navigation", `location = "http://ADDR/"`, false},
}

func serveWaysOut(t *testing.T, script string) *site {
	s := serve(t, files{"/": app(`
		const add = html => document.body.append(document.createRange().createContextualFragment(html));
		const blob = script => URL.createObjectURL(new Blob([script], {type: "text/javascript"}));
		const rtc = server => {
			const c = new RTCPeerConnection({iceServers: [server]});
			(window.kept ??= []).push(c); c.createDataChannel(""); c.setLocalDescription();
			return c;
		};
		show("jazz"); fetch("/slow");` + script)})
	s.HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) }) // real time for the tries
	s.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	s.HandleFunc("/worker.js", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprintf(w, `fetch("http://%s/")`, r.URL.RawQuery)
	})
	return s
}

// withLoopbackWebRTC returns a Chromium whose WebRTC uses the loopback interface as it would any other.
func withLoopbackWebRTC(t *testing.T) string {
	return wrapper(t, "", "--allow-loopback-in-peer-connection --use-fake-ui-for-media-stream")
}

func TestBrowserHasNoNetworkOfItsOwn(t *testing.T) {
	t.Parallel()
	client := newClient(t, &render.Browser{Path: withLoopbackWebRTC(t), Tabs: 2, Timeout: time.Minute})
	wires := map[string]*tripwire{}
	// One page tries all the ways but those that might end it, or keep others from being tried.
	scripts := map[string]string{}
	for _, way := range waysOut {
		wires[way.name] = newTripwire(t, "127.0.0.2")
		page := "the rest"
		if slices.Contains([]string{"link to a new tab", "download", "form", "navigation"}, way.name) {
			page = way.name
		}
		scripts[page] += fmt.Sprintf("try { %s } catch {}\n", strings.ReplaceAll(way.script, "ADDR", wires[way.name].addr))
	}
	var pages sync.WaitGroup
	for name, script := range scripts {
		s := serveWaysOut(t, script+`fetch("/tried")`)
		pages.Go(func() {
			_, err := client.Get(t.Context(), s.URL)
			if s.count("/tried") == 0 && name != "navigation" && name != "form" {
				t.Errorf("%s: the script did not run: %v", name, err)
			}
		})
	}
	pages.Wait()
	for name, wire := range wires {
		if n := wire.hits.Load(); n > 0 {
			t.Errorf("%s reached 127.0.0.2 %d times", name, n)
		}
	}
}

func TestWaysOutWorkInAnOrdinaryBrowser(t *testing.T) {
	t.Parallel()
	ctx := testbrowser.New(t, chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2"),
		chromedp.ExecPath(withLoopbackWebRTC(t)), chromedp.Flag("disable-features", "WebRtcHideLocalIpsWithMdns"))
	wires := map[string]*tripwire{}
	var script strings.Builder
	for _, way := range waysOut {
		if way.sure {
			wires[way.name] = newTripwire(t, "127.0.0.2")
			fmt.Fprintf(&script, "{ %s }\n", strings.ReplaceAll(way.script, "ADDR", wires[way.name].addr))
		}
	}
	if _, err := chromedp.Run(ctx, chromedp.Evaluate[string](fmt.Sprintf("location = %q",
		serveWaysOut(t, script.String()).URL))); err != nil {
		t.Fatal(err)
	}
	deadline := time.Now().Add(20 * time.Second)
	for name, wire := range wires {
		for wire.hits.Load() == 0 && time.Now().Before(deadline) {
			time.Sleep(20 * time.Millisecond)
		}
		if wire.hits.Load() == 0 {
			t.Errorf("%s did not get through, so its test proves nothing", name)
		}
	}
}

func TestAddressRuleHoldsForScripts(t *testing.T) {
	t.Parallel()
	wire := newTripwire(t, "127.0.0.2")
	s := serve(t, files{"/": app(`fetch("http://` + wire.addr + `/data").catch(() => show("jazz"))`)})
	page := wantText(t, newClient(t, shared), s.URL, "jazz")
	if len(page.Missing) != 1 || !errors.Is(page.Missing[0], urltrack.ErrPrivateAddress) || wire.hits.Load() > 0 {
		t.Errorf("Missing = %v, after %d connections", page.Missing, wire.hits.Load())
	}
}

func TestNoLocalFileAndNoDownload(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	secret := filepath.Join(home, "secret.js")
	if err := os.WriteFile(secret, []byte(`show("secret")`), 0o600); err != nil {
		t.Fatal(err)
	}
	url := "file://" + filepath.ToSlash(secret)
	s := serve(t, files{"/": app(`show("jazz"); fetch("/slow"); load("`+url+`"); location = "`+url+`";
		Object.assign(document.createElement("a"), {download: "saved.txt", href: "data:,saved"}).click()`) +
		`<script src="` + url + `"></script><iframe src="` + url + `"></iframe>`})
	s.HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { time.Sleep(500 * time.Millisecond) })
	wantText(t, newClient(t, new(render.Browser)), s.URL, "jazz")
	if saved, _ := filepath.Glob(filepath.Join(home, "Downloads", "*")); saved != nil {
		t.Errorf("saved %v", saved)
	}
}

func TestWhatAddsNoTextIsNotRequested(t *testing.T) {
	t.Parallel()
	s := serve(t, files{"/": `<link rel=icon href=/icon><link rel=prefetch href=/next><link rel=manifest href=/manifest>
		<link rel=preload as=image href=/preload><link rel=preload as=font crossorigin href=/font>
		<style>@font-face { font-family: f; src: url(/font) } p { font-family: f; background: url(/background) }</style>
		<p>jazz</p><img src=/picture><video autoplay src=/video poster=/poster></video><iframe src=/frame></iframe>
		<script src=/skipped.js></script><script>navigator.sendBeacon("/beacon"); fetch("/slow")</script>`})
	s.HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { time.Sleep(300 * time.Millisecond) })
	wantText(t, newClient(t, shared), s.URL, "jazz")
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := fmt.Sprint(s.hits); got != "map[/:1 /slow:1]" {
		t.Errorf("requests: %s", got)
	}
}

func TestRequestsCarryTheClientsHeadersAndCookies(t *testing.T) {
	t.Parallel()
	echo := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Headers", "*")
		user, _, _ := r.BasicAuth()
		fmt.Fprintf(w, "[%s|%s|%s|%s|%s]", r.UserAgent(), r.Header.Get("X-Key"), user, r.Header.Get("X-App"), r.Header.Get("Cookie"))
	}
	other := serve(t, nil)
	other.HandleFunc("/echo", echo)
	s := serve(t, files{"/app": app(`show(document.cookie); document.cookie = "own=3";
		const asked = {headers: {"X-App": "app"}};
		load("/echo", asked).then(() => load("` + strings.Replace(other.URL, "127.0.0.1", "localhost", 1) + `/echo", asked))`)})
	s.HandleFunc("/echo", echo)
	s.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = []string{"session=1; HttpOnly", "csrf=2"}
		http.Redirect(w, r, "/app", http.StatusFound)
	})
	client := newClient(t, shared)
	client.UserAgent, client.Reach = "bot", urltrack.ReachAny
	client.Header = map[string]http.Header{"127.0.0.1": {"X-Key": {"key"}}}
	wantText(t, client, strings.Replace(s.URL, "//", "//ann:secret@", 1)+"/login",
		"csrf=2 [bot|key|ann|app|session=1; csrf=2; own=3] [bot|||app|]")
}

func TestLimitsForEachHostHold(t *testing.T) {
	t.Parallel()
	s := serve(t, files{"/": app(`Promise.all([1, 2, 3, 4, 5, 6].map(n => fetch("/data?" + n))).then(() => show("jazz")); show("Menu")`)})
	var open atomic.Int64
	s.HandleFunc("/data", func(http.ResponseWriter, *http.Request) {
		if n := open.Add(1); n > 2 {
			t.Errorf("%d requests at a time", n)
		}
		time.Sleep(30 * time.Millisecond)
		open.Add(-1)
	})
	client := newClient(t, shared)
	client.PerHost = 2
	wantText(t, client, s.URL, "Menu jazz")

	// Waiting for a turn is not waiting for a long poll.
	client = newClient(t, impatient)
	client.Delay = 400 * time.Millisecond
	start := time.Now()
	wantText(t, client, s.URL, "Menu jazz")
	if took := time.Since(start); took < 6*client.Delay {
		t.Errorf("7 requests took only %v", took)
	}
}

func TestHTTPS(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			w.Header().Set("Set-Cookie", "__Host-a=1; Path=/; Secure")
			fmt.Fprint(w, app(`show(isSecureContext + " " + document.cookie); load("/data")`))
		} else {
			fmt.Fprint(w, "jazz")
		}
	}))
	defer server.Close()
	client := newClient(t, shared)
	client.Transport = server.Client().Transport.(*http.Transport)
	wantText(t, client, server.URL, "true __Host-a=1 jazz")
}
