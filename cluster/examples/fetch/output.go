package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/report"
)

var errEnough = errors.New("as many batches as were asked for")

// An output is where finished batches go.
type output struct {
	fetcher          *cluster.Fetcher
	dir              string
	asJSON           bool
	batches, handled uint
}

func (o *output) handle(ctx context.Context, b urltrack.Batch) error {
	err := o.writeReports(ctx)
	if err != nil {
		return err
	}
	down, changed := 0, 0
	for _, r := range b.Results {
		if changed += len(r.Changed()); r.Err != nil {
			down++
		}
	}
	log.Printf("batch %d: %d fetched, %d down, %d changed", b.Number, len(b.Results)-down, down, changed)
	if o.asJSON {
		err = json.NewEncoder(os.Stdout).Encode(b)
	} else {
		err = report.BatchText(os.Stdout, b)
	}
	if o.handled++; err == nil && o.handled == o.batches {
		return errEnough
	}
	return err
}

// writeReports writes those of the stored batches that the folder lacks. Workers
// that share the folder take turns, and the later ones find nothing to do.
func (o *output) writeReports(ctx context.Context) error {
	if o.dir == "" {
		return nil
	}
	if err := os.MkdirAll(o.dir, 0o777); err != nil {
		return err
	}
	turn := flock.New(filepath.Join(o.dir, ".turn"))
	if _, err := turn.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer turn.Close()
	folder, err := report.OpenFolder(o.dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	for b, err := range o.fetcher.Batches(ctx, folder.Last().Start) {
		if err != nil {
			return err
		}
		b.Number = max(b.Number, folder.Last().Number+1) // the folder may be older than the database
		if err := folder.Save(b); err != nil {
			return err
		}
		log.Printf("wrote report %d; see %s", b.Number, filepath.Join(o.dir, "index.html"))
	}
	return nil
}

// showProgress returns a function that draws each batch's progress, or nil if
// standard error is not a terminal.
func showProgress() func(done, total int) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	var bar *progressbar.ProgressBar
	return func(done, total int) {
		if bar == nil || bar.IsFinished() || bar.GetMax() != total {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("fetching"),
				progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		_ = bar.Set(done) // progress is not worth failing for
	}
}
