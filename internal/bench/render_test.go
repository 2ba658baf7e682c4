//go:build linux

package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/render"
)

const renderTabs = 4

type shopItem struct {
	Name    string   `json:"name"`
	Related []int    `json:"related"`
	Reviews []string `json:"reviews"`
}

// reactShop builds testdata/render with Vite, serves it, and returns the URLs of its pages.
func reactShop(b *testing.B, pages int) []string {
	source, dist := must(filepath.Abs("testdata/render")), b.TempDir()
	vite := filepath.Join(source, "node_modules/.bin/vite")
	need(b, "chromium", "node", vite)
	run(b, vite, "build", source, "--outDir", dist, "--emptyOutDir")

	mux := http.NewServeMux()
	mux.HandleFunc("/assets/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		http.ServeFile(w, r, filepath.Join(dist, r.URL.Path))
	})
	mux.HandleFunc("/item/", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, filepath.Join(dist, "index.html")) })
	mux.HandleFunc("/api/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(shopItem{ // the browser may have left
			Name:    fmt.Sprint("Item ", id),
			Related: []int{(2*id + 1) % pages, (2*id + 2) % pages},
			Reviews: slices.Repeat([]string{strings.Repeat("It came on time and works well. ", 8)}, 40),
		})
	})
	server := httptest.NewServer(mux)
	b.Cleanup(server.Close)
	urls := make([]string, pages)
	for i := range urls {
		urls[i] = fmt.Sprint(server.URL, "/item/", i)
	}
	return urls
}

// BenchmarkRender reads 120 React pages with four tabs, beside Playwright waiting
// for networkidle. Each side's time includes starting its browser.
func BenchmarkRender(b *testing.B) {
	urls := reactShop(b, 120)

	start := time.Now()
	browser := &render.Browser{Tabs: renderTabs}
	client := &urltrack.Client{Render: browser}
	var filled, late atomic.Int64
	var pages errgroup.Group
	for _, url := range urls {
		pages.Go(func() error {
			page, err := client.Get(b.Context(), url)
			if err != nil {
				return err
			}
			filled.Add(int64(min(strings.Count(page.Text(), "See item"), 1)))
			late.Add(int64(strings.Count(page.Text(), "Late offer")))
			return nil
		})
	}
	must(0, pages.Wait())
	ours := time.Since(start).Seconds()
	must(0, browser.Close())

	var theirs, theirFilled, theirLate float64
	out := shell(b, `node testdata/render/playwright.js "$(command -v chromium)" "$@"`, append([]string{fmt.Sprint(renderTabs)}, urls...)...).stdout
	must(fmt.Sscan(string(out), &theirs, &theirFilled, &theirLate))
	b.Logf("of %d pages, those with their data: urltrack %d, Playwright %v; with the text of a 1.5 s timer: urltrack %d, Playwright %v",
		len(urls), filled.Load(), theirFilled, late.Load(), theirLate)
	b.ReportMetric(float64(len(urls))/ours, "pages/s")
	b.ReportMetric(theirs/ours, "x-playwright")
}

var pssLine = regexp.MustCompile(`(?m)^Pss:\s+(\d+)`)

// chromiumMB returns the memory of the processes whose command line names dir, with shared pages counted once.
func chromiumMB(dir string) (megabytes float64) {
	for _, process := range must(filepath.Glob("/proc/[0-9]*")) {
		if line, _ := os.ReadFile(process + "/cmdline"); strings.Contains(string(line), dir+"/") {
			rollup, _ := os.ReadFile(process + "/smaps_rollup") // it may have ended
			if m := pssLine.FindSubmatch(rollup); m != nil {
				megabytes += must(strconv.ParseFloat(string(m[1]), 64)) / 1024
			}
		}
	}
	return megabytes
}

// BenchmarkRenderMemory crawls 2,000 React pages, and gives the mean memory for each 400.
func BenchmarkRenderMemory(b *testing.B) {
	const pages, part, every = 2000, 400, 20
	urls := reactShop(b, pages)
	temp := must(os.MkdirTemp("", "r"))
	defer os.RemoveAll(temp)
	must(0, os.Chmod(temp, 0o755)) // under root, Chromium runs as another user
	b.Setenv("TMPDIR", temp)
	browser := &render.Browser{Tabs: renderTabs}
	defer browser.Close()

	var done int
	var chromium, heap [pages / part]float64
	crawler := urltrack.Crawler{Client: &urltrack.Client{Render: browser}, MaxDepth: urltrack.NoLimit, MaxPages: urltrack.NoLimit}
	crawler.OnPage = func(*urltrack.Page) error {
		if done%every == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap[done/part] += float64(stats.HeapAlloc) / (1 << 20) / (part / every)
			megabytes := chromiumMB(temp)
			if megabytes == 0 {
				return fmt.Errorf("no Chromium has its profile in %s", temp)
			}
			chromium[done/part] += megabytes / (part / every)
		}
		done++
		return nil
	}
	must(crawler.Crawl(b.Context(), urls[0]))
	if done != pages {
		b.Fatalf("crawled %d pages", done)
	}
	b.Logf("mean for each %d pages: Chromium %.0f MB, Go heap %.1f MB", part, chromium, heap)
	b.ReportMetric(chromium[len(chromium)-1]/chromium[0], "last/first")
}
