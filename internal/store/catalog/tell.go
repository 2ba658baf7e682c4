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
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// Saved describes one save.
type Saved struct {
	Time          time.Time
	Name          string
	Counts, Added map[string]int
	New           []string
	Baseline      bool
	Err           error

	// Content is the file, or nil if that is no longer at hand. If only its end was counted, that starts at Tail.
	Content   *io.SectionReader
	Tail      int64
	PlainText bool
}

// news is a save that is still to be told.
type news struct {
	Saved
	id       int64
	identity filestate.Identity
	size     int64
	// first says that no earlier save of the file is untold, so that telling this one settles the matter.
	first bool
}

// newsOf marks f, which is about to be put, as having a save that is not told yet.
func (c *Catalog) newsOf(f *ledger.File, now int64, counts, added map[string]int, cause error) news {
	saved := Saved{Time: time.Unix(0, now), Name: f.Name, Counts: counts, Added: added, Err: cause, PlainText: f.Is(ledger.PlainText)}
	n := news{saved, f.ID, f.Identity, f.Version.Size, f.Untold == 0}
	n.Baseline = !c.ledger.Scanned && f.Version.ChangedAt().Before(c.opened)
	if added == nil {
		n.Added = map[string]int{}
	}
	if c.opts.Tell != nil {
		f.Untold = cmp.Or(f.Untold, now)
	}
	return n
}

// tell passes on a save that is on the disk, and notes that it has. c is not locked.
func (c *Catalog) tell(n news) {
	if c.opts.Tell == nil {
		return
	}
	var err error
	if n.Counts == nil && !c.opts.AddedOnly {
		n.Counts, err = c.countsOf(n.id)
	}
	if err != nil || c.opts.Tell(n.Saved) != nil || !n.first {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		_ = c.apply(&ledger.Change{Told: []int64{n.id}}) // without it, the save is told once more
	}
}

// tellUntold tells the saves that an earlier process made and did not get to tell, as one for each file.
// It also learns which hosts have been seen. It is called before c is shared.
func (c *Catalog) tellUntold() error {
	if c.opts.Tell == nil {
		return nil
	}
	if c.opts.FindNew {
		c.known = map[uint64]struct{}{}
	}
	var untold []news
	cursor := c.ledger.Cursor()
	for _, f := range c.ledger.Sorted() {
		if f.Untold == 0 && !c.opts.FindNew {
			continue
		}
		steps, err := cursor.Steps(f)
		if err != nil {
			return err
		}
		var since []ledger.Step
		for _, s := range steps {
			if f.Untold != 0 && s.Time >= f.Untold {
				since = append(since, s)
			} else if c.opts.FindNew {
				for host := range s.Lines() {
					c.known[maphash.Bytes(c.seed, host)] = struct{}{}
				}
			}
		}
		if f.Untold == 0 {
			continue
		}
		saved := Saved{Time: time.Unix(0, max(f.Untold, f.Counted)), Name: f.Name, Counts: ledger.Sum(steps)}
		n := news{saved, f.ID, f.Identity, f.Version.Size, true}
		if n.Added, _ = ledger.Split(ledger.Sum(since)); f.Problem != "" {
			n.Err = errors.New(f.Problem)
		}
		untold = append(untold, n)
	}
	for _, n := range untold {
		n.New, n.Baseline = c.learnHosts(n.Added), !c.ledger.Scanned
		c.tellFromDisk(n)
	}
	return nil
}

// tellFromDisk is tell for a file that is not open. c is not locked.
func (c *Catalog) tellFromDisk(n news) {
	if f, err := dirwatch.Open(context.Background(), c.dir.Watched(), n.Name); err == nil {
		defer f.Close()
		if f.Identity == n.identity && f.Info.Size() >= n.size {
			n.Content = io.NewSectionReader(f.Unverified(), 0, n.size)
		}
	}
	c.tell(n)
}

// learnHosts returns the hosts that were never seen before, in order. c is locked.
func (c *Catalog) learnHosts(counts map[string]int) (fresh []string) {
	if c.known == nil {
		return nil
	}
	for host := range counts {
		key := maphash.String(c.seed, host)
		if _, found := c.known[key]; !found {
			c.known[key], fresh = struct{}{}, append(fresh, host)
		}
	}
	slices.Sort(fresh)
	return fresh
}
