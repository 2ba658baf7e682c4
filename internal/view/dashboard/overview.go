package dashboard

import (
	"cmp"
	"html/template"
	"io"
	"net/url"
	"time"
)

// A Digest is what the overview of several folders shows of one.
type Digest struct {
	Name         string
	Summary      summary // zero before the first batch
	Down, Events template.HTML
	Pace         pace
}

// Link returns the address of the folder's dashboard.
func (g Digest) Link() string { return "./" + url.PathEscape(g.Name) + "/index.html" }

// Digest returns that of the folder with a name, which has the given files.
func (h *History) Digest(name string, files Files, period time.Duration) Digest {
	g := Digest{Name: name}
	if len(h.Batches) == 0 {
		return g
	}
	d := h.newDashboard()
	d.files, d.folder = files, "./"+url.PathEscape(name)+"/"
	d.viewLast(period)
	g.Summary, g.Down, g.Events, g.Pace = d.Summary, d.Down, d.Events(), d.Pace
	return g
}

// WriteOverview writes the page that shows several folders.
func WriteOverview(w io.Writer, digests []Digest) error {
	page := struct {
		Digests []Digest
		Pace    pace // of the folder that is due first
	}{Digests: digests}
	for _, g := range digests {
		if g.Pace.Finished.After(page.Pace.Finished) {
			page.Pace.Finished = g.Pace.Finished
		}
		if g.Pace.Period > 0 {
			page.Pace.Period = min(g.Pace.Period, cmp.Or(page.Pace.Period, g.Pace.Period))
		}
		page.Pace.Took = max(page.Pace.Took, g.Pace.Took)
	}
	page.Pace.Finished = cmp.Or(page.Pace.Finished, time.Now())
	return batchTemplates().ExecuteTemplate(w, "overview", page)
}
