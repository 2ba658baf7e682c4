package crawlapi_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/crawlapi"
	"github.com/urltrack/urltrack/internal/testkit/testbrowser"
	"github.com/urltrack/urltrack/internal/testkit/testpage"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
	"github.com/urltrack/urltrack/render"
)

// noNames is a resolver whose server, at the other end of a pipe, knows no name.
var noNames = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		var size uint16
		var message dnsmessage.Message
		if binary.Read(server, binary.BigEndian, &size) != nil {
			return
		}
		if query, _ := io.ReadAll(io.LimitReader(server, int64(size))); message.Unpack(query) != nil {
			return
		}
		message.Response, message.RecursionAvailable, message.RCode = true, true, dnsmessage.RCodeNameError
		answer, _ := message.Pack()
		_, _ = server.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
	}()
	return client, nil
}}

// serveForm mounts h under a prefix, and returns the address of its form.
func serveForm(t *testing.T, h *crawlapi.Handler) string {
	mux := http.NewServeMux()
	mux.Handle("/tools/crawl/", http.StripPrefix("/tools/crawl", h))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Cleanup(h.Close)
	return server.URL + "/tools/crawl/"
}

// deepSite has 1 broken link within two clicks of its start, and 155 more at the third.
func deepSite() web.Pages {
	var missing []string
	for i := range 155 {
		missing = append(missing, fmt.Sprint("missing", i))
	}
	return web.Pages{"/": web.Links("a", "gone"), "/a": web.Links("b"), "/b": web.Links(missing...)}
}

func TestFormInABrowser(t *testing.T) {
	t.Parallel()
	browser := testpage.New(t)
	site, secure := web.Serve(t, samplePages()), httptest.NewUnstartedServer(web.Links())
	secure.Config.ErrorLog = log.New(io.Discard, "", 0) // of the handshakes that are meant to fail
	secure.StartTLS()
	defer secure.Close()
	newClient := func() *urltrack.Client {
		return &urltrack.Client{Transport: &http.Transport{DialContext: (&net.Dialer{Resolver: noNames}).DialContext}, Timeout: time.Hour}
	}
	form := serveForm(t, &crawlapi.Handler{Crawler: urltrack.Crawler{Client: newClient()}, Deadline: time.Hour})
	// crawl fills in a form. Each of fields is a name and a value, or the label of a box to tick.
	crawl := func(t *testing.T, form, url string, fields ...string) testpage.Tab {
		tab := browser.In(t)
		tab.Open(form)
		tab.Type("[name=url]", url)
		for _, field := range fields {
			if name, value, ok := strings.Cut(field, "="); ok {
				tab.Type("[name="+name+"]", value)
			} else {
				tab.Click("label", field)
			}
		}
		tab.Click("button", "Crawl")
		return tab
	}

	t.Run("the empty form", func(t *testing.T) {
		tab := browser.In(t)
		tab.Open(form)
		tab.InEveryLook("form")
		if strings.Contains(tab.Text("body"), "Run scripts") {
			t.Error("it offers to render, which the server cannot")
		}
	})

	t.Run("downloads are of the crawl just made", func(t *testing.T) {
		tab := crawl(t, form, site.URL)
		tab.Shows(".figures", "3 pages", "1 broken link")
		requests := len(site.Requests())
		for file, want := range map[string]string{
			"crawl.html": "<title>Site map", "sitemap.xml": site.URL + "/b</loc>", "crawl.json": `"title":"/b"`, "crawl.txt": "└── /b", "links.txt": "/gone",
		} {
			if got := downloads(t, tab)[file]; !strings.Contains(got, want) || strings.Contains(got, "<form") {
				t.Errorf("%s holds %.300q", file, got)
			}
		}
		if len(site.Requests()) != requests {
			t.Error("a download crawled again")
		}
	})

	t.Run("reload, Back and a bookmark give the same result", func(t *testing.T) {
		tab := crawl(t, form, site.URL+"/a", "depth=7", "Read sitemaps")
		tab.Shows("#orphans", "/lonely")
		bookmark, result, requests := tab.Eval("location"), tab.Text("body"), len(site.Requests())
		for name, again := range map[string]func(){
			"reload":   func() { tab.Do(chromedp.Reload()) },
			"Back":     func() { tab.Do(chromedp.Navigate(form)); tab.Eval("history.back()") },
			"bookmark": func() { tab.Open(bookmark) },
		} {
			again()
			tab.Shows("#orphans", "/lonely")
			fields := tab.Eval("new URLSearchParams(new FormData(document.forms[0]))")
			if tab.Text("body") != result || !strings.HasSuffix(fields, "%2Fa&depth=7&max_pages=1000&sitemaps=1") || len(site.Requests()) != requests {
				t.Errorf("%s gave another result, or the fields %s", name, fields)
			}
		}
	})

	t.Run("an incomplete crawl names the field to raise", func(t *testing.T) {
		deep := web.Serve(t, deepSite()).URL
		tab := crawl(t, form, deep)
		tab.Shows("#incomplete", "This crawl is incomplete", "Raise “Depth” above 2")
		tab.Shows(".figures", "1 broken link so far")
		tab.InEveryLook("form-incomplete")
		crawl(t, form, deep, "depth=3", "max_pages=10").Shows("#incomplete", "Raise “Most pages” above 10")

		crawl(t, form, deep, "depth=20").Shows(".lowered", "You asked for 20 in “Depth”, but this server allows at most 10")
		tab.Click(".figures a", "156 broken links")
		tab.InView("#broken h2")
		tab.Until(`document.querySelector("#broken > .more").open`) // at the hashchange event, which follows the scroll
		if n := tab.Count(".broken > li"); n != 156 || tab.Count("#incomplete") != 0 {
			t.Errorf("the link leads to %d broken links, or the crawl is called incomplete", n)
		}
	})

	t.Run("what was and was not checked", func(t *testing.T) {
		tab := crawl(t, form, site.URL+"/docs/")
		tab.Shows("#checked", "None was found", "Not checked: pictures", "Tick “Check every link”")
		tab.Click("label", "Check every link")
		tab.Click("button", "Crawl")
		tab.Shows("#broken", "Checked: the links, pictures", "as logo.png", "as ../b#gone")
	})

	t.Run("progress, and a way to stop", func(t *testing.T) {
		tab := crawl(t, form, site.URL+"/stall")
		tab.Shows("#progress", "2 of 3 URLs")
		tab.InEveryLook("form-progress")
		before := tab.Text("#progress")
		tab.Until(fmt.Sprintf(`document.querySelector("#progress").textContent != %q`, before))
		tab.Click("button", "Stop")
		tab.Shows("#incomplete", "It was stopped")
		tab.Shows(".tree", "/b")
	})

	t.Run("a slow crawl becomes its result", func(t *testing.T) {
		for _, scripts := range []bool{false, true} {
			browser.In(t).AllowScripts(scripts)
			release := make(chan struct{})
			slow := web.Serve(t, web.Pages{"/": func(w http.ResponseWriter, r *http.Request) {
				select {
				case <-release:
				case <-r.Context().Done():
				}
				web.Links()(w, r)
			}})
			tab := crawl(t, form, slow.URL)
			tab.Shows("#progress", "Waiting for the start page")
			close(release)
			tab.Shows(".figures", "1 page")
		}
	})

	t.Run("a failure is a plain sentence and a next step", func(t *testing.T) {
		gone := httptest.NewServer(nil)
		gone.Close()
		hasty := serveForm(t, &crawlapi.Handler{Crawler: urltrack.Crawler{Client: newClient()}, Deadline: 300 * time.Millisecond})
		broken := web.Serve(t, web.Pages{"/robots.txt": web.Status(http.StatusInternalServerError)})
		goError := regexp.MustCompile(`Get "|dial |tcp|x509|tls:|lookup|context`)
		for _, c := range []struct{ form, url, what, next string }{
			{form, gone.URL, "refused the connection", "that the site is running"},
			{hasty, site.URL + "/never", "did not arrive within the deadline", "try again later"},
			{form, site.URL + "/gone", "no page at that address (404 Not Found)", "Check the address"},
			{form, broken.URL, "500 Internal Server Error for its robots.txt", "try again later"},
			{form, site.URL + "/private", "robots.txt forbids", "-ignore-robots"},
			{form, "https://nowhere.test", "No server has that name (nowhere.test)", "Check the spelling"},
			{form, secure.URL, "certificate is not trusted", "trust its issuer"},
			{form, "two words", "not an http or https URL", "such as https://example.com"},
			{serveForm(t, new(crawlapi.Handler)), site.URL, "private address", "-allow-private"},
			{form, strings.Replace(site.URL, "http://127.0.0.1", "localhost", 1), "does not speak https", "Put http://"},
		} {
			tab := crawl(t, c.form, c.url)
			tab.Shows(".error[role=alert]", c.what, c.next)
			if got := tab.Text(".error"); goError.MatchString(got) || tab.Eval("document.forms[0].url.value") != c.url {
				t.Errorf("%s gave %q, or the field was emptied", c.url, got)
			}
		}
		tab := browser.In(t)
		tab.InEveryLook("form-error")
		tab.Click(".error a", "Crawl http://localhost:")
		tab.Shows(".figures", "3 pages")
	})

	t.Run("a server that renders", func(t *testing.T) {
		client, renderer := newClient(), &render.Browser{Path: testbrowser.Path(t)}
		client.Render = renderer
		defer renderer.Close()
		h := &crawlapi.Handler{Crawler: urltrack.Crawler{Client: client}}
		app := web.Serve(t, web.Pages{
			"/":       web.HTML(`<title>App</title><div id=root></div><script src=app.js></script>`),
			"/app.js": web.File("text/javascript", `root.innerHTML = "<a href=built>Built</a>"`),
			"/built":  web.Links(),
		}).URL
		for query, want := range map[string]bool{"": true, "&render=1": true, "&render=0": false} {
			if got := call(t, h, "url="+app+query).Body.String(); strings.Contains(got, `"title":"/built"`) != want {
				t.Errorf("the API with %q gave %s", query, got)
			}
		}
		tab := crawl(t, serveForm(t, h), app, "Run scripts") // which unticks it
		tab.Shows("#skipped", "Tick “Run scripts”")
		tab.Click("label", "Run scripts")
		tab.Click("button", "Crawl")
		tab.Shows(".tree", "/built")
	})

	t.Run("https with a certificate that is trusted", func(t *testing.T) {
		client, roots := newClient(), x509.NewCertPool()
		roots.AddCert(secure.Certificate())
		client.Transport.TLSClientConfig = &tls.Config{RootCAs: roots}
		trusting := serveForm(t, &crawlapi.Handler{Crawler: urltrack.Crawler{Client: client}})
		crawl(t, trusting, strings.TrimPrefix(secure.URL, "https://")).Shows("h1 + p", secure.URL)
	})
}

// downloads follows the page's download links, and returns each file by its name.
func downloads(t *testing.T, tab testpage.Tab) map[string]string {
	t.Helper()
	files := map[string]string{}
	for link := range strings.SplitSeq(tab.Eval(`[...document.querySelectorAll(".downloads a")].map(a => a.href).join(" ")`), " ") {
		answer, err := http.Get(link)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(answer.Body)
		answer.Body.Close()
		files[strings.Trim(strings.TrimPrefix(answer.Header.Get("Content-Disposition"), "attachment; filename="), `"`)] = string(body)
	}
	return files
}
