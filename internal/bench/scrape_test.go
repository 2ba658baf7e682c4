//go:build unix

package bench

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gocolly/colly/v2"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testmanual"
)

// scrapeSelectors are one that names only an element, and one that looks at its neighbours.
var scrapeSelectors = []struct{ name, css string }{
	{"simple", "h2"},
	{"complex", "div p:not(:first-child) > a[href*='.html'], table tr:nth-child(2) td"},
}

// newCollector returns colly at its best, with as many connections as a Client has.
func newCollector(b *testing.B) *colly.Collector {
	c := colly.NewCollector(colly.Async(), colly.MaxBodySize(0))
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: 8})
	if err := c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: 8}); err != nil {
		b.Fatal(err)
	}
	return c
}

// A haul is what a scrape found.
type haul struct{ pages, elements, textBytes atomic.Int64 }

func scrape(b *testing.B, start, css string) *haul {
	found := new(haul)
	crawler := urltrack.Crawler{MaxDepth: urltrack.NoLimit, MaxPages: urltrack.NoLimit, IgnoreRobots: true}
	crawler.OnPage = func(p *urltrack.Page) error {
		found.pages.Add(1)
		for _, e := range p.Select(css) {
			found.elements.Add(1)
			found.textBytes.Add(int64(len(e.Text())))
		}
		return nil
	}
	must(crawler.Crawl(b.Context(), start))
	return found
}

// collyScrape resolves each link once for each folder, which its manual does not suggest.
func collyScrape(b *testing.B, start, css string) *haul {
	found, c := new(haul), newCollector(b)
	var seen sync.Map
	c.OnHTML("html", func(*colly.HTMLElement) { found.pages.Add(1) })
	c.OnHTML(css, func(e *colly.HTMLElement) {
		found.elements.Add(1)
		found.textBytes.Add(int64(len(e.Text)))
	})
	c.OnHTML("a[href], area[href]", func(e *colly.HTMLElement) {
		href, _, _ := strings.Cut(e.Attr("href"), "#")
		path := e.Request.URL.Path
		if _, repeated := seen.LoadOrStore([2]string{path[:strings.LastIndexByte(path, '/')+1], href}, true); repeated || href == "" {
			return
		}
		if link := e.Request.AbsoluteURL(href); strings.HasPrefix(link, start) {
			_ = e.Request.Visit(link) // fails for a page already visited
		}
	})
	must(0, c.Visit(start))
	c.Wait()
	return found
}

// BenchmarkScrape crawls each manual and takes the text of what a selector matches, in CPU time, beside colly.
func BenchmarkScrape(b *testing.B) {
	for _, site := range docSites {
		for _, selector := range scrapeSelectors {
			b.Run(site.name+"/"+selector.name, func(b *testing.B) {
				start := serve(b, site.dir) + "/"
				var ours, theirs *haul
				best := race(2,
					func() cost { return inProcess(func() { ours = scrape(b, start, selector.css) }) },
					func() cost { return inProcess(func() { theirs = collyScrape(b, start, selector.css) }) })
				b.ReportMetric(best[0].cpu.Seconds(), "cpu-s")
				b.ReportMetric(float64(best[1].cpu)/float64(best[0].cpu), "x-colly")
				b.ReportMetric(float64(ours.pages.Load()), "pages")
				b.ReportMetric(float64(theirs.pages.Load()), "colly-pages")
				b.ReportMetric(float64(ours.elements.Load())/float64(theirs.elements.Load()), "elements/colly's")
			})
		}
	}
}

// BenchmarkBatchWithSelector is one batch of 1,000 pages that counts 20 terms in
// a small and in a large part of each, in CPU time, beside colly.
func BenchmarkBatchWithSelector(b *testing.B) {
	pages := docPages(b, 1000)
	terms := pages.terms(20)
	pages.words = nil
	for _, selector := range []struct{ name, css string }{{"headings", "title, h1, h2"}, {"paragraphs", "title, p"}, {"body", "body"}} {
		b.Run(selector.name, func(b *testing.B) {
			sites := slices.Clone(pages.urls)
			for i := range sites {
				sites[i] += " | " + selector.css
			}
			fetcher := func() {
				counter := must(urltrack.NewTermCounter(terms, urltrack.TermOptions{}))
				must((&urltrack.PeriodicFetcher{Sites: sites, Counter: counter, Fetchers: 8}).Fetch(b.Context()))
			}
			peer := func() {
				var matches atomic.Int64
				c := newCollector(b)
				c.OnHTML(selector.css, func(e *colly.HTMLElement) {
					text := strings.ToLower(strings.Join(strings.Fields(e.Text), " "))
					for _, term := range terms {
						matches.Add(int64(strings.Count(text, term)))
					}
				})
				for _, url := range pages.urls {
					must(0, c.Visit(url))
				}
				c.Wait()
			}
			best := race(2, func() cost { return inProcess(fetcher) }, func() cost { return inProcess(peer) })
			b.ReportMetric(best[0].cpu.Seconds(), "cpu-s")
			b.ReportMetric(float64(best[1].cpu)/float64(best[0].cpu), "x-colly")
		})
	}
}

// BenchmarkMarkdown gives the CPU time for a megabyte of each manual's HTML.
func BenchmarkMarkdown(b *testing.B) {
	for _, manual := range testmanual.All {
		b.Run(manual.Name, func(b *testing.B) {
			var bodies [][]byte
			var size float64
			for _, body := range manual.Pages(b, 200) {
				bodies, size = append(bodies, body), size+float64(len(body))
			}
			best := race(2, func() cost {
				return inProcess(func() {
					for _, body := range bodies {
						(&urltrack.Page{URL: "https://example.com/manual/", Body: body}).Markdown()
					}
				})
			})
			b.ReportMetric(best[0].cpu.Seconds()*1000/(size/1e6), "cpu-ms/MB")
		})
	}
}
