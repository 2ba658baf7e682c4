package crawlapi_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/crawlapi"
	"github.com/urltrack/urltrack/internal/testkit/testpage"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

func TestTheFormsOddPathsInABrowser(t *testing.T) {
	t.Parallel()
	browser := testpage.New(t)
	var isUp atomic.Bool
	pages := samplePages()
	pages["/flaky"] = func(w http.ResponseWriter, _ *http.Request) {
		if !isUp.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}
	pages["/moved"], pages["/hidden"] = web.Redirect("http://127.0.0.1:1/"), web.HTML("<meta name=robots content=noindex>")
	pages["/wide"] = web.Links(strings.Fields("a b docs/ gone http://127.0.0.2:1/")...)
	site := web.Serve(t, pages)
	// With one slot, a crawl that goes on unseen would keep every later one from starting.
	form := serveForm(t, &crawlapi.Handler{Crawler: urltrack.Crawler{Client: &urltrack.Client{Timeout: time.Hour}}, Deadline: time.Hour, MaxCrawls: 1})
	crawl := func(t *testing.T, url string, pages string) testpage.Tab {
		tab := browser.In(t)
		tab.Open(form)
		tab.Type("[name=url]", url)
		tab.Type("[name=max_pages]", pages)
		tab.Click("button", "Crawl")
		return tab
	}

	t.Run("Crawl again, then Stop", func(t *testing.T) {
		for _, pages := range []string{"100", "100", "50"} {
			crawl(t, site.URL+"/stall", pages).Shows("#progress", "done")
		}
		tab := browser.In(t)
		tab.Click("button", "Stop")
		tab.Shows("#incomplete", "It was stopped")
		crawl(t, site.URL+"/b", "9").Shows(".figures", "1 page")
		if n := strings.Count(strings.Join(site.Targets(), " "), "/stall"); n != 2 {
			t.Errorf("%d crawls began", n)
		}
	})

	t.Run("a reload tries a failed crawl again", func(t *testing.T) {
		tab := crawl(t, site.URL+"/flaky", "9")
		tab.Shows(".error", "500")
		isUp.Store(true)
		tab.Eval("location.reload()")
		tab.Shows(".figures", "1 page")
	})

	t.Run("Back keeps the filter and the folds", func(t *testing.T) {
		tab := crawl(t, site.URL+"/wide", "99")
		tab.Shows(".figures", "pages")
		tab.Eval(`$(".broken details").open = false`)
		tab.Type("#filter", "docs")
		tab.Shows("#matches", "found")
		view := tab.Text("section")
		tab.Click(".tree a", "Docs")
		tab.Until(`document.title == "Docs"`)
		tab.Eval("history.back()")
		tab.Shows("#matches", "found")
		if got := tab.Text("section"); got != view || tab.Eval(`$(".broken details").open`) != "false" {
			t.Errorf("the view was\n%s\nand is\n%s", view, got)
		}
	})

	t.Run("a password is not in the address", func(t *testing.T) {
		tab := crawl(t, strings.Replace(site.URL, "//", "//ann:secret@", 1)+"/b", "9")
		tab.Shows(".figures", "1 page")
		last := site.Requests()[len(site.Requests())-1]
		if strings.Contains(tab.Eval("location.href + document.body.innerHTML"), "secret") || last.Header.Get("Authorization") == "" {
			t.Errorf("the address is %s, and the site was sent %v", tab.Eval("location.href"), last.Header)
		}
	})

	t.Run("each refusal is in the form's words", func(t *testing.T) {
		crawl(t, site.URL+"/moved", "9").Shows(".error", "redirects to http://127.0.0.1:1/", "refused the connection (127.0.0.1:1)")
		crawl(t, "  ", "9").Shows(".error", "The URL is empty")
		crawl(t, site.URL, "0").Shows(".error", "“Most pages” cannot be 0")
		tab := crawl(t, site.URL+"/hidden", "9")
		tab.Shows(".figures", "1 page")
		tab.Click("a", "Sitemap")
		tab.Until(`document.title.startsWith("No sitemap")`)
		tab.Click("a", "Back to the result")
		tab.Shows(".figures", "1 page")
		tab.Open(form + "foo")
		tab.Shows(".error", "no page at this address")
		tab.Type("[name=url]", site.URL+"/b")
		tab.Click("button", "Crawl")
		tab.Shows(".figures", "1 page")
	})

	t.Run("unverified links, on a phone", func(t *testing.T) {
		tab := browser.In(t)
		tab.Open(form + "?check=1&url=" + site.URL + "/wide")
		tab.Shows("#unverified", "127.0.0.2:1", "not a public address")
		tab.InEveryLook("unverified")
		tab.Look(testpage.Looks[0])
		const smallest = `Math.min(...all("button, .button, summary, nav a").filter(e => e.offsetParent).map(e => e.offsetHeight)) >= 44`
		if tab.Eval(smallest) != "true" {
			t.Error("something to press is under 44 px high")
		}
		tab.Click("nav a", "Pages")
		tab.InView("#pages")
	})
}
