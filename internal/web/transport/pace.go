package transport

import (
	"cmp"
	"sync"
	"time"
)

const (
	firstGap    = 10 * time.Millisecond
	maxGap      = 15 * time.Second
	maxTrialGap = 500 * time.Millisecond // while the 503s may be those of broken pages
	minGap      = 100 * time.Microsecond // a shorter one is dropped
	paceLasts   = time.Minute            // with no answer from the host
)

// A pacer learns from a host's answers how far apart its requests must be. A
// refusal is an answer of 429 or 503; any other answer counts as served.
type pacer struct {
	mu sync.Mutex
	hostRecord

	gap           time.Duration
	measured      bool // gap is from the host's rate, and no guess
	slowedAt      time.Time
	servedThen    int // the value of served at slowedAt
	refusedInARow int
	bestInterval  time.Duration // the shortest that the host has kept up between two refusals
}

// A hostRecord is the evidence on whether a refusal is the host's or one page's.
type hostRecord struct {
	limits        bool // it has answered 429, or refused a page that it serves at other times
	served        int
	lastServed    time.Time // when that request started
	lastURL       string
	refusingSince time.Time // zero if it has served a request since its last refusal
}

func (p *pacer) record() hostRecord {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.hostRecord
}

// servedAnother reports whether the host has lately served a URL other than this.
func (r hostRecord) servedAnother(url string) bool {
	return r.lastURL != url && time.Since(r.lastServed) < giveUpPause
}

// speedUp notes a served request. It shortens a guessed gap quickly, and a measured
// one slowly at first, and then faster the longer all goes well.
func (p *pacer) speedUp(url string, start time.Time, wasRefused bool) (gap time.Duration, changed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limits = p.limits || wasRefused
	p.lastServed, p.lastURL, p.refusingSince = later(p.lastServed, start), url, time.Time{}
	p.served, p.refusedInARow = p.served+1, 0
	if start.Before(p.slowedAt) { // it says nothing of the new pace
		p.servedThen++
	}
	if p.gap == 0 {
		return 0, false
	}
	if p.measured {
		p.gap -= p.gap * time.Duration(3+p.served-p.servedThen) / 1000
	} else {
		p.gap -= p.gap / 4
	}
	if p.gap < minGap {
		p.gap = 0
	}
	return p.gap, true
}

// slowDown notes a refusal. A rate limiter's allowance is used up at each one, so
// what it served between two of them gives its rate.
func (p *pacer) slowDown(start time.Time) (gap time.Duration, changed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if start.Before(p.slowedAt) { // sent at the old pace
		return p.gap, false
	}
	now := time.Now()
	elapsed, served := now.Sub(p.slowedAt), time.Duration(p.served-p.servedThen)
	stale := elapsed >= giveUpPause
	if stale || p.refusingSince.IsZero() {
		p.refusingSince = now
	}
	if p.refusedInARow++; p.refusedInARow > 3 { // too many for chance: the limit has tightened
		p.bestInterval = 0
	}
	p.measured = false
	switch {
	case stale && (p.gap == 0 || served < 2):
		p.gap, p.bestInterval = firstGap, 0
	case served < 2:
		p.gap = max(2*p.gap, firstGap)
	default:
		interval := elapsed / served
		p.bestInterval = min(interval, cmp.Or(p.bestInterval, interval))
		// The cap keeps a host that fails at random from being slowed without end.
		p.gap, p.measured = min(interval+interval/10, 4*p.bestInterval), p.limits
	}
	if p.gap = min(p.gap, maxGap); !p.limits {
		p.gap = min(p.gap, maxTrialGap)
	}
	p.slowedAt, p.servedThen = now, p.served
	return p.gap, true
}

// confirmLimit notes that the host limits its rate.
func (p *pacer) confirmLimit() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limits = true
}

// resetUnlessLimited drops the gap of a host whose refusals have proved to be one page's.
func (p *pacer) resetUnlessLimited() (changed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if changed = !p.limits && p.gap > 0; changed {
		p.gap, p.slowedAt = 0, time.Time{}
	}
	return changed
}

func (c *Client) pacerOf(host string) *pacer {
	if p, ok := c.pacers.Get(host); ok {
		return p
	}
	p := new(pacer)
	earlier, _, _ := c.pacers.PeekOrAdd(host, p)
	return cmp.Or(earlier, p)
}
