package transport

import (
	"cmp"
	"math"
	"sync"
	"time"
)

const (
	firstGap      = 10 * time.Millisecond
	minGap        = 100 * time.Microsecond // a shorter one is dropped
	maxGap        = 15 * time.Second
	maxBackoff    = 5 * time.Second        // between requests while the host refuses them all
	maxUnsureGap  = 250 * time.Millisecond // while the refusals may be those of pages that are down
	shortRun      = 10                     // of refusals
	paceLasts     = time.Minute            // with no answer from the host
	speedUpFactor = 0.75                   // of the gap, each second
)

// A pacer learns from a host's answers how far apart its requests must be.
//
// A cycle is a run of served requests and the run of refusals that ends it. The next
// cycle starts at the average rate of the last, which the host has shown that it can
// keep up. It then speeds up, to just below the rate at which the host refused. It
// stays there for ten times as long as the refusals went on, and then creeps up again.
//
// A 503 may come from a page that is down. So until the host is known to limit its
// rate, it is slowed only a little, and each served request speeds it up again.
type pacer struct {
	mu sync.Mutex
	hostState

	gap       time.Duration
	slowedAt  time.Time     // a request that started earlier says nothing of gap
	floor     time.Duration // the least gap until holdUntil
	holdUntil time.Time
	sinceHold int // requests served since holdUntil

	cycleStart time.Time
	served     int           // in this cycle
	refusals   int           // in a row
	refusedGap time.Duration // the gap at the first of those
	fastest    time.Duration // the least average gap of a cycle
}

// A hostState is what a host's answers have shown.
type hostState struct {
	limits        bool      // it has answered 429, or served a page that it had refused
	lastServed    time.Time // when that request started
	lastURL       string
	refusingSince time.Time // zero unless its last answer was a refusal
}

// servesOthers reports whether the host has lately served a URL other than this.
func (h hostState) servesOthers(url string) bool {
	return h.lastURL != url && time.Since(h.lastServed) < giveUpPause
}

// servedSince reports whether the host has served a request since a URL's last refusal, if it had one.
func (h hostState) servedSince(refused time.Time) bool {
	return !refused.IsZero() && !h.lastServed.Before(refused)
}

func (p *pacer) state() hostState {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.hostState
}

// noteServed takes in an answer that is no refusal, and returns the gap from now on.
func (p *pacer) noteServed(url string, start time.Time, wasRefused bool) (gap time.Duration, changed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, sinceLast := p.gap, start.Sub(p.lastServed)
	if sinceLast > giveUpPause { // a new visit, after a rest
		p.gap, p.floor, p.cycleStart, p.served, p.refusals = 0, 0, start, 0, 0
	}
	p.limits = p.limits || wasRefused
	p.lastServed, p.lastURL = later(p.lastServed, start), url
	switch {
	case start.Before(p.slowedAt):
	case p.refusals > 0:
		p.startCycle(start)
	default:
		p.speedUp(sinceLast)
	}
	if p.served++; p.refusals == 0 {
		p.refusingSince = time.Time{}
	}
	if p.gap < minGap {
		p.gap = 0
	}
	return p.gap, p.gap > 0 || before > 0
}

// startCycle sets the gap from the cycle that has just ended.
func (p *pacer) startCycle(start time.Time) {
	average := p.slowedAt.Sub(p.cycleStart) / time.Duration(max(p.served, 1))
	switch {
	case p.refusedGap == 0: // a burst says little of the rate
		p.fastest = 0
	case p.refusals <= 3:
		p.fastest = min(average, cmp.Or(p.fastest, average))
	default: // too many for chance: the limit has tightened
		p.fastest *= 2
	}
	// The cap keeps a host that refuses at random from being slowed without end.
	p.gap = min(max(average+average/10, firstGap), cmp.Or(4*p.fastest, maxGap), maxGap)
	if !p.limits && (p.refusedGap == 0 || p.refusals <= shortRun) { // pages that are down would explain it
		p.gap = min(p.gap, maxUnsureGap/2)
	}
	p.floor = min(p.gap, scale(p.refusedGap, 1/speedUpFactor))
	p.holdUntil, p.sinceHold = start.Add(10*start.Sub(p.refusingSince)), 0
	p.cycleStart, p.served, p.refusals = p.slowedAt, 0, 0
}

// speedUp shortens the gap after a served request, which started some time after the last.
func (p *pacer) speedUp(elapsed time.Duration) {
	switch {
	case !p.limits:
		p.gap -= p.gap / 8
	case p.gap > p.floor:
		p.gap = max(p.floor, scale(p.gap, math.Pow(speedUpFactor, min(max(elapsed.Seconds(), 0), 1))))
	case time.Now().After(p.holdUntil):
		p.sinceHold++
		p.gap = scale(p.gap, 1-float64(1+p.sinceHold)/10_000)
	}
}

// noteRefused takes in an answer of 429 or 503, and returns the gap from now on. While the
// refusals go on, the gap doubles. lastRefused is zero if this is the URL's first.
func (p *pacer) noteRefused(url string, start, lastRefused time.Time, tooMany bool) (gap time.Duration, changed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, now := p.gap, time.Now()
	p.limits = p.limits || tooMany
	pageIsDown, hostIsDown := !p.limits && p.servedSince(lastRefused), !tooMany && !p.servesOthers(url)
	if !start.Before(p.slowedAt) && !pageIsDown && !hostIsDown {
		if p.refusals == 0 || now.Sub(p.slowedAt) > paceLasts {
			p.refusingSince, p.refusedGap = now, p.gap
		}
		p.refusals, p.slowedAt = p.refusals+1, now
		p.gap = max(p.gap, firstGap, min(now.Sub(p.refusingSince), maxBackoff))
	}
	if !p.limits {
		p.gap = min(p.gap, maxUnsureGap)
	}
	return p.gap, p.gap != before || p.slowedAt.Equal(now)
}

func scale(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }

func (c *Client) pacerOf(host string) *pacer {
	if p, ok := c.pacers.Get(host); ok {
		return p
	}
	p := new(pacer)
	earlier, _, _ := c.pacers.PeekOrAdd(host, p)
	return cmp.Or(earlier, p)
}

// HasRateLimit reports whether the host of a URL has shown that it limits its rate.
func (c *Client) HasRateLimit(url string) bool { return c.pacerOf(hostOf(url)).state().limits }
