package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2/maybe"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

// crawlOnce crawls url and writes the result in dir or, if that is "", to standard output.
func crawlOnce(ctx context.Context, j job, url, dir string) error {
	if dir != "" { // better to fail now than after a long crawl
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	root, err := withProgress(ctx, j, url)
	if errors.Is(err, context.Canceled) {
		log.Print("stopped before the start page arrived")
		return nil
	} else if err != nil {
		return err
	}
	if root.Truncated != "" {
		log.Printf("truncated (%s): some links were not followed%s", root.Truncated, remedies[root.Truncated])
	}
	if j.format == "sitemap" {
		noteLeftOut(root)
	}

	format := formats[j.format]
	switch {
	case dir == "":
		return format.write(os.Stdout, root)
	case j.format == "sitemap":
		err = report.SitemapDir(dir, root)
	default:
		var file bytes.Buffer
		if err = format.write(&file, root); err == nil {
			err = maybe.WriteFile(filepath.Join(dir, format.file), file.Bytes(), 0o666)
		}
	}
	if err == nil {
		log.Print("wrote ", filepath.Join(dir, format.file))
	}
	return err
}

// noteLeftOut explains a sitemap that is shorter than the crawl, or empty, as it
// is for a copy of a site whose pages name the original as canonical.
func noteLeftOut(root *urltrack.PageNode) {
	leftOut := 0
	pages := slices.Collect(root.All())
	for _, page := range pages {
		if !report.InSitemap(root, page) {
			leftOut++
		}
	}
	if leftOut > 0 {
		log.Printf("the sitemap leaves out %d of %d pages: failed, noindex, not canonical, too long or on another host; -format tree shows which", leftOut, len(pages))
	}
}

var remedies = map[string]string{
	"depth":      "; raise -depth, or lift it with -depth -1",
	"max_pages":  "; raise -max-pages, or lift it with -max-pages -1",
	"memory":     ", because the site links too many URLs; raise -max-pages, or narrow the crawl with -exclude",
	"deadline":   "; raise -deadline",
	"url_length": ", because their URLs are too long",
}

// withProgress runs the job, and counts its pages on standard error if that is a terminal.
func withProgress(ctx context.Context, j job, url string) (*urltrack.PageNode, error) {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		bar := progressbar.NewOptions(-1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("crawling"),
			progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("pages"),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		defer bar.Close()
		j.crawler.OnPage = func(*urltrack.Page) error {
			_ = bar.Add(1) // a terminal that has gone is no reason to stop
			return nil
		}
	}
	return j.run(ctx, url)
}

// explain adds to an error the flag that would get past it.
func explain(err error) error {
	switch {
	case errors.Is(err, urltrack.ErrPrivateAddress):
		return fmt.Errorf("%w; -allow-private permits it", err)
	case errors.Is(err, urltrack.ErrDisallowed):
		return fmt.Errorf("%w; if the site is yours, use -ignore-robots", err)
	case errors.Is(err, report.ErrSitemapTooLarge):
		return fmt.Errorf("%w; the command's -o DIR writes several with an index", err)
	}
	return err
}
