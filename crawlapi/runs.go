package crawlapi

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urltrack/urltrack"
)

const (
	// abandonAfter is how long a crawl goes on once nobody looks at its page.
	// Browsers wake a tab in the background about once a minute.
	abandonAfter = 2 * time.Minute
	// leastWeight is what a small result counts against KeepPages.
	leastWeight = 1000
)

// A run is a crawl that the form started. It goes on between requests, and its result is kept.
type run struct {
	job
	id      string // unguessable, as it gives the result and the right to stop the crawl
	caller  string // its address
	link    string // the form with its fields
	started time.Time
	again   bool // in place of one that was forgotten
	stop    context.CancelCauseFunc
	idle    *time.Timer // stops it after abandonAfter

	done, found  atomic.Int64
	failureShown atomic.Bool

	ended chan struct{} // closed once the rest is set
	took  time.Duration
	root  *urltrack.PageNode
	err   error
}

// start begins a job in the background. A caller has one crawl of a URL at a time, so that
// a second click, or Back and Crawl, leaves none running unseen: the same job joins the
// earlier one, and one with other settings stops it.
func (h *Handler) start(req *http.Request, j job, link string, again bool) (*run, error) {
	caller, _, _ := net.SplitHostPort(req.RemoteAddr)
	h.runs.starting.Lock()
	defer h.runs.starting.Unlock()
	if earlier := h.runs.underWay(caller, j.url); earlier != nil && earlier.link == link {
		return earlier, nil
	} else if earlier != nil {
		earlier.stop(errStopped)
		earlier.wait(req.Context(), shutdownGrace)
	}
	if err := h.admit(); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(context.WithoutCancel(req.Context()))
	r := &run{job: j, id: rand.Text(), caller: caller, link: link, started: time.Now(), again: again, stop: stop, ended: make(chan struct{})}
	r.idle = time.AfterFunc(abandonAfter, func() { stop(errStopped) })
	j.crawler.OnProgress = func(done, found int) {
		r.done.Store(int64(done))
		r.found.Store(int64(found))
		if h.model.OnProgress != nil {
			h.model.OnProgress(done, found)
		}
	}
	h.runs.add(r)
	go func() {
		defer close(r.ended)
		defer h.slots.Release(1)
		defer r.idle.Stop()
		r.root, r.err = h.crawl(ctx, j)
		r.took = time.Since(r.started)
		h.runs.keep(r)
	}()
	return r, nil
}

// wait reports whether the run ends within d. It counts as a look at its page.
func (r *run) wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-r.ended:
		return true
	case <-ctx.Done():
	case <-time.After(d):
		r.idle.Reset(abandonAfter)
	}
	return false
}

// runs holds the form's crawls: those under way, and the latest results.
type runs struct {
	budget int // for the weights of the results

	starting sync.Mutex // held while a run is looked for and begun

	mu      sync.Mutex
	byID    map[string]*run
	results []result // oldest first
	weight  int
}

type result struct {
	id     string
	weight int
}

func (s *runs) add(r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID == nil {
		s.byID = map[string]*run{}
	}
	s.byID[r.id] = r
}

func (s *runs) find(id string) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byID[id]
}

// underWay returns a caller's crawl of a URL that has not ended, or nil.
func (s *runs) underWay(caller, url string) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.byID {
		select {
		case <-r.ended:
		default:
			if r.caller == caller && r.url == url {
				return r
			}
		}
	}
	return nil
}

// keep makes a run the newest result, which is kept whatever its size, and forgets those past the budget.
func (s *runs) keep(r *run) {
	weight := 0
	for page := range r.root.All() {
		weight += 1 + len(page.Broken) + len(page.Unverified)
	}
	weight = max(weight, leastWeight)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results, s.weight = append(s.results, result{r.id, weight}), s.weight+weight
	for s.weight > s.budget && len(s.results) > 1 {
		s.forgetOldest()
	}
}

func (s *runs) forgetOldest() {
	delete(s.byID, s.results[0].id)
	s.weight -= s.results[0].weight
	s.results = slices.Delete(s.results, 0, 1)
}

// forgetResults frees memory, and reports whether there was any to free.
func (s *runs) forgetResults() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	had := len(s.results) > 0
	for len(s.results) > 0 {
		s.forgetOldest()
	}
	return had
}

func (s *runs) stopAll() {
	s.mu.Lock()
	var ends []chan struct{}
	for _, r := range s.byID {
		r.stop(errStopped)
		ends = append(ends, r.ended)
	}
	s.mu.Unlock()
	for _, ended := range ends {
		<-ended
	}
}
