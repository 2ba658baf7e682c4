package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"iter"
	"net/http"
	"slices"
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

// SiteCards yields a card for each site, in the order of the list.
func (d *dashboard) SiteCards() iter.Seq[template.HTML] {
	if d.Huge {
		return d.newsCards()
	}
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
	h, site := d.history, d.history.Sites[r.URL]
	terms := TermsAt(h.Last, r)
	var tags string
	if r.Err != nil {
		tags = " " + webpage.Styled("tag bad", "down")
	} else if n := len(r.Changed()); n > 0 {
		tags = " " + webpage.Styled("tag good", fmt.Sprint(n, " changed"))
	}
	if len(r.Diff) > 0 {
		tags += " " + webpage.Styled("tag good", "text changed")
	}
	if len(r.Warnings) > 0 {
		tags += " " + webpage.Styled("tag warn", "warning")
	}
	dst = appendCardTop(dst, cardID(r.URL), !d.Large, webpage.Text(r.URL)+tags, site.digest(r, terms))
	dst = append(dst, "<p class=about id="+cardID(r.URL)+">"+d.aboutSite(r)+"</p>"...)
	if c, ok := site.Texts[""]; ok {
		dst = append(dst, "<p class=edits>Text changed on "+timeElement(c.Time)+c.editsHTML()+"</p>"...)
	}
	dst = append(dst, "<ul class=rows>"...)

	highest := 0
	for _, s := range site.Counts {
		highest = max(highest, s.current())
	}
	dst = d.appendUptime(dst, site)
	var notFound []string
	for _, term := range terms {
		if d.Large && site.Counts[term] == nil {
			notFound = append(notFound, webpage.Text(term))
			continue
		}
		listed := cmp.Or(h.Terms[term], site.Marks) // hosts are not listed, and always looked for
		c := chart.New(d.times, site.withGaps(h.expand(site.Counts[term]), listed), highest)
		dst = c.AppendSVG(append(append(append(dst, "\n<li><b class=label>"...), webpage.Text(term)...), "</b>"...))
		matches := r.Matches[term]
		if d.Large && len(c.Jumps) == 0 && site.Texts[term].Batch == 0 && !isExpression(term) {
			matches = nil
		}
		dst = d.appendDetails(appendValue(dst, r, term, c), c, site.Texts[term], matches)
		d.addToTerm(term, r, c)
	}
	dst = append(dst, "</ul>"...)
	if len(notFound) < len(terms) || site.Millis != nil {
		dst = d.appendAxis(dst)
	}
	if r.Err == nil || r.Previous != nil { // otherwise nothing is known of them
		dst = appendNotFound(dst, notFound)
	}
	return append(dst, "</details>\n"...)
}

// appendCardTop opens a card. The digest shows under its label while it is folded.
func appendCardTop(dst []byte, key string, unfolded bool, label, digest string) []byte {
	dst = append(dst, `<details data-key="`+key+`"`...)
	if unfolded {
		dst = append(dst, " open"...)
	}
	return append(dst, `><summary data-counts="`+webpage.Text(digest)+`">`+label+"</summary>"...)
}

// appendUptime appends the row of a site whose response times are kept.
func (d *dashboard) appendUptime(dst []byte, site *siteHistory) []byte {
	if len(site.Millis) == 0 {
		return dst
	}
	millis := slices.Concat(slices.Repeat([]int{chart.Gap}, len(d.times)), site.Millis)[len(site.Millis):]
	c := chart.New(d.times, site.withGaps(millis, site.Marks), 0)
	c.Jumps = nil // every time differs a little
	dst = c.AppendSVG(append(dst, "\n<li><b class=label>Response time</b>"...))
	value := "–"
	if last := millis[len(millis)-1]; last >= 0 {
		value = webpage.Number(last) + " ms"
	}
	return append(dst, "<span>"+value+"</span><p>Uptime "+site.uptime()+"</p>"...)
}

// uptime returns the share of a site's fetches in the window that were good.
func (site *siteHistory) uptime() string {
	good := strings.Count(string(site.Marks), string(markCounted))
	all := good + strings.Count(string(site.Marks), string(markFailed))
	return fmt.Sprintf("%.3g%% of %s", 100*float64(good)/float64(all), webpage.Count(all, "check"))
}

func responseTime(r urltrack.Result) string {
	if r.Elapsed == 0 {
		return ""
	}
	return fmt.Sprint(" in ", max(r.Elapsed.Round(time.Millisecond), time.Millisecond))
}

// isExpression reports whether a term's matched text says more than the term does.
func isExpression(term string) bool {
	kind, _, _ := strings.Cut(term, ":")
	return kind != term && (kind == "re" || kind == "below" || kind == "above")
}

// digest returns what may fit on a line: a site's uptime, the texts that changed, and its first counts.
func (site *siteHistory) digest(r urltrack.Result, terms []string) string {
	const most = 6
	if r.Err != nil {
		return webpage.Cause(failure.Of(r.Err))
	}
	var parts, counts []string
	if site.Millis != nil {
		parts = append(parts, "Uptime "+site.uptime())
	}
	for _, term := range terms {
		text, n := site.Texts[term].Text, r.Counts[term]
		switch {
		case len(text.Before) > 0 && len(text.After) > 0:
			parts = append(parts, fmt.Sprintf("%.40s → %.40s", text.Before[0], text.After[0]))
		case n == 0 || len(counts) > most:
		case n == 1 && isExpression(term) && len(r.Matches[term]) > 0:
			counts = append(counts, fmt.Sprintf("%.40s", r.Matches[term][0].Text))
		default:
			counts = append(counts, fmt.Sprint(term, " ", n))
		}
	}
	if parts = append(parts, counts...); len(parts) > most {
		return strings.Join(parts[:most], " · ") + " …"
	}
	return cmp.Or(strings.Join(parts, " · "), "No match")
}

// aboutSite says how the last fetch went.
func (d *dashboard) aboutSite(r urltrack.Result) string {
	url, _ := urltrack.SplitSite(r.URL)
	about := webpage.Anchor(url, "Open the page")
	switch {
	case r.Err != nil:
		about += " · " + webpage.Failure(failure.Of(r.Err))
		m := d.history.Sites[r.URL].Marks
		if good := strings.LastIndexByte(string(m), markCounted); good >= 0 {
			about += " · last known counts, from " + d.times[len(d.times)-len(m)+good]
		} else if r.Previous != nil {
			about += " · last known counts"
		}
	case r.Status == http.StatusNotModified:
		about += " · not modified"
	default:
		about += " · fetched" + responseTime(r)
	}
	if !r.CertExpires.IsZero() {
		about += " · certificate until " + r.CertExpires.Format("2 Jan 2006")
	}
	return about + redirection(r) + warningsOf(r)
}

// appendValue appends the present count or, for a site that is down, the last one known.
func appendValue(dst []byte, r urltrack.Result, term string, c chart.Chart) []byte {
	if r.Err == nil {
		return append(appendCount(append(dst, "<span>"...), r, term), "</span>"...)
	}
	last, known := c.Last()
	if !known {
		last, known = r.Previous[term]
	}
	if !known {
		return append(dst, "<span class=muted>–</span>"...)
	}
	return fmt.Appendf(dst, "<span class=muted><small>was</small> %d</span>", last)
}

// appendDetails appends a term's last changes and first match, with the others folded under them.
func (d *dashboard) appendDetails(dst []byte, c chart.Chart, text change, matches []urltrack.Excerpt) []byte {
	jumps := c.Jumps
	if d.Large {
		jumps = jumps[:min(len(jumps), jumpsInLarge)]
	}
	var first, rest []string
	add := func(i int, line string) {
		if i == 0 {
			first = append(first, line)
		} else {
			rest = append(rest, line)
		}
	}
	if text.Batch != 0 {
		add(0, text.textsHTML()+" on "+timeElement(text.Time))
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
	count := webpage.Count(len(terms), "term")
	return append(dst, `<details class="aside about"><summary>Not found: `+count+"</summary>"+names+"</details>"...)
}
