package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/chart"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/failure"
)

const (
	// fewNames is how many terms that were not found are named without unfolding.
	fewNames = 20
	// jumpsInLarge is how many changes a large dashboard lists under a chart.
	jumpsInLarge = 5
)

// A termCard is one term at every site. It fills as the sites' cards are written.
type termCard struct {
	rows                         []byte
	sites, found, total, changed int
	hasChart                     bool
}

// SiteCards yields a card for each site, in the order of the list.
func (d *dashboard) SiteCards() iter.Seq[template.HTML] {
	return func(yield func(template.HTML) bool) {
		var card []byte
		for _, r := range d.batch.Results {
			if card = d.appendSiteCard(card[:0], r); !yield(template.HTML(card)) {
				return
			}
		}
	}
}

func (d *dashboard) appendSiteCard(dst []byte, r urltrack.Result) []byte {
	h, site, link := d.history, d.history.Sites[r.URL], d.cardLink(r.URL)
	terms := TermsAt(h.Last, r)
	var tags string
	if r.Err != nil {
		tags = " " + webpage.Styled("tag bad", "down")
	} else if n := len(r.Changed()); n > 0 {
		tags = " " + webpage.Styled("tag good", fmt.Sprint(n, " changed"))
	}
	if len(r.Warnings) > 0 {
		tags += " " + webpage.Styled("tag warn", "warning")
	}
	dst = appendCardTop(dst, !d.Large, webpage.Text(r.URL)+tags, digest(r, terms))
	dst = append(dst, "<p class=about id="+d.cardIDs[r.URL]+">"+d.aboutSite(r)+"</p><ul class=rows>"...)

	highest := 0
	for _, s := range site.Counts {
		highest = max(highest, s.current())
	}
	outages, counted := h.spans(markFailed, site.Marks), map[marks][]chart.Span{} // most terms have the same marks
	var notFound []string
	for _, term := range terms {
		if d.Large && site.Counts[term] == nil {
			notFound = append(notFound, webpage.Text(term))
			continue
		}
		listed := cmp.Or(h.Terms[term], site.Marks) // hosts are not listed, and always looked for
		if _, ok := counted[listed]; !ok {
			counted[listed] = h.spans(markCounted, site.Marks, listed)
		}
		c := chart.New(d.times, h.levels(site.Counts[term], counted[listed]), outages, highest)
		dst = c.AppendSVG(append(append(append(dst, "\n<li><b class=label>"...), webpage.Text(term)...), "</b>"...))
		dst = d.appendDetails(appendValue(dst, r, term, c), c, r.Matches[term], hasChanged(r, term))
		d.addToTerm(term, link, r, c)
	}
	dst = append(dst, "</ul>"...)
	if len(notFound) < len(terms) {
		dst = d.appendAxis(dst)
	}
	if r.Err == nil || r.Previous != nil { // otherwise nothing is known of them
		dst = appendNotFound(dst, notFound)
	}
	return append(dst, "</details>\n"...)
}

// appendCardTop opens a card. The digest shows under its label while it is folded.
func appendCardTop(dst []byte, unfolded bool, label, digest string) []byte {
	if dst = append(dst, "<details"...); unfolded {
		dst = append(dst, " open"...)
	}
	return append(dst, `><summary data-counts="`+webpage.Text(digest)+`">`+label+"</summary>"...)
}

// digest returns a site's first counts, as many as may fit on a line.
func digest(r urltrack.Result, terms []string) string {
	if r.Err != nil {
		return webpage.Cause(failure.Of(r.Err))
	}
	var counts []string
	for _, term := range terms {
		if n := r.Counts[term]; n > 0 && len(counts) == 6 {
			return strings.Join(counts, " · ") + " …"
		} else if n > 0 {
			counts = append(counts, fmt.Sprint(term, " ", n))
		}
	}
	return cmp.Or(strings.Join(counts, " · "), "No match")
}

// aboutSite says how the last fetch went.
func (d *dashboard) aboutSite(r urltrack.Result) string {
	url, _ := urltrack.SplitSite(r.URL)
	about := webpage.Anchor(url, "Open the page")
	switch {
	case r.Err != nil:
		about += " · " + webpage.Failure(failure.Of(r.Err))
		if good := d.history.spans(markCounted, d.history.Sites[r.URL].Marks); len(good) > 0 {
			about += " · last known counts, from " + d.times[good[len(good)-1].To-1]
		} else if r.Previous != nil {
			about += " · last known counts"
		}
	case r.Status == http.StatusNotModified:
		about += " · not modified"
	case r.Elapsed > 0:
		about += fmt.Sprint(" · fetched in ", max(r.Elapsed.Round(time.Millisecond), time.Millisecond))
	}
	return about + redirection(r) + warningsOf(r)
}

// appendValue appends the present count or, for a site that is down, the last one known.
func appendValue(dst []byte, r urltrack.Result, term string, c chart.Chart) []byte {
	if r.Err == nil {
		return append(appendCount(append(dst, "<span>"...), r, term), "</span>"...)
	}
	last, known := r.Previous[term]
	if len(c.Levels) > 0 {
		last, known = c.Levels[len(c.Levels)-1].Count, true
	}
	if !known {
		return append(dst, "<span class=muted>–</span>"...)
	}
	return fmt.Appendf(dst, "<span class=muted><small>was</small> %d</span>", last)
}

// appendDetails appends a count's last change and first match, with the others folded under them.
func (d *dashboard) appendDetails(dst []byte, c chart.Chart, matches []urltrack.Excerpt, changed bool) []byte {
	jumps := c.Jumps
	if d.Large {
		jumps = jumps[:min(len(jumps), jumpsInLarge)]
		if len(jumps) == 0 && !changed {
			matches = nil
		}
	}
	var first, rest []string
	add := func(i int, line string) {
		if i == 0 {
			first = append(first, line)
		} else {
			rest = append(rest, line)
		}
	}
	for i, j := range jumps {
		add(i, fmt.Sprintf("%d → %d on %s", j.From, j.To, d.times[j.X]))
	}
	if n := len(c.Jumps) - len(jumps); n > 0 {
		rest = append(rest, "and "+webpage.Count(n, "earlier change"))
	}
	for i, match := range matches {
		add(i, quotation(match))
	}
	switch {
	case len(first) == 0:
		return dst
	case len(rest) == 0:
		return append(dst, "<p>"+strings.Join(first, " · ")+"</p>"...)
	}
	return append(dst, "<details class=aside><summary>"+strings.Join(first, " · ")+"</summary>"+strings.Join(rest, "<br>")+"</details>"...)
}

// appendAxis appends the times at which a card's charts begin and end.
func (d *dashboard) appendAxis(dst []byte) []byte {
	if len(d.times) == 1 {
		return dst
	}
	return append(dst, "<p class=axis><span>"+d.times[0]+"</span> <span>"+d.times[len(d.times)-1]+"</span></p>"...)
}

// appendNotFound names terms, which are given as HTML.
func appendNotFound(dst []byte, terms []string) []byte {
	names := strings.Join(terms, " · ")
	switch {
	case len(terms) == 0:
		return dst
	case len(terms) <= fewNames:
		return append(dst, "<p class=about>Not found: "+names+"</p>"...)
	}
	return append(dst, `<details class="aside about"><summary>Not found: `+webpage.Count(len(terms), "term")+"</summary>"+names+"</details>"...)
}

// addToTerm adds a site's row to a term's card. In a large dashboard, only a count
// that changed is drawn there a second time.
func (d *dashboard) addToTerm(term, site string, r urltrack.Result, c chart.Chart) {
	if d.byTerm[term] == nil {
		d.byTerm[term] = new(termCard)
	}
	card := d.byTerm[term]
	card.sites++
	if n := r.Counts[term]; n > 0 {
		card.found, card.total = card.found+1, card.total+n
	}
	if hasChanged(r, term) {
		card.changed++
	}
	card.rows = append(append(append(card.rows, "\n<li><b class=label>"...), site...), "</b>"...)
	if !d.Large || len(c.Jumps) > 0 {
		card.rows, card.hasChart = c.AppendSVG(card.rows), true
	}
	card.rows = d.appendDetails(appendValue(card.rows, r, term, c), c, nil, false)
}

// TermCards yields a card for each term. It must follow SiteCards.
func (d *dashboard) TermCards() iter.Seq[template.HTML] {
	return func(yield func(template.HTML) bool) {
		var markup []byte
		for _, term := range d.Terms {
			card := cmp.Or(d.byTerm[term], new(termCard))
			total := "no match"
			if card.found > 0 {
				total = webpage.Count(card.total, "match") + " at " + webpage.Count(card.found, "site")
			}
			label := webpage.Text(term) + " <small class=muted>" + total + "</small>"
			if card.changed > 0 {
				label += " " + webpage.Styled("tag good", fmt.Sprint(card.changed, " changed"))
			}
			markup = append(append(append(appendCardTop(markup[:0], false, label, ""), "<ul class=rows>"...), card.rows...), "</ul>"...)
			if card.hasChart {
				markup = d.appendAxis(markup)
			}
			if others := len(d.batch.Results) - card.sites; others > 0 {
				markup = append(markup, "<p class=about>No match in these batches at "+webpage.Count(others, "other site")+".</p>"...)
			}
			if !yield(template.HTML(append(markup, "</details>\n"...))) {
				return
			}
		}
	}
}
