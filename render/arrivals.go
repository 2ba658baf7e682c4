package render

import (
	"time"

	"github.com/chromedp/cdproto/network"
)

const (
	arrivalTick     = 2 * time.Millisecond
	arrivalPatience = time.Second // with no arrival at all
)

// awaitArrivals waits until each request that the page has made has arrived here, or
// has ended in the browser. They come by way of another process, so the news
// that the clock has run can overtake them.
func (l *load) awaitArrivals() error {
	last, since := 0, time.Now()
	for {
		late := l.lateRequests()
		if len(late) != last {
			last, since = len(late), time.Now()
		}
		if len(late) == 0 || time.Since(since) > arrivalPatience {
			l.mu.Lock()
			defer l.mu.Unlock()
			for _, id := range late {
				l.arrived[id] = true // not to be waited for again
			}
			return nil
		}
		if err := l.sleep(arrivalTick); err != nil {
			return err
		}
	}
}

func (l *load) lateRequests() (late []network.RequestID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id := range l.announced {
		if !l.arrived[id] {
			late = append(late, id)
		}
	}
	return late
}

// noteArrival records that a request is no longer on its way. The caller holds l.mu.
func (l *load) noteArrival(id network.RequestID) {
	// A request can arrive before it is announced, so others are kept too, up to a limit.
	if l.announced[id] != nil || len(l.arrived) < 4*maxRequests {
		l.arrived[id] = true
	}
}
