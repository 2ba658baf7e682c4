//go:build unix

package bench

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

const pythonManual = "/usr/share/doc/python3.11/html"

func manualPage(b *testing.B, name string) *urltrack.Page {
	need(b, pythonManual)
	return &urltrack.Page{Header: http.Header{"Content-Type": {"text/html"}}, Body: must(os.ReadFile(filepath.Join(pythonManual, name)))}
}

// BenchmarkExpressions counts 500 expressions in 160 KB of text, in CPU time,
// beside rg with the same patterns.
func BenchmarkExpressions(b *testing.B) {
	need(b, "rg")
	text := strings.ToValidUTF8(strings.Join(manualPage(b, "library/stdtypes.html").Blocks(), "\n")[:160_000], "")
	var words []string
	for _, word := range searchWord.FindAllString(strings.ToLower(text), -1) {
		if len(words) < 1000 && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	for name, pattern := range map[string]func(int) string{
		"words":        func(i int) string { return `\b` + words[2*i] + `\w*` },
		"alternations": func(i int) string { return `\b(` + words[2*i] + `|` + words[2*i+1] + `)\w*` },
	} {
		b.Run(name, func(b *testing.B) {
			var terms, patterns []string
			for i := range 500 {
				terms, patterns = append(terms, "re:"+pattern(i)), append(patterns, pattern(i))
			}
			textFile, patternFile := filepath.Join(b.TempDir(), "text"), filepath.Join(b.TempDir(), "patterns")
			for file, content := range map[string]string{textFile: text, patternFile: strings.Join(patterns, "\n")} {
				if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
					b.Fatal(err)
				}
			}
			counter := must(urltrack.NewTermCounter(terms, urltrack.TermOptions{}))
			var counts urltrack.Counts
			best := race(10,
				func() cost { return inProcess(func() { counts = must(counter.Count(strings.NewReader(text))) }) },
				// rg is at its fastest with Go's \b and \w, counting only the lines that match.
				func() cost { return run(b, "rg", "--no-unicode", "-i", "--count", "-f", patternFile, textFile) })
			matches := 0
			for _, n := range counts {
				matches += n
			}
			b.ReportMetric(float64(matches), "matches")
			b.ReportMetric(best[0].cpu.Seconds()*1000, "cpu-ms")
			b.ReportMetric(best[1].cpu.Seconds()*1000, "rg-cpu-ms")
			b.ReportMetric(float64(best[1].cpu)/float64(best[0].cpu), "x-rg")
		})
	}
}

// BenchmarkPage reads a page of about 750 KB. Run it without -benchtime 1x.
func BenchmarkPage(b *testing.B) {
	page := manualPage(b, "library/os.html")
	for name, read := range map[string]func(){
		"Title": func() { page.Title() }, "Text": func() { page.Text() }, "Blocks": func() { page.Blocks() },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				read()
			}
		})
	}
}

// BenchmarkTermsInALine counts three terms in one short line. Run it without -benchtime 1x.
func BenchmarkTermsInALine(b *testing.B) {
	counter := must(urltrack.NewTermCounter([]string{"on sale", "sold out", "error"}, urltrack.TermOptions{}))
	var line strings.Reader
	b.ReportAllocs()
	for b.Loop() {
		line.Reset("2026-05-04 12:00:00 Tickets for the late show are on sale now")
		must(counter.Count(&line))
	}
}

// BenchmarkSlowSites is one batch, with the defaults, of 200 hosts that each take
// 100 ms to answer, in wall time, beside curl -Z.
func BenchmarkSlowSites(b *testing.B) {
	need(b, "curl")
	var urls []string
	for range 200 {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(100 * time.Millisecond)
			_, _ = io.WriteString(w, "<p>On sale")
		}))
		defer server.Close()
		urls = append(urls, server.URL)
	}
	counter := must(urltrack.NewTermCounter([]string{"sale"}, urltrack.TermOptions{}))
	best := race(3,
		func() cost {
			return inProcess(func() {
				for _, r := range must((&urltrack.PeriodicFetcher{Sites: urls, Counter: counter}).Fetch(b.Context())).Results {
					if r.Counts["sale"] != 1 {
						b.Fatal(r.URL, r.Err)
					}
				}
			})
		},
		func() cost {
			return run(b, append([]string{"curl", "-sZ", "--parallel-immediate", "--noproxy", "*"}, urls...)...)
		})
	b.ReportMetric(best[0].wall.Seconds(), "s")
	b.ReportMetric(best[1].wall.Seconds(), "curl-s")
}
