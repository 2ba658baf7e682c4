//go:build unix

package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/gocolly/colly/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/korean"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

// A pageList is pages of the documentation packages, served by nginx.
type pageList struct {
	urls    []string
	words   []string // of their text, with repeats
	bytes   int
	charset encoding.Encoding // if not UTF-8
}

var searchWord = regexp.MustCompile(`\pL{4,12}`)

// add adds n pages, evenly spread over those below dir. If it has fewer, they
// repeat under other URLs.
func (l *pageList) add(b *testing.B, dir string, n int) {
	b.Helper()
	base := serve(b, dir)
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(name, ".html") {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	for i := range n {
		name := names[i*len(names)/n]
		file := filepath.Join(dir, name)
		l.urls = append(l.urls, fmt.Sprintf("%s/%s?%d", base, name, i))
		l.bytes += int(must(os.Stat(file)).Size())
		if i%max(1, n/100) == 0 {
			page := urltrack.Page{Body: must(os.ReadFile(file))}
			l.words = append(l.words, searchWord.FindAllString(strings.ToLower(page.Text()), -1)...)
		}
	}
}

// docPages returns n pages, which are about 50 kB each.
func docPages(b *testing.B, n int) (l pageList) {
	for _, site := range docSites {
		if site.name == "python" {
			l.add(b, site.dir, n*2/5)
		} else {
			l.add(b, site.dir, n/5)
		}
	}
	return l
}

// terms draws n distinct terms from the pages' text, so that common words are
// likelier. Every second one is a pair of words.
func (l *pageList) terms(n int) (terms []string) {
	random, seen := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	for len(terms) < n {
		i := random.IntN(len(l.words) - 1)
		if term := strings.Join(l.words[i:i+1+len(terms)%2], " "); !seen[term] {
			terms, seen[term] = append(terms, term), true
		}
	}
	return terms
}

// inProcess returns the cost of work, with the garbage that it leaves.
func inProcess(work func()) cost {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC()
	start, before := time.Now(), cpu()
	work()
	return cost{wall: time.Since(start), cpu: cpu() - before}
}

func fetchAndCount(b *testing.B, urls, terms []string, opts urltrack.TermOptions) (batch urltrack.Batch, matches int) {
	fetcher := &urltrack.PeriodicFetcher{Sites: urls, Counter: must(urltrack.NewTermCounter(terms, opts)), Fetchers: 8}
	batch = must(fetcher.Fetch(b.Context()))
	for _, r := range batch.Results {
		if r.Err != nil {
			b.Fatal(r.URL, r.Err)
		}
		for _, n := range r.Counts {
			matches += n
		}
	}
	return batch, matches
}

// collyAndCount does the job the usual way, with as many connections.
func collyAndCount(b *testing.B, pages pageList, terms []string) int {
	var matches atomic.Int64
	c := colly.NewCollector(colly.Async(), colly.MaxBodySize(0))
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: 8})
	if err := c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: 8}); err != nil {
		b.Fatal(err)
	}
	c.OnError(func(_ *colly.Response, err error) { b.Error(err) })
	c.OnResponse(func(r *colly.Response) {
		if pages.charset != nil { // colly does not read <meta charset>
			r.Body = must(pages.charset.NewDecoder().Bytes(r.Body))
		}
		doc := must(goquery.NewDocumentFromReader(bytes.NewReader(r.Body)))
		doc.Find("script, style, template, noscript").Remove()
		text := strings.ToLower(strings.Join(strings.Fields(doc.Text()), " "))
		for _, term := range terms {
			matches.Add(int64(strings.Count(text, term)))
		}
	})
	for _, url := range pages.urls {
		if err := c.Visit(url); err != nil {
			b.Fatal(err)
		}
	}
	c.Wait()
	return int(matches.Load())
}

func raceBatch(b *testing.B, pages pageList, termCount, rounds int) {
	urls, terms := pages.urls, pages.terms(termCount)
	pages.words = nil
	var ours, theirs int
	best := race(rounds,
		func() cost {
			return inProcess(func() { _, ours = fetchAndCount(b, urls, terms, urltrack.TermOptions{}) })
		},
		func() cost { return inProcess(func() { theirs = collyAndCount(b, pages, terms) }) })
	b.ReportMetric(float64(pages.bytes)/1e6, "MB")
	b.ReportMetric(best[0].cpu.Seconds(), "cpu-s")
	b.ReportMetric(best[1].cpu.Seconds(), "colly-cpu-s")
	b.ReportMetric(float64(best[1].cpu)/float64(best[0].cpu), "x-colly")
	b.ReportMetric(float64(ours)/float64(theirs), "matches/colly's")
}

// BenchmarkBatch is one batch of 1,000 pages with 8 fetchers, in CPU time,
// beside colly, goquery and strings.Count.
func BenchmarkBatch(b *testing.B) {
	b.Run("20-terms", func(b *testing.B) { raceBatch(b, docPages(b, 1000), 20, 3) })
	b.Run("1000-terms", func(b *testing.B) { raceBatch(b, docPages(b, 1000), 1000, 2) })
	for _, language := range []string{"ja", "ko", "fr", "tr"} {
		b.Run(language, func(b *testing.B) {
			var pages pageList
			if language == "ko" {
				pages.charset = korean.EUCKR
			}
			pages.add(b, "/usr/share/doc/apache2-doc/manual/"+language, 1000)
			raceBatch(b, pages, 20, 2)
		})
	}
}

// BenchmarkBatchAlone times other options and sizes, through the library.
func BenchmarkBatchAlone(b *testing.B) {
	for _, c := range []struct {
		name         string
		sites, terms int
		format       string
		opts         urltrack.TermOptions
	}{
		{name: "20-terms", sites: 1000, terms: 20, format: "%s"},
		{name: "1000-terms", sites: 1000, terms: 1000, format: "%s"},
		{name: "10000-terms", sites: 1000, terms: 10_000, format: "%s"},
		{name: "10000-sites", sites: 10_000, terms: 20, format: "%s"},
		{name: "whole-word", sites: 1000, terms: 20, format: "%s", opts: urltrack.TermOptions{WholeWord: true}},
		{name: "raw-html", sites: 1000, terms: 20, format: "%s", opts: urltrack.TermOptions{RawHTML: true}},
		{name: "5-regexps", sites: 1000, terms: 5, format: `re:\d+ %ss?`},
	} {
		b.Run(c.name, func(b *testing.B) {
			pages := docPages(b, c.sites)
			terms := pages.terms(c.terms)
			for i := range terms {
				terms[i] = fmt.Sprintf(c.format, terms[i])
			}
			pages.words = nil
			best := race(3, func() cost { return inProcess(func() { fetchAndCount(b, pages.urls, terms, c.opts) }) })[0]
			b.ReportMetric(best.cpu.Seconds(), "cpu-s")
			b.ReportMetric(float64(pages.bytes)/1e6/best.cpu.Seconds(), "MB/cpu-s")
		})
	}
}

// BenchmarkFetcherCommand is the whole command with its reports: a first run, and
// a second in the same folder, to which every page answers 304. URLTRACK_FETCHER
// may name another build of it.
func BenchmarkFetcherCommand(b *testing.B) {
	fetcher := cmp.Or(os.Getenv("URLTRACK_FETCHER"), example(b, "fetcher"))
	for _, size := range []struct{ sites, terms int }{{5, 5}, {1000, 20}, {1000, 100}, {1000, 1000}, {10_000, 100}} {
		b.Run(fmt.Sprintf("%d-sites-%d-terms", size.sites, size.terms), func(b *testing.B) {
			pages, dir := docPages(b, size.sites), b.TempDir()
			for name, lines := range map[string][]string{
				"conf": {"NUM_FETCH=8", "NUM_PARSE=2"}, "Sites.txt": pages.urls, "Search.txt": pages.terms(size.terms),
			} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.Join(lines, "\n")), 0o666); err != nil {
					b.Fatal(err)
				}
			}
			for _, name := range []string{"first", "again"} {
				before := filesIn(filepath.Join(dir, "out"))
				c := run(b, fetcher, "-batches", "1", "-o", filepath.Join(dir, "out"), filepath.Join(dir, "conf"))
				b.ReportMetric(float64(writtenSince(before, filesIn(filepath.Join(dir, "out"))))/1e6, name+"-written-MB")
				b.ReportMetric(c.wall.Seconds(), name+"-s")
				b.ReportMetric(c.cpu.Seconds(), name+"-cpu-s")
				b.ReportMetric(c.residentMB, name+"-MB")
			}
		})
	}
}

func filesIn(dir string) map[string]fs.FileInfo {
	files := map[string]fs.FileInfo{}
	entries, _ := os.ReadDir(dir) // it may not be there yet
	for _, entry := range entries {
		files[entry.Name()] = must(entry.Info())
	}
	return files
}

// writtenSince returns the bytes of the files that are new or replaced, and of what was appended to the others.
func writtenSince(before, after map[string]fs.FileInfo) (n int64) {
	for name, info := range after {
		if n += info.Size(); os.SameFile(before[name], info) {
			n -= before[name].Size()
		}
	}
	return n
}

// BenchmarkReportHistory saves 210 batches of 1,000 sites by 100 terms. In each,
// 1% of the sites fail and 5% have a count that changes.
func BenchmarkReportHistory(b *testing.B) {
	pages := docPages(b, 1000)
	batch, _ := fetchAndCount(b, pages.urls, pages.terms(100), urltrack.TermOptions{})
	dir, good, random := b.TempDir(), slices.Clone(batch.Results), rand.New(rand.NewPCG(1, 2))
	folder := must(report.OpenFolder(dir))
	defer folder.Close()
	var times []time.Duration
	for batch.Number = 1; batch.Number <= 210; batch.Number++ {
		for i := range good {
			good[i].Previous = good[i].Counts
			switch luck := random.IntN(100); {
			case luck == 0:
				batch.Results[i] = urltrack.Result{URL: good[i].URL, Previous: good[i].Counts, Err: os.ErrDeadlineExceeded}
				continue
			case luck <= 5 && len(good[i].Counts) > 0:
				found := slices.Sorted(maps.Keys(good[i].Counts))
				good[i].Counts = maps.Clone(good[i].Counts)
				good[i].Counts[found[random.IntN(len(found))]]++
			}
			batch.Results[i] = good[i]
		}
		times = append(times, inProcess(func() {
			if err := folder.Save(batch); err != nil {
				b.Fatal(err)
			}
		}).cpu)
		os.Remove(filepath.Join(dir, fmt.Sprint(batch.Number, ".csv"))) // to spare the disk
	}
	for _, first := range []int{1, 101, 201} {
		b.ReportMetric(slices.Min(times[first-1:first+9]).Seconds()*1000, fmt.Sprintf("cpu-ms-at-%d", first))
	}
	b.ReportMetric(float64(must(os.Stat(filepath.Join(dir, "index.html"))).Size())/1e6, "dashboard-MB")
}
