// Fetcher watches sites on a schedule: their terms, their text, or whether they are up.
// It tells people what changed, and writes a report of each batch and a dashboard.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/config"
	"github.com/urltrack/urltrack/metrics"
	"github.com/urltrack/urltrack/report"
)

const usage = `usage: fetcher [flags] [CONFIG... | URL...]

Fetches the sites every period, and writes OUT/N.html, OUT/N.csv and OUT/index.html.
Prints each find, change, failure and recovery. Given URLs, it watches their text.
Several configs each have their own schedule, and their own folder in OUT.

` + config.FetchKeys + `
Example: fetcher -batches 1 examples/fetcher/fetcher.conf

`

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
	configs, err := config.LoadAll(flag.Args())
	if err == nil && flags.TestNotify {
		err = testNotify(ctx, configs)
	} else if err == nil {
		err = run(ctx, configs, flags)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

// testNotify tries each config that has somebody to notify. If none has, the first says so.
func testNotify(ctx context.Context, configs []*config.Config) (err error) {
	tried := false
	for _, settings := range configs {
		if len(settings.Senders()) > 0 {
			tried, err = true, errors.Join(err, settings.TestNotify(ctx))
		}
	}
	if !tried {
		return configs[0].TestNotify(ctx)
	} else if err == nil {
		log.Print("sent a sample notice")
	}
	return err
}

// run checks everything that can be wrong before it writes anything, and then runs a monitor for each config.
func run(ctx context.Context, configs []*config.Config, flags config.FetchFlags) error {
	var monitors []*monitor
	var names []string
	var collectors []*metrics.Collector
	listeners := map[string]net.Listener{}
	for _, settings := range configs {
		defer settings.Close()
		m, err := newMonitor(ctx, settings, flags)
		if err != nil {
			return err
		}
		monitors, names, collectors = append(monitors, m), append(names, settings.Name), append(collectors, m.collector)
		if settings.Listen != "" && listeners[settings.Listen] == nil {
			if listeners[settings.Listen], err = net.Listen("tcp", settings.Listen); err != nil {
				return fmt.Errorf("LISTEN: %w", err)
			}
		}
	}
	if len(monitors) > 1 {
		overview, err := report.OpenOverview(flags.Out, names...)
		if err != nil {
			return err
		}
		defer overview.Close()
		for i, m := range monitors {
			m.join(overview, filepath.Join(flags.Out, names[i]))
		}
	}
	for _, m := range monitors {
		if err := m.open(); err != nil {
			return err
		}
		defer m.folder.Close()
	}

	group, ctx := errgroup.WithContext(ctx)
	for _, listener := range listeners {
		log.Printf("serving http://%s/", listener.Addr())
		go func() {
			if err := metrics.Serve(ctx, listener, report.FileServer(flags.Out), collectors...); ctx.Err() == nil {
				log.Printf("LISTEN: no longer serving: %v", err)
			}
		}()
	}
	for _, m := range monitors {
		m.isServed = len(listeners) > 0
		group.Go(func() error { return m.run(ctx) })
	}
	return group.Wait()
}
