package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// clusterExample compiles one of the cluster's commands.
func clusterExample(b *testing.B, name string) string {
	return build(b, "../../cluster", "./examples/"+name)
}

// onEachDatabase runs a benchmark on a new SQLite file, and on a new PostgreSQL
// server with the default settings, which flush each commit to disk.
func onEachDatabase(b *testing.B, benchmark func(b *testing.B, dsn string)) {
	b.Run("sqlite", func(b *testing.B) { benchmark(b, filepath.Join(b.TempDir(), "urltrack.db")) })
	b.Run("postgres", func(b *testing.B) { benchmark(b, postgresURL(startPostgres(b))) })
}

// BenchmarkClusterCrawl sets one worker beside the in-memory crawler, on sites
// without latency. Both have their default flags, and must print the same.
func BenchmarkClusterCrawl(b *testing.B) {
	crawl, crawler := clusterExample(b, "crawl"), example(b, "crawler")
	for _, site := range []struct {
		name  string
		serve func(*testing.B) string
	}{
		{"generated", func(b *testing.B) string { return generatedSite(b, 20_000, 0) }},
		{"postgresql-manual", func(b *testing.B) string { return serve(b, docSites[0].dir) + "/index.html" }},
		{"apache-manual", func(b *testing.B) string { return serve(b, docSites[3].dir) + "/index.html" }},
	} {
		b.Run(site.name, func(b *testing.B) {
			url := site.serve(b)
			onEachDatabase(b, func(b *testing.B, dsn string) {
				durable, inMemory := run(b, crawl, "-db", dsn, url), run(b, crawler, url)
				if !bytes.Equal(durable.stdout, inMemory.stdout) {
					b.Fatal("the trees differ")
				}
				b.ReportMetric(answered(durable)/durable.wall.Seconds(), "pages/s")
				b.ReportMetric(answered(inMemory)/inMemory.wall.Seconds(), "in-memory-pages/s")
			})
		})
	}
}

// BenchmarkClusterWorkers compares three workers with one when each answer takes
// 100 ms, and PerHost is no limit.
func BenchmarkClusterWorkers(b *testing.B) {
	crawl := clusterExample(b, "crawl")
	onEachDatabase(b, func(b *testing.B, dsn string) { threeAgainstOne(b, crawl, dsn, 4000, 100*time.Millisecond) })
}

// BenchmarkClusterDistant does the same with PostgreSQL 5 ms away, also on a site
// that answers at once, where the database alone sets the pace.
func BenchmarkClusterDistant(b *testing.B) {
	crawl := clusterExample(b, "crawl")
	for _, site := range []struct {
		pages   int
		latency time.Duration
	}{{30_000, 0}, {7000, 100 * time.Millisecond}} {
		b.Run(fmt.Sprint("site=", site.latency), func(b *testing.B) {
			threeAgainstOne(b, crawl, postgresURL(delayed(b, startPostgres(b), 5*time.Millisecond)), site.pages, site.latency)
		})
	}
}

// threeAgainstOne times the workers alone, and then checks the tree.
func threeAgainstOne(b *testing.B, crawl, dsn string, pages int, latency time.Duration) {
	speed := func(workers int) float64 {
		url, start := generatedSite(b, pages, latency), time.Now()
		var running sync.WaitGroup
		for range workers {
			running.Go(func() {
				if out, err := exec.Command(crawl, "-db", dsn, "-per-host", "100", "-format", "none", url).CombinedOutput(); err != nil {
					b.Errorf("%v\n%s", err, out)
				}
			})
		}
		running.Wait()
		took := time.Since(start)
		if found := answered(run(b, crawl, "-db", dsn, url)); found != float64(pages) {
			b.Errorf("found %v pages", found)
		}
		return float64(pages) / took.Seconds()
	}
	run(b, crawl, "-db", dsn, generatedSite(b, 1, 0)) // creates the tables
	one, three := speed(1), speed(3)
	b.ReportMetric(one, "one-pages/s")
	b.ReportMetric(three, "three-pages/s")
	b.ReportMetric(three/one, "x-one")
}

// BenchmarkClusterScale shows a worker's speed and memory as a site grows, and
// what it then takes to print the tree.
func BenchmarkClusterScale(b *testing.B) {
	crawl := clusterExample(b, "crawl")
	for _, pages := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint("pages=", pages), func(b *testing.B) {
			onEachDatabase(b, func(b *testing.B, dsn string) {
				argv := []string{crawl, "-db", dsn, "-max-pages", "-1", generatedSite(b, pages, 0)}
				work := run(b, append(argv, "-format", "none")...)
				tree := run(b, argv...)
				if answered(tree) != float64(pages) {
					b.Fatalf("found %v pages", answered(tree))
				}
				b.ReportMetric(float64(pages)/work.wall.Seconds(), "pages/s")
				b.ReportMetric(work.residentMB, "worker-MB")
				b.ReportMetric(tree.wall.Seconds(), "tree-s")
				b.ReportMetric(tree.residentMB, "tree-MB")
				if file, err := os.Stat(dsn); err == nil {
					b.ReportMetric(float64(file.Size())/float64(pages), "disk-B/page")
				}
			})
		})
	}
}

// BenchmarkClusterFetch times one batch with its reports, beside the in-memory fetcher.
func BenchmarkClusterFetch(b *testing.B) {
	fetch, fetcher := clusterExample(b, "fetch"), example(b, "fetcher")
	for _, sites := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("sites=", sites), func(b *testing.B) {
			dir, page := b.TempDir(), strings.TrimSuffix(generatedSite(b, sites, 0), "0")
			var list strings.Builder
			for i := range sites {
				list.WriteString(page + strconv.Itoa(i) + "\n")
			}
			for name, text := range map[string]string{"Sites.txt": list.String(), "Search.txt": "link\npage\n", "conf": "NUM_FETCH=8\n"} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
					b.Fatal(err)
				}
			}
			onEachDatabase(b, func(b *testing.B, dsn string) {
				durable := run(b, fetch, "-db", dsn, "-o", b.TempDir(), "-batches", "1", filepath.Join(dir, "conf"))
				inMemory := run(b, fetcher, "-o", b.TempDir(), "-batches", "1", filepath.Join(dir, "conf"))
				b.ReportMetric(float64(sites)/durable.wall.Seconds(), "sites/s")
				b.ReportMetric(float64(sites)/inMemory.wall.Seconds(), "in-memory-sites/s")
				b.ReportMetric(durable.residentMB, "MB")
			})
		})
	}
}
