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
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/config"
	"github.com/urltrack/urltrack/report"
)

const usage = `Usage: fetch [flags] [CONFIG]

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
	if *perHost < 1 || *delay < 0 {
		err = errors.New("-per-host must be 1 or more, and -delay cannot be negative")
	}
	if err != nil {
		log.Printf("%v; see fetch -h", err)
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := run(ctx, flag.Arg(0)); err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, errEnough) {
		log.Fatal(err)
	}
}

func run(ctx context.Context, configFile string) error {
	settings, err := config.Load(configFile)
	if err != nil {
		return err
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
		Name: cmp.Or(*name, filepath.Base(cmp.Or(configFile, "default"))), Client: settings.Client(), Options: settings.Options,
		Period: settings.Period, Fetchers: cmp.Or(flags.Fetchers, settings.Fetchers), Senders: settings.Senders(), DownAfter: settings.DownAfter,
		OnProgress: (&report.Progress{Label: "fetching"}).Show, Logger: slog.Default(),
	}
	f.Client.PerHost, f.Client.Delay = *perHost, *delay
	f.Before = func(ctx context.Context) error {
		err := lists.Before(ctx)
		f.Sites, f.Terms = lists.Sites, lists.Counter.(urltrack.TermLister).Terms()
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
		saveErr := writeReports(ctx)
		if log.Print(report.BatchSummary(b)); saveErr != nil {
			log.Printf("its reports will be written when that is possible: %v", saveErr)
		}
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
