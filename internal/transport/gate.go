package transport

import (
	"context"
	"maps"
	"sync"
	"time"
)

// A Gate decides when a request to a host may start. It is used concurrently.
type Gate interface {
	// Enter waits until the host has fewer than limit requests under way, is not
	// paused, and saw its last one start at least gap ago. The caller then sends
	// one request and calls leave.
	Enter(ctx context.Context, host string, limit int, gap time.Duration) (leave func(), err error)

	// Pause holds back the host's requests for d. It is called between Enter and leave.
	Pause(ctx context.Context, host string, d time.Duration) error
}

type gateKey struct{}

// WithGate returns a context whose requests go through gate, whichever Client
// sends them, so that several processes can share the limits.
func WithGate(ctx context.Context, gate Gate) context.Context {
	return context.WithValue(ctx, gateKey{}, gate)
}

func (c *Client) gateFor(ctx context.Context) Gate {
	if gate, ok := ctx.Value(gateKey{}).(Gate); ok {
		return gate
	}
	return c.gate
}

// A memoryGate is the Gate for one process.
type memoryGate struct {
	mu      sync.Mutex
	hosts   map[string]*hostState
	sweepAt int // the number of hosts at which idle ones are next forgotten
}

type hostState struct {
	slots       chan struct{}
	users       int // requests waiting or under way
	lastStart   time.Time
	pausedUntil time.Time
	keepUntil   time.Time // when the times above have ceased to matter
}

func (g *memoryGate) Enter(ctx context.Context, host string, limit int, gap time.Duration) (func(), error) {
	h := g.join(host, limit)
	for ctx.Err() == nil {
		select {
		case h.slots <- struct{}{}:
			wait := g.start(h, gap)
			if wait <= 0 {
				return func() { <-h.slots; g.part(h, gap) }, nil
			}
			<-h.slots // a request with a shorter gap may use it meanwhile
			select {
			case <-time.After(wait):
			case <-ctx.Done():
			}
		case <-ctx.Done():
		}
	}
	g.part(h, 0)
	return nil, ctx.Err()
}

func (g *memoryGate) Pause(_ context.Context, host string, d time.Duration) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	h := g.hosts[host]
	h.pausedUntil = later(h.pausedUntil, time.Now().Add(d))
	return nil
}

func (g *memoryGate) join(host string, limit int) *hostState {
	g.mu.Lock()
	defer g.mu.Unlock()
	h := g.hosts[host]
	if h == nil {
		if len(g.hosts) >= g.sweepAt {
			now := time.Now()
			maps.DeleteFunc(g.hosts, func(_ string, h *hostState) bool { return h.users == 0 && now.After(h.keepUntil) })
			g.sweepAt = 2*len(g.hosts) + 64
		}
		h = &hostState{slots: make(chan struct{}, limit)}
		g.hosts[host] = h
	}
	h.users++
	return h
}

// start counts a request as started, or returns how long it has yet to wait.
func (g *memoryGate) start(h *hostState, gap time.Duration) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	wait := later(h.pausedUntil, h.lastStart.Add(gap)).Sub(now)
	if wait <= 0 {
		h.lastStart = now
	}
	return wait
}

func (g *memoryGate) part(h *hostState, gap time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	h.users--
	h.keepUntil = later(h.keepUntil, time.Now().Add(max(gap, maxRetryAfter)))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
