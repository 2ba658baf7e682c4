package report

import (
	"html/template"
	"io"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/crawlview"
)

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
	return crawlview.Page(p).Write(w, root)
}
