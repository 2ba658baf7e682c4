package transport

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/urltrack/urltrack/internal/web/failure"
)

// Limiter is urltrack.Limiter, which documents it.
type Limiter interface {
	Enter(ctx context.Context, host string, limit int, gap time.Duration) (leave func(), err error)
	Pause(ctx context.Context, host string, d time.Duration) error
	Pace(ctx context.Context, host string, gap, d time.Duration) error
}

// retryKey holds the host's pacer in the context of a request that was refused. Once the host
// serves again, such a request goes first: only its answer can show that a 503 was a limit.
type retryKey struct{}

// A memoryLimiter is the Limiter for one process.
type memoryLimiter struct {
	mu      sync.Mutex
	hosts   map[string]*hostQueue
	sweepAt int // the number of hosts at which idle ones are next forgotten
}

type hostQueue struct {
	slots       chan struct{}
	users       int // requests waiting or under way
	lastStart   time.Time
	pausedUntil time.Time
	pace        time.Duration
	pacedUntil  time.Time
	keepUntil   time.Time     // when the times above have ceased to matter
	changed     chan struct{} // closed when a pause or pace is set
}

func (l *memoryLimiter) Enter(ctx context.Context, host string, limit int, gap time.Duration) (func(), error) {
	h := l.join(host, limit)
	for ctx.Err() == nil {
		select {
		case h.slots <- struct{}{}:
		case <-ctx.Done():
			continue
		}
		wait, changed, err := l.start(ctx, h, gap)
		if err == nil && wait <= 0 {
			return func() { <-h.slots; l.part(h, gap) }, nil
		}
		<-h.slots // a request with a shorter gap may use it meanwhile
		if err != nil {
			l.part(h, 0)
			return nil, err
		}
		select {
		case <-time.After(wait):
		case <-changed:
		case <-ctx.Done():
		}
	}
	l.part(h, 0)
	return nil, ctx.Err()
}

func (l *memoryLimiter) Pause(_ context.Context, host string, d time.Duration) error {
	l.change(host, d, func(h *hostQueue, until time.Time) { h.pausedUntil = later(h.pausedUntil, until) })
	return nil
}

func (l *memoryLimiter) Pace(_ context.Context, host string, gap, d time.Duration) error {
	l.change(host, d, func(h *hostQueue, until time.Time) { h.pace, h.pacedUntil = gap, until })
	return nil
}

// change makes a setting that lasts for d, and has the waiting requests look again.
func (l *memoryLimiter) change(host string, d time.Duration, set func(h *hostQueue, until time.Time)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h, until := l.hosts[host], time.Now().Add(d)
	if h == nil { // idle for so long that it has been forgotten
		return
	}
	set(h, until)
	h.keepUntil = later(h.keepUntil, until)
	close(h.changed)
	h.changed = make(chan struct{})
}

func (l *memoryLimiter) join(host string, limit int) *hostQueue {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.hosts[host]
	if h == nil {
		if len(l.hosts) >= l.sweepAt {
			now := time.Now()
			maps.DeleteFunc(l.hosts, func(_ string, h *hostQueue) bool { return h.users == 0 && now.After(h.keepUntil) })
			l.sweepAt = 2*len(l.hosts) + 64
		}
		h = &hostQueue{slots: make(chan struct{}, limit), changed: make(chan struct{})}
		l.hosts[host] = h
	}
	h.users++
	return h
}

// start counts a request as started, or returns how long it has yet to wait, and a
// channel that is closed if that changes.
func (l *memoryLimiter) start(ctx context.Context, h *hostQueue, gap time.Duration) (time.Duration, <-chan struct{}, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if pause := h.pausedUntil.Sub(now); pause > maxRetryAfter {
		return 0, nil, fmt.Errorf("%w: the host is left alone for another %v", failure.Unavailable, pause.Round(time.Second))
	}
	if now.Before(h.pacedUntil) {
		pace := h.pace
		if p, isRetry := ctx.Value(retryKey{}).(*pacer); isRetry && p.state().refusingSince.IsZero() {
			pace -= pace / 100
		}
		gap = max(gap, pace)
	}
	wait := later(h.pausedUntil, h.lastStart.Add(gap)).Sub(now)
	if wait <= 0 {
		h.lastStart = now
	}
	return wait, h.changed, nil
}

func (l *memoryLimiter) part(h *hostQueue, gap time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.users--
	h.keepUntil = later(h.keepUntil, time.Now().Add(max(gap, maxRetryAfter)))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
