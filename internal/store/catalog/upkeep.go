package catalog

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// While watching, these are how long a file that has left may still turn up in another form. One that was
// overwritten waits longer: rsync may be bringing it under its next name, or a slow program writing it anew.
const (
	deletedGrace     = 500 * time.Millisecond
	overwrittenGrace = 2 * time.Minute
)

// update applies the change that plan makes for each of the files that pick chooses. c is locked.
func (c *Catalog) update(files map[int64]*ledger.File, pick func(*ledger.File) bool, plan func(*change, *ledger.File) error) error {
	var picked []*ledger.File
	for _, f := range files {
		if !c.closed && pick(f) {
			picked = append(picked, f)
		}
	}
	for _, f := range picked {
		if err := c.ready(); err != nil {
			return err
		}
		now := c.ledger.Files[f.ID] // an earlier change may have touched it, or the ledger was loaded again
		if now == nil || now != f && !pick(now) {
			continue
		}
		ch := c.newChange()
		if err := plan(ch, now); err != nil {
			return err
		}
		if err := c.apply(ch); err != nil {
			return err
		}
	}
	return nil
}

// markMissing notes the files whose names are no longer in the watched directory. c is locked.
func (c *Catalog) markMissing() error {
	return c.update(c.ledger.Files, func(f *ledger.File) bool {
		if !f.Present() {
			return false
		}
		_, err := os.Lstat(c.inputPath(f))
		return err != nil && !errors.Is(err, fs.ErrPermission)
	}, markGone)
}

// markGone adds to ch that f has just left.
func markGone(ch *change, f *ledger.File) error {
	f = f.Copy()
	f.Gone = ch.now
	f.Set(ledger.Recent, true)
	ch.put(f)
	return nil
}

// forgetOld drops the files that left longer ago than they are to be kept. c is locked.
func (c *Catalog) forgetOld() error {
	limit := time.Now().Add(-c.opts.Keep).UnixNano()
	isOld := func(f *ledger.File) bool {
		return c.opts.Keep > 0 && !f.Present() && !f.Is(ledger.Recent) && f.Gone < limit
	}
	return c.update(c.ledger.Files, isOld, func(ch *change, f *ledger.File) error {
		ch.drop(f)
		return nil
	})
}

// settle adds to ch the end of the time in which f, which has left, may turn up again.
func (c *Catalog) settle(ch *change, f *ledger.File) error {
	if f.Is(ledger.Former) {
		ch.drop(f)
		return nil
	}
	if twin := c.survivor(f); twin != nil {
		return c.join(ch, f, twin)
	}
	f = f.Copy()
	f.Set(ledger.Recent, false)
	ch.put(f)
	return nil
}

// Left is part of dirwatch.Observer, as are the methods below.
func (c *Catalog) Left(name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	slot := outdir.Slot(name)
	hasLeft := func(f *ledger.File) bool { return f != nil && f.Present() && !f.Identity.IsAt(c.inputPath(f)) }
	return c.writeError(slot, c.update(map[int64]*ledger.File{0: c.index.at(slot)}, hasLeft, markGone))
}

// Failed records why the file has no result, or one that is out of date.
func (c *Catalog) Failed(name string, cause error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	slot := outdir.Slot(name)
	if err := c.readyFor(slot); err != nil {
		return err
	}
	ch, f := c.newChange(), c.index.at(slot)
	if f != nil && !f.Present() {
		c.displace(ch, f, filestate.Identity{}, false)
	}
	if f == nil || !f.Present() {
		f = &ledger.File{ID: c.ledger.NewID(), Name: name, Slot: slot, Counted: ch.now, Flags: ledger.NoView | ledger.Opaque}
	}
	f = f.Copy()
	f.Problem = summary(cause)
	ch.put(f)
	return c.apply(ch)
}

// CaughtUp settles the files that left before a time, as all that they could have become has been saved.
// While watching, it also syncs the ledger and writes the views that are due.
func (c *Catalog) CaughtUp(before time.Time, watching bool) error {
	c.mu.Lock()
	err := c.update(c.index.recent, func(f *ledger.File) bool {
		grace := deletedGrace
		if f.Is(ledger.Emptied|ledger.Replaced) && !f.Is(ledger.Former) {
			grace = overwrittenGrace
		}
		left := before.Sub(time.Unix(0, f.Gone))
		return f.Is(ledger.Recent) && (!watching || left > grace || left > 0 && c.survivor(f) != nil)
	}, c.settle)
	c.listedAt = cmp.Or(c.listedAt, time.Now())
	intact := !c.closed && c.ledger.Intact()
	if intact && !c.ledger.Scanned && (!watching || before.After(c.listedAt)) {
		err = cmp.Or(err, c.apply(&change{Change: ledger.Change{Scanned: true}}))
	}
	if !watching {
		defer c.mu.Unlock()
		return cmp.Or(err, c.forgetOld())
	}
	writer, serial := c.ledger, c.ledger.Serial()
	c.mu.Unlock()
	if intact && writer.Sync(serial) == nil {
		_ = c.refreshViews(false)
	}
	return nil // all of it is tried again in a moment, and a save or an audit reports what is wrong
}

// Audit makes again the views that someone else has deleted or changed.
func (c *Catalog) Audit(redoAll func()) error {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return nil
	}
	err := cmp.Or(c.ready(), c.forgetOld())
	files := slices.AppendSeq(make([]*ledger.File, 0, len(c.ledger.Files)), maps.Values(c.ledger.Files))
	c.mu.Unlock()
	if c.reloaded.Swap(false) {
		redoAll()
	}
	for _, f := range slices.DeleteFunc(files, func(f *ledger.File) bool { return !c.lacksView(f) }) {
		c.mu.Lock()
		if _, stale := c.stale[f.Slot]; !stale && c.index.at(f.Slot) == f {
			c.stale[f.Slot] = time.Time{}
		}
		c.mu.Unlock()
	}
	return cmp.Or(err, c.refreshViews(false))
}
