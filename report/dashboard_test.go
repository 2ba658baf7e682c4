package report_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

const down = -1

// watch returns batches as a fetcher would make them, an hour apart and ending now.
// A site is down in a batch where count gives that for its first term.
func watch(batches, sites int, terms []string, count func(batch, site, term int) int) (all []urltrack.Batch) {
	last := make([]urltrack.Result, sites)
	for n := 1; n <= batches; n++ {
		b := urltrack.Batch{Number: n, Start: time.Now().UTC().Add(time.Duration(n-batches) * time.Hour), Terms: terms}
		for site, before := range last {
			r := urltrack.Result{URL: fmt.Sprintf("https://shop%03d.example/", site), Time: b.Start, Previous: before.Counts}
			if before.Err != nil {
				r.Previous, r.DownSince = before.Previous, before.DownSince
				if r.DownSince.IsZero() {
					r.DownSince = before.Time
				}
			}
			if count(n, site, 0) == down {
				r.Err = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
			} else {
				r.Counts = urltrack.Counts{}
				for i, term := range terms {
					if c := count(n, site, i); c > 0 {
						r.Counts[term] = c
					}
				}
			}
			b.Results = append(b.Results, r)
		}
		last, all = b.Results, append(all, b)
	}
	return all
}

// oneCount returns a batch for each count of one term at one site.
func oneCount(counts ...int) []urltrack.Batch {
	return watch(len(counts), 1, []string{"sale"}, func(batch, _, _ int) int { return counts[batch-1] })
}

// chartsBySite returns the lines and bands of the charts on the sites' cards.
func chartsBySite(t *testing.T, dir string) (paths []string) {
	t.Helper()
	bySite, _, _ := strings.Cut(readReport(t, dir, "index.html"), `id="terms"`)
	for _, m := range regexp.MustCompile(` d="(.*?)"`).FindAllStringSubmatch(bySite, -1) {
		paths = append(paths, m[1])
	}
	return paths
}

func itemsOf(t *testing.T, dir, name string) string {
	t.Helper()
	return strings.Join(elementTexts(t, readReport(t, dir, name), "li"), "\n")
}

func TestDashboardGoesOnAfterEachRestart(t *testing.T) {
	dir := t.TempDir()
	for _, b := range oneCount(0, 2, 2, down, 2, 4) {
		saveBatches(t, dir, b)
	}
	if got, want := chartsBySite(t, dir), []string{"M0 94H1V59H3M4 59H5V38H6", "M3 0V100H4V0Z"}; !slices.Equal(got, want) {
		t.Errorf("got the chart %q, want %q", got, want)
	}
	want := regexp.MustCompile(`(?s)sale 2 → 4 \+2.*Recovered.*Went down.*sale 0 → 2 \+2.*Batch 6.*Batch 4 · CSV · 1 down.*Batch 1`)
	if items := itemsOf(t, dir, "index.html"); !want.MatchString(items) {
		t.Errorf("got the items:\n%s", items)
	}
}

func TestAChangeQuotesTheMatchThatCameOrWent(t *testing.T) {
	hats, boots := urltrack.Excerpt{Text: "sale", Context: "hats on sale"}, urltrack.Excerpt{Text: "sale", Context: "boots on sale"}
	batches, dir := oneCount(1, 2, 1), t.TempDir()
	for i, matches := range [][]urltrack.Excerpt{{hats}, {hats, boots}, {boots}} {
		batches[i].Results[0].Matches = map[string][]urltrack.Excerpt{"sale": matches}
		saveBatches(t, dir, batches[i])
	}
	items := itemsOf(t, dir, "index.html")
	if !regexp.MustCompile(`sale 2 → 1 .* was hats on sale .*\nsale 1 → 2 \S+ \S+ boots on sale`).MatchString(items) {
		t.Errorf("got the items:\n%s", items)
	}
}

func TestChartHasGapsWhereATermOrSiteWasNotListed(t *testing.T) {
	batches := oneCount(1, 1, 1, 1, 1)
	batches[1].Results = nil
	batches[3].Terms, batches[3].Results[0].Counts = []string{"new"}, urltrack.Counts{}
	batches[4].Terms = []string{"sale", "new"}
	dir := t.TempDir()
	saveBatches(t, dir, batches...)
	if got, want := chartsBySite(t, dir), []string{"M0 38H1M2 38H3M4 38H5", "M3 94H5"}; !slices.Equal(got, want) {
		t.Errorf("got the charts %q, want %q", got, want)
	}
	if strings.Contains(readReport(t, dir, "index.html"), "<circle") {
		t.Error("a gap is drawn as a change")
	}
}

func TestHistoryCoversAHundredBatches(t *testing.T) {
	batches := oneCount(slices.Concat([]int{9, down}, slices.Repeat([]int{1}, 100), []int{2})...)
	batches[0].Results = append(batches[0].Results, urltrack.Result{URL: "https://gone.example/"})
	dir := t.TempDir()
	saveBatches(t, dir, batches[:102]...)
	// After a kill in the middle of a line, the file is written anew.
	if err := os.WriteFile(filepath.Join(dir, ".history.json"), []byte(readReport(t, dir, ".history.json")+`{"numb`), 0o666); err != nil {
		t.Fatal(err)
	}
	saveBatches(t, dir, batches[102])
	if got, want := chartsBySite(t, dir), []string{"M0 80H99V38H100"}; !slices.Equal(got, want) {
		t.Errorf("got the chart %q, want %q", got, want)
	}
	if history := readReport(t, dir, ".history.json"); strings.Contains(history, "gone") || !strings.Contains(history, "[[3,1],[103,2]]") {
		t.Errorf("the history holds too much: %s", history)
	}
	if !strings.Contains(readReport(t, dir, "1.csv"), "gone") {
		t.Error("the first report is lost")
	}
}

// The first release's fetcher made testdata/version1, in six batches.
func TestAFolderOfVersion1OpensWhole(t *testing.T) {
	released := filesIn(t, filepath.Join("testdata", "version1"))
	dir := folderOf(t, released)
	next := saveBatches(t, dir)
	if next.Number != 6 || next.Results[0].Counts["sale"] != 2 {
		t.Fatalf("got the last batch %+v", next)
	}
	next.Number, next.Start = 7, next.Start.Add(time.Second)
	next.Results[0].Previous = next.Results[0].Counts
	saveBatches(t, dir, next)

	want := []string{"M0 80H2V38H5V59H7", "M0 94H7", "M0 94H2M4 94H7", "M2 0V100H4V0Z", "M0 80H2M4 38H7", "M2 0V100H4V0Z"}
	if got := chartsBySite(t, dir); !slices.Equal(got, want) {
		t.Errorf("got the charts %q, want %q", got, want)
	}
	events := regexp.MustCompile(`(?s)sale 3 → 2.*sold out 1 → 2.*Recovered \S+/news after 2 seconds.*` +
		`sale 1 → 3.*Went down \S+/news.*Batch 7.*Batch 1 · CSV`)
	if items := itemsOf(t, dir, "index.html"); !events.MatchString(items) {
		t.Errorf("got the items:\n%s", items)
	}
	for name, content := range released {
		if isReport := name != "index.html" && name != ".history.json"; isReport && readReport(t, dir, name) != content {
			t.Errorf("%s has changed", name)
		}
	}
	if !strings.HasPrefix(readReport(t, dir, ".history.json"), `{"version":3,`) || saveBatches(t, dir).Number != 7 {
		t.Error("the history was not written as version 3, or does not open again")
	}
}

// The second release's fetcher made testdata/version2: a find, a change, a failure and a recovery.
func TestAFolderOfVersion2OpensWhole(t *testing.T) {
	dir := folderOf(t, filesIn(t, filepath.Join("testdata", "version2")))
	next := saveBatches(t, dir)
	next.Number, next.Results[0].DownSince, next.Results[0].Failures = 5, time.Time{}, 0
	if saveBatches(t, dir, next); saveBatches(t, dir).Results[0].Counts["sale"] != 2 {
		t.Fatal("the last counts are lost")
	}
	if got, want := chartsBySite(t, dir), []string{"M0 80H1V38H2M3 38H5", "M2 0V100H3V0Z"}; !slices.Equal(got, want) {
		t.Errorf("got the charts %q, want %q", got, want)
	}
	items := itemsOf(t, dir, "index.html")
	if !regexp.MustCompile(`(?s)Recovered.*Went down.*HTTP 404.*sale 1 → 2.*Batch 1 · CSV`).MatchString(items) {
		t.Errorf("got the items:\n%s", items)
	}
}

func TestNoLinkLeadsToADeletedFile(t *testing.T) {
	dir := t.TempDir()
	batches := watch(6, 150, []string{"sale"}, func(batch, _, _ int) int { return min(batch, 2) })
	saveBatches(t, dir, batches[:5]...)
	for _, name := range []string{"1.html", "1.csv", "2.html", "2.csv", "4.html"} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	saveBatches(t, dir, batches[5])
	files := filesIn(t, dir)
	for name, page := range files {
		for _, link := range regexp.MustCompile(`href="(\w+\.\w+)`).FindAllStringSubmatch(page, -1) {
			if files[link[1]] == "" {
				t.Errorf("%s links %s", name, link[1])
			}
		}
	}
	if !strings.Contains(files["index.html"], "100 of 150 changes in batch 2 are listed here. Its page is no longer kept.") {
		t.Error("the dashboard does not say where the other changes went")
	}
}

func TestBatchHTML(t *testing.T) {
	page := formatBatch(t, report.BatchHTML, sampleBatch())
	want := []string{
		"Site sale café",
		"https://example.com/ +2 3 -2 0",
		"https://example.org/ 503 Service Unavailable",
		"https://example.net/ 0 1",
	}
	if got := elementTexts(t, page, "tr"); !slices.Equal(got, want) {
		t.Errorf("got rows %q, want %q", got, want)
	}
	if !slices.Contains(elementTexts(t, page, "li"), "Recovered https://example.net/ after 60 minutes 4 May 12:00:00 UTC") ||
		strings.Contains(page, "index.html") {
		t.Error("the recovery is missing, or a page outside a folder links a dashboard")
	}
}

func TestBatchHTMLSplitsALargeTable(t *testing.T) {
	b := watch(1, 260, strings.Fields("a b c d e f g h i j k l"), func(_, site, term int) int { return site + term })[0]
	rows := elementTexts(t, formatBatch(t, report.BatchHTML, b), "tr")
	if len(rows) != 2*260+4 || rows[len(rows)-11] != "Site sites 251 to 260 of 260 terms 11 to 12 of 12 k l" ||
		rows[len(rows)-1] != "https://shop259.example/ 269 270" {
		t.Errorf("got %d rows, ending in %q", len(rows), rows[len(rows)-11:])
	}
}
