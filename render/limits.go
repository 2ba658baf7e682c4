package render

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// After maxPollRounds waits, a page whose every long poll has a new URL waits for no more data.
	maxPollRounds = 4

	// slowDataFactor times LongPoll is the longest wait for a request that may be slow data.
	slowDataFactor = 6

	// So many URLs are known for long polls, and for so long.
	maxKnownPolls, pollMemory = 1024, time.Hour
)

// watch keeps the two limits in real time, and ends the load if the browser dies.
func (l *load) watch() {
	timeout, longPoll := positiveOr(l.browser.Timeout, defaultTimeout), positiveOr(l.browser.LongPoll, defaultLongPoll)
	var working, waitingForData time.Duration
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for rounds := 0; ; {
		select {
		case <-l.ctx.Done():
			return
		case <-l.tab.ctx.Done():
			l.abort(ErrCrashed)
		case <-ticker.C:
		}
		switch awaited := l.awaited(); {
		case len(awaited) == 0:
			if working += tick; working > timeout {
				l.abort(l.timeoutError(timeout))
			}
		case l.network.Waiting() || slices.ContainsFunc(awaited, func(r *request) bool { return r.kind != data }):
		case waitingForData < longPoll:
			waitingForData += tick
		case rounds == 0:
			rounds, waitingForData = 1, 0
			l.waitForSlowData(awaited, (slowDataFactor-1)*longPoll)
		default:
			rounds, waitingForData = rounds+1, 0
			l.mu.Lock()
			l.allPolls = rounds >= maxPollRounds
			l.mu.Unlock()
			l.giveUp(awaited)
		}
	}
}

// waitForSlowData gives the requests that are not known for long polls up to d more.
// A long poll that is answered meanwhile is made again, and is found in the next round.
func (l *load) waitForSlowData(requests []*request, d time.Duration) {
	var known, unknown []*request
	l.mu.Lock()
	for _, r := range requests {
		if l.browser.isKnownPoll(r) {
			known = append(known, r)
		} else {
			unknown, r.overdue = append(unknown, r), true
		}
	}
	l.mu.Unlock()
	l.giveUp(known)
	ctx, cancel := context.WithTimeout(l.ctx, d)
	defer cancel()
	for _, r := range unknown {
		select {
		case <-r.done:
		case <-l.tab.ctx.Done():
		case <-ctx.Done():
			if l.ctx.Err() == nil {
				l.giveUp([]*request{r})
			}
		}
	}
}

func (b *Browser) isKnownPoll(r *request) bool {
	found, ok := b.polls.Get(r.endpoint())
	return ok && time.Since(found) < pollMemory
}

// giveUp takes requests, and later ones like them, for long polls.
func (l *load) giveUp(requests []*request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range requests {
		l.polls[r.endpoint()] = true
		if !l.browser.isKnownPoll(r) {
			l.browser.polls.Add(r.endpoint(), time.Now())
		}
		close(r.givenUp)
		r.givenUp = make(chan struct{})
	}
}

func (l *load) timeoutError(timeout time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.requests {
		if r.open {
			return fmt.Errorf("the page is still waiting for %s: %w", r.url, context.DeadlineExceeded)
		}
	}
	return fmt.Errorf("the page's scripts were still running after %v: %w", timeout, context.DeadlineExceeded)
}
