package revisit

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// A Schedule starts a fetcher's batches, and holds the changes that it was given for the next.
type Schedule struct {
	Turn *semaphore.Weighted // held while a batch is under way

	sync.Mutex          // guards the rest, and the fetcher's settings
	Added      []string // sites that are to join the list
	Refetch    bool     // the counter was replaced
	RunID      string   // for a Counter; it is new for each that was set
	wake       chan struct{}
}

// NewSchedule returns one without changes.
func NewSchedule() *Schedule {
	return &Schedule{Turn: semaphore.NewWeighted(1), RunID: rand.Text(), wake: make(chan struct{}, 1)}
}

// Run calls batch at a fixed rate, until that fails or ctx ends. It skips the starts that fall
// within a call. After a batch without sites, it begins again as soon as it is given some.
func (s *Schedule) Run(ctx context.Context, period func() time.Duration, logger *slog.Logger,
	batch func(context.Context, *Stragglers) (number, sites int, err error),
) error {
	stragglers := new(Stragglers)
	defer stragglers.running.Wait() // they end with ctx
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for due := time.Now(); ; {
		number, sites, err := batch(ctx, stragglers)
		if err != nil {
			return err
		}
		period := period()
		stragglers.patience = period / 2 // only now, as a run of one batch would never learn that a site is merely slow
		skipped := int(max(0, time.Since(due)-1) / period)
		due = due.Add(time.Duration(skipped+1) * period)
		if skipped > 0 && logger != nil && ctx.Err() == nil {
			logger.WarnContext(ctx, "a batch outlasted the period", "batch", number, "period", period, "skipped", skipped)
		}
		var newSites <-chan struct{}
		if sites == 0 {
			newSites = s.wake
		}
		select {
		case <-time.After(time.Until(due)):
		case <-newSites:
			due = time.Now()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Update makes a change under the lock, and wakes a Run that waits for sites if it now has any.
func (s *Schedule) Update(listed *[]string, change func()) {
	s.Lock()
	defer s.Unlock()
	change()
	if len(*listed)+len(s.Added) > 0 && len(s.wake) == 0 {
		s.wake <- struct{}{}
	}
}

// Take applies the changes to the list, and returns the sites of the next batch. The caller holds the lock.
func (s *Schedule) Take(listed *[]string) (sites []Site, refetch bool) {
	sites, refetch = Sites(slices.Concat(*listed, s.Added)), s.Refetch
	if refetch {
		s.RunID = rand.Text()
	}
	if len(s.Added) > 0 {
		*listed = make([]string, len(sites))
		for i, site := range sites {
			(*listed)[i] = site.Typed
		}
	}
	s.Added, s.Refetch = nil, false
	select {
	case <-s.wake:
	default:
	}
	return sites, refetch
}
