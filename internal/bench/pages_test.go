package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/crawlapi"
	"github.com/urltrack/urltrack/report"
)

// BenchmarkCrawlReport writes the HTML report of a link check in which every page
// has one broken link in common, and every tenth page one of its own.
func BenchmarkCrawlReport(b *testing.B) {
	for _, size := range []int{1, 10_000, 100_000} {
		b.Run(fmt.Sprint("pages=", size), func(b *testing.B) {
			pages := make([]*urltrack.PageNode, size)
			for i := range pages {
				page := &urltrack.PageNode{URL: fmt.Sprint("https://example.com/docs/page", i, ".html"), Title: fmt.Sprint("Chapter ", i), Checked: i == 0}
				page.Broken = []urltrack.BrokenLink{{Href: "/logo.png", URL: "https://example.com/logo.png", Error: "HTTP 404 Not Found"}}
				if i%10 == 9 {
					page.Broken = append(page.Broken, urltrack.BrokenLink{Href: "#gone", URL: page.URL + "#gone", Error: "the page has no such fragment"})
				}
				if pages[i] = page; i > 0 {
					pages[(i-1)/10].Nodes = append(pages[(i-1)/10].Nodes, page)
				}
			}
			for b.Loop() {
				if err := report.CrawlHTML(io.Discard, pages[0]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkReportFolder saves a batch of 50 terms: its CSV and page, the history
// and the dashboard. A fifth of the terms match at each site, and in each batch
// a count changes at every twentieth site.
func BenchmarkReportFolder(b *testing.B) {
	var terms []string
	for i := range 50 {
		terms = append(terms, fmt.Sprint("term ", i))
	}
	for _, sites := range []int{1, 300, 3000} {
		b.Run(fmt.Sprint("sites=", sites), func(b *testing.B) {
			dir, last := b.TempDir(), make([]urltrack.Result, sites)
			folder := must(report.OpenFolder(dir))
			defer folder.Close()
			folder.Keep = 2
			var least time.Duration
			for n := 1; n <= 20; n++ {
				batch := urltrack.Batch{Number: n, Start: time.Now(), Terms: terms}
				for site := range sites {
					r := urltrack.Result{
						URL: fmt.Sprint("https://example.com/shop/", site), Time: batch.Start,
						Previous: last[site].Counts, Counts: urltrack.Counts{}, Matches: map[string][]urltrack.Excerpt{},
					}
					for i := site % 5; i < len(terms); i += 5 {
						r.Counts[terms[i]] = 1
						r.Matches[terms[i]] = []urltrack.Excerpt{{Text: terms[i], Context: "a few words that come before " + terms[i] + " and a few that follow it"}}
					}
					r.Counts[terms[site%5]] += (n + site) / 20
					batch.Results = append(batch.Results, r)
				}
				last = batch.Results
				took := inProcess(func() {
					if err := folder.Save(batch); err != nil {
						b.Fatal(err)
					}
				}).cpu
				if n <= 15 || took < least {
					least = took
				}
			}
			b.ReportMetric(least.Seconds()*1000, "cpu-ms")
			b.ReportMetric(float64(must(os.Stat(filepath.Join(dir, "index.html"))).Size())/1e6, "dashboard-MB")
		})
	}
}

// BenchmarkCrawlAPI crawls a generated site through the library, each kind of
// answer of the API, and the form.
func BenchmarkCrawlAPI(b *testing.B) {
	for _, pages := range []int{1, 2_000, 20_000} {
		b.Run(fmt.Sprint("pages=", pages), func(b *testing.B) {
			site, crawler := generatedSite(b, pages, 0), urltrack.Crawler{Client: new(urltrack.Client)}
			server := httptest.NewServer(&crawlapi.Handler{Crawler: crawler})
			defer server.Close()
			// get returns the address that the answer came from, and whether the crawl was still under way.
			get := func(url string) (string, bool) {
				answer, err := http.Get(url)
				if err != nil || answer.StatusCode != http.StatusOK {
					b.Fatal(answer, err)
				}
				defer answer.Body.Close()
				return answer.Request.URL.String(), bytes.Contains(must(io.ReadAll(answer.Body)), []byte(`id="progress"`))
			}
			api := func(query string) func() { return func() { get(server.URL + "/api/v1/crawler?url=" + site + query) } }
			for _, way := range []struct {
				name  string
				crawl func()
			}{
				{"library", func() { must(crawler.Crawl(b.Context(), site)) }},
				{"json", api("")}, {"html", api("&format=html")}, {"pages", api("&format=pages")}, {"check", api("&check=1&format=links")},
				{"form", func() {
					for url, running := server.URL+"/?depth=-1&max_pages=-1&url="+site, true; running; {
						url, running = get(url)
					}
				}},
			} {
				b.ReportMetric(race(2, func() cost { return inProcess(way.crawl) })[0].cpu.Seconds()*1000, way.name+"-cpu-ms")
			}
		})
	}
}
