package bench

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/idna"
	"mvdan.cc/xurls/v2"

	"github.com/urltrack/urltrack"
)

// rgAndAwk counts the hosts in the file $1, with none of our rules to slow it.
const rgAndAwk = `rg -aoNi --no-unicode 'https?://[a-z0-9._-]+' "$1" |
	mawk -F/ '{n[tolower($3)]++} END {for (h in n) print h, n[h]}'`

// A corpus is a script that prints one kind of text.
type corpus struct{ name, needs, script string }

var corpora = []corpus{
	{"package-index", "apt-cache", `apt-cache dumpavail`},
	{"html", "/usr/share/doc/python3.11/html", `find /usr/share/doc/{python3.11,postgresql-doc-15,sqlite3,apache2-doc} -name '*.html' -type f -exec cat {} +`},
	{"json", "zstd", `cd "$(go env GOROOT)"; find . -name '*.json' -exec cat {} +; find . -name '*.json.zst' -exec zstd -dc {} +`},
	{"binaries", "go", `cat "$(go env GOTOOLDIR)"/*`},
	{"go-source", "go", `find "$(go env GOROOT)/src" -name '*.go' -type f -exec cat {} +`},
	{"access-log", "mawk", `mawk 'BEGIN {for (i = 0; i < 200000; i++) printf "192.0.2.%d - - [02/Jan/2027:09:14:%02d +0000] \"GET /s?q=caf%%C3%%A9+%d HTTP/1.1\" 200 5120 \"https://www.site%d.example:8443/p/%d\" \"Mozilla/5.0 (X11; Linux x86_64)\"\n", i%250, i%60, i, i*i%5003, i}'`},
	{"container-log", "mawk", `mawk 'BEGIN {for (i = 0; i < 200000; i++) printf "{\"log\":\"GET https://www.site%d.example/p/%d 200 5120 in 12 ms%s\",\"stream\":\"stdout\",\"time\":\"2027-01-02T09:14:03.123456789Z\"}\n", i*i%5003, i, i%10000 ? "\\n" : ""}'`},
	{"million-hosts", "mawk", `mawk 'BEGIN {for (i = 0; i < 1000000; i++) printf "%d,https://www.site%d.example/about/index.html,200,text/html,2027-01-02T09:14:03Z,The title of the page\n", i, i*7919%1000003}'`},
	{"international", "mawk", `mawk 'BEGIN {for (i = 0; i < 200000; i++) printf "Подробнее на сайте https://пример%d.рф/новости и 请看https://www.例子%d.中国/页面，或 https://bücher%d.example/ heute.\n", i%1000, i%997, i%991}'`},
}

// text returns the corpus, repeated or cut to size bytes.
func (c corpus) text(b *testing.B, size int) []byte {
	need(b, c.needs)
	text := shell(b, c.script).stdout
	if len(text) == 0 {
		b.Skipf("nothing from %s", c.script)
	}
	return bytes.Repeat(text, size/len(text)+1)[:size]
}

// BenchmarkHosts times the whole sniffer command on one large file of each kind.
func BenchmarkHosts(b *testing.B) {
	const size = 400 << 20
	need(b, "rg", "mawk")
	sniffer := example(b, "sniffer")
	for _, c := range corpora {
		b.Run(c.name, func(b *testing.B) {
			in, out := b.TempDir(), b.TempDir()
			file := filepath.Join(in, "input")
			if err := os.WriteFile(file, c.text(b, size), 0o666); err != nil {
				b.Fatal(err)
			}
			best := race(3,
				func() cost { return run(b, sniffer, "-p", in, "-o", out, "-once", "-fresh", "-q") },
				func() cost { return shell(b, rgAndAwk, file) },
				func() cost { return run(b, "dd", "if="+file, "of=/dev/null", "bs=128k") })
			b.ReportMetric(size/1e6/best[0].cpu.Seconds(), "MB/s")
			b.ReportMetric(size/1e6/best[1].cpu.Seconds(), "peer-MB/s")
			b.ReportMetric(best[1].cpu.Seconds()/best[0].cpu.Seconds(), "x-peer")
			b.ReportMetric(size/1e6/best[2].cpu.Seconds(), "bare-read-MB/s")
			b.ReportMetric(best[0].residentMB, "resident-MB")
		})
	}
}

// BenchmarkExtractor times the library calls beside xurls, and checks that we find the hosts it does.
func BenchmarkExtractor(b *testing.B) {
	const size = 16 << 20
	peer := must(xurls.StrictMatchingScheme(`https?://`))
	for _, c := range corpora {
		b.Run(c.name, func(b *testing.B) {
			text := c.text(b, size)
			var counts urltrack.Counts
			var matches [][]byte
			countTime := fastest(3, func() { counts = must(urltrack.HostExtractor{}.Count(bytes.NewReader(text))) })
			urlsTime := fastest(3, func() {
				for url, err := range (urltrack.HostExtractor{}).URLs(bytes.NewReader(text)) {
					must(url, err)
				}
			})
			peerTime := fastest(1, func() { matches = peer.FindAll(text, -1) })

			valid, found := validHosts(matches), 0
			for host := range valid {
				if counts[host] > 0 {
					found++
				} else if testing.Verbose() {
					fmt.Printf("only xurls finds %s in %.100q\n", host, valid[host])
				}
			}
			b.ReportMetric(size/1e6/countTime.Seconds(), "Count-MB/s")
			b.ReportMetric(size/1e6/urlsTime.Seconds(), "URLs-MB/s")
			b.ReportMetric(size/1e6/peerTime.Seconds(), "xurls-MB/s")
			b.ReportMetric(float64(len(valid)), "xurls-hosts")
			b.ReportMetric(float64(found), "of-them-found")
		})
	}
}

// BenchmarkShortLine times Count on one line of a log.
func BenchmarkShortLine(b *testing.B) {
	const line, calls = "GET https://www.example.com/a/b?c=1 200 5120\n", 200_000
	r := strings.NewReader(line)
	count := func() {
		r.Reset(line)
		must(urltrack.HostExtractor{}.Count(r))
	}
	took := fastest(5, func() {
		for range calls {
			count()
		}
	})
	b.ReportMetric(float64(took.Nanoseconds())/calls, "ns/line")
	b.ReportMetric(testing.AllocsPerRun(100, count), "allocs/line")
}

// BenchmarkCores times Count on one large file, on all cores and on one, in wall time.
func BenchmarkCores(b *testing.B) {
	const size = 400 << 20
	for _, c := range corpora {
		if c.name != "access-log" && c.name != "go-source" {
			continue
		}
		b.Run(c.name, func(b *testing.B) {
			name := filepath.Join(b.TempDir(), "input")
			if err := os.WriteFile(name, c.text(b, size), 0o666); err != nil {
				b.Fatal(err)
			}
			var split, whole urltrack.Counts
			count := func(counts *urltrack.Counts, as func(*os.File) io.Reader) time.Duration {
				return fastest(5, func() {
					file := must(os.Open(name))
					defer file.Close()
					*counts = must(urltrack.HostExtractor{}.Count(as(file)))
				})
			}
			all := count(&split, func(f *os.File) io.Reader { return f })
			one := count(&whole, func(f *os.File) io.Reader { return struct{ io.Reader }{f} })
			if !maps.Equal(split, whole) {
				b.Error("the counts differ")
			}
			b.ReportMetric(size/1e6/all.Seconds(), "MB/s")
			b.ReportMetric(one.Seconds()/all.Seconds(), "x-one-core")
		})
	}
}

var dnsLog = corpus{"dns-log", "mawk", `mawk 'BEGIN {for (i = 0; i < 200000; i++) printf "Jan  2 09:14:%02d dnsmasq[811]: query[A] cdn.site%d.%s from 192.0.2.%d\n", i%60, i*i%5003, i%3 ? "com" : "de", i%250}'`}

// BenchmarkURLsCommand times the urls command beside rg -o, which has none of its rules, in CPU time.
func BenchmarkURLsCommand(b *testing.B) {
	const size = 100 << 20
	need(b, "rg")
	urls := example(b, "urls")
	for _, job := range []struct {
		corpus
		flag, pattern string
	}{
		{corpora[0], "-bare=false", `https?://[^\s"'<>]+`},
		{corpora[5], "-bare=false", `https?://[^\s"'<>]+`},
		{dnsLog, "-bare", `\b([a-z0-9-]+\.)+[a-z]{2,}\b`},
	} {
		b.Run(job.name, func(b *testing.B) {
			file := filepath.Join(b.TempDir(), "input")
			if err := os.WriteFile(file, job.text(b, size), 0o666); err != nil {
				b.Fatal(err)
			}
			best := race(3,
				func() cost { return run(b, urls, job.flag, file) },
				func() cost { return run(b, "rg", "-aoNi", "--no-unicode", job.pattern, file) })
			b.ReportMetric(size/1e6/best[0].cpu.Seconds(), "MB/s")
			b.ReportMetric(best[1].cpu.Seconds()/best[0].cpu.Seconds(), "x-peer")
		})
	}
}

// validHosts maps each dotted host that IDNA accepts to one of the URLs that name it.
func validHosts(urls [][]byte) map[string][]byte {
	valid := map[string][]byte{}
	strict := idna.New(idna.MapForLookup(), idna.VerifyDNSLength(true))
	for _, raw := range urls {
		if u, err := url.Parse(string(raw)); err == nil {
			if host, err := strict.ToASCII(strings.TrimSuffix(u.Hostname(), ".")); err == nil && strings.Contains(host, ".") {
				valid[host] = raw
			}
		}
	}
	return valid
}

func fastest(rounds int, work func()) time.Duration {
	return race(rounds, func() cost {
		start := time.Now()
		work()
		return cost{wall: time.Since(start)}
	})[0].wall
}
