package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testweb"
)

// bytesWritten returns how much of the files in dir is not as it was, counting what was appended alone.
func bytesWritten(t *testing.T, dir string, before map[string]string) (n int) {
	for name, content := range filesIn(t, dir) {
		n += len(strings.TrimPrefix(content, before[name]))
	}
	return n
}

// Each batch is a run of its own, as under cron.
func TestAHugeBatchWritesOnlyItsNews(t *testing.T) {
	var changed atomic.Bool
	_, pipes := testweb.InMemory(t, testweb.Pages{"*": func(w http.ResponseWriter, r *http.Request) {
		price := "$499"
		if r.URL.Path == "/7" {
			http.NotFound(w, r)
			return
		} else if r.URL.Path == "/290" && changed.Load() {
			price = "$299"
		}
		testweb.HTML("<p>Some unchanging words: w1 w2 w3<p>"+price)(w, r)
	}})
	terms, sites, dir := []string{`re:\$\d+`}, []string(nil), t.TempDir()
	for i := range 300 {
		terms, sites = append(terms, fmt.Sprint("w", i%40)), append(sites, fmt.Sprint("https://site.test/", i))
	}
	run := func() (written int) {
		before := filesIn(t, dir)
		counter, err := urltrack.NewTermCounter(terms, urltrack.TermOptions{})
		f := &urltrack.PeriodicFetcher{Client: &urltrack.Client{Transport: pipes}, Sites: sites, Counter: counter, Diff: true}
		folder := openFolder(t, dir)
		folder.Keep = 2
		f.Resume(folder.Last())
		b, fetchErr := f.Fetch(t.Context())
		if err := errors.Join(err, fetchErr, folder.Save(b), folder.Close()); err != nil {
			t.Fatal(err)
		}
		want, _ := json.Marshal(b)
		if got, _ := json.Marshal(saveBatches(t, dir)); !bytes.Equal(got, want) {
			t.Errorf("batch %d is not the same when it is read back", b.Number)
		}
		return bytesWritten(t, dir, before)
	}
	run()
	for range 3 {
		if n := run(); n > 80<<10 {
			t.Errorf("a quiet batch wrote %d bytes", n)
		}
	}
	if n := strings.Count(readReport(t, dir, ".history.json"), "Some unchanging words: w1 w2 w3\\n"); n != 299 {
		t.Errorf("the text of 299 sites is stored %d times", n)
	}
	wantCSVs(t, dir, "1.csv", "3.csv", "4.csv")

	changed.Store(true)
	run()
	brief := regexp.MustCompile(`^.*\n.*last full batch is 1.csv\r\n` +
		`.*,,https://site.test/7,,HTTP 404.*\n.*,re:\S+,https://site.test/290,1,\r\n$`)
	if got := readReport(t, dir, "5.csv"); !brief.MatchString(got) || !strings.Contains(readReport(t, dir, "5.html"), `href="1.html"`) {
		t.Errorf("got the CSV:\n%s", got)
	}
	for _, name := range []string{"index.html", "sites-2.html"} {
		if !strings.Contains(readReport(t, dir, name), `data-counts="$499 → $299`) {
			t.Errorf("%s has no card with the price", name)
		}
	}
	run() // batch 5 is about to go, and with it the way from batch 1 to the present
	wantCSVs(t, dir, "5.csv", "6.csv")
	if n := strings.Count(readReport(t, dir, "6.csv"), "\n"); n != 1+300*41 {
		t.Errorf("the new full batch has %d lines", n)
	}
}

func TestAClockIsNothingToStoreAndNewOptionsMakeAFullBatch(t *testing.T) {
	var clock atomic.Int64
	_, pipes := testweb.InMemory(t, testweb.Pages{"*": func(w http.ResponseWriter, r *http.Request) {
		testweb.HTML(fmt.Sprint("<p>w1 w10", strings.Repeat("<p>A paragraph that stays as it is.", 9), "<p>At ", clock.Add(1)))(w, r)
	}})
	f, terms, dir := &urltrack.PeriodicFetcher{Client: &urltrack.Client{Transport: pipes}}, []string(nil), t.TempDir()
	for i := range 101 {
		terms, f.Sites = append(terms, fmt.Sprint("w", i)), append(f.Sites, fmt.Sprint("https://site.test/", i))
	}
	folder := openFolder(t, dir)
	defer folder.Close()
	var sizes []int
	for _, wholeWord := range []bool{false, false, true} {
		counter, err := urltrack.NewTermCounter(terms, urltrack.TermOptions{WholeWord: wholeWord})
		f.Counter = counter
		b, fetchErr := f.Fetch(t.Context())
		if err := errors.Join(err, fetchErr, folder.Save(b)); err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, len(readReport(t, dir, ".history.json")))
	}
	if added := sizes[1] - sizes[0]; added > 30*len(f.Sites) {
		t.Errorf("a quiet batch added %d bytes to the history", added)
	}
	brief, full := readReport(t, dir, "2.csv"), readReport(t, dir, "3.csv")
	if strings.Count(brief, "\n") != 2 || strings.Count(full, "\n") != 1+101*101 {
		t.Errorf("got %d bytes of CSV, and then %d", len(brief), len(full))
	}
}
