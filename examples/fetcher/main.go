// Fetcher fetches a list of sites on a schedule, counts search terms in them,
// and writes a report of each batch and a dashboard.
package main

import (
	"context"
	"encoding/json"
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
	"github.com/urltrack/urltrack/examples/fetcher/config"
	"github.com/urltrack/urltrack/report"
)

const usage = `usage: fetcher [-o OUT] [-batches N] [-json] [CONFIG]

Fetches the sites every period, counts the terms in them, and writes OUT/N.html,
OUT/N.csv and OUT/index.html. Prints each change, failure and recovery.

CONFIG has KEY=VALUE lines. These are the keys and their defaults:
  PERIOD_FETCH=180        seconds between batches, or a duration such as 5m
  NUM_FETCH=1             fetch workers, 1 to 8
  NUM_PARSE=1             parse workers, 1 to 8
  SEARCH_FILE=Search.txt  terms, one a line; re: starts a regular expression
  SITE_FILE=Sites.txt     URLs, one a line; # starts a comment
  CASE_SENSITIVE=false, WHOLE_WORD=false, RAW_HTML=false

Example: fetcher -batches 1 examples/fetcher/fetcher.conf

`

func main() {
	log.SetFlags(0)
	log.SetPrefix("fetcher: ")
	out := flag.String("o", "reports", "the `folder` of reports")
	batches := flag.Uint("batches", 0, "stop after `N` batches (default: run until interrupted)")
	asJSON := flag.Bool("json", false, "print each batch as one line of JSON")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 1 {
		log.Printf("unexpected %q: give the flags first, then one config file (see -h)", flag.Arg(1))
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends it at once
	if err := run(ctx, flag.Arg(0), *out, *batches, *asJSON); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run(ctx context.Context, configFile, out string, batches uint, asJSON bool) error {
	settings, err := config.Load(configFile)
	if err != nil {
		return err
	}
	fetcher, err := settings.Fetcher(slog.Default())
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%w; create that list, or name it in a config file (see -h)", err)
	} else if err != nil {
		return err
	}
	folder, err := report.OpenFolder(out)
	if err != nil {
		return err
	}
	defer folder.Close()
	fetcher.Resume(folder.Last())
	fetcher.OnProgress = showProgress()

	ctx, finish := context.WithCancel(ctx)
	defer finish()
	var written uint
	return fetcher.Run(ctx, func(_ context.Context, b urltrack.Batch) error {
		if err := folder.Save(b); err != nil {
			return err
		}
		log.Printf("batch %d: %s; see %s", b.Number, summary(b), filepath.Join(out, "index.html"))
		if written++; written == batches {
			finish()
		}
		if asJSON {
			return json.NewEncoder(os.Stdout).Encode(b)
		}
		return report.BatchText(os.Stdout, b)
	})
}
