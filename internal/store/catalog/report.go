package catalog

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/quote"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
)

// Saved describes one save, as urltrack.Saved does.
type Saved struct {
	ID               int64
	Time             time.Time
	Name             string
	Counts, Added    map[string]int
	New              []string
	Edited, Baseline bool
	Err              error
	quote.Source

	file *ledger.File
	// first says that no earlier save of the file is unreported, so that none is once this one has been.
	first bool
}

// queueReport adds to ch the report of a save of f, which is about to be put, and marks f as unreported.
func (c *Catalog) queueReport(ch *change, f *ledger.File, s Saved) {
	if c.opts.Report == nil {
		return
	}
	s.ID, s.Time, s.Name, s.PlainText = f.ID, time.Unix(0, ch.now), f.Name, f.Is(ledger.PlainText)
	s.Baseline = !c.ledger.Scanned && f.Version.ChangedAt().Before(c.opened)
	s.file, s.first = f, f.Unreported == 0
	f.Unreported = cmp.Or(f.Unreported, ch.now)
	if s.Added == nil {
		s.Added = map[string]int{}
	}
	ch.reports = append(ch.reports, s)
}

// report passes on a save that is on the disk, and notes that in the ledger. It opens the file if need be. c is not locked.
func (c *Catalog) report(s Saved) {
	if s.Content == nil {
		if f, err := dirwatch.Open(context.Background(), c.dir.Watched(), s.Name); err == nil {
			defer f.Close()
			if f.Identity == s.file.Identity && f.Info.Size() >= s.file.Version.Size {
				s.Content = io.NewSectionReader(f.Unverified(), 0, s.file.Version.Size)
			}
		}
	}
	var err error
	if s.Counts == nil && !c.opts.AddedOnly {
		s.Counts, err = c.countsOf(s.ID)
	}
	if err != nil || c.opts.Report(s) != nil || !s.first {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		_ = c.apply(&change{Change: ledger.Change{Reported: []int64{s.ID}}}) // without it, the save is reported once more
	}
}

// reportMissed reports the saves that an earlier process made and did not get to report, as one for each file.
// It also learns which hosts have been seen. It is called before c is shared.
func (c *Catalog) reportMissed() error {
	if c.opts.Report == nil {
		return nil
	}
	var missed change
	c.known = map[uint64]struct{}{}
	cursor := c.ledger.Cursor()
	for _, f := range c.ledger.Sorted() {
		if f.Unreported == 0 && !c.opts.FindNew {
			continue
		}
		steps, err := cursor.Steps(f)
		if err != nil {
			return err
		}
		var since []ledger.Step
		for _, s := range steps {
			if f.Unreported != 0 && s.Time >= f.Unreported {
				since = append(since, s)
			} else if c.opts.FindNew {
				for host := range s.Lines() {
					c.known[maphash.Bytes(c.seed, host)] = struct{}{}
				}
			}
		}
		if f.Unreported == 0 {
			continue
		}
		s := Saved{Counts: ledger.Sum(steps), Edited: slices.ContainsFunc(since, ledger.Step.ShowsEdit)}
		s.Added, _ = ledger.Split(ledger.Sum(since))
		if f.Problem != "" {
			s.Err = errors.New(f.Problem)
		}
		missed.now = max(f.Unreported, f.Counted)
		f = f.Copy()
		f.Unreported = 0 // so that this report settles them all
		c.queueReport(&missed, f, s)
	}
	for _, s := range missed.reports {
		s.New = c.learnHosts(s.Added)
		c.report(s)
	}
	return nil
}

// learnHosts returns the hosts that were never seen before, in order. c is locked.
func (c *Catalog) learnHosts(counts map[string]int) (fresh []string) {
	if !c.opts.FindNew {
		return nil
	}
	for host := range counts {
		key := maphash.String(c.seed, host)
		if _, found := c.known[key]; !found {
			c.known[key] = struct{}{}
			fresh = append(fresh, host)
		}
	}
	slices.Sort(fresh)
	return fresh
}
