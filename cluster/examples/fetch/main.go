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
	"github.com/urltrack/urltrack/examples/fetcher/config"
)

const usage = `Usage: fetch [flags] [CONFIG]

Shares the sites of each period with the other workers on the database, stores the
counts, and writes OUT/N.html, OUT/N.csv and OUT/index.html. Prints each change,
failure and recovery. CONFIG is that of examples/fetcher.

Example:
  fetch -batches 1 ../examples/fetcher/fetcher.conf

Flags:
`

func main() {
	log.SetFlags(0)
	log.SetPrefix("fetch: ")
	f := &cluster.Fetcher{Client: &urltrack.Client{}, OnProgress: showProgress(), Logger: slog.Default()}
	out := &output{fetcher: f}
	dsn := flag.String("db", "urltrack.db", "a SQLite file, or a postgres:// URL")
	flag.StringVar(&f.Name, "name", "", "the schedule to work on (default CONFIG's file name)")
	flag.IntVar(&f.Fetchers, "fetchers", 0, "sites that this worker has in hand at a time (default NUM_FETCH)")
	flag.IntVar(&f.Client.PerHost, "per-host", 8, "requests at a time to a host, by all workers together")
	flag.DurationVar(&f.Client.Delay, "delay", 0, "least time between requests to a host, such as 500ms")
	flag.StringVar(&out.dir, "o", "reports", "the `folder` of reports, which workers may share; \"\" for none")
	flag.UintVar(&out.batches, "batches", 0, "stop after `N` batches (default: run until interrupted)")
	flag.BoolVar(&out.asJSON, "json", false, "print each batch as one line of JSON")
	flag.Usage = func() { fmt.Fprint(os.Stderr, usage); flag.PrintDefaults() }
	flag.Parse()
	if flag.NArg() > 1 {
		misuse("give the flags first, then one config file")
	} else if f.Fetchers < 0 || f.Fetchers > 10_000 || f.Client.PerHost < 1 || f.Client.Delay < 0 {
		misuse("-fetchers must be 1 to 10,000 and -per-host 1 or more, and -delay cannot be negative")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := run(ctx, f, *dsn, flag.Arg(0), out); err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, errEnough) {
		log.Fatal(err)
	}
}

func misuse(why string) {
	log.Printf("%v; see fetch -h", why)
	os.Exit(2)
}

func run(ctx context.Context, f *cluster.Fetcher, dsn, configFile string, out *output) error {
	settings, err := config.Load(configFile)
	if err != nil {
		return err
	}
	f.Name, f.Fetchers = cmp.Or(f.Name, filepath.Base(cmp.Or(configFile, "default"))), cmp.Or(f.Fetchers, settings.Fetchers)
	f.Period, f.Options = settings.Period, settings.Options
	if err := readLists(f, settings); err != nil {
		return err
	}
	f.Before = func(context.Context) error {
		if err := readLists(f, settings); err != nil {
			log.Print("keeping the last good list: ", err)
		}
		return nil
	}
	if f.DB, err = cluster.Open(ctx, dsn); err != nil {
		return err
	}
	defer f.DB.Close()
	if err := out.writeReports(ctx); err != nil {
		return err
	}
	log.Printf("working on the schedule %q", f.Name)
	return f.Run(ctx, out.handle)
}

// readLists takes over each list that can be read.
func readLists(f *cluster.Fetcher, settings *config.Config) error {
	sites, sitesErr := settings.Sites()
	if sitesErr == nil {
		f.Sites = sites
	}
	counter, termsErr := settings.Counter()
	if termsErr == nil {
		f.Terms = counter.Terms()
	}
	return errors.Join(termsErr, sitesErr)
}
