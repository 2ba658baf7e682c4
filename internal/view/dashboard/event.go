package dashboard

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

const shortTime = "2 Jan 15:04:05"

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

// eventList returns a list with an item for each event, or "" if there is none.
func eventList[E any](noun string, events []E, item func(E) string) template.HTML {
	var list strings.Builder
	webpage.WriteList(&list, "list events", noun, len(events), func(i int) { list.WriteString("<li>" + item(events[i]) + "\n") })
	return template.HTML(list.String())
}

func (c change) html(site string) string {
	what := fmt.Sprintf("%d → %d %s", c.From, c.To, difference(c.From, c.To))
	if c.From == c.To {
		what = ""
	}
	if len(c.Text.Before) > 0 {
		what += " <del>" + webpage.Text(strings.Join(c.Text.Before, ", ")) + "</del>"
	}
	if len(c.Text.Before) > 0 && len(c.Text.After) > 0 {
		what += " →"
	}
	if len(c.Text.After) > 0 {
		what += " <ins>" + webpage.Text(strings.Join(c.Text.After, ", ")) + "</ins>"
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
