// Package dashboard builds the pages of a folder of batches, and keeps the history behind them.
package dashboard

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/chart"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/failure"
)

const (
	// A table has at most this many terms, so that all its columns are in view,
	// and this many sites, so that a browser lays out only the tables in view.
	termsPerTable, sitesPerTable = 10, 250
	// The widths, in digits, of a table's columns of counts: at most, and at most beside each other on a phone.
	tableWidth, narrowWidth = 92, 36
	// A report with more counts than this is large. It starts with its sites folded,
	// and has matched text only for the counts that changed.
	maxUnfoldedCounts = 1000
)

var (
	//go:embed batch.html
	batchSource string
	//go:embed batch.css
	batchStyle string
	//go:embed dashboard.js
	dashboardScript string
)

var batchTemplates = sync.OnceValue(func() *template.Template {
	return webpage.Parse(batchSource, batchStyle+chart.Style, dashboardScript)
})

// A batchView is what a batch's page and the dashboard both show.
type batchView struct {
	Summary summary
	Terms   []string
	Large   bool
	Down    template.HTML

	batch   urltrack.Batch
	changes []change
	outages []outage
}

// viewOf makes the view of b, in which link gives a site's name.
func viewOf(b urltrack.Batch, link func(site string) string) batchView {
	v := batchView{Terms: TermsAt(b, b.Results...), batch: b}
	v.changes, v.outages = eventsOf(b, urltrack.Batch{})
	v.Summary = summarize(b, v.changes, v.outages)
	v.Large = len(b.Results)*max(1, len(v.Terms)) > maxUnfoldedCounts
	down := slices.DeleteFunc(slices.Clone(b.Results), func(r urltrack.Result) bool { return r.Err == nil })
	v.Down = eventList("more site", down, func(r urltrack.Result) string {
		since := cmp.Or(r.DownSince, r.Time)
		return listItem(r.URL, "<span>"+link(r.URL)+" "+webpage.Failure(failure.Of(r.Err))+"</span>"+when("since "+timeElement(since)))
	})
	return v
}

type batchPage struct {
	batchView
	InFolder           bool
	Full               int // as in an Entry
	Recovered, Changes template.HTML
}

// WriteBatch writes a batch's page. One in a folder links to its neighbours.
// If full is not 0, the page is brief: it leaves to that batch the counts that have not changed.
func WriteBatch(w io.Writer, b urltrack.Batch, inFolder bool, full int) error {
	p := batchPage{batchView: viewOf(b, siteLink), InFolder: inFolder, Full: full}
	if full != 0 {
		changed := map[string]bool{}
		for _, c := range p.changes {
			changed[c.Site] = true
		}
		p.batch.Results = slices.DeleteFunc(slices.Clone(b.Results), func(r urltrack.Result) bool {
			return r.Err != nil || r.Previous != nil && !changed[r.URL]
		})
	}
	recovered := slices.DeleteFunc(p.outages, func(o outage) bool { return !o.Ended })
	p.Recovered = eventList("more site", recovered, func(o outage) string {
		return "<li>" + o.html(siteLink(o.Site)) + when(timeElement(o.Time))
	})
	p.Changes = eventList("more change", p.changes, func(c change) string {
		return "<li>" + c.html(siteLink(c.Site)) + when(timeElement(c.Time))
	})
	return batchTemplates().ExecuteTemplate(w, "batch", p)
}

// Tables yields the counts, a table at a time.
func (p batchPage) Tables() iter.Seq[template.HTML] {
	b := p.batch
	together := max(1, len(b.Results))
	if len(b.Terms) == 0 && p.Large {
		together = 1 // many sites have few hosts in common
	}
	return func(yield func(template.HTML) bool) {
		for results := range slices.Chunk(b.Results, together) {
			terms, names := TermsAt(b, results...), make([]string, len(results))
			for i, r := range results {
				names[i] = siteLink(r.URL) + redirection(r) + warningsOf(r)
			}
			for first := 0; first < max(1, len(terms)); {
				columns := fittingColumns(terms[first:])
				for top := 0; top < len(results); top += sitesPerTable {
					rows := span{top, min(top+sitesPerTable, len(results))}
					caption := partOf("sites", rows, len(results)) + partOf("terms", span{first, first + len(columns)}, len(terms))
					if !yield(countTable(caption, columns, results[rows.from:rows.to], names[top:])) {
						return
					}
				}
				first += max(1, len(columns))
			}
		}
	}
}

// A span is some of the sites or terms, from one index up to another.
type span struct{ from, to int }

// partOf says which of the sites or terms a table has, unless it has them all.
func partOf(what string, part span, all int) string {
	if part.to-part.from == all {
		return ""
	}
	return fmt.Sprintf(" <small>%s %d to %d of %d</small>", what, part.from+1, part.to, all)
}

// columnWidth is enough for a count, and for each word of a heading but a very long one.
func columnWidth(term string) int {
	width := 6
	for word := range strings.FieldsSeq(term) {
		width = max(width, min(utf8.RuneCountInString(word), 24)+2)
	}
	return width
}

// fittingColumns returns the first terms, as many as one table has.
func fittingColumns(terms []string) []string {
	width := 0
	for i, term := range terms {
		if width += columnWidth(term); i == termsPerTable || width > tableWidth {
			return terms[:i]
		}
	}
	return terms
}

// openTable gives the style sheet the width of each column, and its term. A wide
// table's counts are each labelled with that on a narrow screen.
func openTable(terms []string, rows int) []byte {
	class, widths, labels, total := "matrix rows", "", "", 0
	for i, term := range terms {
		widths, total = fmt.Sprintf("%s %dch", widths, columnWidth(term)), total+columnWidth(term)
		labels += fmt.Sprintf(";--term%d:'", i+1)
		for _, r := range plaintext.Printable(term) {
			labels += fmt.Sprintf(`\%x`, r)
		}
		labels += "'"
	}
	if total > narrowWidth {
		class += " wide"
	}
	return fmt.Appendf(nil, `<table class="%s" style="--rows:%d;--columns:%s%s">`, class, rows, cmp.Or(widths, "1fr"), labels)
}

func countTable(caption string, terms []string, results []urltrack.Result, names []string) template.HTML {
	t := append(openTable(terms, len(results)), "<thead><tr><th>Site"+caption...)
	for _, term := range terms {
		t = append(append(t, " <th>"...), webpage.Text(term)...)
	}
	t = append(t, "<tbody>"...)
	for i, r := range results {
		t = append(append(t, "\n<tr><th>"...), names[i]...)
		if r.Err != nil {
			t = fmt.Appendf(t, "<td class=failed colspan=%d>%s", max(1, len(terms)), webpage.Failure(failure.Of(r.Err)))
			continue
		}
		if len(terms) == 0 {
			t = append(t, "<td>up"+responseTime(r)...)
		}
		for _, term := range terms {
			if r.Counts[term] == 0 && !hasChanged(r, term) {
				t = append(t, "<td class=muted>0"...)
			} else {
				t = appendCount(append(t, "<td>"...), r, term)
			}
		}
	}
	return template.HTML(append(t, "</table>"...))
}

// Matches returns the text that matched, by site. A large batch has none.
func (p batchPage) Matches() template.HTML {
	if p.Large {
		return ""
	}
	var list strings.Builder
	for _, r := range p.batch.Results {
		if len(r.Matches) == 0 {
			continue
		}
		list.WriteString(webpage.OpenBranch(len(p.batch.Results) <= webpage.UnfoldedItems, webpage.Text(r.URL)))
		for _, term := range TermsAt(p.batch, r) {
			for _, match := range r.Matches[term] {
				list.WriteString("<li><b>" + webpage.Text(term) + "</b> " + quotation(match) + "\n")
			}
		}
		list.WriteString(webpage.CloseBranch)
	}
	return template.HTML(list.String())
}

// hasChanged reports whether term is among those of r.Changed.
func hasChanged(r urltrack.Result, term string) bool {
	_, textChanged := r.TextChanges[term]
	return r.Err == nil && r.Previous != nil && (textChanged || r.Counts[term] != r.Previous[term])
}

// appendCount appends a good count, and how it has changed.
func appendCount(dst []byte, r urltrack.Result, term string) []byte {
	if hasChanged(r, term) {
		return fmt.Appendf(dst, "%s <b>%d</b>", difference(r.Previous[term], r.Counts[term]), r.Counts[term])
	}
	return strconv.AppendInt(dst, int64(r.Counts[term]), 10)
}

// TermsAt returns the batch's terms or, if it was counted without a list, as
// hosts are, the names in the counts of these results.
func TermsAt(b urltrack.Batch, results ...urltrack.Result) []string {
	if len(b.Terms) > 0 {
		return b.Terms
	}
	names := urltrack.Counts{}
	for _, r := range results {
		maps.Copy(names, r.Counts)
		maps.Copy(names, r.Previous)
	}
	return slices.Sorted(maps.Keys(names))
}
