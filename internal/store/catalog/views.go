package catalog

import (
	"errors"
	"hash/maphash"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
)

// markStale notes that the view in the slot of f must be written or removed, unless
// other, the same file just before or after, has the same view. c is locked.
func (c *Catalog) markStale(f, other *ledger.File) {
	sameSlot := other != nil && other.Slot == f.Slot && other.HasView()
	if !f.HasView() || sameSlot && other.Counted == f.Counted {
		return
	}
	// A large view of a growing log waits, so that its writing takes a small share of the time and of the disk.
	var due time.Time
	if sameSlot && (f.Is(ledger.Unchecked) || other.Is(ledger.Unchecked)) && f.StepBytes() > 1<<20 {
		const bytesPerMillisecond = 2 << 10
		due = time.Now().Add(time.Duration(f.StepBytes()/bytesPerMillisecond) * time.Millisecond)
	}
	if earlier, found := c.stale[f.Slot]; !found || due.Before(earlier) {
		c.stale[f.Slot] = due
	}
}

// lacksView reports whether the view of f is missing, or not as it was written. It tells without reading it, by size and date.
func (c *Catalog) lacksView(f *ledger.File) bool {
	if !f.HasView() {
		return false
	}
	info, err := os.Lstat(c.dir.Join(outdir.ResultName(f.Slot)))
	if err != nil || !info.Mode().IsRegular() {
		return true
	}
	tolerance := time.Microsecond
	if info.ModTime().Nanosecond()%int(10*time.Millisecond) == 0 { // a file system with coarse dates
		tolerance = 2 * time.Second
	}
	rightSize := info.Size() == f.ViewSize || f.ViewSize == ledger.UnknownSize && info.Size() > 0
	return !rightSize || info.ModTime().Sub(time.Unix(0, f.Counted)).Abs() > tolerance
}

// refreshViews writes the views that are out of date and due, or all of them if early is set. c is not locked.
func (c *Catalog) refreshViews(early bool) error {
	c.mu.Lock()
	slots := slices.Collect(maps.Keys(c.stale))
	c.mu.Unlock()
	var first error
	for _, slot := range slots {
		if err := c.refreshView(slot, nil, nil, early); first == nil {
			first = c.writeError(slot, err)
		}
	}
	return first
}

// refreshView makes the .out file in a slot show what the ledger says now, if that is due.
// If the slot is that of saved, whose change is on the disk, text may spare reading its steps. c is not locked.
func (c *Catalog) refreshView(slot string, saved *ledger.File, text []byte, early bool) (err error) {
	lock := &c.viewLocks[maphash.String(c.seed, slot)%uint64(len(c.viewLocks))]
	lock.Lock()
	defer lock.Unlock()

	c.mu.Lock()
	due, stale := c.stale[slot]
	if !stale || !early && time.Now().Before(due) || c.closed {
		c.mu.Unlock()
		return nil
	}
	f, writer, serial := c.index.at(slot), c.ledger, c.ledger.Serial()
	var steps []ledger.Step
	mustRead := f != nil && f.HasView() && (f != saved || text == nil)
	if mustRead {
		steps, err = c.ledger.Steps(f)
	}
	c.mu.Unlock()

	if err == nil && (f == nil || f != saved) {
		err = writer.Sync(serial) // a view is never ahead of the disk
	}
	if mustRead {
		text = ledger.View(steps)
	}
	switch {
	case err != nil:
	case f == nil || !f.HasView():
		err = c.dir.Remove(outdir.ResultName(slot))
	default:
		err = c.dir.WriteResult(f.Slot, text, time.Unix(0, f.Counted))
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	switch now := c.index.at(slot); {
	case errors.Is(err, fs.ErrNotExist):
		c.checkedAt = time.Time{} // the folder has been deleted
	case err != nil || writer != c.ledger:
	case now == f:
		delete(c.stale, slot)
	case now != nil && f != nil && now.ID == f.ID && !due.IsZero(): // the log has grown meanwhile
		delete(c.stale, slot)
		c.markStale(now, f)
	}
	return err
}
