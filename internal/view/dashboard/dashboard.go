package dashboard

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urltrack/urltrack/internal/view/webpage"
)

// Mark is in every dashboard, before the number of its batch.
const Mark = `<meta name="generator" content="urltrack dashboard `

// Files are the numbers of the batches whose files a folder holds, in order.
type Files struct{ HTML, CSV []int }

type dashboard struct {
	batchView
	Huge bool
	Pace pace

	history *History
	files   Files
	folder  string         // the start of the links to its files, on another page than its own
	times   []string       // of each batch in the window
	places  map[string]int // of the last batch's sites
	byTerm  map[string]*termCard
}

// A pace tells a page's script when to expect the next batch.
type pace struct {
	Finished     time.Time
	Period, Took time.Duration // Period is 0 if unknown
}

// RefreshSeconds returns how often the page reloads without its script, which loses the reader's place.
func (p pace) RefreshSeconds() int { return int(max(p.Period, time.Minute).Seconds()) }

// Every returns the period in words.
func (p pace) Every() string { return strings.TrimPrefix(duration(p.Period), "1 ") }

func (h *History) newDashboard() *dashboard {
	d := &dashboard{history: h, places: map[string]int{}, byTerm: map[string]*termCard{}}
	for _, b := range h.Batches {
		d.times = append(d.times, b.Start.Format(shortTime))
	}
	return d
}

// viewLast makes d the dashboard of the last batch. period is the time between batches, or 0.
func (d *dashboard) viewLast(period time.Duration) {
	b := d.history.Last
	d.Huge, d.Pace = IsHuge(b), pace{Finished: b.Start, Period: max(period, d.history.usualGap())}
	for i, r := range b.Results {
		d.places[r.URL] = i
		if r.Time.After(d.Pace.Finished) {
			d.Pace.Finished, d.Pace.Took = r.Time, r.Time.Sub(b.Start)
		}
	}
	d.batchView = viewOf(b, d.cardLink)
}

// WriteDashboard links only to the given files. period is the time between batches, or 0.
func (h *History) WriteDashboard(w io.Writer, files Files, period time.Duration) error {
	d := h.newDashboard()
	d.files = files
	d.viewLast(period)
	d.sumTerms()
	return batchTemplates().ExecuteTemplate(w, "dashboard", d)
}

// cardID depends on the site alone, so that a bookmark outlasts changes to the list.
func cardID(site string) string {
	id := fnv.New64a()
	id.Write([]byte(site))
	return "site-" + strconv.FormatUint(id.Sum64(), 36)
}

// usualGap returns the median time between the last few batches. It is longer
// than the period where batches outlast that, or where cron starts them.
func (h *History) usualGap() time.Duration {
	var gaps []time.Duration
	for i := max(1, len(h.Batches)-5); i < len(h.Batches); i++ {
		gaps = append(gaps, h.Batches[i].Start.Sub(h.Batches[i-1].Start))
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	return max(0, gaps[(len(gaps)-1)/2])
}

// NextDue returns when the next batch should start.
func (d *dashboard) NextDue() template.HTML {
	return template.HTML(timeElement(d.Summary.Start.Add(d.Pace.Period)))
}

// PageRanges returns the batches that have a page, as "1-40 45-90".
func (d *dashboard) PageRanges() string {
	var ranges []string
	for pages := d.files.HTML; len(pages) > 0; {
		n := 1
		for n < len(pages) && pages[n] == pages[0]+n {
			n++
		}
		ranges, pages = append(ranges, fmt.Sprint(pages[0], "-", pages[n-1])), pages[n:]
	}
	return strings.Join(ranges, " ")
}

// cardLink links a site to its card or, if it is no longer listed, to its page.
func (d *dashboard) cardLink(site string) string {
	place, listed := d.places[site]
	page := d.folder
	switch {
	case !listed:
		return siteLink(site)
	case d.Huge:
		page += sheetName(place)
	case page != "":
		page += "index.html"
	}
	return `<a href="` + webpage.Text(page) + "#" + cardID(site) + `">` + webpage.Text(site) + "</a>"
}

// pageLink links markup to a place on a batch's page, if the folder still has that.
func (d *dashboard) pageLink(batch int, fragment, markup string) string {
	if _, kept := slices.BinarySearch(d.files.HTML, batch); !kept {
		return markup
	}
	return fmt.Sprintf(`<a href="%s%d.html%s">%s</a>`, webpage.Text(d.folder), batch, fragment, markup)
}

// LastBatch returns the link to the last batch.
func (d *dashboard) LastBatch() template.HTML {
	return template.HTML(d.pageLink(d.Summary.Number, "", fmt.Sprint("Batch ", d.Summary.Number)))
}

// Events returns the outages and changes that the history holds, newest first.
func (d *dashboard) Events() template.HTML {
	type item struct {
		event
		term, markup string
	}
	var items []item
	for _, o := range d.history.Outages {
		items = append(items, item{o.event, "", o.html(d.cardLink(o.Site))})
	}
	for _, c := range d.history.Changes {
		items = append(items, item{c.event, c.Term, c.html(d.cardLink(c.Site))})
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Or(b.Batch-a.Batch, b.Time.Compare(a.Time)) })
	return eventList("more event", items, func(i item) string {
		batch := d.pageLink(i.Batch, "", fmt.Sprint("batch ", i.Batch))
		return listItem(fmt.Sprint(i.Batch, " ", i.Site, " ", i.term), i.markup+when(timeElement(i.Time)+" · "+batch))
	})
}

// Unlisted returns sentences about the events of the window that Events leaves out.
func (d *dashboard) Unlisted() (notes []template.HTML) {
	changes, outages := map[int]int{}, map[int]int{} // listed, by batch
	for _, c := range d.history.Changes {
		changes[c.Batch]++
	}
	for _, o := range d.history.Outages {
		outages[o.Batch]++
	}
	const mostNamed = 3
	others := 0
	note := func(batch, listed, all int, what, fragment string) {
		if all <= maxEvents || len(notes) == mostNamed {
			others += max(0, all-listed)
			return
		}
		rest := "Its page is no longer kept."
		if link := d.pageLink(batch, fragment, "See all "+webpage.Number(all)); strings.HasPrefix(link, "<a") {
			rest = link + "."
		}
		sentence := fmt.Sprintf("%d of %s %s in batch %d are listed here. %s", listed, webpage.Number(all), what, batch, rest)
		notes = append(notes, template.HTML(sentence))
	}
	for _, b := range slices.Backward(d.history.Batches) {
		note(b.Number, changes[b.Number], b.Changes, "changes", "#changes")
		note(b.Number, outages[b.Number], b.Outages, "failures and recoveries", "")
	}
	if others > 0 {
		count := webpage.Count(others, "earlier event")
		notes = append(notes, template.HTML("Not listed here: "+count+`. See the <a href="#batches">batches</a>.`))
	}
	return notes
}

// Batches returns the list of the window's batches, newest first. A batch's page
// reaches its neighbours through the anchors in it, as those may come and go.
func (d *dashboard) Batches() template.HTML {
	newestFirst := slices.Clone(d.history.Batches)
	slices.Reverse(newestFirst)
	return eventList("earlier batch", newestFirst, func(b summary) string {
		parts := []string{d.pageLink(b.Number, "", fmt.Sprint("Batch ", b.Number))}
		if _, kept := slices.BinarySearch(d.files.CSV, b.Number); kept {
			parts = append(parts, fmt.Sprintf(`<a href="%d.csv">CSV</a>`, b.Number))
		}
		if b.Changes > 0 {
			parts = append(parts, webpage.Number(b.Changes)+" changed")
		}
		if b.Down > 0 {
			parts = append(parts, webpage.Styled("bad", webpage.Number(b.Down)+" down"))
		}
		return fmt.Sprintf("<li data-key=%d><span id=after-%d><span id=before-%d>%s</span></span>%s",
			b.Number, b.Number-1, b.Number+1, strings.Join(parts, " · "), when(timeElement(b.Start)))
	})
}

// Window returns how many batches the charts cover.
func (d *dashboard) Window() int { return len(d.times) }
