package catalog

import (
	"time"

	"github.com/urltrack/urltrack/internal/store/ledger"
)

// A change is one entry of the ledger, with what is left to do once it is on the disk.
type change struct {
	ledger.Change
	now     int64
	reports []Saved

	ledger *ledger.Writer
	serial int64
	slots  []string     // whose views it may have outdated
	saved  *ledger.File // the arrival that it is of, if any
}

// newChange returns an empty change, at a time later than that of any before. c is locked.
func (c *Catalog) newChange() *change {
	c.lastTime = max(time.Now().UnixNano(), c.lastTime+1)
	return &change{now: c.lastTime}
}

func (ch *change) drop(f *ledger.File) { ch.Drop = append(ch.Drop, f.ID) }

func (ch *change) put(f *ledger.File, steps ...ledger.Step) {
	ch.Put = append(ch.Put, ledger.Entry{File: f, Steps: steps})
}

func (ch *change) restate(f *ledger.File, steps []ledger.Step) {
	ch.Put = append(ch.Put, ledger.Entry{File: f, Steps: steps, Restate: true})
}

// apply appends ch to the ledger, and notes the views that it outdates. If it fails, nothing has changed. c is locked.
func (c *Catalog) apply(ch *change) error {
	before := map[int64]*ledger.File{}
	for _, id := range ch.Drop {
		before[id] = c.ledger.Files[id]
	}
	for _, e := range ch.Put {
		before[e.File.ID] = c.ledger.Files[e.File.ID]
	}
	if err := c.ledger.Append(&ch.Change); err != nil {
		return err
	}
	for id, old := range before {
		if old != nil {
			c.index.setListed(old, false)
			c.markStale(old, c.ledger.Files[id])
			ch.slots = append(ch.slots, old.Slot)
		}
	}
	for _, e := range ch.Put {
		f := c.ledger.Files[e.File.ID]
		f.Name, f.Slot = e.File.Name, e.File.Slot // the same, but in memory that the watch has anyway
		f.Moved = e.File.Moved
		c.index.setListed(f, true)
		c.markStale(f, before[f.ID])
		ch.slots = append(ch.slots, f.Slot)
	}
	for i, s := range ch.reports {
		ch.reports[i].New = c.learnHosts(s.Added)
	}
	ch.ledger, ch.serial = c.ledger, c.ledger.Serial()
	if c.ledger.Bloated() {
		_ = c.ledger.Compact(time.Now()) // it is tried again later
	}
	return nil
}
