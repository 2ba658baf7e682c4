package dashboard

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"html/template"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/webpage"
)

// A batch with over maxFullCounts is huge, and what is written for it must follow what
// has happened, not its size. Its own reports may be brief. The dashboard has only the
// cards of the sites with the latest news, and links to sheets that have them all.
const (
	maxFullCounts = 10_000
	sitesPerSheet = 250
	maxCardBytes  = 300 << 10 // on the dashboard itself
)

// IsHuge reports whether a batch has too many counts to write them all each time.
func IsHuge(b urltrack.Batch) bool {
	counts := 0
	for _, r := range b.Results {
		counts += max(1, len(b.Terms), len(r.Counts))
	}
	return counts > maxFullCounts
}

// LastFull returns the last batch whose reports have every count, or 0.
func (h *History) LastFull() int {
	if len(h.Batches) == 0 {
		return 0
	}
	return cmp.Or(h.Batches[len(h.Batches)-1].Full, h.Last.Number)
}

// HasNewsAfter reports whether anything has happened at a site since a batch.
func (h *History) HasNewsAfter(batch int) bool {
	return slices.ContainsFunc(h.Last.Results, func(r urltrack.Result) bool { return h.Sites[r.URL].News > batch })
}

// SheetMark is how every Stamp starts.
const SheetMark = "<!-- urltrack sites "

// A Sheet is a page with the cards of some of a huge batch's sites.
type Sheet struct {
	Name string // of its file
	// Stamp is how the file starts. It stays the same until one of the sites has news.
	Stamp string
	Write func(io.Writer) error
}

func sheetName(place int) string { return fmt.Sprintf("sites-%d.html", place/sitesPerSheet+1) }

// IsSheet reports whether a file is named as a Sheet is.
func IsSheet(name string) bool {
	return strings.HasPrefix(name, "sites-") && strings.HasSuffix(name, ".html")
}

// Sheets returns those of the last batch, which has none unless it is huge.
func (h *History) Sheets() (sheets []Sheet) {
	if !IsHuge(h.Last) {
		return nil
	}
	for results := range slices.Chunk(h.Last.Results, sitesPerSheet) {
		content := fnv.New64a()
		fmt.Fprintf(content, "%q", h.Last.Terms)
		for _, r := range results {
			fmt.Fprintln(content, r.URL, h.Sites[r.URL].News, r.Warnings)
		}
		stamp := fmt.Sprintf("%s%016x -->\n", SheetMark, content.Sum64())
		sheets = append(sheets, Sheet{sheetName(len(sheets) * sitesPerSheet), stamp, func(w io.Writer) error {
			d := h.newDashboard()
			d.batch, d.Summary, d.Large = h.Last, h.Batches[len(h.Batches)-1], true
			d.batch.Results = results
			if _, err := io.WriteString(w, stamp); err != nil {
				return err
			}
			return batchTemplates().ExecuteTemplate(w, "sheet", d)
		}})
	}
	return sheets
}

// newsCards yields the cards of the sites that are down or have the latest news, as many as there is room for.
func (d *dashboard) newsCards() iter.Seq[template.HTML] {
	newsOf := func(r *urltrack.Result) int { return d.history.Sites[r.URL].News }
	var results []*urltrack.Result
	for i := range d.batch.Results {
		if r := &d.batch.Results[i]; r.Err != nil || newsOf(r) > d.history.Batches[0].Number {
			results = append(results, r)
		}
	}
	slices.SortStableFunc(results, func(a, b *urltrack.Result) int { return newsOf(b) - newsOf(a) })
	return func(yield func(template.HTML) bool) {
		room := maxCardBytes
		for _, r := range results {
			card := d.appendSiteCard(nil, *r)
			if room -= len(card); !yield(template.HTML(card)) || room < 0 {
				return
			}
		}
	}
}

// SheetLinks returns the list of the sheets.
func (d *dashboard) SheetLinks() template.HTML {
	var list strings.Builder
	results := d.batch.Results
	webpage.WriteList(&list, "list", "more page", (len(results)+sitesPerSheet-1)/sitesPerSheet, func(i int) {
		first, end := i*sitesPerSheet, min((i+1)*sitesPerSheet, len(results))
		fmt.Fprintf(&list, "<li><a href=%s>Sites %s to %s</a> <span class=muted>from %s</span>\n",
			sheetName(first), webpage.Number(first+1), webpage.Number(end), webpage.Text(results[first].URL))
	})
	return template.HTML(list.String())
}

// FullBatch returns the link to the last batch whose page has every count.
func (d *dashboard) FullBatch() template.HTML {
	return template.HTML(d.pageLink(d.history.LastFull(), "", fmt.Sprint("batch ", d.history.LastFull())))
}
