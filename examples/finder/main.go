// Finder totals the sniffer's results by domain, and tells which hosts and files lie behind a total.
//
//	go run ./examples/finder com example.org
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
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
	defer stop()
	defer context.AfterFunc(ctx, func() { os.Exit(0) })() // it writes no file, so there is nothing to finish

	finder, query := &o.finder, &o.finder.Query
	if query.List = readList(o.list); query.List != nil && query.List.Len() == 0 {
		exit(1, fmt.Errorf("%s lists no domain, so nothing could be found", o.list))
	}
	query.Allow = readList(o.allow)
	switch {
	case o.hosts:
		err = finder.Hosts(ctx, os.Stdout)
	case o.files:
		err = finder.Files(ctx, os.Stdout)
	case o.daily:
		err = finder.Daily(ctx, os.Stdout)
	case o.html:
		err = finder.HTML(ctx, os.Stdout, o.top)
	default:
		err = finder.Totals(ctx, os.Stdout, o.top)
	}
	switch {
	case err == nil || ctx.Err() != nil:
	case errors.Is(err, report.ErrListed):
		os.Exit(3)
	case errors.Is(err, fs.ErrNotExist):
		exit(1, fmt.Errorf("%w; run the sniffer first, or name its results folder with -o", err))
	default:
		exit(1, err)
	}
}

// readList returns the list in a file, or in standard input for "-". It returns nil for no name.
func readList(name string) *urltrack.HostList {
	if name == "" {
		return nil
	}
	in := os.Stdin
	if name != "-" {
		var err error
		if in, err = os.Open(name); err != nil {
			exit(1, err)
		}
		defer in.Close()
	}
	list, err := urltrack.ReadHostList(in, func(line int, err error) { complain(fmt.Errorf("%s:%d: %w", name, line, err)) })
	if err != nil {
		exit(1, fmt.Errorf("%s: %w", name, err))
	}
	return list
}

func complain(err error) { fmt.Fprintln(os.Stderr, "finder:", report.Quoted(err.Error())) }

func exit(status int, err error) {
	complain(err)
	os.Exit(status)
}
