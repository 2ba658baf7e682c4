// Fetch is a worker on a shared schedule: together, the processes that run the
// same command fetch each site once a period, and store the counts.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/config"
	"github.com/urltrack/urltrack/metrics"
	"github.com/urltrack/urltrack/report"
)

const usage = `Usage: fetch [flags] [CONFIG | URL...]

Shares the sites of each period with the other workers on the database, stores the
counts, and writes OUT/N.html, OUT/N.csv and OUT/index.html. Prints each find, change,
failure and recovery. Workers may share the folder OUT; -o "" writes no reports.

` + config.FetchKeys + `
Example: fetch -batches 1 ../examples/fetcher/fetcher.conf

`

var (
	flags   config.FetchFlags
	dsn     = flag.String("db", "urltrack.db", "a SQLite file, or a postgres:// URL")
	name    = flag.String("name", "", "the schedule to work on (default CONFIG's file name)")
	perHost = flag.Int("per-host", 8, "requests at a time to a host, by all workers together")
	delay   = flag.Duration("delay", 0, "least time between requests to a host, such as 500ms")

	errEnough = errors.New("as many batches as were asked for")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("fetch: ")
	flags.Register(flag.CommandLine)
	flag.Usage = func() { fmt.Fprint(os.Stderr, usage); flag.PrintDefaults() }
	flag.Parse()
	err := flags.Check(flag.Args())
	if flag.NArg() > 1 && !strings.Contains(flag.Arg(1), "://") {
		err = cmp.Or(err, errors.New("give one config file: a worker is on one schedule"))
	}
	if *perHost < 1 || *delay < 0 {
		err = errors.New("-per-host must be 1 or more, and -delay cannot be negative")
	}
	if err != nil {
		log.Printf("%v; see fetch -h", err)
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := run(ctx, flag.Args()); err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, errEnough) {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	configs, err := config.LoadAll(args)
	if err != nil {
		return err
	}
	settings, schedule := configs[0], "default"
	if len(args) > 0 && len(settings.URLs) == 0 {
		schedule = filepath.Base(args[0])
	}
	if flags.TestNotify {
		if err = settings.TestNotify(ctx); err == nil {
			log.Print("sent a sample notice")
		}
		return err
	}
	lists, err := settings.Fetcher(slog.Default()) // it is not run, but reads the lists
	if err != nil {
		return err
	}
	f := &cluster.Fetcher{
		Name: cmp.Or(*name, schedule), Client: settings.Client(), Options: settings.Options,
		Period: settings.Period, Fetchers: cmp.Or(flags.Fetchers, settings.Fetchers),
		Senders: settings.Senders(), DownAfter: settings.DownAfter,
		Diff: lists.Diff, Ignore: lists.Ignore, Require: lists.Require, CertDays: lists.CertDays, Uptime: settings.Watch.Status,
		OnProgress: (&report.Progress{Label: "fetching"}).Show, Logger: slog.Default(),
	}
	f.Client.PerHost, f.Client.Delay = *perHost, *delay
	f.Before = func(ctx context.Context) error {
		err := lists.Before(ctx)
		f.Sites = lists.Sites
		if counter, ok := lists.Counter.(urltrack.TermLister); ok {
			f.Terms = counter.Terms()
		}
		return err
	}
	defer settings.Close()
	if err := settings.StartBrowser(ctx); err != nil {
		return err
	}
	if f.DB, err = cluster.Open(ctx, *dsn); err != nil {
		return err
	}
	defer f.DB.Close()

	collector := &metrics.Collector{Name: settings.Name, Period: settings.Period}
	if err := serve(ctx, settings.Listen, collector); err != nil {
		return err
	}
	writeReports := func(ctx context.Context) error {
		if flags.Out == "" {
			return nil
		}
		return f.WriteReports(ctx, flags.Out, settings.KeepBatches)
	}
	if err := writeReports(ctx); err != nil {
		return err
	}
	var before urltrack.Batch
	printBatch, done := report.BatchText, uint(0)
	if flags.JSON {
		printBatch = report.BatchJSON
	}
	log.Printf("working on the schedule %q", f.Name)
	return f.Run(ctx, func(ctx context.Context, b urltrack.Batch) error {
		collector.Observe(b)
		summary, saveErr := report.BatchSummary(b), writeReports(ctx)
		if saveErr != nil {
			summary += "; its reports will be written when that is possible: " + saveErr.Error()
		} else if flags.Out != "" {
			summary += "; see " + filepath.Join(flags.Out, "index.html")
		}
		log.Print(summary)
		for _, warning := range report.Warnings(b, before) {
			log.Print(warning)
		}
		before = b
		if err := printBatch(os.Stdout, b); err != nil {
			return err
		}
		if done++; done == flags.Batches {
			return cmp.Or(saveErr, errEnough)
		}
		return nil
	})
}

// serve starts the server of LISTEN, if that is set.
func serve(ctx context.Context, address string, collector *metrics.Collector) error {
	if address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("LISTEN: %w", err)
	}
	var pages http.Handler
	if flags.Out != "" {
		pages = report.FileServer(flags.Out)
	}
	log.Printf("serving http://%s/", listener.Addr())
	go func() {
		if err := metrics.Serve(ctx, listener, pages, collector); ctx.Err() == nil {
			log.Printf("LISTEN: no longer serving: %v", err)
		}
	}()
	return nil
}
