// Package dashboard builds the pages of a folder of batches, and keeps the history behind them.
package dashboard

import (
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

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/chart"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/failure"
)

const (
	// A table has at most this many terms, so that all its columns are in view,
	// and this many sites, so that a browser lays out only the tables in view.
	termsPerTable, sitesPerTable = 10, 250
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

var batchTemplates = sync.OnceValue(func() *template.Template { return webpage.Parse(batchSource, batchStyle+chart.Style, dashboardScript) })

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
	v.Summary, v.changes, v.outages = eventsOf(b, urltrack.Batch{})
	v.Large = len(b.Results)*len(v.Terms) > maxUnfoldedCounts
	down := slices.DeleteFunc(slices.Clone(b.Results), func(r urltrack.Result) bool { return r.Err == nil })
	v.Down = eventList("more site", down, func(r urltrack.Result) string {
		since := r.DownSince
		if since.IsZero() {
			since = r.Time
		}
		return "<span>" + link(r.URL) + " " + webpage.Failure(failure.Of(r.Err)) + "</span> <span class=muted>since " + timeElement(since) + "</span>"
	})
	return v
}

type batchPage struct {
	batchView
	InFolder           bool
	Recovered, Changes template.HTML
}

// WriteBatch writes a batch's page. One in a folder links to its neighbours.
func WriteBatch(w io.Writer, b urltrack.Batch, inFolder bool) error {
	p := batchPage{batchView: viewOf(b, siteLink), InFolder: inFolder}
	recovered := slices.DeleteFunc(p.outages, func(o outage) bool { return !o.Ended })
	p.Recovered = eventList("more site", recovered, func(o outage) string { return o.html(siteLink(o.Site)) })
	p.Changes = eventList("more change", p.changes, func(c change) string { return c.html(siteLink(c.Site)) })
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
			for first := 0; first < max(1, len(terms)); first += termsPerTable {
				columns := terms[first:min(first+termsPerTable, len(terms))]
				for top := 0; top < len(results); top += sitesPerTable {
					rows := span{top, min(top+sitesPerTable, len(results))}
					caption := partOf("sites", rows, len(results)) + partOf("terms", span{first, first + len(columns)}, len(terms))
					if !yield(countTable(caption, columns, results[rows.from:rows.to], names[top:])) {
						return
					}
				}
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

func countTable(caption string, terms []string, results []urltrack.Result, names []string) template.HTML {
	t := fmt.Appendf(nil, `<table class="matrix rows" style="--columns:%d;--rows:%d"><thead><tr><th>Site%s`, max(1, len(terms)), len(results), caption)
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
