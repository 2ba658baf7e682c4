package frontier

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// Run fetches the pages with as many workers as a host may have requests, and verifies
// what they refer to meanwhile. It shows each page's records to observe, which may be nil,
// and whose error ends the crawl.
func (f *Frontier) Run(ctx context.Context, site crawlstep.Site, perHost int, observe func([]crawlstep.Record) error) error {
	group, working := errgroup.WithContext(ctx)
	defer context.AfterFunc(working, f.stop)()
	f.mu.Lock()
	f.checks = newChecks(perHost, func(l *lane) { group.Go(func() error { return f.verify(working, site, l) }) })
	f.queueDueChecks()
	f.mu.Unlock()

	var pages sync.WaitGroup
	for range perHost {
		pages.Add(1)
		group.Go(func() error {
			defer pages.Done()
			return f.fetch(working, site, observe)
		})
	}
	pages.Wait()
	f.queueLastChecks()
	return cmp.Or(group.Wait(), ctx.Err())
}

// fetch is one worker for pages and sitemaps.
func (f *Frontier) fetch(ctx context.Context, site crawlstep.Site, observe func([]crawlstep.Record) error) error {
	for job, ok := f.next(); ok; job, ok = f.next() {
		records, err := site.Fetch(ctx, job, f.claim)
		if err == nil && observe != nil {
			err = observe(records)
		}
		f.finish(job, records, site.HasCookies)
		if f.isFatal(err) {
			f.stop()
			return err
		}
	}
	return nil
}

// isFatal reports whether a job's error ends the crawl. After a rate limit it goes
// on, as other hosts may still answer, and requests to that one fail at once.
func (f *Frontier) isFatal(err error) bool {
	if !errors.Is(err, failure.Unavailable) {
		return err != nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rateLimited = err
	return false
}

// stop ends the handing out of jobs.
func (f *Frontier) stop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopped = true
	f.changed.Broadcast()
}
