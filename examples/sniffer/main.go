// Sniffer watches a directory and counts the hosts of the URLs in each new file.
// The result for the file NAME goes to OUT/NAME.out, where finder totals it.
//
//	go run ./examples/sniffer -p testdata/inbox -once
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

const usage = `Usage: sniffer [flags]

Watches a directory, and writes the hosts in each file NAME to OUT/NAME.out.

Example:
  sniffer -p ~/Downloads

Flags:
`

func main() {
	var (
		watcher   urltrack.Watcher
		options   urltrack.StoreOptions
		extractor urltrack.HostExtractor
		console   = report.WatchConsole{Program: "sniffer"}
	)
	flag.StringVar(&watcher.Dir, "p", ".", "the directory to watch, `DIR`")
	out := flag.String("o", "", "the results folder, `OUT` (default snifferOut in the temp folder)")
	flag.BoolVar(&watcher.Recursive, "r", false, "watch the folders below DIR too")
	once := flag.Bool("once", false, "count the files that are there, then exit")
	flag.BoolVar(&options.Fresh, "fresh", false, "delete the earlier results first")
	flag.BoolVar(&watcher.NewOnly, "new-only", false, "leave the files that are already there")
	flag.DurationVar(&watcher.Settle, "settle", 0, "how long a file must be quiet (default 20ms, or 1s where writers cannot be seen)")
	flag.IntVar(&watcher.Workers, "workers", 0, "how many files to count at once (default 64, but only a few large ones)")
	flag.BoolVar(&extractor.Bare, "bare", false, "also count host names that have no scheme")
	flag.BoolVar(&console.JSON, "json", false, "print a line of JSON for each file, with the hosts never seen before")
	flag.BoolVar(&console.Quiet, "q", false, "print failures only")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		exit(2, fmt.Errorf("unexpected argument %q; name the directory with -p", flag.Arg(0)))
	case watcher.Workers < 0 || watcher.Settle < 0:
		exit(2, errors.New("-workers and -settle cannot be negative"))
	case *once && watcher.NewOnly:
		exit(2, errors.New("-once with -new-only would count nothing; use one of them"))
	}

	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(65) // most of the heap is what is known of each file, which stays
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends it, even while a full pipe blocks its output
	console.Listen(&options)
	store, err := urltrack.OpenStore(*out, watcher.Dir, options)
	if errors.Is(err, urltrack.ErrOtherDir) {
		exit(1, fmt.Errorf("%w; add -fresh to delete them, or name another folder with -o", err))
	} else if err != nil {
		exit(1, err)
	}
	run := console.Run
	if *once {
		run = console.Scan
	}
	if err = run(ctx, &watcher, store.Dir(), store.Track(&watcher, extractor)); ctx.Err() != nil {
		err = nil
	}
	if err := cmp.Or(err, store.Close()); err != nil {
		exit(1, err)
	}
}

func exit(status int, err error) {
	fmt.Fprintln(os.Stderr, "sniffer:", report.Quoted(err.Error()))
	os.Exit(status)
}
