package dashboard

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/fetch/diff"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

const shortTime = "2 Jan 15:04:05 MST"

func timeElement(t time.Time) string {
	return `<time datetime="` + t.Format(time.RFC3339) + `">` + t.Format(shortTime) + "</time>"
}

// siteLink links a site, as it is listed, to its page.
func siteLink(site string) string {
	url, _ := urltrack.SplitSite(site)
	return webpage.Anchor(url, site)
}

// redirection says where a site led, if that is elsewhere.
func redirection(r urltrack.Result) string {
	url, _ := urltrack.SplitSite(r.URL)
	if r.FinalURL == "" || r.FinalURL == url {
		return ""
	}
	if normal, err := weburl.Parse(url); err == nil && normal == weburl.WithoutFragment(r.FinalURL) {
		return ""
	}
	return " <small class=led>led to " + webpage.Anchor(r.FinalURL, r.FinalURL) + "</small>"
}

// warningsOf returns a line for each of a result's warnings.
func warningsOf(r urltrack.Result) (markup string) {
	for _, warning := range r.Warnings {
		markup += ` <small class="warn caution">Warning: ` + webpage.Text(warning) + "</small>"
	}
	return markup
}

// listItem returns an item that the page's script knows again by what it is about.
func listItem(about, markup string) string {
	return "<li data-key=" + strconv.FormatUint(xxhash.Sum64String(about), 36) + ">" + markup
}

func when(markup string) string { return " <span class=when>" + markup + "</span>" }

// eventList returns a list with the listItem of each event, or "" if there is none.
func eventList[E any](noun string, events []E, item func(E) string) template.HTML {
	var list strings.Builder
	webpage.WriteList(&list, "list events", noun, len(events), func(i int) { list.WriteString(item(events[i]) + "\n") })
	return template.HTML(list.String())
}

func (c change) html(site string) string {
	if len(c.Edits) > 0 {
		return "<span><b>Text changed</b> " + site + c.editsHTML() + "</span>"
	}
	what := c.textsHTML()
	if c.From != c.To {
		what = fmt.Sprintf("%d → %d %s %s", c.From, c.To, difference(c.From, c.To), what)
	}
	if what == "" {
		what = difference(c.From, c.To)
	}
	match := quotation(c.Match)
	if c.Gone {
		match = "<small class=muted>was</small> " + match
	}
	return "<span><b>" + webpage.Text(c.Term) + "</b> " + what + " " + site + " " + match + "</span>"
}

// textsHTML shows the texts that an expression matched, and those that it now does.
func (c change) textsHTML() string {
	var parts []string
	for _, e := range diff.Pair(c.Text.Before, c.Text.After) {
		parts = append(parts, editHTML(e))
	}
	return strings.Join(parts, ", ")
}

// maxEditsShown is how many of a site's edits a batch's page has.
const maxEditsShown = 1000

func (c change) editsHTML() string {
	var markup strings.Builder
	shown := c.Edits[:min(len(c.Edits), maxEditsShown)]
	for _, e := range shown {
		markup.WriteString(" <span class=edit>" + editHTML(diff.Edit(e)) + "</span>")
	}
	if more := c.MoreEdits + len(c.Edits) - len(shown); more > 0 {
		markup.WriteString(` <span class="edit muted">and ` + webpage.Count(more, "more edit") + "</span>")
	}
	return markup.String()
}

// editHTML shows the changed words of a block, with a little context.
func editHTML(e diff.Edit) string {
	side := func(q diff.Quote, tag string) (markup string) {
		for _, run := range q {
			if run.Changed {
				markup += "<" + tag + ">" + webpage.Text(run.Text) + "</" + tag + ">"
			} else {
				markup += webpage.Text(run.Text)
			}
		}
		return markup
	}
	before, after := e.Words()
	if len(before) == 0 || len(after) == 0 {
		return side(before, "del") + side(after, "ins")
	}
	return side(before, "del") + " → " + side(after, "ins")
}

func (o outage) html(site string) string {
	if !o.Ended {
		return "<span><b class=bad>Went down</b> " + site + " " + webpage.Failure(o.Failure) + "</span>"
	}
	var after string
	if !o.Since.IsZero() {
		after = " after " + duration(o.Time.Sub(o.Since))
	}
	return "<span><b class=good>Recovered</b> " + site + after + "</span>"
}

// difference returns the badge of a change. Between equal counts, it is the text that changed.
func difference(from, to int) string {
	switch {
	case to > from:
		return fmt.Sprintf("<small class=rise>+%d</small>", to-from)
	case to < from:
		return fmt.Sprintf("<small class=fall>-%d</small>", from-to)
	}
	return "<small class=fall>new text</small>"
}

// quotation returns a match, marked within its context.
func quotation(m urltrack.Excerpt) string {
	if m.Context == "" {
		m.Context = m.Text
	}
	if m.Context == "" {
		return ""
	}
	before, after, found := strings.Cut(m.Context, m.Text)
	if !found {
		return "<q>" + webpage.Text(m.Context) + "</q>"
	}
	return "<q>" + webpage.Text(before) + "<mark>" + webpage.Text(m.Text) + "</mark>" + webpage.Text(after) + "</q>"
}

// duration returns d in the largest unit of which it holds two.
func duration(d time.Duration) string {
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"day", 24 * time.Hour}, {"hour", time.Hour}, {"minute", time.Minute}} {
		if d >= 2*unit.size {
			return webpage.Count(int(d.Round(unit.size)/unit.size), unit.name)
		}
	}
	return webpage.Count(max(1, int(d.Round(time.Second)/time.Second)), "second")
}
