package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testpage"
	"github.com/urltrack/urltrack/report"
)

func crawlPageOf(t *testing.T, root *urltrack.PageNode) string {
	t.Helper()
	var page strings.Builder
	if err := report.CrawlHTML(&page, root); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// manual returns a site of 2,800 pages in 28 chapters, and 156 that are gone.
func manual() *urltrack.PageNode {
	root := &urltrack.PageNode{URL: "https://example.com/", Title: "Manual"}
	for i := range 2799 {
		page := &urltrack.PageNode{URL: fmt.Sprint(root.URL, "page", i, ".html"), Title: fmt.Sprint("Topic ", i, ".")}
		parent := root
		if i >= 28 {
			parent = root.Nodes[i%28]
		}
		parent.Nodes = append(parent.Nodes, page)
		if i >= 2799-156 {
			page.Nodes = []*urltrack.PageNode{{URL: page.URL + ".old", Error: "HTTP 404 Not Found", LinkedFrom: []string{page.URL}}}
		}
	}
	return root
}

func checkedSite() *urltrack.PageNode {
	const site = "https://example.com/"
	logo := urltrack.BrokenLink{Href: "img/logo.png", URL: site + "img/logo.png", Error: "HTTP 404 Not Found"}
	return &urltrack.PageNode{
		URL: site, Title: "Bakery", Checked: true, Warnings: []string{site + "news.xml is no sitemap"},
		Skipped: map[string]int{"robots": 3, "unverified": 1}, SkippedExample: map[string]string{"robots": site + "admin/"},
		Broken: []urltrack.BrokenLink{logo, {Href: "/old", URL: site + "old", Error: "HTTP 410 Gone"}, {Href: "http://[", Error: "not a URL"}},
		Nodes: []*urltrack.PageNode{
			{URL: site + "bread", Title: "Bread", Broken: []urltrack.BrokenLink{
				logo, {Href: "//mill.example", URL: "https://mill.example/", Error: "dial tcp: lookup mill.example on 127.0.0.1:53: no such host", Cause: "no_such_host"},
			}},
			{URL: site + "gone", Error: "HTTP 410 Gone", RedirectedFrom: []string{site + "old"}, LinkedFrom: []string{site, site + "sitemap.xml"}},
			{URL: site + strings.Repeat("long", 40), Title: "Easter", Orphan: true},
			{URL: site + "odd", Error: "counting: too odd", Cause: "counter"},
		},
	}
}

func TestCrawlHTMLNamesEachPlaceOfABrokenLinkOnce(t *testing.T) {
	page := crawlPageOf(t, checkedSite())
	got := elementTexts(t, page[strings.Index(page, `id="broken"`):strings.Index(page, `id="skipped"`)], "details")
	want := []string{
		"/img/logo.png HTTP 404 Not Found in 2 places on Bakery / as img/logo.png on Bread /bread as img/logo.png",
		"/old HTTP 410 Gone on Bakery / as /old",
		"http://[ not a URL on Bakery /",
		"https://mill.example/ No server has that name on Bread /bread as //mill.example",
		"/gone HTTP 410 Gone on /sitemap.xml",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the broken links\n%s", strings.Join(got, "\n"))
	}
}

func TestCrawlReportInABrowser(t *testing.T) {
	browser := testpage.New(t)
	open := func(t *testing.T, root *urltrack.PageNode) testpage.Tab {
		file, tab := filepath.Join(t.TempDir(), "crawl.html"), browser.In(t)
		if err := os.WriteFile(file, []byte(crawlPageOf(t, root)), 0o666); err != nil {
			t.Fatal(err)
		}
		tab.Open(file)
		return tab
	}

	t.Run("a link check, skipped links and orphans", func(t *testing.T) {
		tab := open(t, checkedSite())
		tab.Shows(".figures", "4 pages", "5 broken links", "4 skipped", "1 orphan")
		tab.Shows("#checked", "Checked: the links, pictures", "Not checked: the 4 skipped")
		tab.Shows("#skipped", "3 Forbidden by robots.txt", "-ignore-robots", "https://example.com/admin/")
		tab.Shows("#orphans", "Easter")
		tab.Shows(".notice", "news.xml is no sitemap")
		tab.InEveryLook("report-checked")
	})

	t.Run("no broken links says what was not checked", func(t *testing.T) {
		tab := open(t, &urltrack.PageNode{URL: "https://example.com/"})
		tab.Shows("#checked", "None was found", "Not checked: pictures", "other sites", "-check")
	})

	t.Run("one page among 2,800", func(t *testing.T) {
		tab := open(t, manual())
		tab.Shows(".figures", "2,800 pages", "156 broken links")
		tab.Shows(".tree", "Manual / 2,799 pages below", "Topic 0. /page0.html 99 pages below")
		tab.InEveryLook("report-large")
		tab.Type("#filter", "TOPIC 1234.")
		tab.Shows("#matches", "1 found")
		if got := tab.Text(".tree a"); got != "Manual\nTopic 2.\nTopic 1234." || tab.Count("#broken") != 0 {
			t.Errorf("the filter leaves %q", got)
		}
		tab.Type("#filter", "no such page")
		tab.Shows("#matches", "Nothing matches")
		tab.Click(".figures a", "156 broken links")
		tab.InView("#broken h2")
		if links, pages := tab.Count(".broken > li"), tab.Count(".tree a"); links != 156 || pages != 29 {
			t.Errorf("following the link shows %d broken links and %d pages", links, pages)
		}
		tab.Click("button", "Unfold all")
		tab.Shows("#unfold", "Fold all")
		if n := tab.Count(".tree a"); n != 2800+156 {
			t.Errorf("unfolded, the tree has %d links", n)
		}
	})

	t.Run("text from a site stays text", func(t *testing.T) {
		const nasty = `"><img src=x><script>document.title="ran"</script>`
		tab := open(t, &urltrack.PageNode{
			URL: "https://example.com/" + nasty, Title: nasty, Truncated: nasty, Orphan: true, Warnings: []string{nasty}, RedirectedFrom: []string{nasty},
			Skipped: map[string]int{nasty: 1}, SkippedExample: map[string]string{nasty: nasty},
			Broken: []urltrack.BrokenLink{{Href: nasty, URL: "javascript:" + nasty, Error: "x509: " + nasty}},
		})
		if n := tab.Eval(`document.querySelectorAll("img, body script, a[href^=javascript]").length`); n != "0" || tab.Text("h1") != nasty {
			t.Errorf("%s elements came from the site's text", n)
		}
	})

	t.Run("without scripts", func(t *testing.T) {
		browser.In(t).AllowScripts(false)
		tab := open(t, manual())
		tab.Click("summary", "150 more broken links")
		if links := tab.Count(".broken > li"); links != 156 || tab.Count("#filter") != 0 {
			t.Errorf("%d broken links can be read, or the filter is shown", links)
		}
	})
}
