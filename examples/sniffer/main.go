// Sniffer watches a directory and counts the hosts of the URLs in each new file.
// The result for the file NAME goes to OUT/NAME.out, where finder totals it.
//
//	go run ./examples/sniffer -p testdata/inbox -once
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urltrack/urltrack"
)

const usage = `Usage: sniffer [flags]

Watches a directory, and writes the hosts in each file NAME to OUT/NAME.out.

Example:
  sniffer -p ~/Downloads

Flags:
`

func main() {
	var (
		watcher urltrack.Watcher
		options urltrack.StoreOptions
	)
	flag.StringVar(&watcher.Dir, "p", ".", "the directory to watch, `DIR`")
	out := flag.String("o", "", "the results folder, `OUT` (default snifferOut in the temp folder)")
	flag.BoolVar(&watcher.Recursive, "r", false, "watch the folders below DIR too")
	once := flag.Bool("once", false, "count the files that are there, then exit")
	flag.BoolVar(&options.Fresh, "fresh", false, "delete the earlier results first")
	flag.BoolVar(&watcher.NewOnly, "new-only", false, "leave the files that are already there")
	flag.DurationVar(&watcher.Settle, "settle", 0, "how long a file must be quiet (default 20ms, or 1s where writers cannot be seen)")
	flag.IntVar(&watcher.Workers, "workers", 0, "how many files to count at once (default 64, but only a few large ones)")
	quiet := flag.Bool("q", false, "print failures only")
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

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends it, even while a full pipe blocks its output
	if err := sniff(ctx, &watcher, *out, options, *once, newConsole(*quiet)); err != nil && ctx.Err() == nil {
		exit(1, err)
	}
}

func sniff(ctx context.Context, watcher *urltrack.Watcher, out string, options urltrack.StoreOptions, once bool, console *console) error {
	options.OnSetAside = console.setAside
	store, err := urltrack.OpenStore(out, watcher.Dir, options)
	if errors.Is(err, urltrack.ErrOtherDir) {
		return fmt.Errorf("%w; add -fresh to delete them, or name another folder with -o", err)
	} else if err != nil {
		return err
	}
	defer store.Close()

	count := func(_ context.Context, f *urltrack.File) error {
		counts, err := urltrack.HostExtractor{}.Count(f)
		if errors.Is(err, urltrack.ErrUnreadable) {
			if err := store.SavePartial(f, counts); err != nil {
				return err
			}
			console.countedPart(f.Name, counts)
		} else if err == nil {
			if err = store.Save(f, counts); err == nil {
				console.counted(f.Name, counts)
			}
		}
		return err
	}
	watcher.Skip = store.Current
	console.attach(watcher, store.Dir(), once)
	if !once {
		return watcher.Run(ctx, count)
	}
	return console.summary(watcher.Scan(ctx, count))
}

func exit(status int, err error) {
	fmt.Fprintln(os.Stderr, "sniffer:", printable(err.Error()))
	os.Exit(status)
}
