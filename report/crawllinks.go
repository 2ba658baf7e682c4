package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/crawlview"
)

// BrokenLinks yields each broken link of a crawl, with the URL of the page or
// sitemap that has it. Without Crawler.Check, only links to failed pages are known,
// and each Href is that page's URL.
func BrokenLinks(root *urltrack.PageNode) iter.Seq2[string, urltrack.BrokenLink] {
	return func(yield func(string, urltrack.BrokenLink) bool) {
		for f := range crawlview.Broken(root) {
			if !yield(f.Page.URL, f.BrokenLink) {
				return
			}
		}
	}
}

// CrawlLinks writes a line of "page: href: cause" for each of [BrokenLinks]. For a page
// with a File it is "file:line: href: cause", which editors and CI can jump to.
func CrawlLinks(w io.Writer, root *urltrack.PageNode) error {
	out := bufio.NewWriter(w)
	for f := range crawlview.Broken(root) {
		fmt.Fprintln(out, f)
	}
	return out.Flush()
}

// SkippedReason puts a key of PageNode.Skipped in plain words, such as "forbidden by robots.txt".
func SkippedReason(cause string) string { return cmp.Or(crawlview.SkipCauses[cause].Reason, cause) }
