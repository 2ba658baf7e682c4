package cluster

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"log/slog"
	"regexp"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/batchdb"
	"github.com/urltrack/urltrack/cluster/internal/worker"
	"github.com/urltrack/urltrack/notify"
)

// A Fetcher is a worker on a schedule that is kept in a database. Together, the
// workers do what one [urltrack.PeriodicFetcher] does: they fetch each site once a
// period, however many they are.
//
// A batch has the sites, terms and options of the worker that began it, so those
// with other lists do no harm. A password in a site's URL is never stored: each
// worker takes it from its own Sites.
//
// While a Fetcher runs, only Before may change its fields.
type Fetcher struct {
	// DB must be set.
	DB *DB

	// Name is the schedule's: workers with the same one share it. The default is "".
	Name string

	// Client makes the requests. The default is a zero Client.
	Client *urltrack.Client

	// Sites are the pages to fetch, each once however often it is listed.
	Sites []string

	// Terms are counted in each page, with Options, as by a [urltrack.TermCounter].
	Terms   []string
	Options urltrack.TermOptions

	// Counter counts instead if there are no Terms. It is not stored, so it must
	// be the same on all workers. With neither, nothing is counted.
	Counter urltrack.Counter

	// These are as in a [urltrack.PeriodicFetcher]. The last text of a page is
	// stored with its latest result alone.
	Diff     bool
	Ignore   []*regexp.Regexp
	Require  []string
	CertDays int

	// Uptime is the [report.Folder]'s, for WriteReports.
	Uptime bool

	// Period is the time between the starts of batches. The default is 3 minutes.
	Period time.Duration

	// Fetchers is how many sites this worker fetches at a time. The default is 8.
	Fetchers int

	// Keep is how many finished batches the database keeps. The default is 100.
	Keep int

	// Senders each get the events of every batch, as from a [notify.Notifier]. One
	// worker alone sends, of those that have a sender of that name. What is unsent
	// is kept in the database. DownAfter is the Notifier's too.
	Senders   map[string]notify.Sender
	DownAfter int

	// Before, if set, is called before this worker begins or joins a batch, never
	// concurrently. It may change Sites, Terms and Options. Its error ends Run.
	Before func(context.Context) error

	// OnProgress, if set, is called as all workers move through a batch, never concurrently.
	OnProgress func(done, total int)

	// Logger hears of skipped starts, unsent notices and the database going away
	// (Warn), and of a wait for the first batch and workers that have died (Info).
	// By default nothing is logged.
	Logger *slog.Logger
}

// Run works on the schedule until ctx ends or handle fails. Every worker is handed
// each batch that is finished while it runs, whoever fetched the sites. Calls to
// handle are in order and never concurrent.
// If handle ends the run, unsent notices get a few seconds more.
//
// A batch that was cut short is taken up again. The next is due a Period after the
// last, also across restarts, and starts that fall within a batch are skipped.
func (f *Fetcher) Run(ctx context.Context, handle func(context.Context, urltrack.Batch) error) error {
	schedule, err := f.schedule()
	if err != nil {
		return err
	}
	w := worker.New[batchdb.Outcome](schedule.DB)
	run := &fetchRun{
		Fetcher: f, schedule: schedule, client: limitedBy(w.Gate, f.Client), period: cmp.Or(f.Period, 3*time.Minute), wake: w.Wake,
	}
	defer run.client.CloseIdleConnections()
	first, err := schedule.State(ctx, batchdb.State{})
	if err != nil {
		return err
	}
	loops := []func(context.Context) error{func(ctx context.Context) error { return run.watch(ctx, first, handle) }}
	for name, sender := range f.Senders {
		loops = append(loops, func(ctx context.Context) error {
			return notify.Deliver(ctx, schedule.Outbox(name, w.ID), sender, f.Logger)
		})
	}
	w.Queue, w.Source, w.Prepare, w.Slots, w.Poll = schedule.Queue(), schedule, run.prepare, cmp.Or(f.Fetchers, 8), 50*time.Millisecond
	return w.Run(ctx, loops...)
}

// Batches yields the finished batches that started after since, oldest first.
// It ends at an error. It may be called at any time, also from Run's handler.
func (f *Fetcher) Batches(ctx context.Context, since time.Time) iter.Seq2[urltrack.Batch, error] {
	return func(yield func(urltrack.Batch, error) bool) {
		schedule, err := f.schedule()
		for b := (urltrack.Batch{}); err == nil; {
			if b, err = schedule.Next(ctx, b.Number, since); err == nil && (b.Number == 0 || !yield(b, nil)) {
				return
			}
		}
		yield(urltrack.Batch{}, err)
	}
}

func (f *Fetcher) schedule() (batchdb.Schedule, error) {
	if err := checkWorker(f.DB, f.Fetchers); err != nil {
		return batchdb.Schedule{}, err
	}
	if f.Period < 0 || f.Keep < 0 {
		return batchdb.Schedule{}, errors.New("the Fetcher has a negative Period or Keep")
	}
	return batchdb.Schedule{DB: f.DB.store.Logging(f.Logger), Name: batchdb.StoredName(f.Name)}, nil
}
