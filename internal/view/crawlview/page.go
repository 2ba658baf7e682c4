package crawlview

import (
	"bufio"
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

var (
	//go:embed page.html
	crawlSource string
	//go:embed page.css
	crawlStyle string
)

var crawlTemplates = sync.OnceValue(func() *template.Template { return webpage.Parse(crawlSource, crawlStyle, "") })

// A Page is report.CrawlPage, which documents it.
type Page struct {
	Header   template.HTML
	Remedies map[string]string
}

// Write writes the page for a crawl.
func (p Page) Write(w io.Writer, root *urltrack.PageNode) error {
	v, out := p.view(root), bufio.NewWriterSize(w, 32<<10)
	if err := crawlTemplates().ExecuteTemplate(out, "top", v); err != nil {
		return err
	}
	v.writeTargets(out, "broken", v.Broken, math.MaxInt)
	if err := crawlTemplates().ExecuteTemplate(out, "unverified", v); err != nil {
		return err
	}
	v.writeTargets(out, "unverified", v.Unverified, maxReferrers)
	if err := crawlTemplates().ExecuteTemplate(out, "middle", v); err != nil {
		return err
	}
	v.writeTree(out, root)
	if err := crawlTemplates().ExecuteTemplate(out, "bottom", nil); err != nil {
		return err
	}
	return out.Flush()
}

func (p Page) remedy(cause string) string {
	if p.Remedies != nil {
		return p.Remedies[cause]
	}
	return cmp.Or(flagRemedies[cause], webpage.Sentence(SkipCauses[cause].Remedy))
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
	Broken       []*Target
	Unverified   []*Target
	Unchecked    string // why part of the site was not checked
	BrokenPlaces int
	Orphans      []*urltrack.PageNode

	origin string
}

func (p Page) view(root *urltrack.PageNode) *crawlView {
	v := &crawlView{
		Header: p.Header, Link: template.HTML(webpage.Anchor(root.URL, root.URL)),
		URL: plaintext.Printable(root.URL), Title: plaintext.Printable(cmp.Or(root.Title, root.URL)),
		Checked: root.Checked, CheckRemedy: p.remedy("check"),
		origin: weburl.Split(root.URL).Origin(),
	}
	v.Broken, v.Unverified = ByTarget(Broken(root)), ByTarget(Unverified(root))
	for _, target := range v.Broken {
		v.BrokenPlaces += len(target.Links)
	}
	if root.Checked {
		v.Unchecked = Unchecked(root)
	}
	if root.Truncated != "" {
		v.Incomplete = &omission{What: limitReasons[root.Truncated], Remedy: p.remedy(root.Truncated)}
	}
	for _, warning := range root.Warnings {
		v.Warnings = append(v.Warnings, plaintext.Printable(warning))
	}
	for _, cause := range slices.Sorted(maps.Keys(root.Skipped)) {
		if cause == urltrack.SkippedUnverified && v.Unverified != nil { // those have a list of their own
			continue
		}
		v.Skipped = append(v.Skipped, omission{
			What: plaintext.Printable(webpage.Sentence(cmp.Or(SkipCauses[cause].Reason, cause))), Remedy: p.remedy(cause),
			Cause: plaintext.Printable(cause), Count: root.Skipped[cause], Example: plaintext.Printable(root.SkippedExample[cause]),
		})
		v.SkippedTotal += root.Skipped[cause]
	}
	for s := range Walk(root) {
		if s.Failed() {
			continue
		}
		v.Pages, v.Depth = v.Pages+1, max(v.Depth, s.Depth)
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
