// Finder totals the sniffer's results by domain, and tells which hosts and files lie behind a total.
//
//	go run ./examples/finder com example.org
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/urltrack/urltrack/report"
)

const usage = `Usage: finder [flags] [DOMAIN...]

Prints how many of the sniffer's URLs are at or under each DOMAIN, which may be
defanged, or an address range. With no DOMAIN, it charts the top sites.

Example:
  finder com co.uk example.org 10.0.0.0/8
  finder -files 'evil[.]com'
  finder -hosts -since 24h

Flags:
`

func main() {
	finder := report.Finder{Messages: os.Stderr}
	query := &finder.Query
	flag.StringVar(&query.Out, "o", "", "the results folder, `OUT` (default snifferOut in the temp folder)")
	flag.BoolVar(&finder.JSON, "json", false, "print the answer as JSON")
	top := flag.Int("top", 20, "how many sites to chart; 0 for all")
	hosts := flag.Bool("hosts", false, "list the hosts, and when each was first and last seen")
	files := flag.Bool("files", false, "list the files that name the hosts, or once did")
	flag.Func("since", "take only the hosts first seen, or the files counted, within `D`, such as 90m, 24h or 7d", func(text string) error {
		period, err := parsePeriod(text)
		query.Since = time.Now().Add(-period)
		return err
	})
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	for flag.Parse(); flag.NArg() > 0; _ = flag.CommandLine.Parse(flag.Args()[1:]) { // flags may follow a domain
		query.Domains = append(query.Domains, strings.TrimSpace(flag.Arg(0)))
	}
	switch err := query.Validate(); {
	case err != nil:
		exit(2, fmt.Errorf("%w; give each as an argument of its own, as in: finder com example.org", err))
	case *top < 0:
		exit(2, errors.New("-top cannot be negative"))
	case *hosts && *files:
		exit(2, errors.New("-hosts and -files are two lists; ask for one of them"))
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer context.AfterFunc(ctx, func() { os.Exit(0) })() // it writes no file, so there is nothing to finish
	var err error
	switch {
	case *hosts:
		err = finder.Hosts(ctx, os.Stdout)
	case *files:
		err = finder.Files(ctx, os.Stdout)
	default:
		err = finder.Totals(ctx, os.Stdout, *top)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; run the sniffer first, or name its results folder with -o", err)
	}
	if err != nil && ctx.Err() == nil {
		exit(1, err)
	}
}

// parsePeriod is time.ParseDuration with days.
func parsePeriod(text string) (time.Duration, error) {
	scale := 1.0
	if days, found := strings.CutSuffix(text, "d"); found {
		text, scale = days+"h", 24
	}
	period, err := time.ParseDuration(text)
	if err != nil || period <= 0 {
		return 0, errors.New("want a length of time, such as 90m, 24h or 7d")
	}
	const century = 100 * 365 * 24 * time.Hour // which keeps it from overflowing
	return time.Duration(min(float64(period)*scale, float64(century))), nil
}

func exit(status int, err error) {
	fmt.Fprintln(os.Stderr, "finder:", report.Quoted(err.Error()))
	os.Exit(status)
}
