package crawlapi

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/crawlview"
	"github.com/urltrack/urltrack/report"
)

const (
	htmlType     = "text/html; charset=utf-8"
	textType     = "text/plain; charset=utf-8"
	markdownType = "text/markdown; charset=utf-8"
	linesType    = "application/x-ndjson"

	truncatedHeader = "Crawl-Truncated"
	uncheckedHeader = "Crawl-Unchecked"
	unmatchedHeader = "Crawl-Unmatched"
	loweredHeader   = "Crawl-Lowered"
)

// A format is a way to write a finished crawl.
type format struct {
	write             func(io.Writer, *urltrack.PageNode) error
	contentType, file string
}

// formats lacks "pages" and "markdown", which are written as the crawl goes.
var formats = map[string]format{
	"json":    {report.CrawlJSON, "application/json", "crawl.json"},
	"tree":    {report.CrawlText, textType, "crawl.txt"},
	"links":   {report.CrawlLinks, textType, "links.txt"},
	"sitemap": {report.Sitemap, "application/xml", "sitemap.xml"},
	"csv":     {report.CrawlCSV, "text/csv; charset=utf-8", "crawl.csv"},
	"html":    {report.CrawlHTML, htmlType, "crawl.html"},
}

func (h *Handler) serveAPI(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		w.Header().Set("Allow", http.MethodGet)
		problem{Status: http.StatusMethodNotAllowed, What: "Use GET."}.writeJSON(w)
	} else if err := h.answer(w, r); err != nil {
		problemOf(err).writeJSON(w)
	}
}

// answer runs the crawl that r asks for. If it fails, it has written nothing.
func (h *Handler) answer(w http.ResponseWriter, r *http.Request) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return badRequest("The query is malformed: "+err.Error()+".", "Percent-encode the value of url.")
	}
	j, err := h.parse(query, apiFields)
	if err != nil {
		return err
	}
	name := cmp.Or(query.Get("format"), h.Format, "json")
	f, known := formats[name]
	if !known && name != "pages" && name != "markdown" {
		return badRequest(fmt.Sprintf("The format cannot be %q.", name), "Give json, tree, links, pages, markdown, csv, sitemap or html.")
	}
	content := query.Get("content")
	if content != "" && urltrack.CheckSelector(content) != nil {
		return badRequest(fmt.Sprintf("The content parameter cannot be %q.", content), "Give a CSS selector, such as main.")
	}
	if err := h.admit(); err != nil {
		return err
	}
	defer h.slots.Release(1)

	var lowered []string
	for _, l := range j.lowered {
		lowered = append(lowered, fmt.Sprint(l.name, "=", l.allowed))
	}
	if lowered != nil {
		w.Header().Set(loweredHeader, strings.Join(lowered, ", "))
	}
	allowTimeToWrite(w, h.deadline()) // in place of the server's own, which may be shorter than a crawl
	out := &stream{w: w, deadline: h.deadline()}
	switch name {
	case "pages":
		return h.streamPages(r.Context(), out, j, linesType, report.PageLines(out))
	case "markdown":
		pages := &report.MarkdownWriter{Out: out, Content: content}
		defer func() { w.Header().Set(http.TrailerPrefix+unmatchedHeader, strconv.Itoa(len(pages.Unmatched()))) }()
		return h.streamPages(r.Context(), out, j, markdownType, pages.Page)
	}
	root, err := h.crawl(r.Context(), j)
	if err != nil {
		return err
	}
	if name == "html" {
		f.write = report.CrawlPage{Header: loweredNotice(j, apiFields), Remedies: h.remedies(j, apiFields)}.Write
	}
	return f.send(w, root)
}

// send answers with a crawl. If it fails, it has written nothing.
func (f format) send(w http.ResponseWriter, root *urltrack.PageNode) error {
	allowTimeToWrite(w, 0)
	w.Header().Set("Content-Type", f.contentType)
	if root.Truncated != "" {
		w.Header().Set(truncatedHeader, root.Truncated) // a sitemap has no place to say it
	}
	if why := crawlview.Unchecked(root); root.Checked && why != "" { // nor has an empty list of links
		w.Header().Set(uncheckedHeader, why)
	}
	if p, refused := refusedSitemap(f.write(w, root)); refused {
		return p
	}
	return nil
}

// allowTimeToWrite gives the caller writeTimeout to take an answer that is ready
// after wait. A negative wait has no end.
func allowTimeToWrite(w http.ResponseWriter, wait time.Duration) {
	var deadline time.Time
	if wait >= 0 {
		deadline = time.Now().Add(wait + writeTimeout)
	}
	_ = http.NewResponseController(w).SetWriteDeadline(deadline) // not every writer has one
}

// streamPages answers with each page as it arrives. What cut the crawl
// short is known only afterwards, so it goes in a trailer.
func (h *Handler) streamPages(ctx context.Context, out *stream, j job, contentType string, write func(*urltrack.Page) error) error {
	w := out.w
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Trailer", truncatedHeader)
	j.crawler.OnPage = func(page *urltrack.Page) error {
		if h.model.OnPage != nil {
			if err := h.model.OnPage(page); err != nil {
				return err
			}
		}
		return write(page)
	}
	root, err := h.crawl(ctx, j)
	if err != nil && !out.begun {
		w.Header().Del("Trailer")
		return err
	}
	if !out.begun {
		w.WriteHeader(http.StatusOK)
	}
	if err != nil {
		w.Header().Set(truncatedHeader, urltrack.TruncatedStopped)
	} else if root.Truncated != "" {
		w.Header().Set(truncatedHeader, root.Truncated)
	}
	return nil
}

// A stream sends each write to the caller at once.
type stream struct {
	mu       sync.Mutex
	w        http.ResponseWriter
	deadline time.Duration // of the crawl
	begun    bool
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begun = true
	allowTimeToWrite(s.w, 0)
	defer allowTimeToWrite(s.w, s.deadline) // the next line may be long in coming
	n, err := s.w.Write(p)
	_ = http.NewResponseController(s.w).Flush() // a writer that cannot flush still delivers in the end
	return n, err
}
