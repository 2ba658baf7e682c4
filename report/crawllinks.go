package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/plaintext"
)

// BrokenLinks yields each broken link of a crawl, with the URL of the page or
// sitemap that has it. Without Crawler.Check, only links to failed pages are known,
// and each Href is that page's URL.
func BrokenLinks(root *urltrack.PageNode) iter.Seq2[string, urltrack.BrokenLink] {
	return func(yield func(string, urltrack.BrokenLink) bool) {
		checked := map[string]bool{} // the pages whose Broken is complete
		for page := range root.All() {
			if root.Checked && !page.Asset {
				checked[page.URL] = true
			}
			for _, link := range page.Broken {
				if !yield(page.URL, link) {
					return
				}
			}
		}
		for page := range root.All() {
			for _, from := range page.LinkedFrom {
				if !checked[from] && !yield(from, urltrack.BrokenLink{Href: page.URL, URL: page.URL, Error: page.Error, Cause: page.Cause, Status: page.Status}) {
					return
				}
			}
		}
	}
}

// CrawlLinks writes a line of "page: href: cause" for each of [BrokenLinks].
func CrawlLinks(w io.Writer, root *urltrack.PageNode) error {
	out := bufio.NewWriter(w)
	for page, link := range BrokenLinks(root) {
		fmt.Fprint(out, plaintext.Printable(page+": "+link.Href+": "+link.Error), "\n")
	}
	return out.Flush()
}

// skipCauses holds, for each key of PageNode.Skipped, its meaning and what the
// user of a command can do about it.
var skipCauses = map[string]struct{ reason, remedy string }{
	urltrack.SkippedNoFollow:       {"on pages that say nofollow", "if the site is yours, use -ignore-robots"},
	urltrack.SkippedRobots:         {"forbidden by robots.txt", "if the site is yours, use -ignore-robots"},
	urltrack.SkippedRedirectedAway: {"redirected out of the crawl", "if that is to a sign-in page, send your cookie with -header"},
	urltrack.SkippedAction:         {"might log out or change something", "if that is safe, use -follow-actions"},
	urltrack.SkippedTrap:           {"in a series that seems endless", "mend the links, or leave them out with -exclude"},
	urltrack.SkippedScripts:        {"empty until scripts run", "use -render"},
	urltrack.SkippedUnverified:     {"closed to robots, private, or past a limit", "try them in a browser, or see -ignore-robots and -allow-private"},
}

// SkippedReason puts a key of PageNode.Skipped in plain words, such as "forbidden by robots.txt".
func SkippedReason(cause string) string { return cmp.Or(skipCauses[cause].reason, cause) }
