package crawlapi

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/weburl"
	"github.com/urltrack/urltrack/report"
)

// The form has one address, and its query says what to show:
//
//	(none)                   the empty form
//	url=...                  starts a crawl, and redirects to the next
//	url=...&crawl=ID         its progress, and then its result; POST stops it
//	crawl=ID&progress        a line of progress, or 204 once it has ended
//	...&crawl=ID&download=F  its result as a file
//
// So the form works under any prefix, and a bookmark of a forgotten result crawls again.

const (
	formDepth, formPages = 2, 1000
	// pollTime is how long a request waits for a crawl to end before it shows progress.
	pollTime = 500 * time.Millisecond
)

var (
	//go:embed form.html
	formSource string
	//go:embed form.js
	formScript string
	//go:embed form.css
	formStyle string
)

var formTemplates = sync.OnceValue(func() *template.Template { return webpage.Parse(formSource, "", formScript) })

// switches are the form's check boxes, which a browser leaves out when they are off.
var switches = []string{"check", "sitemaps", "no_parent", "render"}

// A formPage is the form, and what has become of the crawl that it asked for.
type formPage struct {
	Fields    url.Values
	CanRender bool
	Lowered   template.HTML
	Problem   *problem
	Home      string // the form's address, relative to this page's
	Back      string // that of a result which is still there, though something else failed

	ID, Progress string // of a crawl under way
	Made         string // when a result was made
	Incomplete   bool
}

func (h *Handler) serveForm(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	query := r.URL.Query()
	p, run := formPage{Fields: h.fieldsOf(query), CanRender: h.canRender()}, h.runs.find(query.Get("crawl"))
	switch {
	case r.Method == http.MethodPost && query.Has("crawl"):
		if run != nil {
			run.stop(errStopped)
			run.wait(r.Context(), shutdownGrace)
		}
		redirect(w, p.Link("crawl", query.Get("crawl")))
	case r.Method != http.MethodGet && (r.Method != http.MethodHead || len(query) > 0):
		w.Header().Set("Allow", http.MethodGet)
		p.fail(w, problem{Status: http.StatusMethodNotAllowed, What: "Use GET."})
	case query.Has("progress"):
		if run == nil || run.wait(r.Context(), pollTime) {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		w.Header().Set("Content-Type", textType)
		fmt.Fprint(w, run.progress())
	case run != nil && run.link == p.Link() && run.failureShown.Load(): // a reload tries again
		h.begin(w, r, p, run.job, false)
	case run != nil && run.link == p.Link(): // or else the address was edited
		h.showRun(w, r, p, run)
	case query.Has("download"):
		p.fail(w, problem{Status: http.StatusNotFound, What: "That result is no longer kept.", Next: "Crawl again, then download it."})
	case query.Has("url"):
		if earlier := h.runs.find(query.Get("replace")); earlier != nil {
			earlier.stop(errStopped)
			earlier.wait(r.Context(), shutdownGrace)
		}
		j, err := h.parse(p.Fields, formFields)
		if err != nil {
			p.fail(w, problemOf(err))
			return
		}
		h.begin(w, r, p, j, run == nil && query.Has("crawl"))
	default:
		p.write(w)
	}
}

// begin starts a crawl, and sends the browser to its page.
func (h *Handler) begin(w http.ResponseWriter, r *http.Request, p formPage, j job, again bool) {
	run, err := h.start(r, j, p.Link(), again)
	if err != nil {
		p.fail(w, problemOf(err))
		return
	}
	redirect(w, p.Link("crawl", run.id))
}

// fieldsOf returns the form's fields: as the query has them or, in a new form, the defaults.
func (h *Handler) fieldsOf(query url.Values) url.Values {
	within := func(n, limit int) string {
		if limit != urltrack.NoLimit {
			n = min(n, limit)
		}
		return strconv.Itoa(n)
	}
	fields := url.Values{
		"url":       {query.Get("url")},
		"depth":     {within(formDepth, clicks(h.model.MaxDepth))},
		"max_pages": {within(formPages, h.model.MaxPages)},
	}
	for name := range fields {
		if query.Has(name) {
			fields.Set(name, query.Get(name))
		}
	}
	byDefault := []bool{h.model.Check, h.model.Sitemaps, h.model.NoParent, h.canRender() && !h.model.NoRender}
	for i, name := range switches {
		on := byDefault[i] && !query.Has("url")
		_ = readSwitch(query, name, &on) // a box that cannot be read stays off
		if fields.Set(name, "0"); on {
			fields.Set(name, "1")
		}
	}
	return fields
}

// showRun answers with a crawl's progress, its failure, its report or one of its files.
func (h *Handler) showRun(w http.ResponseWriter, r *http.Request, p formPage, run *run) {
	p.Lowered = loweredNotice(run.job, formFields)
	if !run.wait(r.Context(), pollTime) {
		p.ID, p.Progress = run.id, run.progress()
		p.write(w)
		return
	}
	if run.err != nil {
		run.failureShown.Store(true)
		p.fail(w, problemOf(run.err))
		return
	}
	page := report.CrawlPage{Remedies: h.remedies(run.job, formFields)}
	name := r.URL.Query().Get("download")
	f, isDownload := formats[name]
	if isDownload {
		page.Header = p.Lowered
		w.Header().Set("Content-Disposition", `attachment; filename="`+f.file+`"`)
	} else {
		p.ID, p.Made, p.Incomplete = run.id, run.made(), run.root.Truncated != ""
		var header strings.Builder
		if err := formTemplates().ExecuteTemplate(&header, "result", p); err != nil {
			p.fail(w, problemOf(err))
			return
		}
		page.Header = template.HTML(header.String())
	}
	if !isDownload || name == "html" {
		f = format{write: page.Write, contentType: htmlType}
	}
	if err := f.send(w, run.root); err != nil {
		w.Header().Del("Content-Disposition")
		why := problemOf(err)
		why.Title, p.Back = "No sitemap", p.Link("crawl", run.id)
		p.fail(w, why)
	}
}

func (r *run) progress() string {
	seconds := int(time.Since(r.started).Seconds())
	if found := int(r.found.Load()); found > 0 {
		return fmt.Sprintf("%s of %s done, after %d s", webpage.Number(int(r.done.Load())), webpage.Count(found, "URL"), seconds)
	}
	return fmt.Sprintf("Waiting for the start page, %d s", seconds)
}

func (r *run) made() string {
	made := fmt.Sprintf("Crawled on %s, in %.1f s.", r.started.Format("2 Jan 2006 at 15:04 MST"), max(r.took.Seconds(), 0.1))
	if r.again {
		made = "The earlier result was no longer kept, so this one is new. " + made
	}
	return made
}

// Link returns the form's address with its fields and more parameters, as pairs of name and
// value. It leaves out a password in the URL, as addresses are bookmarked and shared.
func (p formPage) Link(more ...string) string {
	query := maps.Clone(p.Fields)
	maps.DeleteFunc(query, func(name string, value []string) bool {
		return value[0] == "0" && name != "depth" && name != "max_pages"
	})
	if start, err := weburl.ParseWithRoute(query.Get("url")); err == nil && weburl.Split(start).User != "" {
		query.Set("url", weburl.Redact(start))
	}
	for ; len(more) >= 2; more = more[2:] {
		query.Set(more[0], more[1])
	}
	return "?" + query.Encode()
}

// Style returns the form's style sheet, which goes with it into a report.
func (formPage) Style() template.CSS { return template.CSS(formStyle) }

// On reports whether a check box is ticked.
func (p formPage) On(name string) bool { return p.Fields.Get(name) == "1" }

// Title returns what the browser's tab says.
func (p formPage) Title() string {
	switch {
	case p.Problem != nil:
		return cmp.Or(p.Problem.Title, "Crawl failed")
	case p.Progress != "":
		return "Crawling…"
	}
	return "Crawl a site"
}

func (p formPage) fail(w http.ResponseWriter, why problem) {
	p.Problem, p.ID, p.Made = &why, "", ""
	p.write(w)
}

func (p formPage) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", htmlType)
	// A site that failed is the page's news, not its failure: a proxy may replace a 5xx page.
	if p.Problem != nil && p.Problem.Status < http.StatusInternalServerError {
		p.Problem.writeHeader(w)
	}
	_ = formTemplates().ExecuteTemplate(w, "page", p) // fails only if the caller has gone
}

// redirect keeps to the request's own path, which http.Redirect would take to be the one without the prefix.
func redirect(w http.ResponseWriter, query string) {
	w.Header().Set("Location", query)
	w.WriteHeader(http.StatusSeeOther)
}
