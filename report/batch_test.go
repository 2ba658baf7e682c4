package report_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

var noon = time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)

func sampleBatch() urltrack.Batch {
	return urltrack.Batch{Number: 7, Start: noon, Terms: []string{"sale", "café"}, Results: []urltrack.Result{
		{URL: "https://example.com/", Time: noon, Counts: urltrack.Counts{"sale": 3}, Previous: urltrack.Counts{"sale": 1, "café": 2}},
		{URL: "https://example.org/", Time: noon, Err: errors.New("503 Service Unavailable")},
		{URL: "https://example.net/", Time: noon, Counts: urltrack.Counts{"café": 1}, DownSince: noon.Add(-time.Hour)},
	}}
}

func ExampleBatchText() {
	if err := report.BatchText(os.Stdout, sampleBatch()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 2026-05-04T12:00:00Z changed   https://example.com/: "café" 2 -> 0
	// 2026-05-04T12:00:00Z changed   https://example.com/: "sale" 1 -> 3
	// 2026-05-04T12:00:00Z failed    https://example.org/: 503 Service Unavailable
	// 2026-05-04T12:00:00Z recovered https://example.net/ after 1h0m0s
	// 2026-05-04T12:00:00Z found     https://example.net/: "café" 1
}

func formatBatch(t *testing.T, format func(io.Writer, urltrack.Batch) error, b urltrack.Batch) string {
	t.Helper()
	var out bytes.Buffer
	if err := format(&out, b); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// elementTexts parses a page as a browser would, and returns the text of each element with the tag.
func elementTexts(t *testing.T, page, tag string) (texts []string) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	for n := range root.Descendants() {
		if n.Type != html.ElementNode || n.Data != tag {
			continue
		}
		var words []string
		for part := range n.Descendants() {
			if part.Type == html.TextNode {
				words = append(words, strings.Fields(part.Data)...)
			}
		}
		texts = append(texts, strings.Join(words, " "))
	}
	return texts
}

func TestBatchCSV(t *testing.T) {
	want := "\ufeff" + strings.ReplaceAll(`Time,Phrase,Site,Count,Error
2026-05-04T12:00:00Z,sale,https://example.com/,3,
2026-05-04T12:00:00Z,café,https://example.com/,0,
2026-05-04T12:00:00Z,sale,https://example.org/,,503 Service Unavailable
2026-05-04T12:00:00Z,café,https://example.org/,,503 Service Unavailable
2026-05-04T12:00:00Z,sale,https://example.net/,0,
2026-05-04T12:00:00Z,café,https://example.net/,1,
`, "\n", "\r\n")
	if got := formatBatch(t, report.BatchCSV, sampleBatch()); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestBatchWithoutTermsReportsWhatWasCounted(t *testing.T) {
	b := sampleBatch()
	b.Terms = nil
	if got := elementTexts(t, formatBatch(t, report.BatchHTML, b), "tr")[0]; got != "Site café sale" {
		t.Errorf("got the header %q", got)
	}
	got := formatBatch(t, report.BatchCSV, b)
	if strings.Count(got, "example.com") != 2 ||
		!strings.Contains(got, "Unavailable\r\n2026-05-04T12:00:00Z,café,https://example.net/,1,\r\n") {
		t.Errorf("want each site's own names in:\n%s", got)
	}
	b.Results = b.Results[1:2]
	if got := formatBatch(t, report.BatchCSV, b); !strings.HasSuffix(got, ",,https://example.org/,,503 Service Unavailable\r\n") {
		t.Errorf("the failure is missing from:\n%s", got)
	}
}

func TestBatchTextIsSilentAboutAnOngoingFailure(t *testing.T) {
	b := urltrack.Batch{Results: []urltrack.Result{{URL: "https://example.com/", Err: io.EOF, DownSince: noon}}}
	if got := formatBatch(t, report.BatchText, b); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestTermsAndErrorsStayText(t *testing.T) {
	terms := []string{"<script>", "=1+1", `a,"b"`, "@x", "a;=1", "\x1b[2J"}
	b := urltrack.Batch{Number: 1, Terms: terms, Results: []urltrack.Result{
		{URL: `https://example.com/"><script>`, Counts: urltrack.Counts{"<script>": 1, "\x1b[2J": 1}, Previous: urltrack.Counts{}},
		{URL: "javascript:alert(1)", Err: errors.New("=<script>\x1b[2J\nx")},
	}}

	text := formatBatch(t, report.BatchCSV, b)
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || !strings.Contains(text, `"a;=1"`) {
		t.Fatalf("error %v in:\n%s", err, text)
	}
	for i, want := range []string{"<script>", "'=1+1", `a,"b"`, "'@x"} {
		if got := rows[1+i][1]; got != want {
			t.Errorf("got the phrase %q, want %q", got, want)
		}
	}
	if got := rows[len(rows)-1][4]; !strings.HasPrefix(got, "'=") {
		t.Errorf("got the error %q", got)
	}

	if got := formatBatch(t, report.BatchText, b); strings.Contains(got, "\x1b") || strings.Count(got, "\n") != 3 {
		t.Errorf("got the lines %q", got)
	}
}
