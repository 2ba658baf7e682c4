package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"iter"
	"slices"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/chart"
	"github.com/urltrack/urltrack/internal/view/webpage"
)

// A termCard is one term at every site. Its rows come as the sites' cards are written.
type termCard struct {
	rows                         []termRow
	sites, found, total, changed int
	steps                        []int // of the total, at each batch in the window
}

type termRow struct {
	changedIn int // the last batch in which it did, or 0
	markup    []byte
}

// sumTerms makes a card for each term. In its chart, a site that is down has its last known count.
func (d *dashboard) sumTerms() {
	batches := d.history.Batches
	for _, term := range d.Terms {
		d.byTerm[term] = &termCard{steps: make([]int, len(batches))}
	}
	for _, r := range d.batch.Results {
		for term, s := range d.history.Sites[r.URL].Counts {
			card, count := d.byTerm[term], 0
			if card == nil {
				continue
			}
			for _, p := range s {
				card.steps[d.history.indexOf(p.batch())] += p.count() - count
				count = p.count()
			}
			card.sites++
			if r.Err == nil && count > 0 {
				card.found, card.total = card.found+1, card.total+count
			}
		}
	}
	for _, c := range d.changes {
		if card := d.byTerm[c.Term]; card != nil {
			card.changed++
		}
	}
}

// addToTerm adds a site's row to a term's card. In a large dashboard, only a count
// that changed is drawn there a second time, and a huge one has no other rows.
func (d *dashboard) addToTerm(term string, r urltrack.Result, c chart.Chart) {
	card, text := d.byTerm[term], d.history.Sites[r.URL].Texts[term]
	row := termRow{changedIn: text.Batch}
	if len(c.Jumps) > 0 {
		row.changedIn = max(row.changedIn, d.history.Batches[c.Jumps[0].X].Number)
	}
	if card == nil || d.Huge && row.changedIn == 0 {
		return
	}
	row.markup = []byte("\n<li data-key=" + cardID(r.URL) + "><b class=label>" + d.cardLink(r.URL) + "</b>")
	if !d.Large || len(c.Jumps) > 0 {
		row.markup = c.AppendSVG(row.markup)
	}
	row.markup = d.appendDetails(appendValue(row.markup, r, term, c), c, text, nil)
	card.rows = append(card.rows, row)
}

// TermCards yields a card for each term. It must follow SiteCards.
func (d *dashboard) TermCards() iter.Seq[template.HTML] {
	return func(yield func(template.HTML) bool) {
		var markup []byte
		for _, term := range d.Terms {
			if markup = d.appendTermCard(markup[:0], term); !yield(template.HTML(markup)) {
				return
			}
		}
	}
}

func (d *dashboard) appendTermCard(dst []byte, term string) []byte {
	card, total := d.byTerm[term], "no match"
	if card.found > 0 {
		total = webpage.Count(card.total, "match") + " at " + webpage.Count(card.found, "site")
	}
	label := webpage.Text(term) + " <small class=muted>" + total + "</small>"
	if card.changed > 0 {
		label += " " + webpage.Styled("tag good", fmt.Sprint(card.changed, " changed"))
	}
	dst = appendCardTop(dst, webpage.Text(term), false, label, "")

	totals, sum := make([]int, len(card.steps)), 0
	for x, step := range card.steps {
		sum += step
		totals[x] = sum
		if len(d.batch.Terms) > 0 && d.history.Terms[term].at(len(totals)-1-x) != markCounted {
			totals[x] = chart.Gap
		}
	}
	all := chart.New(d.times, totals, 0)
	if hasChart := !d.Huge || len(all.Jumps) > 0; hasChart {
		dst = all.AppendSVG(append(dst, "<div class=total><b>All sites</b>"...))
		dst = d.appendAxis(fmt.Appendf(dst, "<span>%s</span></div>", webpage.Number(sum)))
	}

	slices.SortStableFunc(card.rows, func(a, b termRow) int { return cmp.Compare(b.changedIn, a.changedIn) })
	dst = append(dst, "<ul class=rows>"...)
	for _, row := range card.rows {
		dst = append(dst, row.markup...)
	}
	dst = append(dst, "</ul>"...)
	if others := len(d.batch.Results) - card.sites; others > 0 && d.Large {
		dst = append(dst, "<p class=about>No match in these batches at "+webpage.Count(others, "other site")+".</p>"...)
	}
	return append(dst, "</details>\n"...)
}
