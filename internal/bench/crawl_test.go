package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

// crawlWith runs the crawler command without limits, unless flags set some, and returns a race's contender.
func crawlWith(b *testing.B, crawler, url string, flags ...string) func() cost {
	argv := append([]string{crawler, "-ignore-robots"}, flags...)
	for name, value := range map[string]string{"-per-host": "16", "-depth": "-1", "-max-pages": "-1"} {
		if !slices.Contains(flags, name) {
			argv = append(argv, name, value)
		}
	}
	return func() cost { return run(b, append(argv, url)...) }
}

// answered counts the pages that did not fail in the crawler's JSON.
func answered(c cost) float64 {
	return float64(bytes.Count(c.stdout, []byte(`{"url":`)) - bytes.Count(c.stdout, []byte(`"error":"`)))
}

// BenchmarkCrawlSites races the command against colly and wget2 on real sites,
// with 16 connections. Each side's speed is its own pages over its own time.
func BenchmarkCrawlSites(b *testing.B) {
	need(b, "wget2")
	crawler, colly := example(b, "crawler"), build(b, ".", "./collycrawl")
	overColly, overWget, overWgetCPU := 1.0, 1.0, 1.0
	for _, site := range docSites {
		b.Run(site.name, func(b *testing.B) {
			url := serve(b, site.dir) + "/index.html"
			const wget = `cd "$1" && wget2 -r -l 0 --max-threads 16 --no-robots --follow-tags a/href,area/href --delete-after --progress none "$2" 2>&1 | grep -c '^HTTP response 200'`
			costs := race(5, crawlWith(b, crawler, url),
				func() cost { return run(b, colly, url) },
				func() cost { return shell(b, wget, b.TempDir(), url) })
			speed := func(c cost) float64 {
				return must(strconv.ParseFloat(strings.TrimSpace(string(c.stdout)), 64)) / c.wall.Seconds()
			}
			ours := answered(costs[0]) / costs[0].wall.Seconds()
			b.Logf("pages: urltrack %v, colly %s, wget2 %s", answered(costs[0]), bytes.TrimSpace(costs[1].stdout), bytes.TrimSpace(costs[2].stdout))
			b.ReportMetric(ours, "pages/s")
			b.ReportMetric(ours/speed(costs[1]), "x-colly")
			b.ReportMetric(ours/speed(costs[2]), "x-wget2")
			inCPU := ours / speed(costs[2]) * (costs[2].cpu.Seconds() / costs[2].wall.Seconds()) / (costs[0].cpu.Seconds() / costs[0].wall.Seconds())
			b.ReportMetric(inCPU, "x-wget2-cpu")
			overWgetCPU *= inCPU
			overColly, overWget = overColly*ours/speed(costs[1]), overWget*ours/speed(costs[2])
		})
	}
	b.Run("geometric-mean", func(b *testing.B) {
		b.ReportMetric(math.Pow(overColly, 1/float64(len(docSites))), "x-colly")
		b.ReportMetric(math.Pow(overWget, 1/float64(len(docSites))), "x-wget2")
		b.ReportMetric(math.Pow(overWgetCPU, 1/float64(len(docSites))), "x-wget2-cpu")
	})
}

// BenchmarkCrawlTLS crawls the PostgreSQL manual over TLS and HTTP/2, with and without gzip.
func BenchmarkCrawlTLS(b *testing.B) {
	crawler, colly := example(b, "crawler"), build(b, ".", "./collycrawl")
	for _, gzip := range []string{"off", "on"} {
		b.Run("gzip-"+gzip, func(b *testing.B) {
			url, certFile := serveTLS(b, docSites[0].dir, "gzip "+gzip+";")
			b.Setenv("SSL_CERT_FILE", certFile)
			costs := race(3, crawlWith(b, crawler, url+"/index.html"), func() cost { return run(b, colly, url+"/index.html") })
			b.ReportMetric(answered(costs[0])/costs[0].wall.Seconds(), "pages/s")
			b.ReportMetric(costs[1].wall.Seconds()/costs[0].wall.Seconds(), "x-colly")
			b.ReportMetric(costs[1].cpu.Seconds()/costs[0].cpu.Seconds(), "x-colly-cpu")
		})
	}
}

// generatedSite serves pages that each have 2 links down a binary tree and 18 random ones.
func generatedSite(b *testing.B, pages int, latency time.Duration) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/page/"))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		time.Sleep(latency)
		page := fmt.Appendf(make([]byte, 0, 1024), "<!doctype html><title>Page %d</title>", n)
		random := rand.New(rand.NewPCG(uint64(n), 0))
		for i := range 20 {
			link := 2*n + 1 + i
			if i >= 2 {
				link = random.IntN(pages)
			}
			page = append(strconv.AppendInt(append(page, `<a href="/page/`...), int64(link%pages), 10), `">link</a>`...)
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(page)
	}))
	b.Cleanup(server.Close)
	return server.URL + "/page/0"
}

// BenchmarkCrawlScale shows time and memory as a site grows.
func BenchmarkCrawlScale(b *testing.B) {
	crawler := example(b, "crawler")
	for _, c := range []struct{ pages, depth int }{{10_000, -1}, {100_000, -1}, {100_000, 10}, {100_000, 1000}, {1_000_000, -1}} {
		b.Run(fmt.Sprintf("pages=%d,depth=%d", c.pages, c.depth), func(b *testing.B) {
			took := crawlWith(b, crawler, generatedSite(b, c.pages, 0), "-depth", strconv.Itoa(c.depth))()
			if answered(took) != float64(c.pages) {
				b.Fatalf("found %v pages", answered(took))
			}
			b.ReportMetric(float64(c.pages)/took.wall.Seconds(), "pages/s")
			b.ReportMetric(float64(took.cpu.Microseconds())/float64(c.pages), "cpu-µs/page")
			b.ReportMetric(took.residentMB, "MB")
		})
	}
}

// BenchmarkCrawlLatency shows how well 64 connections are kept busy when each answer takes 20 ms.
func BenchmarkCrawlLatency(b *testing.B) {
	const pages, connections, latency = 100_000, 64, 20 * time.Millisecond
	took := crawlWith(b, example(b, "crawler"), generatedSite(b, pages, latency), "-per-host", strconv.Itoa(connections))()
	speed := answered(took) / took.wall.Seconds()
	b.ReportMetric(speed, "pages/s")
	b.ReportMetric(100*speed*latency.Seconds()/connections, "%-of-possible")
}

// BenchmarkCrawlFormats times each output format on a tree of 50,000 pages.
func BenchmarkCrawlFormats(b *testing.B) {
	root := must(new(urltrack.Crawler).Crawl(b.Context(), generatedSite(b, 50_000, 0)))
	for _, format := range []struct {
		name  string
		write func(io.Writer, *urltrack.PageNode) error
	}{{"json", report.CrawlJSON}, {"tree", report.CrawlText}, {"sitemap", report.Sitemap}, {"html", report.CrawlHTML}} {
		b.Run(format.name, func(b *testing.B) {
			for b.Loop() {
				if err := format.write(io.Discard, root); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(50_000*float64(b.N)/b.Elapsed().Seconds(), "pages/s")
		})
	}
}

// BenchmarkCrawlInterfaces crawls one page, and the whole PostgreSQL manual,
// through the library, the command and the API.
func BenchmarkCrawlInterfaces(b *testing.B) {
	crawler, url := example(b, "crawler"), serve(b, docSites[0].dir)+"/index.html"
	server := exec.CommandContext(b.Context(), crawler, "-addr", "127.0.0.1:0", "-allow-private", "-per-host", "16")
	messages := bufio.NewReader(must(server.StderrPipe()))
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = server.Wait() })
	_, api, _ := strings.Cut(strings.TrimSpace(must(messages.ReadString('\n'))), "serving on ")

	timed := func(f func()) func() cost {
		return func() cost {
			start := time.Now()
			f()
			return cost{wall: time.Since(start)}
		}
	}
	for _, pages := range []int{1, 100_000} {
		b.Run(fmt.Sprint("max-pages=", pages), func(b *testing.B) {
			costs := race(5,
				timed(func() {
					must((&urltrack.Crawler{Client: &urltrack.Client{PerHost: 16}, MaxPages: pages}).Crawl(b.Context(), url))
				}),
				func() cost { return run(b, crawler, "-per-host", "16", "-max-pages", strconv.Itoa(pages), url) },
				timed(func() {
					answer, err := http.Get(fmt.Sprint(api, "/api/v1/crawler?max_pages=", pages, "&url=", url))
					if err != nil || answer.StatusCode != http.StatusOK {
						b.Fatal(answer, err)
					}
					defer answer.Body.Close()
					must(io.Copy(io.Discard, answer.Body))
				}))
			for i, name := range []string{"library", "command", "api"} {
				b.ReportMetric(costs[i].wall.Seconds()*1000, name+"-ms")
			}
		})
	}
}
