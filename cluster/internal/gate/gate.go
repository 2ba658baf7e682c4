// Package gate holds the limits on each host across all workers.
//
// A host's row says how many of its slots each worker holds. A worker uses its
// own again and again without asking, and looks at the row many times a second
// to hear of pauses and to share with others. Only a request that must keep a
// gap from the last needs a transaction of its own.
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
)

// A Gate is a transport.Gate for one worker. It admits requests only during Run.
type Gate struct {
	db     *store.DB
	worker string
	wake   chan struct{}

	mu    sync.Mutex
	hosts map[string]*host
}

// A host is what this worker knows of one.
type host struct {
	limit   int
	waiting []*request
	active  int
	peak    int // the most requests waiting or active since the last sync

	allowed     int       // how many may be active
	trustUntil  time.Time // when allowed lapses
	pausedUntil time.Time

	events, told int   // starts and pauses here, and how many of them the row reflects
	share        share // as in the row
	syncAt       time.Time
}

type request struct {
	gap      time.Duration
	admitted chan struct{}
}

// New returns the Gate of a worker that is listed in the table of workers.
func New(db *store.DB, worker string) *Gate {
	return &Gate{db: db, worker: worker, wake: make(chan struct{}, 1), hosts: map[string]*host{}}
}

// key cuts short a name that no real host has, and that PostgreSQL could not index.
func key(name string) string { return name[:min(len(name), 300)] }

// Enter implements transport.Gate.
func (g *Gate) Enter(ctx context.Context, name string, limit int, gap time.Duration) (leave func(), err error) {
	r := &request{gap, make(chan struct{})}
	g.mu.Lock()
	h := g.hosts[key(name)]
	if h == nil {
		h = &host{limit: limit}
		g.hosts[key(name)] = h
	}
	h.waiting = append(h.waiting, r)
	h.peak = max(h.peak, h.users())
	g.advance(h)
	g.mu.Unlock()

	leave = func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if i := slices.Index(h.waiting, r); i >= 0 {
			h.waiting = slices.Delete(h.waiting, i, i+1)
		} else {
			h.active--
		}
		g.advance(h)
	}
	select {
	case <-r.admitted:
		return leave, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}

// Pause implements transport.Gate.
func (g *Gate) Pause(_ context.Context, name string, d time.Duration) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	h := g.hosts[key(name)]
	if until := time.Now().Add(d); until.After(h.pausedUntil) {
		h.pausedUntil = until
	}
	h.events++
	g.syncSoon(h)
	return nil
}

// advance admits what it can, and asks the table about the rest if that may help.
func (g *Gate) advance(h *host) {
	if h.admit(); len(h.waiting) > 0 && (h.waiting[0].gap > 0 || time.Now().After(h.trustUntil)) {
		g.syncSoon(h)
	}
}

func (g *Gate) syncSoon(h *host) {
	h.syncAt = time.Time{}
	select {
	case g.wake <- struct{}{}:
	default:
	}
}

func (h *host) users() int { return h.active + len(h.waiting) }

// admit starts the requests that need no gap, while there are slots.
func (h *host) admit() {
	for time.Now().Before(h.trustUntil) && h.hasRoom() && h.waiting[0].gap == 0 {
		h.startNext()
	}
}

// hasRoom reports whether a request is waiting, and there is a slot for it.
func (h *host) hasRoom() bool {
	return len(h.waiting) > 0 && h.active < h.allowed && !time.Now().Before(h.pausedUntil)
}

func (h *host) startNext() {
	close(h.waiting[0].admitted)
	h.waiting = h.waiting[1:]
	h.active++
	h.events++
}

// Run keeps the gate in step with the table, until ctx ends or the database fails for good.
func (g *Gate) Run(ctx context.Context) error {
	for {
		due, sleep := g.due(time.Now())
		if len(due) > 0 {
			if err := g.sync(ctx, due); err != nil {
				return err
			}
			continue
		}
		select {
		case <-g.wake:
		case <-time.After(sleep):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Flush tells the table of the last starts and pauses, once Run has ended.
func (g *Gate) Flush(ctx context.Context) error { return g.sync(ctx, g.hosts) }

// due returns the hosts to sync now, and how long it may be until there are more.
func (g *Gate) due(now time.Time) (due map[string]*host, sleep time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	due, sleep = map[string]*host{}, syncEvery
	for name, h := range g.hosts {
		settled := len(h.waiting) == 0 && h.events == h.told && h.share == share{h.active, h.active}
		switch {
		case settled && h.active == 0:
			delete(g.hosts, name)
		case settled:
		case h.syncAt.After(now):
			sleep = min(sleep, h.syncAt.Sub(now))
		default:
			due[name] = h
		}
	}
	return due, sleep
}
