package crawlapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

var formats = map[string]struct {
	write       func(io.Writer, *urltrack.PageNode) error
	contentType string
	file        string
}{
	"json":    {report.CrawlJSON, "application/json", "crawl.json"},
	"tree":    {report.CrawlText, "text/plain; charset=utf-8", "crawl.txt"},
	"sitemap": {report.Sitemap, "application/xml", "sitemap.xml"},
	"html":    {report.CrawlHTML, "text/html; charset=utf-8", "crawl.html"},
}

// A job is how to crawl, as the flags and the API's parameters put it.
type job struct {
	crawler         urltrack.Crawler
	depth, maxPages int // depth 0 is the start page alone
	deadline        time.Duration
	format          string
}

func (j job) check() error {
	switch _, known := formats[j.format]; {
	case !known:
		return fmt.Errorf("the format must be json, tree, sitemap or html, not %q", j.format)
	case j.depth < urltrack.NoLimit:
		return errors.New("the depth must be 0 or more, or -1 for no limit")
	case j.maxPages < urltrack.NoLimit || j.maxPages == 0:
		return errors.New("the number of pages must be 1 or more, or -1 for no limit")
	}
	return nil
}

// run crawls from start. A crawl cut short after its first page is no error: the tree says so.
func (j job) run(ctx context.Context, start string) (*urltrack.PageNode, error) {
	if j.deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, j.deadline)
		defer cancel()
	}
	j.crawler.MaxDepth, j.crawler.MaxPages = j.depth, j.maxPages
	if j.depth == 0 {
		j.crawler.MaxPages = 1
	}
	root, err := j.crawler.Crawl(ctx, start)
	if root == nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("the start page did not arrive within the deadline of %v", j.deadline)
		}
		return nil, err
	}
	if j.depth == 0 {
		renameLimit(root, "max_pages", "depth")
	}
	return root, nil
}

// renameLimit gives its own name to a limit that the crawler knew as another.
func renameLimit(root *urltrack.PageNode, from, to string) {
	for page := range root.All() {
		if page.Truncated == from {
			page.Truncated = to
		}
	}
}
