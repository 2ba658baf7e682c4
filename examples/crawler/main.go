// Crawler crawls a site and prints its pages as JSON, a text tree, a sitemap or
// an HTML page. Given no URL, it serves the same over HTTP.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/urltrack/urltrack"
)

const usage = `Usage:
  crawler [flags] URL    crawl once and print the result
  crawler [flags]        serve GET /api/v1/crawler?url=URL, and a form at /

Example:
  crawler -depth 2 -format tree http://localhost:8000

Flags:
`

func main() {
	log.SetFlags(0)
	log.SetPrefix("crawler: ")
	client := &urltrack.Client{Logger: slog.Default()}
	j := job{crawler: urltrack.Crawler{Client: client}}
	flag.IntVar(&j.depth, "depth", 10, "most clicks from the start: 0 is the start page alone, -1 is no limit")
	flag.IntVar(&j.maxPages, "max-pages", 100_000, "most pages to request; -1 is no limit")
	flag.IntVar(&client.PerHost, "per-host", 8, "requests at a time")
	flag.DurationVar(&client.Delay, "delay", 0, "least time between requests to a host, such as 500ms")
	flag.DurationVar(&j.deadline, "deadline", 0, "stop after this long, with the tree so far (default none; 1m when serving)")
	flag.Func("include", "follow only URLs that match this `regexp`; may be repeated", addPattern(&j.include))
	flag.Func("exclude", "follow no URL that matches this `regexp`; may be repeated", addPattern(&j.exclude))
	flag.BoolVar(&j.crawler.Subdomains, "subdomains", false, "crawl the hosts under the start's too")
	flag.StringVar(&client.UserAgent, "user-agent", "", "User-Agent `header` (default names urltrack)")
	flag.BoolVar(&j.crawler.IgnoreRobots, "ignore-robots", false, "disregard robots.txt and nofollow")
	allowPrivate := flag.Bool("allow-private", false, "let any host have a private address")
	flag.StringVar(&j.format, "format", "json", "json, tree, sitemap or html")
	dir := flag.String("o", "", "write to files in `DIR`, not to standard output")
	addr := flag.String("addr", "", "serve on this `HOST:PORT` (default 127.0.0.1:8080)")
	flag.Usage = func() { fmt.Fprint(os.Stderr, usage); flag.PrintDefaults() }

	var urls []string
	for flag.Parse(); flag.NArg() > 0; _ = flag.CommandLine.Parse(flag.Args()[1:]) { // flags may follow the URL
		urls = append(urls, flag.Arg(0))
	}
	switch err := j.check(); {
	case err != nil:
		misuse(err.Error())
	case client.PerHost < 1 || client.Delay < 0 || j.deadline < 0:
		misuse("-per-host must be 1 or more, and -delay and -deadline cannot be negative")
	case *addr != "" && !strings.Contains(*addr, ":"):
		misuse("-addr must be HOST:PORT")
	case len(urls) > 1:
		misuse(fmt.Sprintf("give one URL, not %d", len(urls)))
	case len(urls) == 1 && *addr != "", len(urls) == 0 && *dir != "":
		misuse("-o needs a URL to crawl, and -addr is for serving without one")
	}
	if *allowPrivate {
		client.Reach = urltrack.ReachAny
	} else if len(urls) == 0 {
		client.Reach = urltrack.ReachPublic // the URLs will come from strangers
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	var err error
	if len(urls) == 0 {
		j.deadline = cmp.Or(j.deadline, time.Minute)
		err = listenAndServe(ctx, cmp.Or(*addr, "127.0.0.1:8080"), j)
	} else {
		err = crawlOnce(ctx, j, urls[0], *dir)
	}
	if errors.Is(err, urltrack.ErrInvalidURL) {
		misuse(err.Error())
	} else if err != nil {
		log.Fatal(explain(err))
	}
}

func misuse(why string) {
	log.Printf("%v; see crawler -h", why)
	os.Exit(2)
}
