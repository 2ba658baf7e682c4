package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/batchdb"
	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/cluster/internal/worker"
	"github.com/urltrack/urltrack/notify"
)

// A fetchRun is one worker's part in a schedule.
type fetchRun struct {
	*Fetcher
	schedule batchdb.Schedule
	client   *urltrack.Client
	period   time.Duration
	wake     func()
	failed   map[string]bool // whether each site of the last batch did; for watch alone

	mu      sync.Mutex
	lists   lists
	batch   batchdb.State             // the last that this worker had a job in
	fetcher *urltrack.PeriodicFetcher // with that batch's settings
}

// lists are this worker's own, as Before left them for one batch.
type lists struct {
	batch    int
	pages    [][]batchdb.Site         // the sites, grouped by the request that they share
	sites    map[string]urltrack.Site // by stored name
	settings batchdb.Settings
}

// watch takes the schedule's batches one at a time: it begins each when it is due,
// waits until it is finished, and hands it over.
func (r *fetchRun) watch(ctx context.Context, state batchdb.State, handle func(context.Context, urltrack.Batch) error) (err error) {
	handled := state.Number
	if state.UnderWay() {
		handled--
	} else if wait := r.untilDue(state); wait > time.Second {
		r.schedule.DB.Logger.InfoContext(ctx, "waiting for the next batch", "batch", state.Number+1, "wait", wait.Round(time.Second))
	}
	last, err := r.schedule.Next(ctx, handled-1, time.Time{})
	if err != nil {
		return err
	}
	r.failed = failuresIn(last)
	for {
		if state, err = r.awaitStart(ctx, state, handled+1); err != nil {
			return err
		}
		if state, err = r.awaitFinish(ctx, state, handled+1); err != nil {
			return err
		}
		b, err := r.schedule.Next(ctx, handled, time.Time{})
		if err != nil {
			return err
		}
		handled = max(b.Number, handled+1)
		if b.Number == 0 { // it was removed meanwhile
			continue
		}
		r.failed = failuresIn(b)
		if err := handle(ctx, b); err != nil {
			r.awaitNotices(ctx)
			return err
		}
	}
}

func failuresIn(b urltrack.Batch) map[string]bool {
	failed := map[string]bool{}
	for _, result := range b.Results {
		failed[batchdb.StoredName(result.URL)] = result.Err != nil
	}
	return failed
}

func urlOf(site string) string {
	url, _ := urltrack.SplitSite(site)
	return url
}

// awaitStart returns once a batch has been begun, by this worker or another. The
// wait is measured here, so that setting the database's clock cannot prolong it.
func (r *fetchRun) awaitStart(ctx context.Context, state batchdb.State, number int) (batchdb.State, error) {
	for deadline := time.Now().Add(r.period); ; {
		var err error
		if state, err = r.schedule.State(ctx, state); err != nil || state.Number >= number {
			return state, err
		}
		if wait := min(r.untilDue(state), time.Until(deadline)); wait > 0 {
			err = store.Sleep(ctx, min(wait, time.Second), nil)
		} else {
			err = r.begin(ctx, state)
		}
		if err != nil {
			return state, err
		}
	}
}

// awaitFinish shows a batch's progress until it is finished.
func (r *fetchRun) awaitFinish(ctx context.Context, state batchdb.State, number int) (_ batchdb.State, err error) {
	for shown := -1; err == nil && state.Number == number; {
		if r.OnProgress != nil && state.Done != shown {
			shown = state.Done
			r.OnProgress(state.Done, state.Sites)
		}
		if !state.UnderWay() {
			break
		}
		if err = store.Sleep(ctx, 25*time.Millisecond, nil); err == nil {
			state, err = r.schedule.State(ctx, state)
		}
	}
	return state, err
}

// awaitNotices gives the events that are unsent a little time to go out.
func (r *fetchRun) awaitNotices(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*notify.MaxWait)
	defer cancel()
	for name := range r.Senders {
		for unsent := true; unsent && store.Sleep(ctx, 25*time.Millisecond, nil) == nil; {
			unsent, _, _ = r.schedule.Outbox(name, "").Peek(ctx) // whatever fails, they are kept
		}
	}
}

// due returns the first start, at a fixed rate, that does not fall within the last batch.
func (r *fetchRun) due(last batchdb.State) time.Time {
	if last.Number == 0 {
		return last.Now
	}
	return last.Due.Add(max(0, last.Finished.Sub(last.Due)-1).Truncate(r.period) + r.period)
}

func (r *fetchRun) untilDue(last batchdb.State) time.Duration {
	return min(r.due(last).Sub(last.Now), r.period)
}

// begin begins the batch after last, unless another worker is quicker.
func (r *fetchRun) begin(ctx context.Context, last batchdb.State) error {
	due := r.due(last)
	if skipped := int(due.Sub(last.Due)/r.period) - 1; skipped > 0 {
		r.schedule.DB.Logger.WarnContext(ctx, "a batch outlasted the period", "batch", last.Number, "period", r.period, "skipped", skipped)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.readLists(ctx, last.Number+1); err != nil {
		return err
	}
	if _, err := r.fetcherFor(ctx, r.lists.settings); err != nil { // before it can stop every worker
		return err
	}
	// A site that failed may hang again, and would hold up those behind it.
	var pages, failed [][]batchdb.Site
	for _, page := range r.lists.pages {
		if slices.ContainsFunc(page, func(s batchdb.Site) bool { return !r.failed[s.Name] }) {
			pages = append(pages, page)
		} else {
			failed = append(failed, page)
		}
	}
	settings := r.lists.settings
	settings.Left = map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(r.failed)) {
		if _, listed := r.lists.sites[name]; !listed {
			settings.Left[urlOf(name)] = append(settings.Left[urlOf(name)], name)
		}
	}
	defer r.wake()
	return r.schedule.Begin(ctx, last.Number+1, due, append(pages, failed...), settings, cmp.Or(r.Keep, 100))
}

// readLists calls Before, once for each batch, and reads the lists. The caller holds mu.
func (r *fetchRun) readLists(ctx context.Context, batch int) error {
	if batch <= r.lists.batch {
		return nil
	}
	if r.Before != nil {
		if err := r.Before(ctx); err != nil {
			return err
		}
	}
	l := lists{batch: batch, sites: map[string]urltrack.Site{}, settings: batchdb.Settings{
		Terms: slices.Clone(r.Terms), TermOptions: r.Options, Senders: slices.Sorted(maps.Keys(r.Senders)), DownAfter: r.DownAfter,
		Diff: r.Diff, Ignore: slices.Clone(r.Ignore), Require: slices.Clone(r.Require), CertDays: r.CertDays,
	}}
	if len(r.Terms) == 0 && r.Counter != nil {
		l.settings.Terms, l.settings.ByCounter = termsOf(r.Counter), true
	}
	pageAt := map[string]int{}
	for _, site := range urltrack.ParseSites(r.Sites) {
		name := batchdb.StoredName(site.Name)
		if _, listed := l.sites[name]; listed {
			continue
		}
		if _, listed := pageAt[site.Page]; !listed {
			pageAt[site.Page], l.pages = len(l.pages), append(l.pages, nil)
		}
		l.pages[pageAt[site.Page]] = append(l.pages[pageAt[site.Page]], batchdb.Site{Name: name, Place: len(l.sites)})
		l.sites[name] = site
	}
	r.lists = l
	return nil
}

// fetcherFor returns a fetcher that has a batch's settings, for single visits, or says what is wrong with those.
func (r *fetchRun) fetcherFor(ctx context.Context, s batchdb.Settings) (_ *urltrack.PeriodicFetcher, err error) {
	f := &urltrack.PeriodicFetcher{Client: r.client, Diff: s.Diff, Ignore: s.Ignore, Require: s.Require, CertDays: s.CertDays}
	switch {
	case s.ByCounter && r.Counter == nil:
		return nil, errors.New("the batch is counted by a Counter, and this Fetcher has none")
	case s.ByCounter:
		f.Counter = r.Counter
	case len(s.Terms) > 0:
		if f.Counter, err = urltrack.NewTermCounter(s.Terms, s.TermOptions); err != nil {
			return nil, err
		}
	}
	_, err = f.Revisit(ctx, nil, urltrack.Batch{})
	return f, err
}

// namesToRecall returns the sites whose last results a task needs: its own, and those with its URL that have left the list.
func namesToRecall(task worker.Task, s batchdb.Settings) (names []string) {
	for _, site := range batchdb.SitesOf(task) {
		names = append(names, site.Name)
	}
	return append(names, s.Left[urlOf(task.Target)]...)
}

// join returns the batch that is under way, a fetcher with its settings, and this worker's own sites.
func (r *fetchRun) join(ctx context.Context) (batchdb.State, *urltrack.PeriodicFetcher, map[string]urltrack.Site, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	batch, err := r.schedule.State(ctx, r.batch)
	if err == nil {
		err = r.readLists(ctx, batch.Number)
	}
	if err == nil && batch.Number != r.batch.Number {
		r.fetcher, err = r.fetcherFor(ctx, batch.Settings)
	}
	if err == nil {
		r.batch = batch
	}
	return batch, r.fetcher, r.lists.sites, err
}

// prepare reads what a job's sites need: their batch's settings, and their last results.
func (r *fetchRun) prepare(ctx context.Context, tasks []worker.Task) (worker.Runner[batchdb.Outcome], error) {
	batch, fetcher, own, err := r.join(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, task := range tasks {
		names = append(names, namesToRecall(task, batch.Settings)...)
	}
	last, err := r.schedule.Last(ctx, names)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, task worker.Task, failure error) (o batchdb.Outcome, err error) {
		o = batchdb.Outcome{Sites: batchdb.SitesOf(task), State: batch}
		var typed []string
		var before urltrack.Batch
		for _, name := range namesToRecall(task, batch.Settings) {
			// A site that comes back takes over from one that has just left, rather than from its own past.
			if b := last[name]; b.Number == batch.Number-1 || batch.Settings.Left[urlOf(name)] == nil {
				before.Results = append(before.Results, b.Results...)
			}
		}
		for _, site := range o.Sites {
			typed = append(typed, cmp.Or(own[site.Name].Typed, site.Name)) // with any password
			result := urltrack.Result{URL: site.Name}
			if b, fetched := last[site.Name]; fetched {
				result = b.Results[0]
				if batch.Settings.Diff {
					o.Superseded = append(o.Superseded, b)
				}
			}
			if failure != nil {
				o.Results = append(o.Results, result.NextFailure(failure))
			}
		}
		if failure == nil {
			o.Results, err = fetcher.Revisit(ctx, typed, before)
		}
		return o, err
	}, nil
}
