// Crawl starts a durable crawl or joins it, works until it is finished, and
// prints its pages. Each process that runs the same command is one more worker.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/config"
	"github.com/urltrack/urltrack/report"
)

const usage = `Usage: crawl [flags] URL

Starts the crawl from URL or joins it, and prints the tree when it is finished.
Run the same command again to go on after a stop or a kill, or to add a worker.
With a higher -max-pages it goes on too. Another -depth or scope makes another crawl.
-per-host and -delay count all workers together. With -format none a worker only
helps, and with -format pages or markdown it writes those that it fetches itself.

Example:
  crawl -db postgres://db.example.com/crawls -format tree http://localhost:8000

Flags:
`

var (
	flags    = config.NewCrawlFlags(flag.CommandLine, "none")
	dsn      = flag.String("db", "urltrack.db", "a SQLite file, or a postgres:// URL")
	fresh    = flag.Bool("fresh", false, "forget the crawl so far, and start over")
	fetchers = flag.Int("fetchers", 24, "pages that this worker fetches at a time")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("crawl: ")
	flag.Usage = func() { fmt.Fprint(os.Stderr, usage); flag.PrintDefaults() }
	switch err := flags.Parse(os.Args[1:]); {
	case err != nil:
		misuse(err.Error())
	case len(flags.URLs) != 1 || flags.Output.Folder != "":
		misuse("give one URL; the crawler command takes several, and folders")
	case *fetchers < 1 || *fetchers > 10_000:
		misuse("-fetchers must be 1 to 10,000")
	case flags.Output.Dir != "" && (flags.Output.Format == "pages" || flags.Output.Format == "none"):
		misuse("-o is for the formats of a whole crawl; append a worker's pages to a file with >>")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	err := run(ctx)
	if errors.Is(err, context.Canceled) {
		log.Print("stopped; run the same command to go on")
	}
	os.Exit(report.CrawlExit(log.Default(), err))
}

func misuse(why string) {
	log.Printf("%v; see crawl -h", why)
	os.Exit(2)
}

func run(ctx context.Context) error {
	stopBrowser, err := flags.StartBrowser(ctx)
	if err != nil {
		return err
	}
	defer stopBrowser()
	db, err := cluster.Open(ctx, *dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	bar := &report.Progress{Label: "crawling"}
	c := cluster.Crawler{
		Crawler: flags.Crawler, DB: db, Name: flags.Scope(), Fetchers: *fetchers,
		OnProgress: showProgress(bar), Logger: slog.Default(),
	}
	if c.Client.Header != nil { // a site may then show other pages
		c.Name += " with headers"
	}
	if *fresh {
		if err := c.Forget(ctx, flags.URL); err != nil {
			return err
		}
	}
	if flags.Output.Format == "none" {
		defer bar.Clear()
		return c.Work(ctx, flags.URL)
	}
	return flags.Output.Run(&c.Crawler, func() (*urltrack.PageNode, error) {
		defer bar.Clear()
		return c.Crawl(ctx, flags.URL)
	})
}

// showProgress returns a function that says how the crawl was found, and then
// draws a bar on a terminal, or elsewhere prints a line now and then.
func showProgress(bar *report.Progress) func(cluster.Status) {
	stderr, err := os.Stderr.Stat()
	drawsBar := err == nil && stderr.Mode()&os.ModeCharDevice != 0 && flags.Output.Format != "pages" && flags.Output.Format != "markdown"
	var lastLine time.Time
	return func(s cluster.Status) {
		switch first, finished := lastLine.IsZero(), !s.Finished.IsZero(); {
		case first && finished:
			log.Printf("this crawl of %d pages was finished at %s; -fresh starts over", s.Done, s.Finished.Format(time.RFC3339))
		case first && s.Done > 0:
			log.Printf("joining the crawl begun at %s, with %d of %d pages done", s.Started.Format(time.RFC3339), s.Done, s.Total)
		case first:
			log.Print("starting the crawl")
		case finished:
			bar.Clear()
			log.Printf("finished %d pages at %s", s.Done, s.Finished.Format(time.RFC3339))
		case drawsBar:
			bar.Show(s.Done, s.Total)
		case time.Since(lastLine) > 10*time.Second:
			log.Printf("%d of %d pages done", s.Done, s.Total)
		default:
			return
		}
		lastLine = time.Now()
	}
}
