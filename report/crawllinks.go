package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/crawlview"
	"github.com/urltrack/urltrack/internal/view/plaintext"
)

// BrokenLinks yields each broken link of a crawl, with the URL of the page or
// sitemap that has it. Without Crawler.Check, only links to failed pages are known,
// and each Href is that page's URL.
func BrokenLinks(root *urltrack.PageNode) iter.Seq2[string, urltrack.BrokenLink] {
	return crawlview.BrokenLinks(root)
}

// CrawlLinks writes a line of "page: href: cause" for each of [BrokenLinks].
func CrawlLinks(w io.Writer, root *urltrack.PageNode) error {
	out := bufio.NewWriter(w)
	for page, link := range BrokenLinks(root) {
		fmt.Fprint(out, plaintext.Printable(page+": "+link.Href+": "+link.Error), "\n")
	}
	return out.Flush()
}

// SkippedReason puts a key of PageNode.Skipped in plain words, such as "forbidden by robots.txt".
func SkippedReason(cause string) string { return cmp.Or(crawlview.SkipCauses[cause].Reason, cause) }
