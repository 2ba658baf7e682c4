package revisit

import (
	"fmt"
	"sync"
	"time"

	"github.com/urltrack/urltrack/internal/web/failure"
)

// Stragglers are the downloads that a batch has stopped waiting for, so that sites
// which hang make a schedule skip no start. Each runs on to its timeout. If it is
// answered after all, the site is only slow, and the next batch waits for it in full.
type Stragglers struct {
	patience time.Duration // how long a batch waits for a site that timed out last time; 0 is in full

	byPage  sync.Map // of *straggler, by Site.Page
	running sync.WaitGroup
}

type straggler struct {
	done     chan struct{}
	timedOut bool // set before done is closed
}

// await returns the page that download gives, or an error if the site is still silent after s.patience.
func (s *Stragglers) await(key string, download func() *Page) (*Page, error) {
	timer := time.NewTimer(s.patience)
	defer timer.Stop()
	silence := failure.Failure{Cause: failure.Timeout, Error: fmt.Sprintf("still no answer after another %v", s.patience)}.Err(nil)
	if stored, ok := s.byPage.Load(key); ok {
		earlier := stored.(*straggler)
		select {
		case <-earlier.done:
			s.byPage.Delete(key)
		case <-timer.C:
			return nil, silence
		}
		if !earlier.timedOut {
			return download(), nil
		}
	}

	attempt, wanted, unwanted := &straggler{done: make(chan struct{})}, make(chan *Page), make(chan struct{})
	s.running.Go(func() {
		defer close(attempt.done)
		page := download()
		select {
		case wanted <- page:
		case <-unwanted:
			attempt.timedOut = outcomeOf(page.err) == timedOut
			page.discard()
		}
	})
	select {
	case page := <-wanted:
		return page, nil
	case <-timer.C:
		close(unwanted)
		s.byPage.Store(key, attempt)
		return nil, silence
	}
}
