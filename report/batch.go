package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/dashboard"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/notify"
)

// BatchCSV writes a row for every site and term, under the header
// Time,Phrase,Site,Count,Error. A failed site has an empty Count. In a batch
// without Terms, each site has rows for the hosts or other names found there.
//
// For the sake of spreadsheets, the file starts with a byte-order mark, and text
// that would be taken for a formula starts with an apostrophe.
func BatchCSV(w io.Writer, b urltrack.Batch) error { return writeCSV(w, b, 0) }

// writeCSV is BatchCSV if full is 0. Otherwise its first row names that batch, and
// the others are for the counts that are new or have changed, and one for each failure.
func writeCSV(w io.Writer, b urltrack.Batch, full int) error {
	var phrases []string
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "\ufeffTime,Phrase,Site,Count,Error\r\n")
	if full != 0 {
		fmt.Fprintf(out, "%s,,,,only what changed or failed: the last full batch is %d.csv\r\n", b.Start.Format(time.RFC3339), full)
	}
	for _, r := range b.Results {
		terms := dashboard.TermsAt(b, r)
		if full != 0 && (r.Err != nil || r.Previous != nil) {
			if terms = r.Changed(); terms == nil && r.Err == nil {
				continue
			}
		}
		if len(terms) == 0 {
			terms = []string{""} // the site still has its row
		}
		if phrases == nil || len(b.Terms) == 0 || full != 0 {
			phrases = phrases[:0]
			for _, term := range terms {
				phrases = append(phrases, csvField(term))
			}
		}
		before, site, after := r.Time.Format(time.RFC3339)+",", ","+csvField(r.URL)+",", ",\r\n"
		if r.Err != nil {
			after = "," + csvField(r.Err.Error()) + "\r\n"
		}
		for i, term := range terms {
			line := append(append(append(out.AvailableBuffer(), before...), phrases[i]...), site...)
			if r.Err == nil {
				line = strconv.AppendInt(line, int64(r.Counts[term]), 10)
			}
			if _, err := out.Write(append(line, after...)); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

// csvField also quotes semicolons and tabs, at which spreadsheets split too, and
// which encoding/csv leaves bare.
func csvField(s string) string {
	if strings.IndexAny(strings.TrimSpace(s), "=+-@") == 0 {
		s = "'" + s
	}
	if strings.ContainsAny(s, ",;\t\"\r\n") {
		s = `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
	}
	return s
}

// BatchText writes a line for each site whose first fetch has matches, each term
// or text that changed, each site that began to fail or recovered, and each
// certificate that is expiring. It is safe to show on a terminal.
func BatchText(w io.Writer, b urltrack.Batch) error {
	out := bufio.NewWriter(w)
	for _, r := range b.Results {
		for _, event := range notify.Events(b.Number, r, 1) {
			fmt.Fprintln(out, event)
		}
	}
	return out.Flush()
}

// BatchJSON writes b as one line of JSON, with its results [urltrack.Result.WithoutText].
func BatchJSON(w io.Writer, b urltrack.Batch) error {
	b.Results = slices.Clone(b.Results)
	for i, r := range b.Results {
		b.Results[i] = r.WithoutText()
	}
	return json.NewEncoder(w).Encode(b)
}

// BatchSummary tells in a few words how a batch went.
func BatchSummary(b urltrack.Batch) string {
	down, changed := 0, 0
	for _, r := range b.Results {
		changed += len(r.Changed()) + min(len(r.Diff), 1)
		if r.Err != nil {
			down++
		}
	}
	return fmt.Sprintf("batch %d: %d fetched, %d down, %d changed", b.Number, len(b.Results)-down, down, changed)
}

// BatchHTML writes a self-contained page with the sites that are down or have
// recovered, every change, a table of the counts, and the text that matched.
func BatchHTML(w io.Writer, b urltrack.Batch) error { return dashboard.WriteBatch(w, b, false, 0) }

// Warnings returns a line for each warning of b that its site did not have in the
// batch before, which may be zero. The lines are safe to show on a terminal.
func Warnings(b, before urltrack.Batch) (lines []string) {
	known := map[string][]string{}
	for _, r := range before.Results {
		known[r.URL] = r.Warnings
	}
	for _, r := range b.Results {
		for _, warning := range r.Warnings {
			if !slices.Contains(known[r.URL], warning) {
				lines = append(lines, plaintext.Printable("warning: "+r.URL+": "+warning))
			}
		}
	}
	return lines
}
