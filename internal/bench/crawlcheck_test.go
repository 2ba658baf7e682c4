package bench

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkCheckSites races "crawler -check" against lychee, which is given the
// crawl's pages. Both leave other hosts alone.
func BenchmarkCheckSites(b *testing.B) {
	need(b, "lychee")
	crawler := example(b, "crawler")
	for _, site := range docSites {
		b.Run(site.name, func(b *testing.B) {
			url, list := serve(b, site.dir), filepath.Join(b.TempDir(), "pages")
			var pages bytes.Buffer
			for line := range bytes.Lines(run(b, crawler, "-format", "pages", url+"/index.html").stdout) {
				var page struct{ URL string }
				if err := json.Unmarshal(line, &page); err != nil {
					b.Fatal(err)
				}
				fmt.Fprintln(&pages, page.URL)
			}
			if err := os.WriteFile(list, pages.Bytes(), 0o600); err != nil {
				b.Fatal(err)
			}
			const ours = `"$1" -check -exclude "$2" "$3" || test $? -ge 3`
			const lychee = `lychee -n --include-fragments --include "$1" --exclude . --max-retries 0 --host-request-interval 0s --files-from "$2" || test $? = 2`
			costs := race(2,
				func() cost { return shell(b, ours, crawler, notStartingWith(url+"/"), url+"/index.html") },
				func() cost { return shell(b, lychee, "^"+regexp.QuoteMeta(url+"/"), list) })
			b.ReportMetric(float64(bytes.Count(costs[0].stdout, []byte("\n"))), "broken")
			b.ReportMetric(costs[0].cpu.Seconds(), "cpu-s")
			b.ReportMetric(costs[1].cpu.Seconds()/costs[0].cpu.Seconds(), "x-lychee-cpu")
		})
	}
}

// notStartingWith returns a regular expression for the texts that depart from a prefix.
func notStartingWith(prefix string) string {
	pattern := ""
	for i := len(prefix) - 1; i >= 0; i-- {
		if c := regexp.QuoteMeta(prefix[i : i+1]); pattern == "" {
			pattern = "[^" + c + "]"
		} else {
			pattern = "[^" + c + "]|" + c + "(?:" + pattern + ")"
		}
	}
	return "^(?:" + pattern + ")"
}

// BenchmarkCheckScale checks sites whose pages have 10 anchors, and 20 links to those of others.
func BenchmarkCheckScale(b *testing.B) {
	crawler := example(b, "crawler")
	for _, pages := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("pages=", pages), func(b *testing.B) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				n, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/articles/number-"))
				page, random := []byte("<!doctype html><title>An article</title>"), rand.New(rand.NewPCG(uint64(n), 0))
				for i := range 20 {
					link := (2*n + 1 + i) % pages
					if i >= 2 {
						link = random.IntN(pages)
					}
					page = fmt.Appendf(page, `<a href="/articles/number-%d#part-%[1]d-%d">link</a>`, link, i%10)
				}
				for i := range 10 {
					page = fmt.Appendf(page, `<h2 id="part-%d-%d">Part</h2>`, n, i)
				}
				_, _ = w.Write(page)
			}))
			b.Cleanup(server.Close)
			took := crawlWith(b, crawler, server.URL+"/articles/number-0", "-check", "-format", "json")()
			if answered(took) != float64(pages) {
				b.Fatalf("found %v pages", answered(took))
			}
			b.ReportMetric(float64(took.cpu.Microseconds())/float64(pages), "cpu-µs/page")
			b.ReportMetric(took.residentMB, "MB")
		})
	}
}

// BenchmarkCrawlFarAway crawls the PostgreSQL manual over TLS and HTTP/2, with each
// answer 30 ms late, beside wget2 with as many requests in flight.
func BenchmarkCrawlFarAway(b *testing.B) {
	need(b, "wget2", docSites[0].dir)
	crawler, files := example(b, "crawler"), os.DirFS(docSites[0].dir)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(30 * time.Millisecond)
		if page, err := fs.ReadFile(files, r.URL.Path[1:]); err != nil || r.ProtoMajor != 2 {
			http.NotFound(w, r)
		} else {
			http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(page))
		}
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	b.Cleanup(server.Close)
	certFile := filepath.Join(b.TempDir(), "cert.pem")
	if err := os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		b.Fatal(err)
	}
	b.Setenv("SSL_CERT_FILE", certFile)

	for _, inFlight := range []string{"8", "64"} {
		b.Run("in-flight="+inFlight, func(b *testing.B) {
			const wget = `cd "$1" && wget2 -r -l 0 --max-threads 1 --http2-request-window "$2" --ca-certificate "$3" --no-ocsp --no-robots ` +
				`--follow-tags a/href,area/href --delete-after --progress none "$4" 2>&1 | grep -c '^HTTP response 200'`
			url := server.URL + "/index.html"
			costs := race(1, crawlWith(b, crawler, url, "-per-host", inFlight), func() cost { return shell(b, wget, b.TempDir(), inFlight, certFile, url) })
			ours := answered(costs[0]) / costs[0].wall.Seconds()
			theirs := must(strconv.ParseFloat(strings.TrimSpace(string(costs[1].stdout)), 64)) / costs[1].wall.Seconds()
			b.ReportMetric(ours, "pages/s")
			b.ReportMetric(ours/theirs, "x-wget2")
		})
	}
}

// markdownTree copies the Markdown files of the modules that these benchmarks require, ten times over.
func markdownTree(b *testing.B) string {
	dir := b.TempDir()
	const script = `go list -m -f '{{.Dir}}' all | grep /pkg/mod/ | while read -r module; do
		mkdir -p "$1/0/${module##*/mod/}" && (cd "$module" && find . -name '*.md' | xargs -r cp --no-preserve=mode --parents -t "$1/0/${module##*/mod/}")
	done; for copy in 1 2 3 4 5 6 7 8 9; do cp -r "$1/0" "$1/$copy"; done`
	shell(b, script, dir)
	return dir
}

// markdownCopy turns a manual into Markdown files that link each other.
func markdownCopy(b *testing.B, crawler, site string) string {
	need(b, site)
	dir := b.TempDir()
	const script = `"$1" -offline -format markdown -o "$3" "$2" &&
		find "$3" -name '*.md' | xargs sed -i -E 's#https://folder.invalid(/[^ )]*)\.html#\1.md#g; s#https://folder.invalid##g'`
	shell(b, script, crawler, site, dir)
	return filepath.Join(dir, "folder.invalid")
}

// BenchmarkCheckFolders races "crawler -check -offline" against "lychee --offline" on folders.
func BenchmarkCheckFolders(b *testing.B) {
	need(b, "lychee")
	crawler := example(b, "crawler")
	check := func(b *testing.B, dir string) {
		const ours = `"$1" -check -offline "$2" || test $? -ge 3`
		const lychee = `lychee -n --offline --include-fragments --no-ignore --root-dir "$1" --extensions html,htm,md "$1" || test $? = 2`
		costs := race(2, func() cost { return shell(b, ours, crawler, dir) }, func() cost { return shell(b, lychee, dir) })
		b.ReportMetric(float64(bytes.Count(costs[0].stdout, []byte("\n"))), "broken")
		b.ReportMetric(costs[0].cpu.Seconds(), "cpu-s")
		b.ReportMetric(costs[0].residentMB, "MB")
		b.ReportMetric(costs[1].cpu.Seconds()/costs[0].cpu.Seconds(), "x-lychee-cpu")
	}
	for _, site := range docSites {
		b.Run(site.name, func(b *testing.B) {
			need(b, site.dir)
			check(b, site.dir)
		})
	}
	b.Run("readmes", func(b *testing.B) { check(b, markdownTree(b)) })
	for _, site := range docSites[:2] {
		b.Run(site.name+"-markdown", func(b *testing.B) { check(b, markdownCopy(b, crawler, site.dir)) })
	}
}
