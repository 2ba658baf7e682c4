package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/batchdb"
	"github.com/urltrack/urltrack/internal/revisit"
)

// A fetchRun is one worker's part in a schedule.
type fetchRun struct {
	*Fetcher
	schedule batchdb.Schedule
	client   *urltrack.Client
	period   time.Duration

	mu    sync.Mutex
	lists lists
	plans map[int]*plan // by batch
}

// lists are this worker's own, as Before left them for one batch.
type lists struct {
	batch int
	names []string
	typed map[string]string // by name, and so with any password
	terms batchdb.Terms
}

// A plan is how one batch counts.
type plan struct {
	terms   []string
	counter func() (urltrack.Counter, error)
}

// watch begins each batch when it is due, and hands over those that are finished.
func (r *fetchRun) watch(ctx context.Context, handled int, handle func(context.Context, urltrack.Batch) error) error {
	for shown := (batchdb.State{}); ; {
		state, err := r.schedule.State(ctx)
		if err != nil {
			return err
		}
		if r.OnProgress != nil && state.Number > handled && (state.Number != shown.Number || state.Done != shown.Done) {
			shown = state
			r.OnProgress(state.Done, state.Sites)
		}
		underWay := state.Number > 0 && state.Finished.IsZero()
		switch wait := r.due(state).Sub(state.Now); {
		case handled < state.Number-1 || handled < state.Number && !underWay:
			var b urltrack.Batch
			if b, err = r.schedule.Next(ctx, handled, time.Time{}); err == nil && b.Number > 0 {
				handled, err = b.Number, handle(ctx, b)
			}
		case underWay:
			err = sleep(ctx, 25*time.Millisecond)
		case wait > 0:
			err = sleep(ctx, min(wait, time.Second))
		default:
			err = r.begin(ctx, state)
		}
		if err != nil {
			return err
		}
	}
}

// due returns the first start, at a fixed rate, that does not fall within the last batch.
func (r *fetchRun) due(last batchdb.State) time.Time {
	if last.Finished.IsZero() {
		return last.Now
	}
	return last.Due.Add(max(0, last.Finished.Sub(last.Due)-1).Truncate(r.period) + r.period)
}

// begin begins the batch after last, unless another worker is quicker.
func (r *fetchRun) begin(ctx context.Context, last batchdb.State) error {
	due := r.due(last)
	if skipped := int(due.Sub(last.Due)/r.period) - 1; skipped > 0 {
		r.schedule.DB.Logger.WarnContext(ctx, "a batch outlasted the period", "batch", last.Number, "period", r.period, "skipped", skipped)
	}
	if last.Now.Sub(due) > time.Second { // no worker was about, so the schedule begins anew
		due = time.Time{}
	}
	own, err := r.listsFor(ctx, last.Number+1)
	if err != nil {
		return err
	}
	if _, err := r.counter(own.terms); err != nil { // before it can stop every worker
		return err
	}
	return r.schedule.Begin(ctx, last.Number+1, due, own.names, own.terms, cmp.Or(r.Keep, 100))
}

// listsFor calls Before, once for each batch, and reads the lists.
func (r *fetchRun) listsFor(ctx context.Context, batch int) (lists, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if batch <= r.lists.batch {
		return r.lists, nil
	}
	if r.Before != nil {
		if err := r.Before(ctx); err != nil {
			return lists{}, err
		}
	}
	sites := revisit.Sites(r.Sites)
	r.plans, r.lists = map[int]*plan{}, lists{batch: batch, typed: map[string]string{}, terms: batchdb.Terms{
		List: slices.Clone(r.Terms), CaseSensitive: r.Options.CaseSensitive, WholeWord: r.Options.WholeWord, RawHTML: r.Options.RawHTML,
	}}
	if len(r.Terms) == 0 {
		r.lists.terms = batchdb.Terms{List: termsOf(r.Counter), ByCounter: true}
	}
	for i, typed := range revisit.AsTyped(sites) {
		name := storable(sites[i].Name)
		r.lists.names, r.lists.typed[name] = append(r.lists.names, name), typed
	}
	return r.lists, nil
}

// storable returns a site's name without what a job cannot hold: NUL and invalid UTF-8.
func storable(name string) string { return strings.ReplaceAll(string([]rune(name)), "\x00", "%00") }

func (r *fetchRun) counter(terms batchdb.Terms) (urltrack.Counter, error) {
	if !terms.ByCounter {
		return urltrack.NewTermCounter(terms.List, urltrack.TermOptions{CaseSensitive: terms.CaseSensitive, WholeWord: terms.WholeWord, RawHTML: terms.RawHTML})
	}
	if r.Counter == nil {
		return nil, errors.New("the Fetcher has neither Terms nor a Counter")
	}
	return r.Counter, nil
}

// planOf returns the plan of a stored batch.
func (r *fetchRun) planOf(ctx context.Context, batch int) (*plan, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.plans[batch] == nil {
		terms, err := r.schedule.Terms(ctx, batch)
		if err != nil {
			return nil, err
		}
		r.plans[batch] = &plan{terms.List, sync.OnceValues(func() (urltrack.Counter, error) { return r.counter(terms) })}
	}
	return r.plans[batch], nil
}

// work fetches one site, with a PeriodicFetcher that resumes from the site's last result.
func (r *fetchRun) work(ctx context.Context, job *river.Job[batchdb.Job]) (none batchdb.Outcome, err error) {
	own, err := r.listsFor(ctx, job.Args.Batch)
	if err != nil {
		return none, err
	}
	now, err := r.planOf(ctx, job.Args.Batch)
	if err != nil {
		return none, err
	}
	one := urltrack.PeriodicFetcher{Client: r.client, Sites: []string{cmp.Or(own.typed[job.Args.Site], job.Args.Site)}, Parsers: 1}
	if one.Counter, err = now.counter(); err != nil {
		return none, err
	}
	if number, last, err := r.schedule.Last(ctx, job.Args); err != nil {
		return none, err
	} else if number > 0 {
		then, err := r.planOf(ctx, number)
		if err != nil {
			return none, err
		}
		one.Resume(urltrack.Batch{Number: number, Terms: then.terms, Results: []urltrack.Result{last}})
	}
	b, err := one.Fetch(ctx)
	if err != nil {
		return none, err
	}
	return batchdb.Outcome{Job: job.Args, Result: b.Results[0]}, nil
}
