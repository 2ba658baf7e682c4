package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/urltrack/urltrack/cluster/internal/crawldb"
	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/cluster/internal/worker"
	"github.com/urltrack/urltrack/internal/site"
	"github.com/urltrack/urltrack/internal/sitegraph"
)

// maxRootBytes is about what PostgreSQL can index. Links are held to less by the site's rules.
const maxRootBytes = 2600

// A crawlRun is one worker's part in a crawl.
type crawlRun struct {
	crawl    *crawldb.Crawl
	site     *site.Site
	progress func(Status)
	shown    Status

	mu       sync.Mutex // held while the site is given its root
	root     string
	jar      string // that of the job for which cookies were last taken over
	startErr error
}

func (c *Crawler) workOn(ctx context.Context, crawl *crawldb.Crawl, url string) error {
	options := site.OptionsOf(&c.Crawler)
	defer options.Client.CloseIdle()
	pages, err := site.New(url, options)
	if err != nil {
		return err
	}
	run := &crawlRun{crawl: crawl, site: pages, progress: c.OnProgress}
	if finished, err := run.look(ctx); finished || err != nil {
		return err
	}
	w := worker.Worker[crawldb.Job, crawldb.Outcome]{
		DB: crawl.DB, Queue: crawl.Queue(), Jobs: cmp.Or(c.Fetchers, 24), Poll: 5 * time.Millisecond, Work: run.work, Save: crawl.Save,
	}
	err = w.Run(ctx, run.watch)
	if run.startErr != nil && ctx.Err() == nil {
		if state, err := crawl.State(ctx); err == nil && state.Root == "" { // no other worker did better
			return errors.Join(run.startErr, crawl.Remove(ctx))
		}
	}
	return err
}

// watch returns when the crawl is finished.
func (r *crawlRun) watch(ctx context.Context) error {
	for {
		if err := sleep(ctx, 25*time.Millisecond); err != nil {
			return err
		}
		if finished, err := r.look(ctx); finished || err != nil {
			return err
		}
	}
}

// look passes on the crawl's progress.
func (r *crawlRun) look(ctx context.Context) (finished bool, err error) {
	state, err := r.crawl.State(ctx)
	if err != nil {
		return false, err
	}
	status := Status{state.Done, state.Queued, store.Time(state.Started), store.Time(state.Finished)}
	if r.progress != nil && status != r.shown {
		r.shown = status
		r.progress(status)
	}
	return state.Finished != 0, nil
}

func (r *crawlRun) work(ctx context.Context, job *river.Job[crawldb.Job]) (crawldb.Outcome, error) {
	if job.Args.URL == "" {
		return r.start(ctx, job.ID)
	}
	root, err := r.join(ctx, job.Args.Jar)
	if err != nil {
		return crawldb.Outcome{}, err
	}
	records, err := r.site.Fetch(ctx, job.Args.URL, func(url string) (bool, error) {
		if slices.Contains(job.Args.Loop, url) {
			return true, nil
		}
		return r.crawl.Claim(ctx, job.ID, url)
	})
	return crawldb.Outcome{Job: job.ID, Records: records, Cookies: r.site.Visit().Cookies(root), Retried: job.Args.Loop != nil}, err
}

// start requests the start page.
func (r *crawlRun) start(ctx context.Context, job int64) (crawldb.Outcome, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.root != "" { // another worker has completed this job
		return crawldb.Outcome{}, nil
	}
	records, err := r.site.Start(ctx)
	if err == nil && slices.ContainsFunc(records, func(r sitegraph.Record) bool { return len(r.URL) > maxRootBytes }) {
		err = fmt.Errorf("the start URL, or one that it redirects to, is over %d bytes long", maxRootBytes)
	}
	if err != nil {
		if ctx.Err() == nil {
			r.startErr = err
		}
		return crawldb.Outcome{}, err
	}
	root := records[len(records)-1].URL
	return crawldb.Outcome{Job: job, Records: records, Root: root, Cookies: r.site.Visit().Cookies(root)}, nil
}

// join readies the site for a page after the start, with the cookies that other
// workers were given, and returns the root.
func (r *crawlRun) join(ctx context.Context, jar string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.root != "" && jar == r.jar {
		return r.root, nil
	}
	state, err := r.crawl.State(ctx)
	if err != nil {
		return "", err
	}
	r.site.Visit().AdoptCookies(state.Root, state.Cookies)
	if r.root == "" {
		if err := r.site.Join(ctx, state.Root); err != nil {
			return "", err
		}
	}
	r.root, r.jar = state.Root, jar
	return r.root, nil
}
