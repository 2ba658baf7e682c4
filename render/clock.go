package render

import (
	"slices"
	"time"

	"github.com/chromedp/cdproto/emulation"
)

const (
	tick = 20 * time.Millisecond

	// stallTicks is how long a clock may stand with nothing open but long polls.
	stallTicks = 5

	// step is how far the clock moves at a time when it cannot be left to run.
	step = 250 * time.Millisecond

	// When its budget is spent, a page may get more turns, of half of it each.
	// Where it waits for work in real time, each wait is twice the last.
	firstWait       = 10 * time.Millisecond
	unfinishedTurns = 4 // while it is blank or says that it is loading
	workingTurns    = 8 // while a worker, IndexedDB or the like is at work
	drawingTurns    = 8 // after it was given a frame or pictures

	// A script that posts itself messages without end must not stop the clock.
	maxTasksPerInstant = 1000
)

// catchUp moves on the clock of a blank tab that has stood idle. One that earlier
// pages have run ahead cannot be put back, so prelude.js corrects the date.
func (l *load) catchUp() error {
	now, err := evaluate[int64](l, 0, "Date.now()")
	if lag := time.Since(time.UnixMilli(now)); err == nil && l.tab.pages > 1 && lag > -time.Second {
		return l.advance(lag + 2*time.Second)
	}
	return err
}

// settle runs the page's clock until its scripts have had their time, and reads the page.
func (l *load) settle() (*snapshot, error) {
	budget := positiveOr(l.browser.Budget, defaultBudget)
	if err := l.runClock(budget); err != nil {
		return nil, err
	}
	var drawing, working, unfinished int
	for {
		pending, err := l.pendingWork()
		if err != nil {
			return nil, err
		}
		switch {
		case (pending.Drew || len(pending.Pictures) > 0) && drawing < drawingTurns:
			drawing++
			err = l.loadPictures(pending.Pictures)
		case pending.Working && working < workingTurns:
			err = l.sleep(firstWait << working)
			working++
		default:
			var shot *snapshot
			if shot, err = l.snapshot(); err != nil || l.isFinal(shot) || unfinished == unfinishedTurns {
				return shot, err
			}
			err = l.waitForContent(unfinished)
			unfinished++
		}
		if err != nil {
			return nil, err
		}
		if err := l.runClock(budget / 2); err != nil {
			return nil, err
		}
	}
}

// isFinal reports whether there is nothing more to wait for on a page.
func (l *load) isFinal(shot *snapshot) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.leftFor != "" || !shot.Blank && !shot.Loading
}

// waitForContent gives real time to a page that is blank or loading, before its next turn.
func (l *load) waitForContent(turn int) error {
	if turn == 0 { // what was taken for a long poll may be the page's slow data
		l.mu.Lock()
		open := slices.DeleteFunc(slices.Clone(l.requests), func(r *request) bool { return !r.open })
		l.mu.Unlock()
		if err := l.await(open); err != nil {
			return err
		}
	}
	return l.sleep(firstWait << turn)
}

// runClock moves the page's clock on by d. Chromium skips from timer to timer,
// and stands still while a request is open. A long poll would hold it for ever,
// so once it stalls it is moved in steps, each after the other requests have ended.
func (l *load) runClock(d time.Duration) error {
	if !l.stepping {
		if err := l.grant(emulation.VirtualTimePolicyPauseIfNetworkFetchesPending, d); err != nil {
			return err
		}
		ticker := time.NewTicker(tick)
		defer ticker.Stop()
		for stalled := 0; stalled < stallTicks; stalled++ {
			select {
			case <-l.expired:
				if err := l.awaitArrivals(); err != nil {
					return err
				}
				return l.await(l.awaited()) // not every request holds the clock
			case <-l.ctx.Done():
				return l.ctx.Err()
			case <-ticker.C:
			}
			if !l.isHeldByPolls() {
				stalled = 0
			}
		}
		l.stepping = true
	}
	for busy := false; d > 0 || busy; d -= step {
		if err := l.advance(step); err != nil {
			return err
		}
		if err := l.awaitArrivals(); err != nil {
			return err
		}
		awaited := l.awaited()
		if err := l.await(awaited); err != nil {
			return err
		}
		// An answer to the last step's request gets a few more steps to be shown.
		busy = len(awaited) > 0 && d > -4*step
	}
	return nil
}

// advance moves the clock on by d, whatever is open.
func (l *load) advance(d time.Duration) error {
	if err := l.grant(emulation.VirtualTimePolicyAdvance, d); err != nil {
		return err
	}
	select {
	case <-l.expired:
		return nil
	case <-l.ctx.Done():
		return l.ctx.Err()
	}
}

// grant lets the page's clock run for d.
func (l *load) grant(policy emulation.VirtualTimePolicy, d time.Duration) error {
	select {
	case <-l.expired:
	default:
	}
	return call(l.ctx, l.tab, emulation.SetVirtualTimePolicy, emulation.SetVirtualTimePolicyParams{
		Policy: policy, Budget: new(d.Seconds() * 1000), MaxVirtualTimeTaskStarvationCount: maxTasksPerInstant,
	})
}

// awaited returns the open requests that are not long polls.
func (l *load) awaited() (awaited []*request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.requests {
		isPoll := l.polls[r.endpoint()] || l.allPolls && r.kind == data
		if r.open && !isPoll {
			awaited = append(awaited, r)
		}
	}
	return awaited
}

// isHeldByPolls reports whether there are open requests, and all are long polls.
func (l *load) isHeldByPolls() bool {
	l.mu.Lock()
	polling := l.unanswered || slices.ContainsFunc(l.requests, func(r *request) bool { return r.open })
	l.mu.Unlock()
	return polling && len(l.awaited()) == 0
}

// await waits until each request has ended, or has just been taken for a long poll.
func (l *load) await(requests []*request) error {
	for _, r := range requests {
		l.mu.Lock()
		givenUp := r.givenUp
		l.mu.Unlock()
		select {
		case <-r.done:
		case <-givenUp:
		case <-l.ctx.Done():
			return l.ctx.Err()
		}
	}
	return nil
}
