// Sniffer watches a directory and counts the hosts of the URLs in each new file.
// The result for the file NAME goes to OUT/NAME.out, where finder totals it.
//
//	go run ./examples/sniffer -p testdata/inbox -once
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

func main() {
	o, err := parseFlags()
	if err != nil {
		exit(2, err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends it, even while a full pipe blocks its output
	if err := sniff(ctx, o); errors.Is(err, urltrack.ErrOtherDir) {
		exit(1, fmt.Errorf("%w; add -fresh to delete them, or name another folder with -o", err))
	} else if err != nil {
		exit(1, err)
	}
}

func sniff(ctx context.Context, o *options) error {
	o.console.Listen(&o.store)
	alarm, err := newAlarm(ctx, o)
	if err != nil {
		return err
	}
	store, err := urltrack.OpenStore(o.out, o.watcher.Dir, o.store)
	if err != nil {
		return cmp.Or(err, alarm.close(ctx))
	}
	run, handle := o.console.Run, store.Track(&o.watcher, o.extractor)
	if o.once {
		run = o.console.Scan
	}
	if !o.extractor.Bare && !o.console.Quiet {
		handle = hintAtBare(handle, o.extractor, o.console.Warn)
	}
	if os.Getenv("GOGC") == "" {
		collectSoonerWithManyFiles(&o.watcher)
	}
	if err = run(ctx, &o.watcher, store.Dir(), handle); ctx.Err() != nil {
		err = nil
	}
	return cmp.Or(err, alarm.close(ctx), store.Close())
}

// collectSoonerWithManyFiles leaves less room for garbage once most of the heap is what is known of each file, which stays.
func collectSoonerWithManyFiles(w *urltrack.Watcher) {
	const many, percent = 30_000, 20
	var files atomic.Int64
	skip := w.Skip
	w.Skip = func(f *urltrack.File) bool {
		if files.Add(1) == many {
			debug.SetGCPercent(percent)
		}
		return skip(f)
	}
}

func exit(status int, err error) {
	fmt.Fprintln(os.Stderr, "sniffer:", report.Quoted(err.Error()))
	os.Exit(status)
}
