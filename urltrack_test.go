package urltrack_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

func gzipped(body string, times int) http.HandlerFunc {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, body)
	w.Close()
	return web.With("Content-Encoding", "gzip", web.HTML(strings.Repeat(packed.String(), times)))
}

func TestClientBodies(t *testing.T) {
	site := web.Serve(t, web.Pages{
		"/empty":      web.HTML(""),
		"/fits":       web.HTML(strings.Repeat("a", 100)),
		"/over":       web.HTML(strings.Repeat("a", 101)),
		"/gzip":       gzipped(strings.Repeat("a", 100), 1),
		"/gzip-over":  gzipped(strings.Repeat("a", 101), 1),
		"/gzip-empty": gzipped("", 0),
		"/gzip-parts": gzipped(strings.Repeat("a", 25), 4),
		"/gzip-tail": func(w http.ResponseWriter, r *http.Request) {
			gzipped("a", 1)(w, r)
			fmt.Fprint(w, r.URL.Query().Get("tail"))
		},
	})
	client := urltrack.Client{MaxBodyBytes: 100, Header: map[string]http.Header{"127.0.0.1": {"accept-encoding": {"gzip, br"}}}}
	for path, want := range map[string]int{"/empty": 0, "/fits": 100, "/gzip": 100, "/gzip-empty": 0,
		"/gzip-parts": 100, "/gzip-tail?tail=%0A": 1, "/gzip-tail?tail=served+from+the+cache": 1} {
		if page, err := client.Get(t.Context(), site.URL+path); err != nil || string(page.Body) != strings.Repeat("a", want) {
			t.Errorf("%s: %v, %v", path, page, err)
		}
	}
	for _, path := range []string{"/over", "/gzip-over"} {
		if page, err := client.Get(t.Context(), site.URL+path); page != nil || !errors.Is(err, urltrack.ErrTooLarge) {
			t.Errorf("%s: %v, %v", path, page, err)
		}
	}
	if sent := site.Requests()[0].Header; sent.Get("Accept-Encoding") != "gzip" || !strings.HasPrefix(sent.Get("User-Agent"), "urltrack/") {
		t.Errorf("sent %v", sent)
	}
}

func TestClientRefusesBombsAndEndlessBodies(t *testing.T) {
	site := web.Serve(t, web.Pages{
		"/bomb":    gzipped(strings.Repeat("a", 1<<20), 10_000),
		"/endless": web.Endless(strings.Repeat("a", 1<<20), 0),
	})
	for _, path := range []string{"/bomb", "/endless"} {
		if _, err := new(urltrack.Client).Get(t.Context(), site.URL+path); !errors.Is(err, urltrack.ErrTooLarge) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestClientRetries(t *testing.T) {
	ok, hangUp := web.HTML("ok"), func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for name, c := range map[string]struct {
		answer   http.HandlerFunc
		requests int
		problem  string
	}{
		"busy twice":       {web.InTurn(web.Status(502), web.Status(504), ok), 3, ""},
		"hung up":          {web.InTurn(hangUp, ok), 2, ""},
		"always busy":      {web.Status(503), 3, "HTTP 503 Service Unavailable"},
		"not found":        {web.Status(404), 1, "HTTP 404 Not Found"},
		"broken":           {web.Status(500), 1, "HTTP 500"},
		"unasked 304":      {web.Status(304), 1, "HTTP 304"},
		"long Retry-After": {web.With("Retry-After", "61", web.Status(429)), 1, "wait of 1m1s"},
		"cut body":         {web.With("Content-Length", "9", ok), 3, "unexpected EOF"},
		"cut gzip":         {web.With("Content-Encoding", "gzip", web.HTML("\x1f\x8b\b\x00\x00\x00\x00\x00\x00\x03K\x04")), 3, "unexpected EOF"},
		"compress":         {web.With("Content-Encoding", "compress", ok), 1, `Content-Encoding "compress"`},
		"slow":             {web.Endless("a", time.Second), 1, "timed out after 30s"},
		"redirect to ftp":  {web.Redirect("ftp://site.test/"), 1, "not an http or https URL"},
		"redirect loop":    {web.Redirect("/"), 1, "redirect loop"},
		"cookie loop":      {web.With("Set-Cookie", "a=b", web.Redirect("/")), 11, "redirect loop"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				site, pipes := web.InMemory(t, web.Pages{"/": c.answer})
				_, err := (&urltrack.Client{Transport: pipes}).Get(t.Context(), site.URL)
				if (err == nil) != (c.problem == "") || !strings.Contains(fmt.Sprint(err), c.problem) || len(site.Requests()) != c.requests {
					t.Errorf("%v, after %d requests", err, len(site.Requests()))
				}
			})
		})
	}
}

func TestClientQueuesOutsideTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, pipes := web.InMemory(t, web.Pages{"/": web.After(20*time.Second, web.HTML(""))})
		client, start := &urltrack.Client{Transport: pipes}, time.Now()
		var group sync.WaitGroup
		for range 17 {
			group.Go(func() {
				if _, err := client.Get(t.Context(), site.URL); err != nil {
					t.Error(err)
				}
			})
		}
		if group.Wait(); time.Since(start) != time.Minute {
			t.Errorf("17 requests of 20 s, 8 at a time, took %v", time.Since(start))
		}
	})
}

func TestClientTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto, " ", r.RemoteAddr) }))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	if _, err := new(urltrack.Client).Get(t.Context(), server.URL); !strings.Contains(fmt.Sprint(err), "certificate") {
		t.Errorf("an unknown certificate gave %v", err)
	}
	client := urltrack.Client{Transport: &http.Transport{TLSClientConfig: server.Client().Transport.(*http.Transport).TLSClientConfig}}
	first, err := client.Get(t.Context(), strings.TrimPrefix(server.URL, "https://"))
	if err != nil {
		t.Fatal(err)
	}
	if second, err := client.Get(t.Context(), server.URL); err != nil || second.Text() != first.Text() || !strings.HasPrefix(first.Text(), "HTTP/2") {
		t.Errorf("want one HTTP/2 connection; got %q, then %v, %v", first.Text(), second, err)
	}
}

func TestAddressRule(t *testing.T) {
	b := web.ServeOn(t, "127.0.0.2", web.Pages{"/": web.HTML("b")})
	own := web.Serve(t, web.Pages{"/": web.HTML("own")})
	a := web.Serve(t, web.Pages{"/b": web.Redirect(b.URL), "/own": web.Redirect(own.URL)})
	byName := strings.Replace(a.URL, "127.0.0.1", "localhost", 1)
	for name, transport := range map[string]*http.Transport{"default": nil, "own dialer": {DialContext: new(net.Dialer).DialContext}} {
		for _, c := range []struct {
			reach            urltrack.Reach
			allowed, refused []string
		}{
			{urltrack.ReachNamed, []string{b.URL, a.URL + "/own", byName + "/own"}, []string{a.URL + "/b"}}, // with a connection to b open
			{urltrack.ReachPublic, nil, []string{b.URL, byName + "/own"}},
			{urltrack.ReachAny, []string{a.URL + "/b"}, nil},
		} {
			client := urltrack.Client{Transport: transport, Reach: c.reach}
			for _, u := range c.allowed {
				if _, err := client.Get(t.Context(), u); err != nil {
					t.Errorf("%s, reach %d: %v", name, c.reach, err)
				}
			}
			before := len(b.Requests()) + len(own.Requests())
			for _, u := range c.refused {
				if _, err := client.Get(t.Context(), u); !errors.Is(err, urltrack.ErrPrivateAddress) || len(b.Requests())+len(own.Requests()) != before {
					t.Errorf("%s, reach %d, %s: %v", name, c.reach, u, err)
				}
			}
		}
	}
}

// following is a wrapper built on an http.Client, which follows redirects by itself.
type following struct{ http.Client }

func (f *following) RoundTrip(r *http.Request) (*http.Response, error) { return f.Do(r) }

func TestAddressRuleUnderAWrapperThatFollowsRedirects(t *testing.T) {
	b := web.ServeOn(t, "127.0.0.2", web.Pages{"/": web.HTML("b")})
	a := web.Serve(t, web.Pages{"/": web.Redirect("/b"), "/b": web.Redirect(b.URL)})
	client := urltrack.Client{Wrap: func(next http.RoundTripper) http.RoundTripper { return &following{http.Client{Transport: next}} }}
	if _, err := client.Get(t.Context(), a.URL); !errors.Is(err, urltrack.ErrPrivateAddress) || len(a.Requests()) != 2 || b.Requests() != nil {
		t.Errorf("%v, after requests for %s and %s", err, a.Targets(), b.Targets())
	}
}

func TestAddressRuleBehindAProxy(t *testing.T) {
	proxy := web.Serve(t, web.Pages{"/": web.HTML("proxied"), "/away": web.Redirect("http://127.0.0.2/"), "/proxy": web.Redirect("http://127.0.0.1/")})
	proxyURL, _ := url.Parse(proxy.URL)
	client := urltrack.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxyURL)}}
	if page, err := client.Get(t.Context(), "http://127.0.0.3/"); err != nil || page.Text() != "proxied" {
		t.Errorf("%v, %v", page, err)
	}
	for _, path := range []string{"/away", "/proxy"} {
		if _, err := client.Get(t.Context(), "http://127.0.0.3"+path); !errors.Is(err, urltrack.ErrPrivateAddress) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if len(proxy.Requests()) != 3 {
		t.Errorf("the proxy was asked for %q", proxy.Targets())
	}
}

func TestSecretsStayWithTheirHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, pipes := web.InMemory(t, web.Pages{
			"/": web.Redirect("/same"), "/same": web.Redirect("https://other.test/away"),
			"/away": web.Redirect("http://site.test/clear"), "/clear": web.HTML(""),
		})
		client := urltrack.Client{Transport: pipes, Reach: urltrack.ReachAny, Header: map[string]http.Header{"Site.test": {"X-Key": {"key"}}}}
		page, err := client.Get(t.Context(), "https://ann:se%40cret@site.test")
		if err != nil || page.URL != "http://site.test/clear" {
			t.Fatal(page, err)
		}
		var got []string
		for _, r := range site.Requests() {
			_, password, _ := (&http.Request{Header: r.Header}).BasicAuth()
			got = append(got, password+r.Header.Get("X-Key"))
		}
		if !slices.Equal(got, []string{"se@cretkey", "se@cretkey", "", ""}) {
			t.Errorf("secrets sent: %q", got)
		}
		if _, err := client.Get(t.Context(), "https://ann:secret@site.test/missing"); err == nil || strings.Contains(err.Error(), "secret") {
			t.Error(err)
		}
	})
}

func TestHeaderFindsItsHost(t *testing.T) {
	for _, c := range []struct{ host, url, want string }{
		{"site.test:443", "https://site.test", "key"},
		{"site.test:80", "http://site.test", "key"},
		{"site.test:443", "http://site.test", ""},
		{"site.test:443", "https://site.test:8443", ""},
		{"Bücher.test", "https://bücher.test", "key"},
		{"site.test", "https://www.site.test", ""},
	} {
		site, pipes := web.InMemory(t, web.Pages{"/": web.HTML("")})
		client := urltrack.Client{Transport: pipes, Header: map[string]http.Header{c.host: {"X-Key": {"key"}}}}
		if _, err := client.Get(t.Context(), c.url); err != nil || site.Requests()[0].Header.Get("X-Key") != c.want {
			t.Errorf("%+v: %v, %v", c, err, site.Requests())
		}
	}
}

func TestRedirectKeepsItsBytes(t *testing.T) {
	_, pipes := web.InMemory(t, web.Pages{"/": web.Redirect("//bücher.test/é/\xe9"), "*": web.HTML("")})
	client := urltrack.Client{Transport: pipes, Reach: urltrack.ReachAny}
	if page, err := client.Get(t.Context(), "site.test"); err != nil || page.URL != "https://xn--bcher-kva.test/%C3%A9/%E9" {
		t.Error(page, err)
	}
}

func TestPageLinksConformance(t *testing.T) {
	ran := 0
	for _, entry := range web.Conformance[[]any](t, "urltestdata.json") {
		c, _ := entry.(map[string]any)
		input, _ := c["input"].(string)
		base, _ := c["base"].(string)
		want, _ := c["href"].(string)
		// HTML cannot carry a NUL.
		if u, err := whatwg.ParseRef(base, input); err != nil || u.Href(false) != want || u.Scheme() != "http" && u.Scheme() != "https" || strings.Contains(input, "\x00") {
			continue
		}
		ran++
		page := urltrack.Page{URL: base, Body: []byte(`<meta charset=utf-8><a href="` + html.EscapeString(input) + `">`)}
		if got := page.Links(); !slices.Equal(got, []string{want}) {
			t.Errorf("%q on %q: %q, want %q", input, base, got, want)
		}
	}
	if ran < 200 {
		t.Errorf("only %d cases ran", ran)
	}
}

func TestPageOfOtherTypes(t *testing.T) {
	const body = `<title>a</title> <a href="http://site.test/">b</a>`
	for contentType, want := range map[string]string{"text/plain": body, "application/ld+json": body, "image/png": ""} {
		page := urltrack.Page{Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}
		if page.Text() != want || page.Title() != "" || page.Links() != nil {
			t.Errorf("%s: %q, %q, %q", contentType, page.Text(), page.Title(), page.Links())
		}
	}
}

func TestGetIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, pipes := web.InMemory(t, web.Pages{"/": web.With("Retry-After", "50", web.Status(503))})
		ctx, cancel := context.WithCancel(t.Context())
		start := time.Now()
		time.AfterFunc(time.Second, cancel)
		if _, err := (&urltrack.Client{Transport: pipes}).Get(ctx, site.URL); !errors.Is(err, context.Canceled) || time.Since(start) != time.Second {
			t.Errorf("%v after %v", err, time.Since(start))
		}
	})
}
