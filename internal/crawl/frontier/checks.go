package frontier

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// maxOutsideChecks bounds the connections to other sites.
const maxOutsideChecks = 1024

// checks holds the URLs that wait to be verified. Each host has a lane with workers
// of its own, so that a slow one holds up no other.
type checks struct {
	perHost     int
	addWorker   func(*lane)
	lanes       map[string]*lane
	outside     *semaphore.Weighted
	unavailable []sitegraph.ID // those that are to have a second turn, after the pages
	pagesDone   bool
}

type lane struct {
	waiting []sitegraph.ID
	workers int
}

func newChecks(perHost int, addWorker func(*lane)) checks {
	return checks{perHost: perHost, addWorker: addWorker, lanes: map[string]*lane{}, outside: semaphore.NewWeighted(maxOutsideChecks)}
}

// queueDueChecks queues the pictures, outside links and the like that new records refer to.
func (f *Frontier) queueDueChecks() {
	for _, id := range f.graph.TakeChecks() {
		f.queueCheck(id)
	}
}

// queueLastChecks queues the links that have not turned out to be pages of the crawl.
func (f *Frontier) queueLastChecks() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.checks.pagesDone = true
	for id := range f.graph.Unchecked() {
		f.queueCheck(id)
	}
	for _, id := range f.checks.unavailable {
		f.queueCheck(id)
	}
}

// queueCheck passes over a URL that is a page to crawl, even one that the limit of pages cuts off.
func (f *Frontier) queueCheck(id sitegraph.ID) {
	s := f.state(id)
	if f.stopped || s.checking || s.taken || s.depth != unreached {
		return
	}
	s.checking = true
	f.found++
	host := weburl.Split(f.graph.Key(id)).Host
	l := f.checks.lanes[host]
	if l == nil {
		l = new(lane)
		f.checks.lanes[host] = l
	}
	if l.waiting = append(l.waiting, id); l.workers < f.checks.perHost {
		l.workers++
		f.checks.addWorker(l)
	}
}

// verify is one worker of a lane. It ends when the lane is empty.
func (f *Frontier) verify(ctx context.Context, site crawlstep.Site, l *lane) error {
	for id, job, ok := f.nextCheck(l); ok; id, job, ok = f.nextCheck(l) {
		records, err := f.checks.fetch(ctx, site, job)
		if f.finishCheck(id, records); f.isFatal(err) {
			return err
		}
	}
	return nil
}

func (c *checks) fetch(ctx context.Context, site crawlstep.Site, job crawlstep.Job) ([]crawlstep.Record, error) {
	if kind, _ := crawlstep.SplitKey(job.Key); kind == crawlstep.Outside {
		if err := c.outside.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer c.outside.Release(1)
	}
	return site.Fetch(ctx, job, nil)
}

func (f *Frontier) nextCheck(l *lane) (sitegraph.ID, crawlstep.Job, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(l.waiting) == 0 || f.stopped {
		l.workers--
		return 0, crawlstep.Job{}, false
	}
	id := l.waiting[0]
	l.waiting = l.waiting[1:]
	return id, crawlstep.Job{Key: f.graph.CheckKind(id).Key(f.graph.Key(id)), URL: f.graph.Spelling(id), Again: f.states[id].checkedOnce}, true
}

func (f *Frontier) finishCheck(id sitegraph.ID, records []crawlstep.Record) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range records {
		f.graph.Add(&records[i], f.urlBytes)
	}
	s := f.state(id)
	again := len(records) > 0 && records[0].IsUnavailable() && !s.checkedOnce
	s.checking, s.checkedOnce = false, true
	if s.awaited {
		s.awaited, f.awaited, f.stack = false, f.awaited-1, append(f.stack, []sitegraph.ID{id})
		f.changed.Broadcast()
	}
	if again && f.checks.pagesDone {
		f.queueCheck(id)
	} else if again {
		f.checks.unavailable = append(f.checks.unavailable, id)
	}
	f.queueDueChecks()
	f.done++
	f.report()
}

// await puts off a page until its check as a picture has ended, which may make a second request needless.
func (f *Frontier) await(id sitegraph.ID) {
	if s := &f.states[id]; !s.awaited {
		s.awaited = true
		f.awaited++
	}
}
