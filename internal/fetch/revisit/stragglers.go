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
	Patience time.Duration // how long a batch waits for a site that timed out last time

	mu      sync.Mutex
	byPage  map[string]*straggler
	running sync.WaitGroup
}

type straggler struct {
	done     chan struct{}
	timedOut bool // set before done is closed
}

// Wait returns when all have ended, which they do with the context of their batches.
func (s *Stragglers) Wait() { s.running.Wait() }

// await returns the page that download gives, or an error if the site is still silent after s.Patience.
func (s *Stragglers) await(key string, download func() *Page) (*Page, error) {
	patience := time.NewTimer(s.Patience)
	defer patience.Stop()
	silence := failure.Failure{Cause: failure.Timeout, Error: fmt.Sprintf("still no answer after another %v", s.Patience)}.Err(nil)
	if earlier := s.swap(key, nil); earlier != nil {
		select {
		case <-earlier.done:
		case <-patience.C:
			s.swap(key, earlier)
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
			attempt.timedOut = IsTimeout(page.err)
			page.discard()
		}
	})
	select {
	case page := <-wanted:
		return page, nil
	case <-patience.C:
		close(unwanted)
		s.swap(key, attempt)
		return nil, silence
	}
}

// swap replaces the straggler of a page, and returns the one it had. Either may be nil.
func (s *Stragglers) swap(key string, next *straggler) *straggler {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byPage == nil {
		s.byPage = map[string]*straggler{}
	}
	earlier := s.byPage[key]
	if s.byPage[key] = next; next == nil {
		delete(s.byPage, key)
	}
	return earlier
}

// IsTimeout reports whether err tells of a site that did not answer in time.
func IsTimeout(err error) bool { return err != nil && failure.Of(err).Cause == failure.Timeout }
