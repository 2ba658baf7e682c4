package report

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/crawlview"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// CrawlOutput's errors for a crawl with Crawler.Check, for [errors.Is].
var (
	ErrBrokenLinks = errors.New("broken")

	// ErrUnchecked means that no link is broken, but part of the site itself went unchecked: the
	// crawl was cut short, a page was unavailable, too large or closed to it, or no link was found.
	ErrUnchecked = errors.New("part of the site went unchecked")
)

// worstTargets is how many of the URLs that break several pages the summary names.
const worstTargets = 5

// verdict sums up a link check.
func (o CrawlOutput) verdict(root *urltrack.PageNode) error {
	o.listUnverified(root)
	links, pages := 0, map[string]bool{}
	for f := range crawlview.Broken(root) {
		links, pages[f.Page.URL] = links+1, true
	}
	why := crawlview.Unchecked(root)
	switch {
	case links == 0 && why == "":
		return nil
	case links == 0:
		return fmt.Errorf("no broken link was found, but %w: %s", ErrUnchecked, why)
	case !crawlFormats[o.Format].hasLinks:
		_ = CrawlLinks(o.Log.Writer(), root) // as for any message
	}
	for i, t := range crawlview.ByTarget(crawlview.Broken(root)) {
		if i < worstTargets && t.Pages > 1 {
			o.Log.Print(plaintext.Printable(fmt.Sprintf("%s breaks %s: %s", o.short(root, t.URL), webpage.Count(t.Pages, "page"), t.Failure.Error)))
		}
	}
	return fmt.Errorf("%s %w %s on %s",
		webpage.Number(links), ErrBrokenLinks, webpage.Plural(links, "link"), webpage.Count(len(pages), "page"))
}

// short returns a URL as it is or, if it is in the Folder, its path alone.
func (o CrawlOutput) short(root *urltrack.PageNode, url string) string {
	if parts := weburl.Split(url); o.Folder != "" && parts.Host == weburl.Split(root.URL).Host {
		return parts.Target
	}
	return url
}

func (o CrawlOutput) listUnverified(root *urltrack.PageNode) {
	n := 0
	for f := range crawlview.Unverified(root) {
		if n++; n <= screenful {
			o.Log.Print("unverified: ", f)
		}
	}
	if n > screenful {
		o.Log.Printf("%s; -format json or html lists them all", webpage.Count(n-screenful, "more unverified link"))
	}
}

// CrawlExit logs a crawl command's error with the flag that would get past it, and
// returns the exit status: 0 for none or a stop, 2 for a bad URL, 3 for [ErrBrokenLinks],
// 4 for [ErrUnchecked] and else 1. It logs nothing for a status of 0.
func CrawlExit(logger *log.Logger, err error) int {
	status, remedy := 1, ""
	switch cause := failure.Of(err).Cause; {
	case err == nil || errors.Is(err, context.Canceled):
		return 0
	case errors.Is(err, ErrBrokenLinks):
		status = 3
	case errors.Is(err, ErrUnchecked):
		status = 4
	case errors.Is(err, urltrack.ErrInvalidURL):
		status = 2
	case errors.Is(err, urltrack.ErrPrivateAddress):
		remedy = "; -allow-private permits it"
	case errors.Is(err, urltrack.ErrDisallowed):
		remedy = "; if the site is yours, use -ignore-robots"
	case errors.Is(err, urltrack.ErrRateLimited):
		remedy = "; try again later"
	case errors.Is(err, ErrSitemapTooLarge):
		remedy = "; -o DIR writes several with an index"
	case failure.Of(err).Status == http.StatusUnauthorized:
		remedy = "; put a user and password in the URL, or send a token with -header"
	case cause == failure.CertificateUntrusted, cause == failure.CertificateIncomplete:
		remedy = "; -ca FILE trusts a private CA or an intermediate"
	}
	lines := strings.Split(err.Error(), "\n") // one for each start that failed
	lines[len(lines)-1] += remedy
	for _, line := range lines {
		logger.Print(plaintext.Printable(strings.TrimSpace(line)))
	}
	return status
}
