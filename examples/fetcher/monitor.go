package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/config"
	"github.com/urltrack/urltrack/metrics"
	"github.com/urltrack/urltrack/notify"
	"github.com/urltrack/urltrack/report"
)

// A monitor runs one config.
type monitor struct {
	settings  *config.Config
	flags     config.FetchFlags
	fetcher   *urltrack.PeriodicFetcher
	collector *metrics.Collector
	isServed  bool // some config has LISTEN
	log       *log.Logger
	logger    *slog.Logger
	dir       string
	folder    *report.Folder
	overview  *report.Overview // nil if it is the only one

	batches uint           // that it has fetched
	last    urltrack.Batch // of those

	progress *report.Progress
	ready    []urltrack.Result // the results so far of the batch under way
	printed  map[string]bool   // the sites of those, if their news has not waited for the rest
}

var (
	errEnough = errors.New("as many batches as were asked for")
	stdout    sync.Mutex // keeps the lines of several monitors apart
)

func newMonitor(ctx context.Context, settings *config.Config, flags config.FetchFlags) (*monitor, error) {
	fetcher, err := settings.Fetcher(slog.Default())
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%w; create that list, or name it in a config file (see -h)", err)
	} else if err != nil {
		return nil, err
	}
	fetcher.Fetchers = cmp.Or(flags.Fetchers, fetcher.Fetchers)
	progress := &report.Progress{Label: "fetching"}
	fetcher.OnProgress = progress.Show
	fetcher.Logger = nil // the message of handle says more
	return &monitor{
		settings: settings, flags: flags, fetcher: fetcher, dir: flags.Out, log: log.Default(), logger: slog.Default(),
		collector: &metrics.Collector{Name: settings.Name, Period: settings.Period}, progress: progress,
	}, settings.StartBrowser(ctx)
}

// join makes m one of several, with its name in its messages, and no progress bar.
func (m *monitor) join(overview *report.Overview, dir string) {
	m.overview, m.dir, m.fetcher.OnProgress = overview, dir, nil
	m.log, m.logger = log.New(os.Stderr, log.Prefix()+m.settings.Name+": ", 0), slog.With("config", m.settings.Name)
}

func (m *monitor) open() (err error) {
	if m.folder, err = report.OpenFolder(m.dir); err != nil {
		return err
	}
	m.folder.Keep, m.folder.Period, m.folder.Uptime = m.settings.KeepBatches, m.settings.Period, m.settings.Watch.Status
	m.fetcher.Resume(m.folder.Last())
	if m.overview != nil {
		return m.overview.Update(m.folder)
	}
	return nil
}

func (m *monitor) run(ctx context.Context) error {
	notifier := notify.Notifier{
		Senders: m.settings.Senders(), DownAfter: m.settings.DownAfter, File: filepath.Join(m.dir, ".outbox.json"), Logger: m.logger,
	}
	if !m.flags.JSON {
		m.fetcher.OnResult = func(_ int, r urltrack.Result) { m.ready = append(m.ready, r) }
		m.fetcher.OnWait = m.printReady
	}
	if err := notifier.Run(ctx, m.fetcher, m.handle); !errors.Is(err, errEnough) {
		return err
	}
	return nil
}

func (m *monitor) handle(_ context.Context, b urltrack.Batch) error {
	if m.isServed {
		m.collector.Observe(b)
	}
	saveErr := m.folder.Save(b)
	if saveErr == nil && m.overview != nil {
		saveErr = m.overview.Update(m.folder)
	}
	if saveErr == nil {
		m.log.Printf("%s; see %s", report.BatchSummary(b), filepath.Join(m.dir, "index.html"))
	} else {
		m.log.Printf("%s; its reports will be written when that is possible: %v", report.BatchSummary(b), saveErr)
	}
	for _, warning := range report.Warnings(b, m.last) {
		m.log.Print(warning)
	}
	if err := m.print(b); err != nil {
		return err
	}
	m.last, m.batches = b, m.batches+1
	if m.batches == m.flags.Batches {
		return cmp.Or(saveErr, errEnough)
	}
	if took := time.Since(b.Start); took > m.fetcher.Period {
		m.log.Printf("batch %d outlasted the period of %v, so a start is skipped: it took %v. "+
			"Raise PERIOD_FETCH, or -fetchers (now %d), which overrides NUM_FETCH",
			b.Number, m.fetcher.Period, took.Round(time.Millisecond), m.fetcher.Fetchers)
	}
	return nil
}

func (m *monitor) print(b urltrack.Batch) error {
	stdout.Lock()
	defer stdout.Unlock()
	if m.flags.JSON {
		return report.BatchJSON(os.Stdout, b)
	}
	b.Results = slices.DeleteFunc(slices.Clone(b.Results), func(r urltrack.Result) bool { return m.printed[r.URL] })
	m.ready, m.printed = nil, nil
	return report.BatchText(os.Stdout, b)
}

// printReady prints the news so far, which is not to wait for sites that hang.
func (m *monitor) printReady() {
	m.progress.Clear()
	ready := m.ready
	if m.print(urltrack.Batch{Results: ready}) != nil {
		return // handle tries again
	}
	m.printed = map[string]bool{}
	for _, r := range ready {
		m.printed[r.URL] = true
	}
}
