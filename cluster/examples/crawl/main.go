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

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
)

const usage = `Usage: crawl [flags] URL

Starts the crawl from URL or joins it, and prints the tree when it is finished.
Run the same command again to go on after a stop or a kill, or to add a worker.
Another -depth, -max-pages or scope makes another crawl.

Example:
  crawl -db postgres://db.example.com/crawls -format tree http://localhost:8000

Flags:
`

func main() {
	log.SetFlags(0)
	log.SetPrefix("crawl: ")
	client := &urltrack.Client{Logger: slog.Default()}
	j := job{crawler: cluster.Crawler{Crawler: urltrack.Crawler{Client: client}, Logger: slog.Default()}}
	flag.StringVar(&j.dsn, "db", "urltrack.db", "a SQLite file, or a postgres:// URL")
	flag.BoolVar(&j.fresh, "fresh", false, "forget the crawl so far, and start over")
	flag.IntVar(&j.depth, "depth", 10, "most clicks from the start: 0 is the start page alone, -1 is no limit")
	flag.IntVar(&j.crawler.MaxPages, "max-pages", 100_000, "most pages to request; -1 is no limit")
	flag.IntVar(&j.crawler.Fetchers, "fetchers", 24, "pages that this worker has in hand at a time")
	flag.IntVar(&client.PerHost, "per-host", 8, "requests at a time to a host, by all workers together")
	flag.DurationVar(&client.Delay, "delay", 0, "least time between requests to a host, such as 500ms")
	flag.Var(&j.include, "include", "follow only URLs that match this `regexp`; may be repeated")
	flag.Var(&j.exclude, "exclude", "follow no URL that matches this `regexp`; may be repeated")
	flag.BoolVar(&j.crawler.Subdomains, "subdomains", false, "crawl the hosts under the start's too")
	flag.StringVar(&client.UserAgent, "user-agent", "", "User-Agent `header` (default names urltrack)")
	flag.BoolVar(&j.crawler.IgnoreRobots, "ignore-robots", false, "disregard robots.txt and nofollow")
	allowPrivate := flag.Bool("allow-private", false, "let any host have a private address")
	flag.StringVar(&j.format, "format", "json", "json, tree, sitemap, html, or none for a worker that only helps")
	flag.StringVar(&j.dir, "o", "", "with -format sitemap, write as many files as it takes in `DIR`")
	flag.Usage = func() { fmt.Fprint(os.Stderr, usage); flag.PrintDefaults() }

	var urls []string
	for flag.Parse(); flag.NArg() > 0; _ = flag.CommandLine.Parse(flag.Args()[1:]) { // flags may follow the URL
		urls = append(urls, flag.Arg(0))
	}
	switch _, known := formats[j.format]; {
	case len(urls) != 1:
		misuse(fmt.Sprintf("give one URL, not %d", len(urls)))
	case !known:
		misuse(fmt.Sprintf("the format must be json, tree, sitemap, html or none, not %q", j.format))
	case j.dir != "" && j.format != "sitemap":
		misuse("-o is for -format sitemap")
	case j.depth < -1 || j.crawler.MaxPages < -1 || j.crawler.MaxPages == 0:
		misuse("-depth must be 0 or more and -max-pages 1 or more, or either -1 for no limit")
	case j.crawler.Fetchers < 1 || j.crawler.Fetchers > 10_000 || client.PerHost < 1 || client.Delay < 0:
		misuse("-fetchers must be 1 to 10,000 and -per-host 1 or more, and -delay cannot be negative")
	}
	if err := urltrack.CheckSite(urls[0]); err != nil {
		misuse(err.Error())
	}
	if *allowPrivate {
		client.Reach = urltrack.ReachAny
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := j.run(ctx, urls[0]); errors.Is(err, context.Canceled) {
		log.Print("stopped; run the same command to go on")
	} else if err != nil {
		log.Fatal(explain(err))
	}
}

func misuse(why string) {
	log.Printf("%v; see crawl -h", why)
	os.Exit(2)
}
