package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"html/template"
	"io"
	"iter"
	"slices"
	"strconv"
	"sync"

	"github.com/urltrack/urltrack"
)

// The cells of a report number the sites times the terms, so they are written
// here and not in the templates, which are slow over each.

const (
	// A large table is cut into parts of about this many cells, so that a browser
	// lays out only those in view.
	cellsPerTable = 2500
	// A dashboard with more counts than this starts with its sites folded and
	// those with news first, and leaves out the terms that a site has never had.
	maxOpenCounts = 1000
	// dashboardMark is in every dashboard, before the number of its batch.
	dashboardMark = `<meta name="generator" content="urltrack dashboard `
)

var (
	//go:embed batch.html
	batchTemplates string
	//go:embed batch.css
	batchStyle string
)

var batchPages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(style + batchStyle) },
		"difference": difference,
		"plural": func(n int, noun string) string {
			if n == 1 {
				return noun
			}
			return noun + "s"
		},
	}).Parse(batchTemplates))
})

// BatchHTML writes a self-contained page with a table of sites and terms, the
// change of each count since the last good one, and the failures.
func BatchHTML(w io.Writer, b urltrack.Batch) error { return writeBatchPage(w, b, false) }

// batchView is what the batch's page and the dashboard both show.
type batchView struct {
	Summary  summary
	Terms    []string
	Failures []urltrack.Result
	Changes  []change
}

func viewOf(b urltrack.Batch) batchView {
	v := batchView{Terms: termsAt(b, b.Results...)}
	v.Summary, v.Changes = summarize(b)
	for _, r := range b.Results {
		if r.Err != nil {
			if r.DownSince.IsZero() {
				r.DownSince = r.Time
			}
			v.Failures = append(v.Failures, r)
		}
	}
	return v
}

// A row is a site and its part of a table.
type row struct {
	urltrack.Result
	Cells template.HTML
}

// A matrix is a table of some of the sites.
type matrix struct {
	Head    template.HTML
	Columns int
	Rows    []row
}

func writeBatchPage(w io.Writer, b urltrack.Batch, inFolder bool) error {
	v := viewOf(b)
	rowsEach := max(25, cellsPerTable/max(1, len(v.Terms)))
	if len(b.Terms) == 0 && len(b.Results) > rowsEach {
		rowsEach = 1 // many sites have few hosts in common
	}
	tables := func(yield func(matrix) bool) {
		for results := range slices.Chunk(b.Results, rowsEach) {
			if !yield(matrixOf(results, termsAt(b, results...))) {
				return
			}
		}
	}
	return batchPages().ExecuteTemplate(w, "batch", struct {
		batchView
		InFolder bool
		Tables   iter.Seq[matrix]
	}{v, inFolder, tables})
}

func matrixOf(results []urltrack.Result, terms []string) matrix {
	var head []byte
	for _, term := range terms {
		head = append(append(head, "<th><div>"...), html.EscapeString(term)+"</div>"...)
	}
	m := matrix{Head: template.HTML(head), Columns: len(terms)}
	for _, r := range results {
		m.Rows = append(m.Rows, row{r, countCells(r, terms)})
	}
	return m
}

func countCells(r urltrack.Result, terms []string) template.HTML {
	if r.Err != nil {
		return ""
	}
	var cells []byte
	for _, term := range terms {
		cells = appendCount(cells, r, term)
	}
	return template.HTML(cells)
}

// appendCount appends the cell of a count and its change.
func appendCount(dst []byte, r urltrack.Result, term string) []byte {
	n := r.Counts[term]
	switch {
	case r.Err != nil:
		return append(dst, "<td class=muted>–"...)
	case r.Previous != nil && n != r.Previous[term]:
		return fmt.Appendf(dst, "<td>%s <b>%d</b>", difference(r.Previous[term], n), n)
	case n == 0:
		return append(dst, "<td class=muted>0"...)
	}
	return strconv.AppendInt(append(dst, "<td>"...), int64(n), 10)
}

func difference(from, to int) template.HTML {
	class := "rise"
	if to < from {
		class = "fall"
	}
	return template.HTML(fmt.Sprintf("<small class=%s>%+d</small>", class, to-from))
}

// A card is a site on the dashboard.
type card struct {
	row
	Changes int
	Omitted int // terms that it has never had
}

func (h *history) writeDashboard(w io.Writer) error {
	v := viewOf(h.Last)
	v.Changes = h.Changes
	open := len(h.Last.Results)*len(v.Terms) <= maxOpenCounts
	results := h.Last.Results
	if !open {
		results = newsFirst(results)
	}
	cards := func(yield func(card) bool) {
		for _, r := range results {
			if !yield(h.card(r, termsAt(h.Last, r), open)) {
				return
			}
		}
	}
	newestFirst := slices.Clone(h.Batches)
	slices.Reverse(newestFirst)
	return batchPages().ExecuteTemplate(w, "dashboard", struct {
		batchView
		Open    bool
		Cards   iter.Seq[card]
		Batches []summary
	}{v, open, cards, newestFirst})
}

// newsFirst puts the sites that are down or have changed before the others.
func newsFirst(results []urltrack.Result) []urltrack.Result {
	var news, others []urltrack.Result
	for _, r := range results {
		if r.Err != nil || len(r.Changed()) > 0 {
			news = append(news, r)
		} else {
			others = append(others, r)
		}
	}
	return append(news, others...)
}

func (h *history) card(r urltrack.Result, terms []string, everyTerm bool) card {
	site := h.Sites[r.URL]
	chartStart := fmt.Sprintf(`<td><svg viewBox="0 0 %d %d" preserveAspectRatio=none><path d="`, len(h.Batches), chartHeight)
	chartEnd := `"/></svg>`
	if outages := h.spans(markFailed, site.Marks); outages != nil {
		chartEnd = `"/><path class=outage d="` + string(h.appendSteps(nil, nil, outages)) + chartEnd
	}
	c := card{Changes: len(r.Changed())}
	var cells []byte
	counted := map[marks][]span{} // most terms have the same marks
	for _, term := range terms {
		if !everyTerm && site.Counts[term] == nil {
			c.Omitted++
			continue
		}
		listed := cmp.Or(h.Terms[term], site.Marks) // hosts are not listed, and always looked for
		if _, ok := counted[listed]; !ok {
			counted[listed] = h.spans(markCounted, site.Marks, listed)
		}
		cells = append(append(append(cells, "<tr><th>"...), html.EscapeString(term)...), chartStart...)
		cells = append(h.appendSteps(cells, site.Counts[term], counted[listed]), chartEnd...)
		cells = appendCount(cells, r, term)
	}
	c.row = row{r, template.HTML(cells)}
	return c
}
