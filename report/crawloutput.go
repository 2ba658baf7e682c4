package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/store/atomicfile"
	"github.com/urltrack/urltrack/internal/view/crawlview"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// ErrBrokenLinks is CrawlOutput's error, for [errors.Is], when Crawler.Check has found any.
var ErrBrokenLinks = errors.New("broken")

var crawlFormats = map[string]struct {
	write func(io.Writer, *urltrack.PageNode) error // nil if it is written as the pages arrive
	file  string
}{
	"json":    {CrawlJSON, "crawl.json"},
	"tree":    {CrawlText, "crawl.txt"},
	"sitemap": {Sitemap, "sitemap.xml"},
	"html":    {CrawlHTML, "crawl.html"},
	"links":   {CrawlLinks, "links.txt"},
	"pages":   {nil, "pages.jsonl"},
}

// CheckCrawlFormat returns an error unless CrawlOutput knows a format.
func CheckCrawlFormat(format string) error {
	if _, ok := crawlFormats[format]; !ok {
		return fmt.Errorf("the format must be json, tree, sitemap or html for the whole tree, or links or pages, not %q", format)
	}
	return nil
}

// A CrawlOutput is what a command prints of a crawl: the result, and messages
// that say what was left out and which flag would change that.
type CrawlOutput struct {
	Format string      // json, tree, sitemap, html, links or pages
	Dir    string      // if set, the result goes in a file there
	Stdout io.Writer   // takes the result if Dir is not set; the default is os.Stdout
	Log    *log.Logger // takes the messages; the default is the standard logger
}

// Run calls crawl, which is to use c, and writes its tree, even a partial one.
// It first sets the hooks of c and its Client that the output needs.
//
// It returns crawl's error if there is one, and else may return [ErrBrokenLinks].
func (o CrawlOutput) Run(c *urltrack.Crawler, crawl func() (*urltrack.PageNode, error)) error {
	if err := CheckCrawlFormat(o.Format); err != nil {
		return err
	}
	if o.Stdout == nil {
		o.Stdout = os.Stdout
	}
	if o.Log == nil {
		o.Log = log.Default()
	}
	if o.Dir != "" { // better to fail now than after a long crawl
		if err := os.MkdirAll(o.Dir, 0o777); err != nil {
			return err
		}
	}
	write := o.write
	if o.Format == "pages" {
		stream, err := o.streamPages(c)
		if err != nil {
			return err
		}
		defer stream.discard()
		write = stream.finish
	}
	load := measureLoad(c)

	root, crawlErr := crawl()
	if root == nil {
		return crawlErr
	}
	o.describe(root)
	if load.wasTheLimit() {
		o.Log.Printf("the limit of %d requests at a time set the pace; if the site can take more, raise -per-host", load.limit)
	}
	if err := write(root); errors.Is(err, ErrIncompleteCrawl) {
		o.Log.Print(err)
	} else if err != nil {
		return err
	} else if o.Dir != "" {
		o.Log.Print("wrote ", o.path())
	}
	if crawlErr != nil || !root.Checked {
		return crawlErr
	}
	return o.verdict(root)
}

func (o CrawlOutput) path() string { return filepath.Join(o.Dir, crawlFormats[o.Format].file) }

func (o CrawlOutput) write(root *urltrack.PageNode) error {
	write := crawlFormats[o.Format].write
	switch {
	case o.Dir == "":
		return write(o.Stdout, root)
	case o.Format == "sitemap":
		return SitemapDir(o.Dir, root)
	}
	return atomicfile.Write(o.path(), func(w io.Writer) error { return write(w, root) })
}

// A pageStream is where the format "pages" goes while the crawl runs. A file gets
// its name only at the end, so that a crawl which fails leaves the old one.
type pageStream struct {
	file *os.File // nil for standard output
	path string
}

func (o CrawlOutput) streamPages(c *urltrack.Crawler) (stream pageStream, err error) {
	w := o.Stdout
	if o.Dir != "" {
		if stream.file, err = os.Create(o.path() + ".part"); err != nil {
			return stream, err
		}
		w, stream.path = stream.file, o.path()
	}
	c.OnPage = PageLines(w)
	return stream, nil
}

func (s pageStream) finish(*urltrack.PageNode) error {
	if s.file == nil {
		return nil
	}
	if err := s.file.Close(); err != nil {
		return err
	}
	return os.Rename(s.file.Name(), s.path)
}

func (s pageStream) discard() {
	if s.file != nil && s.file.Close() == nil { // so it was not finished
		os.Remove(s.file.Name())
	}
}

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
		example := root.SkippedExample[cause]
		if count > 1 {
			example = "such as " + example
		}
		skipped = append(skipped, fmt.Sprintf("%d %s (%s, %s): %s", count, cause, SkippedReason(cause), example, crawlview.SkipCauses[cause].Remedy))
	}
	if skipped != nil {
		o.Log.Print("skipped ", plaintext.Printable(strings.Join(skipped, "; ")))
	}
	pages, failed, listed, unread := 0, 0, 0, 0
	for page := range root.All() {
		if pages++; isUnread(page) {
			failed++
		}
		if o.Format == "sitemap" && InSitemap(root, page) {
			if listed++; isUnread(page) {
				unread++
			}
		}
	}
	if 0 < listed && listed < pages {
		o.Log.Printf("the sitemap leaves out %d of %d pages: gone, noindex, not canonical, not a document, too long or on another host; -format tree shows which", pages-listed, pages)
	}
	if unread > 0 {
		o.Log.Printf("%d of %d pages failed for now: the sitemap keeps them, but lacks any that only they link; -format links shows which", unread, pages)
	}
	if o.Format == "pages" && failed > 0 {
		o.Log.Printf("%d of %d pages failed, and have no line; -format links shows which", failed, pages)
	}
	if o.Format == "links" && !root.Checked {
		o.Log.Print("only links between the site's pages were tried; -check verifies pictures, fragments and outside links too")
	}
}

// isUnread reports whether a page is in the tree without its text and links.
func isUnread(page *urltrack.PageNode) bool {
	return page.Error != "" && page.Cause != string(failure.Counter)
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

// verdict sums up a link check.
func (o CrawlOutput) verdict(root *urltrack.PageNode) error {
	links, pages := 0, map[string]bool{}
	for page := range BrokenLinks(root) {
		links, pages[page] = links+1, true
	}
	if links == 0 {
		return nil
	}
	if o.Format == "sitemap" || o.Format == "pages" { // which have no place for them
		_ = CrawlLinks(o.Log.Writer(), root) // as for any message
	}
	noun := func(n int, word string) string {
		if n != 1 {
			word += "s"
		}
		return word
	}
	return fmt.Errorf("%d %w %s on %d %s", links, ErrBrokenLinks, noun(links, "link"), len(pages), noun(len(pages), "page"))
}

// CrawlExit logs a crawl command's error with the flag that would get past it,
// and returns the exit status: 0 for none or a stop, 2 for a bad URL, 3 for
// [ErrBrokenLinks] and else 1. It logs nothing for a status of 0.
func CrawlExit(logger *log.Logger, err error) int {
	status, remedy := 1, ""
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return 0
	case errors.Is(err, ErrBrokenLinks):
		status = 3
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
	}
	logger.Print(plaintext.Printable(err.Error()), remedy)
	return status
}
