// Pipeline joins all four types: the URLs in each file dropped in a directory
// are crawled one click deep, and the terms are tracked on the pages found.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("p", ".", "the directory to watch, `DIR`")
	period := flag.Duration("period", 10*time.Second, "the time between fetches")
	allowPrivate := flag.Bool("allow-private", false, "let the files' URLs reach localhost and private networks")
	flag.Usage = func() {
		log.Print("Usage: pipeline [flags] TERM...\n\nExample:\n  pipeline -p inbox tickets \"sold out\"\n\nFlags:")
		flag.PrintDefaults()
	}
	flag.Parse()
	terms, err := urltrack.NewTermCounter(flag.Args(), urltrack.TermOptions{})
	if i := slices.IndexFunc(flag.Args(), func(arg string) bool { return strings.HasPrefix(arg, "-") }); i >= 0 {
		err = fmt.Errorf("put %q before the terms", flag.Arg(i))
	} else if *period <= 0 {
		err = errors.New("-period must be above 0")
	}
	if err != nil {
		log.Printf("pipeline: %v; see -h", err)
		os.Exit(2)
	}
	client := &urltrack.Client{Reach: urltrack.ReachPublic} // the URLs come from strangers
	if *allowPrivate {
		client.Reach = urltrack.ReachAny
	}

	watcher := &urltrack.Watcher{Dir: *dir, OnError: func(name string, err error) { log.Printf("%q: %q", name, err) }}
	fetcher := &urltrack.PeriodicFetcher{Client: client, Counter: terms, Period: *period}
	crawler := &urltrack.Crawler{Client: client, MaxDepth: 1, OnPage: func(p *urltrack.Page) error {
		fetcher.AddSites(p.URL)
		return nil
	}}
	crawlLinks := func(ctx context.Context, f *urltrack.File) error {
		seen := map[string]bool{}
		for url, err := range (urltrack.HostExtractor{}).URLs(f) {
			if err != nil {
				return err
			} else if seen[url] {
				continue
			}
			seen[url] = true
			switch root, err := crawler.Crawl(ctx, url); {
			case ctx.Err() != nil:
				return ctx.Err()
			case root != nil:
				fetcher.AddSites(root.URL) // OnPage does not see a feed or a PDF
			case errors.Is(err, urltrack.ErrPrivateAddress):
				log.Printf("%q: %v; add -allow-private if you trust the files", f.Name, err)
			case errors.Is(err, urltrack.ErrDisallowed), errors.Is(err, urltrack.ErrInvalidURL):
				log.Printf("%q: %v", f.Name, err)
			default:
				fetcher.AddSites(url) // it is reported as failed, and may come up later
			}
		}
		return nil
	}
	printNews := func(_ context.Context, b urltrack.Batch) error {
		for _, r := range b.Results {
			if r.Err == nil && r.Previous == nil {
				fmt.Println(r.Time.Format(time.RFC3339), "tracking ", r.URL, r.Counts)
			}
		}
		return report.BatchText(os.Stdout, b)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	log.Printf("Watching %s", *dir)
	g, running := errgroup.WithContext(ctx)
	g.Go(func() error { return watcher.Run(running, crawlLinks) })
	g.Go(func() error { return fetcher.Run(running, printNews) })
	if err := g.Wait(); ctx.Err() == nil {
		log.Fatal("pipeline: ", err)
	}
}
