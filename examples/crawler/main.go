// Crawler crawls a site, checks its links if asked, and prints the result. Given
// no URL, it serves the same over HTTP.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/config"
	"github.com/urltrack/urltrack/crawlapi"
	"github.com/urltrack/urltrack/report"
)

const usage = `Usage:
  crawler [flags] URL...     crawl once and print the result
  crawler [flags] PATH...    the same for a folder, or for HTML and Markdown files
  crawler [flags]            serve GET /api/v1/crawler?url=URL, and a form at /

Examples:
  crawler -depth 2 -format tree http://localhost:8000
  crawler -check http://localhost:8000
  crawler -check ./public -base https://example.com/docs/
  crawler -format markdown -o copy http://localhost:8000

Flags:
`

func main() {
	log.SetFlags(0)
	log.SetPrefix("crawler: ")
	flags := config.NewCrawlFlags(flag.CommandLine)
	deadline := flag.Duration("deadline", 0, "stop after this long, with the tree so far (default none; 1m when serving)")
	addr := flag.String("addr", "", "serve on this `HOST:PORT` (default 127.0.0.1:8080)")
	flag.Usage = func() { fmt.Fprint(os.Stderr, usage); flag.PrintDefaults() }
	switch err := flags.Parse(os.Args[1:]); {
	case err != nil:
		misuse(err.Error())
	case *deadline < 0:
		misuse("-deadline cannot be negative")
	case *addr != "" && !strings.Contains(*addr, ":"):
		misuse("-addr must be HOST:PORT")
	case *addr != "" && flags.URL != "":
		misuse("-addr is for serving, without a URL")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	os.Exit(report.CrawlExit(log.Default(), run(ctx, flags, *deadline, cmp.Or(*addr, "127.0.0.1:8080"))))
}

func misuse(why string) {
	log.Printf("%v; see crawler -h", why)
	os.Exit(2)
}

func run(ctx context.Context, flags *config.CrawlFlags, deadline time.Duration, addr string) error {
	stopBrowser, err := flags.StartBrowser(ctx)
	if err != nil {
		return err
	}
	defer stopBrowser()
	if flags.URL != "" {
		return flags.Output.Run(&flags.Crawler, func() (*urltrack.PageNode, error) {
			return crawl(ctx, flags.Crawler, flags.URLs, deadline)
		})
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with -addr", err)
	}
	log.Printf("serving on http://%s", listener.Addr())
	api := &crawlapi.Handler{Crawler: flags.Crawler, Deadline: deadline, Format: flags.Output.Format, MaxHeap: crawlapi.LimitMemory()}
	return api.Serve(ctx, listener)
}

// crawl takes the deadline for one more limit, which the tree names, and not for an error.
func crawl(ctx context.Context, crawler urltrack.Crawler, urls []string, deadline time.Duration) (*urltrack.PageNode, error) {
	if deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, deadline)
		defer cancel()
	}
	// Most crawls keep so little that the garbage collector would run all the time.
	// This makes it wait, and is never touched, so it takes no real memory itself.
	defer runtime.KeepAlive(make([]byte, 16<<20))

	bar := report.Progress{Label: "crawling"}
	defer bar.Clear()
	if crawler.OnPage == nil { // or the bar would be drawn among the pages
		crawler.OnProgress = bar.Show
	}
	root, err := crawler.CrawlAll(ctx, urls...)
	switch timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded); {
	case timedOut && root == nil:
		return nil, fmt.Errorf("the start page did not arrive within the deadline of %v", deadline)
	case timedOut && errors.Is(err, ctx.Err()):
		return root, nil
	case root == nil && ctx.Err() != nil:
		log.Print("stopped before the start page arrived")
	}
	return root, err
}
