package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/crawldb"
	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/cluster/internal/worker"
	"github.com/urltrack/urltrack/crawlstep"
)

// maxRootBytes is about what PostgreSQL can index. Links are held to less by the site's rules.
const maxRootBytes = 2600

// errFinished ends a worker whose crawl is finished.
var errFinished = errors.New("the crawl is finished")

// A startError is the start page's.
type startError struct{ error }

// A crawlRun is one worker's part in a crawl.
type crawlRun struct {
	*Crawler
	crawl *crawldb.Crawl
	site  crawlstep.Site
	shown Status

	mu      sync.Mutex // held while the site is given its root
	root    string
	cookies string // the crawl's, as last taken over
}

func (c *Crawler) workOn(ctx context.Context, crawl *crawldb.Crawl, url string) (err error) {
	w, rules, run := worker.New[crawldb.Outcome](crawl.DB), c.Crawler, &crawlRun{Crawler: c, crawl: crawl}
	rules.Client = limitedBy(w.Gate, c.Client)
	w.Hooks.Patience = cmp.Or(c.Patience, time.Minute)
	watchHooks(&rules, &w.Hooks)
	defer rules.Client.CloseIdleConnections()
	if run.site, err = rules.Steps(url); err != nil {
		return err
	}
	defer run.site.Close()
	if err = run.showProgress(ctx); err == nil {
		w.Queue, w.Source, w.Prepare, w.Slots, w.Poll = crawl.Queue(), crawl, run.prepare, cmp.Or(c.Fetchers, 24), 5*time.Millisecond
		if c.Check {
			w.OnlyWaits = crawldb.IsOutside
		}
		err = w.Run(ctx, run.watch)
	}
	if start, failed := errors.AsType[startError](err); failed {
		if state, err := crawl.State(ctx); err == nil && state.Root == "" { // no other worker did better
			return errors.Join(start.error, crawl.Remove(ctx))
		}
		return start.error
	} else if errors.Is(err, errFinished) {
		return nil
	}
	return err
}

// watchHooks has the calls of a crawler's hooks noted.
func watchHooks(c *urltrack.Crawler, hooks *worker.Hooks) {
	if onPage := c.OnPage; onPage != nil {
		c.OnPage = func(p *urltrack.Page) error {
			defer hooks.Enter()()
			return onPage(p)
		}
	}
	if links := c.Links; links != nil {
		c.Links = func(p *urltrack.Page) []string {
			defer hooks.Enter()()
			return links(p)
		}
	}
	if c.Counter != nil {
		c.Counter = watchedCounter{c.Counter, hooks}
	}
}

type watchedCounter struct {
	counter urltrack.Counter
	hooks   *worker.Hooks
}

func (c watchedCounter) CountPage(p *urltrack.Page) (urltrack.Counts, error) {
	defer c.hooks.Enter()()
	return c.counter.CountPage(p)
}

// watch runs until the crawl is finished.
func (r *crawlRun) watch(ctx context.Context) (err error) {
	for err == nil {
		if err = store.Sleep(ctx, 25*time.Millisecond, nil); err == nil {
			err = r.showProgress(ctx)
		}
	}
	return err
}

// showProgress calls the hooks if the status has changed, and returns errFinished at the end.
func (r *crawlRun) showProgress(ctx context.Context) error {
	state, err := r.crawl.State(ctx)
	if err != nil {
		return err
	}
	expected := max(state.Done, state.Queued, min(state.Found, state.MaxPages))
	status := Status{state.Done, expected, store.Time(state.Started), store.Time(state.Finished)}
	if state.Finished != 0 {
		status.Total, err = state.Done, errFinished
	}
	if r.OnProgress != nil && status != r.shown {
		r.OnProgress(status)
	}
	if inner := r.Crawler.Crawler.OnProgress; inner != nil && status != r.shown {
		inner(status.Done, status.Total)
	}
	r.shown = status
	return err
}

// prepare readies the site for a job, with the root and the cookies that other workers were given.
func (r *crawlRun) prepare(ctx context.Context, _ []worker.Task) (worker.Runner[crawldb.Outcome], error) {
	state, err := r.crawl.State(ctx)
	if err != nil || state.Root == "" {
		return r.start, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if state.Cookies != r.cookies {
		r.site.AdoptCookies(state.Root, state.Cookies)
	}
	if r.root == "" {
		if err := r.site.Join(ctx, state.Root); err != nil {
			return nil, err
		}
	}
	r.root, r.cookies = state.Root, state.Cookies
	return func(ctx context.Context, task worker.Task, failure error) (o crawldb.Outcome, err error) {
		o = crawldb.Outcome{Task: task, Full: state.Found >= state.MaxPages}
		switch {
		case task.Stage == crawldb.StageSpread || task.Target == "": // there is nothing to request, or no longer
		case failure != nil:
			o.Records = []crawlstep.Record{{Key: task.Target, Error: failure.Error(), ErrorCause: "other"}}
		default:
			claim := func(key string) (bool, error) { return r.crawl.Claim(ctx, &o, key) }
			o.Records, err = r.site.Fetch(ctx, crawldb.JobOf(task), claim)
			o.Cookies = r.site.Cookies(state.Root)
		}
		return o, err
	}, nil
}

// start requests the start page.
func (r *crawlRun) start(ctx context.Context, task worker.Task, err error) (crawldb.Outcome, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := crawldb.Outcome{Task: task}
	if r.root != "" { // another worker has done this task
		return o, nil
	}
	if err == nil {
		o.Records, err = r.site.Start(ctx)
	}
	if err == nil && slices.ContainsFunc(o.Records, func(r crawlstep.Record) bool { return len(r.Key) > maxRootBytes }) {
		err = fmt.Errorf("the start URL, or one that it redirects to, is over %d bytes long", maxRootBytes)
	}
	if err != nil {
		return o, startError{err}
	}
	o.Cookies = r.site.Cookies(o.Records[len(o.Records)-1].Key)
	return o, nil
}
