package report

import (
	"fmt"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/crawlview"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/view/webpage"
)

var limitRemedies = map[string]string{
	urltrack.TruncatedDepth:     "; raise -depth, or lift it with -depth -1",
	urltrack.TruncatedMaxPages:  "; raise -max-pages, or lift it with -max-pages -1",
	urltrack.TruncatedMemory:    ", because the site links too many URLs; raise -max-pages, or narrow the crawl with -exclude",
	urltrack.TruncatedDeadline:  "; raise -deadline",
	urltrack.TruncatedRateLimit: ", because the site limits how often it may be asked; try again later, with -delay",
	urltrack.TruncatedURLLength: ", because their URLs are too long",
}

// describe says what the crawl, and the format, leave out.
func (o CrawlOutput) describe(root *urltrack.PageNode) {
	o.warn(root)
	if root.Truncated != "" {
		o.Log.Printf("truncated (%s): some links were not followed%s", root.Truncated, limitRemedies[root.Truncated])
	}
	var skipped []string
	for cause, count := range urltrack.Counts(root.Skipped).Sorted() {
		if cause == urltrack.SkippedUnverified && (o.Ignore != nil || hasUnverified(root)) { // those are listed one by one, or ignored
			continue
		}
		example := root.SkippedExample[cause]
		if count > 1 {
			example = "such as " + example
		}
		remedy := crawlview.SkipCauses[cause].Remedy
		skipped = append(skipped, fmt.Sprintf("%d %s (%s, %s): %s", count, cause, SkippedReason(cause), example, remedy))
	}
	if skipped != nil {
		o.Log.Print("skipped ", plaintext.Printable(strings.Join(skipped, "; ")))
	}
	pages, failed, listed, unread := 0, 0, 0, 0
	for page := range root.All() {
		if pages++; !crawlview.WasRead(page) {
			failed++
		}
		if o.Format == "sitemap" && InSitemap(root, page) {
			if listed++; !crawlview.WasRead(page) {
				unread++
			}
		}
	}
	if 0 < listed && listed < pages {
		o.Log.Printf("the sitemap leaves out %d of %d pages: gone, noindex, not canonical, not a document, "+
			"too long or on another host; -format tree shows which", pages-listed, pages)
	}
	if unread > 0 {
		o.Log.Printf("%d of %d pages failed for now: the sitemap keeps them, but lacks any that only they link; "+
			"-format tree shows which", unread, pages)
	}
	if crawlFormats[o.Format].write == nil && failed > 0 {
		o.Log.Printf("%d of %d pages could not be read; -format tree shows which", failed, pages)
	}
	if o.Format == "links" && !root.Checked {
		o.Log.Print("only links between the site's pages were tried; -check verifies pictures, fragments and outside links too")
	}
}

func hasUnverified(root *urltrack.PageNode) bool {
	for range crawlview.Unverified(root) {
		return true
	}
	return false
}

// screenful is the most lines of one sort that go to standard error.
const screenful = 20

// warn logs each distinct warning once, with the first page that has it.
func (o CrawlOutput) warn(root *urltrack.PageNode) {
	var warnings []string
	pages := map[string][]string{}
	for page := range root.All() {
		for _, warning := range page.Warnings {
			if pages[warning] == nil {
				warnings = append(warnings, warning)
			}
			pages[warning] = append(pages[warning], page.URL)
		}
	}
	for _, warning := range warnings[:min(len(warnings), screenful)] {
		where := pages[warning][0]
		if more := len(pages[warning]) - 1; more > 0 {
			where += " and " + webpage.Count(more, "more page")
		}
		o.Log.Print(plaintext.Printable("warning: " + warning + " (" + where + ")"))
	}
	if more := len(warnings) - screenful; more > 0 {
		o.Log.Printf("%s; -format json has them all", webpage.Count(more, "more warning"))
	}
}
