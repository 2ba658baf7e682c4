// Fetcher fetches a list of sites on a schedule, counts search terms in them,
// tells people what changed, and writes a report of each batch and a dashboard.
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
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/config"
	"github.com/urltrack/urltrack/notify"
	"github.com/urltrack/urltrack/report"
)

const usage = `usage: fetcher [flags] [CONFIG]

Fetches the sites every period, counts the terms in them, and writes OUT/N.html,
OUT/N.csv and OUT/index.html. Prints each find, change, failure and recovery.

` + config.FetchKeys + `
Example: fetcher -batches 1 examples/fetcher/fetcher.conf

`

var errEnough = errors.New("as many batches as were asked for")

func main() {
	log.SetFlags(0)
	log.SetPrefix("fetcher: ")
	var flags config.FetchFlags
	flags.Register(flag.CommandLine)
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := flags.Check(flag.Args()); err != nil {
		log.Printf("%v (see -h)", err)
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends it at once
	if err := run(ctx, flag.Arg(0), flags); err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, errEnough) {
		log.Fatal(err)
	}
}

func run(ctx context.Context, configFile string, flags config.FetchFlags) error {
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
	fetcher, err := settings.Fetcher(slog.Default())
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%w; create that list, or name it in a config file (see -h)", err)
	} else if err != nil {
		return err
	}
	defer settings.Close()
	if err := settings.StartBrowser(ctx); err != nil {
		return err
	}
	folder, err := report.OpenFolder(flags.Out)
	if err != nil {
		return err
	}
	defer folder.Close()
	folder.Keep, folder.Period = settings.KeepBatches, settings.Period
	fetcher.Resume(folder.Last())
	fetcher.Fetchers = cmp.Or(flags.Fetchers, fetcher.Fetchers)
	fetcher.OnProgress = (&report.Progress{Label: "fetching"}).Show
	fetcher.Logger = nil // the message below says more

	var before urltrack.Batch
	printBatch, done := report.BatchText, uint(0)
	if flags.JSON {
		printBatch = report.BatchJSON
	}
	notifier := notify.Notifier{
		Senders: settings.Senders(), DownAfter: settings.DownAfter, File: filepath.Join(flags.Out, ".outbox.json"), Logger: slog.Default(),
	}
	return notifier.Run(ctx, fetcher, func(_ context.Context, b urltrack.Batch) error {
		saveErr := folder.Save(b)
		if saveErr == nil {
			log.Printf("%s; see %s", report.BatchSummary(b), filepath.Join(flags.Out, "index.html"))
		} else {
			log.Printf("%s; its reports will be written when that is possible: %v", report.BatchSummary(b), saveErr)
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
		if took := time.Since(b.Start); took > fetcher.Period {
			log.Printf("batch %d outlasted the period of %v, so a start is skipped: it took %v. Raise PERIOD_FETCH, or -fetchers (now %d), which overrides NUM_FETCH",
				b.Number, fetcher.Period, took.Round(time.Millisecond), fetcher.Fetchers)
		}
		return nil
	})
}
