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
	Period time.Duration // 0 if unknown

	history *History
	files   Files
	times   []string          // of each batch in the window
	cardIDs map[string]string // by site
	byTerm  map[string]*termCard
}

// WriteDashboard links only to the given files. period is the time between batches, or 0.
func (h *History) WriteDashboard(w io.Writer, files Files, period time.Duration) error {
	d := &dashboard{
		Period: max(period, h.usualGap()), history: h, files: files,
		cardIDs: map[string]string{}, byTerm: map[string]*termCard{},
	}
	for _, b := range h.Batches {
		d.times = append(d.times, b.Start.Format(shortTime))
	}
	for _, r := range h.Last.Results {
		id := fnv.New64a() // of the site alone, so that a bookmark outlasts changes to the list
		id.Write([]byte(r.URL))
		d.cardIDs[r.URL] = "site-" + strconv.FormatUint(id.Sum64(), 36)
	}
	d.batchView = viewOf(h.Last, d.cardLink)
	return batchTemplates().ExecuteTemplate(w, "dashboard", d)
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

// Pace returns the period in words.
func (d *dashboard) Pace() string { return strings.TrimPrefix(duration(d.Period), "1 ") }

// RefreshSeconds returns how often the page reloads without its script, which loses the reader's place.
func (d *dashboard) RefreshSeconds() int { return int(max(d.Period, time.Minute).Seconds()) }

// NextDue returns when the next batch should start.
func (d *dashboard) NextDue() template.HTML {
	return template.HTML(timeElement(d.Summary.Start.Add(d.Period)))
}

// Finished returns when the last batch ended.
func (d *dashboard) Finished() time.Time {
	end := d.Summary.Start
	for _, r := range d.batch.Results {
		if r.Time.After(end) {
			end = r.Time
		}
	}
	return end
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
	if id, listed := d.cardIDs[site]; listed {
		return `<a href="#` + id + `">` + webpage.Text(site) + "</a>"
	}
	return siteLink(site)
}

// pageLink links markup to a place on a batch's page, if the folder still has that.
func (d *dashboard) pageLink(batch int, fragment, markup string) string {
	if _, kept := slices.BinarySearch(d.files.HTML, batch); !kept {
		return markup
	}
	return fmt.Sprintf(`<a href="%d.html%s">%s</a>`, batch, fragment, markup)
}

// LastBatch returns the link to the last batch.
func (d *dashboard) LastBatch() template.HTML {
	return template.HTML(d.pageLink(d.Summary.Number, "", fmt.Sprint("Batch ", d.Summary.Number)))
}

// Events returns the outages and changes that the history holds, newest first.
func (d *dashboard) Events() template.HTML {
	type item struct {
		event
		markup string
	}
	var items []item
	for _, o := range d.history.Outages {
		items = append(items, item{o.event, o.html(d.cardLink(o.Site))})
	}
	for _, c := range d.history.Changes {
		items = append(items, item{c.event, c.html(d.cardLink(c.Site))})
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(b.Batch, a.Batch) })
	return eventList("more event", items, func(i item) string {
		return i.markup + " <span class=when>" + d.pageLink(i.Batch, "", timeElement(i.Time)) + "</span>"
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
		notes = append(notes, template.HTML(fmt.Sprintf("%d of %s %s in batch %d are listed here. %s", listed, webpage.Number(all), what, batch, rest)))
	}
	for _, b := range slices.Backward(d.history.Batches) {
		note(b.Number, changes[b.Number], b.Changes, "changes", "#changes")
		note(b.Number, outages[b.Number], b.Outages, "failures and recoveries", "")
	}
	if others > 0 {
		notes = append(notes, template.HTML(fmt.Sprintf(`Not listed here: %s. See the <a href="#batches">batches</a>.`, webpage.Count(others, "earlier event"))))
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
		return fmt.Sprintf("<span id=after-%d><span id=before-%d>%s</span></span> <span class=when>%s</span>",
			b.Number-1, b.Number+1, strings.Join(parts, " · "), timeElement(b.Start))
	})
}

// Window returns how many batches the charts cover.
func (d *dashboard) Window() int { return len(d.times) }
