package report

import (
	"bufio"
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

var (
	//go:embed crawl.html
	crawlSource string
	//go:embed crawl.css
	crawlStyle string
)

var crawlTemplates = sync.OnceValue(func() *template.Template { return webpage.Parse(crawlSource, crawlStyle, "") })

// CrawlHTML writes a crawl as one self-contained page: what was left out and why,
// each broken link with the pages that hold it, the orphans, and the tree.
// The page can be read without its script, which adds a filter.
func CrawlHTML(w io.Writer, root *urltrack.PageNode) error { return CrawlPage{}.Write(w, root) }

// A CrawlPage is the page of [CrawlHTML], for a program that shows it as its own.
type CrawlPage struct {
	// Header is put above the report, as it is. The page lets no script in it run.
	Header template.HTML

	// Remedies are the sentences that tell the reader what to do about a value of
	// Truncated or a key of Skipped; the key "check" says how to have every link
	// checked. If it is nil, they name the crawler command's flags.
	Remedies map[string]string
}

// Write writes the page for a crawl.
func (p CrawlPage) Write(w io.Writer, root *urltrack.PageNode) error {
	v, out := p.view(root), bufio.NewWriterSize(w, 32<<10)
	if err := crawlTemplates().ExecuteTemplate(out, "top", v); err != nil {
		return err
	}
	v.writeBroken(out, root)
	if err := crawlTemplates().ExecuteTemplate(out, "middle", v); err != nil {
		return err
	}
	v.writeTree(out, root)
	if err := crawlTemplates().ExecuteTemplate(out, "bottom", nil); err != nil {
		return err
	}
	return out.Flush()
}

// limitReasons say what each value of Truncated means.
var limitReasons = map[string]string{
	urltrack.TruncatedStopped:   "It was stopped before its end.",
	urltrack.TruncatedDeadline:  "It ran out of time.",
	urltrack.TruncatedRateLimit: "The site went on refusing requests, or asked for a long wait.",
	urltrack.TruncatedMaxPages:  "It reached its limit of pages.",
	urltrack.TruncatedMemory:    "It had more URLs to remember than its memory allows.",
	urltrack.TruncatedDepth:     "Some links lie deeper than it was allowed to go.",
	urltrack.TruncatedURLLength: "Some links are too long to follow.",
}

var flagRemedies = map[string]string{
	"check":                     "Crawl with -check to verify those too.",
	urltrack.TruncatedDeadline:  "Raise -deadline.",
	urltrack.TruncatedRateLimit: "Try again later, or with a -delay.",
	urltrack.TruncatedMaxPages:  "Raise -max-pages, or lift it with -max-pages -1.",
	urltrack.TruncatedMemory:    "Raise -max-pages, or narrow the crawl with -exclude.",
	urltrack.TruncatedDepth:     "Raise -depth, or lift it with -depth -1.",
}

func (p CrawlPage) remedy(cause string) string {
	if p.Remedies != nil {
		return p.Remedies[cause]
	}
	return cmp.Or(flagRemedies[cause], webpage.Sentence(skipCauses[cause].remedy))
}

// An omission is something that a crawl left out, in words.
type omission struct {
	Cause, What, Remedy string
	Count               int
	Example             string
}

// A crawlView is what the page shows.
type crawlView struct {
	Header, Link template.HTML
	URL, Title   string
	Pages, Depth int // without the pages that failed
	Checked      bool
	CheckRemedy  string
	Incomplete   *omission
	Warnings     []string
	Skipped      []omission
	SkippedTotal int
	Broken       []*brokenTarget
	BrokenPlaces int
	Orphans      []*urltrack.PageNode

	origin string
}

func (p CrawlPage) view(root *urltrack.PageNode) *crawlView {
	v := &crawlView{
		Header: p.Header, Link: template.HTML(webpage.Anchor(root.URL, root.URL)),
		URL: plaintext.Printable(root.URL), Title: plaintext.Printable(cmp.Or(root.Title, root.URL)),
		Checked: root.Checked, CheckRemedy: p.remedy("check"),
		origin: weburl.Split(root.URL).Origin(),
	}
	v.Broken, v.BrokenPlaces = brokenTargets(root)
	if root.Truncated != "" {
		v.Incomplete = &omission{What: limitReasons[root.Truncated], Remedy: p.remedy(root.Truncated)}
	}
	for _, warning := range root.Warnings {
		v.Warnings = append(v.Warnings, plaintext.Printable(warning))
	}
	for _, cause := range slices.Sorted(maps.Keys(root.Skipped)) {
		v.Skipped = append(v.Skipped, omission{
			What: plaintext.Printable(webpage.Sentence(SkippedReason(cause))), Remedy: p.remedy(cause),
			Cause: plaintext.Printable(cause), Count: root.Skipped[cause], Example: plaintext.Printable(root.SkippedExample[cause]),
		})
		v.SkippedTotal += root.Skipped[cause]
	}
	for s := range walk(root) {
		if s.Failed() {
			continue
		}
		v.Pages, v.Depth = v.Pages+1, max(v.Depth, s.depth)
		if s.Orphan {
			v.Orphans = append(v.Orphans, s.PageNode)
		}
	}
	return v
}

// short returns a URL of the crawled site without its origin.
func (v *crawlView) short(url string) string {
	if path, ok := strings.CutPrefix(url, v.origin); ok && strings.HasPrefix(path, "/") {
		return path
	}
	return url
}

// name returns a page's title as a link, and its path.
func (v *crawlView) name(url, title string) string {
	if title == "" {
		return webpage.Anchor(url, v.short(url))
	}
	return webpage.Anchor(url, title) + " " + webpage.Styled("path", v.short(url))
}

// OrphanList returns the orphans as a list.
func (v *crawlView) OrphanList() template.HTML {
	var list strings.Builder
	webpage.WriteList(&list, "list", "more orphan", len(v.Orphans), func(i int) {
		list.WriteString("<li>" + v.name(v.Orphans[i].URL, v.Orphans[i].Title) + "\n")
	})
	return template.HTML(list.String())
}
