// Package gate holds the limits on each host across all workers.
//
// A host's row says how many of its slots each worker holds. A worker uses its
// own again and again without asking, and reads the row many times a second to
// hear of pauses and to share with others. Only a request that must keep a gap
// from the last needs a write of its own.
package gate

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/urltrack/urltrack/cluster/internal/store"
)

const (
	syncEvery = 25 * time.Millisecond
	trustFor  = 100 * time.Millisecond // how long requests may start on one look at a row
	peakLasts = time.Second            // so that a steady crawl keeps its share, and need not write
	maxPause  = time.Minute            // a request fails rather than wait out a longer one
)

// A Gate is a urltrack.Limiter for one worker. It admits requests only during Run.
type Gate struct {
	db     *store.DB
	worker string
	wake   store.Signal

	mu    sync.Mutex
	hosts map[string]*host
}

// A host is what this worker knows of one.
type host struct {
	demand
	waiting []*request
	peakAt  time.Time // when peak was last reached

	granted    grant     // by the last sync
	allowed    int       // how many may be active: granted.slots, or fewer while a sync gives some up
	trustUntil time.Time // when allowed lapses
	syncAt     time.Time
	news, told news // what has happened here, and what of it the row reflects
}

type news struct {
	pacedStarts             int
	pausedUntil, pacedUntil time.Time
	pace                    time.Duration
}

type request struct {
	gap    time.Duration
	answer chan error // nil admits it
}

// New returns the Gate of a worker that is listed in the table of workers.
func New(db *store.DB, worker string) *Gate {
	return &Gate{db: db, worker: worker, wake: make(store.Signal, 1), hosts: map[string]*host{}}
}

// Enter implements urltrack.Limiter.
func (g *Gate) Enter(ctx context.Context, name string, limit int, gap time.Duration) (leave func(), err error) {
	r := &request{gap, make(chan error, 1)}
	g.change(name, func(h *host) {
		h.limit, h.waiting = limit, append(h.waiting, r)
	})
	leave = func() { g.change(name, func(h *host) { h.active-- }) }
	select {
	case err := <-r.answer:
		return leave, err
	case <-ctx.Done():
		g.change(name, func(h *host) {
			if i := slices.Index(h.waiting, r); i >= 0 {
				h.waiting = slices.Delete(h.waiting, i, i+1)
			} else if <-r.answer == nil {
				h.active--
			}
		})
		return nil, ctx.Err()
	}
}

// Pause implements urltrack.Limiter.
func (g *Gate) Pause(_ context.Context, name string, d time.Duration) error {
	g.change(name, func(h *host) { h.news.pausedUntil = time.Now().Add(max(d, time.Until(h.news.pausedUntil))) })
	return nil
}

// Pace implements urltrack.Limiter.
func (g *Gate) Pace(_ context.Context, name string, gap, d time.Duration) error {
	g.change(name, func(h *host) { h.news.pace, h.news.pacedUntil = gap, time.Now().Add(d) })
	return nil
}

// change applies f to a host, admits what it can, and asks for a sync if that may help the rest.
func (g *Gate) change(name string, f func(*host)) {
	name = name[:min(len(name), 300)] // no real host is longer, and PostgreSQL must index it
	g.mu.Lock()
	defer g.mu.Unlock()
	h := g.hosts[name]
	if h == nil {
		h = new(host)
		g.hosts[name] = h
	}
	f(h)
	h.notePeak()
	h.admit()
	mayGetMore := h.granted.slots == 0 || h.granted.Wanted < min(h.peak, h.limit) || !h.trusted()
	if h.news != h.told || len(h.waiting) > 0 && mayGetMore {
		h.syncAt = time.Time{}
		g.wake.Send()
	}
}

func (h *host) notePeak() {
	if users := h.active + len(h.waiting); users >= h.peak || users == 0 || time.Since(h.peakAt) > peakLasts {
		h.peak, h.peakAt = users, time.Now()
	}
}

// trusted reports whether the last grant still holds.
func (h *host) trusted() bool { return h.news == h.told && time.Now().Before(h.trustUntil) }

// admit starts the requests that need no gap, while there are slots.
func (h *host) admit() {
	for len(h.waiting) > 0 && h.waiting[0].gap == 0 && h.active < h.allowed && h.trusted() {
		h.answerNext(nil)
	}
}

func (h *host) answerNext(err error) {
	h.waiting[0].answer <- err
	if h.waiting = h.waiting[1:]; err == nil {
		h.active++
	}
}

// Run keeps the gate in step with the table, until ctx ends or the database fails for good.
func (g *Gate) Run(ctx context.Context) error {
	const week = 7 * 24 * time.Hour // by when a host's gaps and pauses have long run out
	err := g.db.Do(ctx, func(tx *store.Tx) {
		tx.Exec(`DELETE FROM urltrack_hosts WHERE used < now_ms() - $1`, week.Milliseconds())
	})
	for err == nil {
		if due, sleep := g.due(time.Now()); len(due) > 0 {
			err = g.sync(ctx, due)
		} else {
			err = store.Sleep(ctx, sleep, g.wake)
		}
	}
	return err
}

// Flush tells the table of the last starts and pauses, once Run has ended.
func (g *Gate) Flush(ctx context.Context) {
	for range 3 { // another worker may write first
		if due, _ := g.due(time.Now().Add(time.Hour)); len(due) == 0 || g.sync(ctx, due) != nil {
			return
		}
	}
}

// due returns the hosts to sync now, and how long it may be until there are more.
func (g *Gate) due(now time.Time) (due map[string]*host, sleep time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	due, sleep = map[string]*host{}, syncEvery
	for name, h := range g.hosts {
		inStep := len(h.waiting) == 0 && h.news == h.told && h.granted.share == share{h.active, h.active}
		switch {
		case inStep && h.active == 0:
			delete(g.hosts, name)
		case inStep:
		case h.syncAt.After(now):
			sleep = min(sleep, h.syncAt.Sub(now))
		default:
			due[name] = h
		}
	}
	return due, sleep
}
