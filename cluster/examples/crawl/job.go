package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/report"
)

var formats = map[string]func(io.Writer, *urltrack.PageNode) error{
	"json": report.CrawlJSON, "tree": report.CrawlText, "sitemap": report.Sitemap, "html": report.CrawlHTML, "none": nil,
}

// A job is a crawl as the flags put it.
type job struct {
	crawler          cluster.Crawler
	dsn, format, dir string
	fresh            bool
	depth            int // 0 is the start page alone
	include, exclude patterns
}

func (j job) run(ctx context.Context, start string) error {
	db, err := cluster.Open(ctx, j.dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	c := j.crawler
	c.DB, c.MaxDepth, c.OnProgress = db, j.depth, showProgress()
	if j.depth == 0 {
		c.MaxPages = 1
	}
	if len(j.include)+len(j.exclude) > 0 {
		c.Name = fmt.Sprintf("include %s exclude %s", &j.include, &j.exclude)
		c.Follow = func(u *url.URL) bool { return (j.include == nil || j.include.match(u)) && !j.exclude.match(u) }
	}
	if j.fresh {
		if err := c.Forget(ctx, start); err != nil {
			return err
		}
	}
	if j.format == "none" {
		return c.Work(ctx, start)
	}
	root, err := c.Crawl(ctx, start)
	if root == nil || err != nil && ctx.Err() == nil {
		return err
	}
	if failure := j.write(root); failure != nil {
		return failure
	}
	return err
}

func (j job) write(root *urltrack.PageNode) error {
	if j.depth == 0 && root.Truncated == "max_pages" {
		root.Truncated = "depth"
	}
	if root.Truncated != "" {
		log.Printf("truncated (%s): some links were not followed%s", root.Truncated, remedies[root.Truncated])
	}
	if j.dir == "" {
		return formats[j.format](os.Stdout, root)
	}
	if err := os.MkdirAll(j.dir, 0o777); err != nil {
		return err
	}
	return report.SitemapDir(j.dir, root)
}

var remedies = map[string]string{
	"depth":      "; raise -depth, or lift it with -depth -1",
	"max_pages":  "; raise -max-pages, or lift it with -max-pages -1",
	"url_length": ", because their URLs are too long",
}

// explain adds to an error the flag that would get past it.
func explain(err error) error {
	switch {
	case errors.Is(err, urltrack.ErrPrivateAddress):
		return fmt.Errorf("%w; -allow-private permits it", err)
	case errors.Is(err, urltrack.ErrDisallowed):
		return fmt.Errorf("%w; if the site is yours, use -ignore-robots", err)
	case errors.Is(err, report.ErrSitemapTooLarge):
		return fmt.Errorf("%w; -o DIR writes several with an index", err)
	}
	return err
}

// showProgress returns a function that says how the crawl was found, and then
// draws a bar on a terminal, or elsewhere prints a line now and then.
func showProgress() func(cluster.Status) {
	bar := progressbar.NewOptions(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("crawling"),
		progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
	terminal := term.IsTerminal(int(os.Stderr.Fd()))
	var lastLine time.Time
	return func(s cluster.Status) {
		first, finished := lastLine.IsZero(), !s.Finished.IsZero()
		if terminal && !first {
			bar.ChangeMax(s.Total)
			_ = bar.Set(s.Done) // a terminal that has gone is no reason to stop
		}
		switch {
		case first && finished:
			log.Printf("this crawl of %d pages was finished at %s; -fresh starts over", s.Done, s.Finished.Format(time.RFC3339))
		case first && s.Done > 0:
			log.Printf("joining the crawl begun at %s, with %d of %d pages done", s.Started.Format(time.RFC3339), s.Done, s.Total)
		case first:
			log.Print("starting the crawl")
		case finished:
			log.Printf("finished %d pages at %s", s.Done, s.Finished.Format(time.RFC3339))
		case !terminal && time.Since(lastLine) > 10*time.Second:
			log.Printf("%d of %d pages done", s.Done, s.Total)
		default:
			return
		}
		lastLine = time.Now()
	}
}

// patterns is a flag that may be repeated.
type patterns []*regexp.Regexp

func (p *patterns) Set(value string) error {
	re, err := regexp.Compile(value)
	if err == nil {
		*p = append(*p, re)
	}
	return err
}

func (p *patterns) String() string { return fmt.Sprintf("%q", *p) }

func (p *patterns) match(u *url.URL) bool {
	return slices.ContainsFunc(*p, func(re *regexp.Regexp) bool { return re.MatchString(u.String()) })
}
