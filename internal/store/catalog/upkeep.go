package catalog

import (
	"cmp"
	"errors"
	"hash/maphash"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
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

// sweep notes the files whose names are no longer in the watched directory. c is locked.
func (c *Catalog) sweep() error {
	var missing []*ledger.File
	listings := map[string]map[uint64]struct{}{}
	for _, f := range c.ledger.Files {
		if !f.Present() {
			continue
		}
		folder := path.Dir(f.Name)
		if listings[folder] == nil {
			listings[folder] = c.namesIn(folder)
		}
		if _, found := listings[folder][maphash.String(c.seed, path.Base(f.Name))]; found {
			continue
		}
		if _, err := os.Lstat(c.inputPath(f)); err != nil && !errors.Is(err, fs.ErrPermission) {
			missing = append(missing, f)
		}
	}
	return c.applyEach(missing, c.depart)
}

// namesIn returns a hash of each name that can be listed in a folder of the watched directory.
func (c *Catalog) namesIn(folder string) map[uint64]struct{} {
	hashes := map[uint64]struct{}{}
	// The trailing dot makes the open fail, rather than wait, if a pipe has taken the folder's place.
	f, err := os.Open(filepath.Join(c.dir.Watched(), folder) + string(filepath.Separator) + ".")
	if err != nil {
		return hashes
	}
	defer f.Close()
	for err == nil {
		var names []string
		names, err = f.Readdirnames(1024)
		for _, name := range names {
			hashes[maphash.String(c.seed, name)] = struct{}{}
		}
	}
	return hashes
}

// depart adds to ch that f has just left.
func (c *Catalog) depart(ch *ledger.Change, f *ledger.File) error {
	f = f.Copy()
	f.Gone = c.now()
	f.Set(ledger.Recent, true)
	put(ch, f)
	return nil
}

// settle adds to ch the end of the time in which f, which has left, may turn up again, if that is over by then.
// If it lives on in a copy that was counted while both were there, only the copy counts from now on.
func (c *Catalog) settle(ch *ledger.Change, f *ledger.File, before time.Time, patient bool) error {
	if !f.Is(ledger.Recent) {
		return nil
	}
	if copied := c.index.copyOf[f.ID]; copied != nil && !f.Is(ledger.Former) && livesOnIn(f, copied) {
		return c.join(ch, f, copied)
	}
	if original := c.ledger.Files[f.Origin]; original != nil && !f.Is(ledger.Former|ledger.Overwritten) &&
		f.Content.Length <= original.Content.Length && livesOnIn(f, original) {
		ch.Drop = append(ch.Drop, f.ID)
		return nil
	}
	grace := deletedGrace
	if f.Is(ledger.Overwritten) && !f.Is(ledger.Former) {
		grace = overwrittenGrace
	}
	switch {
	case patient && time.Unix(0, f.Gone).Add(grace).After(before):
	case f.Is(ledger.Former):
		ch.Drop = append(ch.Drop, f.ID)
	default:
		f = f.Copy()
		f.Set(ledger.Recent, false)
		put(ch, f)
	}
	return nil
}

// livesOnIn reports whether f, which has left, and its twin were one file in two forms, and not two equal files.
// So they were if one was packed or linked from the other, or if f was copied and then overwritten.
func livesOnIn(f, twin *ledger.File) bool {
	linked := f.Identity == twin.Identity && f.Identity != filestate.Identity{}
	return twin.Present() && (linked || f.Is(ledger.Packed) != twin.Is(ledger.Packed) || f.Is(ledger.Overwritten))
}

// join adds to ch what makes copied the next state of original.
func (c *Catalog) join(ch *ledger.Change, original, copied *ledger.File) error {
	history, err := c.ledger.Steps(original)
	steps, copyErr := c.ledger.Steps(copied)
	if err := cmp.Or(err, copyErr); err != nil {
		return err
	}
	next, delta := copied.Copy(), ledger.Delta(history, ledger.Sum(steps))
	next.Origin = 0
	restate(ch, next, append(history, ledger.StepsOf(delta, copied.Counted)...))
	ch.Drop = append(ch.Drop, original.ID)
	if _, removed := ledger.Split(delta); copied.Content.Length < original.Content.Length {
		c.keepRemainder(ch, original, removed, c.now())
	}
	return nil
}

// forgetOld drops the files that left longer ago than they are to be kept. c is locked.
func (c *Catalog) forgetOld() error {
	if c.opts.Keep <= 0 {
		return nil
	}
	var ch ledger.Change
	limit := time.Now().Add(-c.opts.Keep).UnixNano()
	for _, f := range c.ledger.Files {
		if !f.Present() && f.Gone < limit && !f.Is(ledger.Recent) {
			ch.Drop = append(ch.Drop, f.ID)
		}
	}
	if len(ch.Drop) == 0 {
		return nil
	}
	return c.apply(&ch)
}

// update runs do with c locked and ready, if needed says so. A closed catalog needs nothing.
func (c *Catalog) update(needed func() bool, do func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || !needed() {
		return nil
	}
	if err := c.ready(); err != nil || !needed() { // the ledger may have been loaded again
		return err
	}
	return do()
}

func always() bool { return true }

// Left is part of dirwatch.Observer, as are the methods below.
func (c *Catalog) Left(name string) error {
	slot := outdir.Slot(name)
	return c.writeError(slot, c.update(func() bool {
		f := c.index.at(slot)
		return f != nil && f.Present() && !f.Identity.IsAt(c.inputPath(f))
	}, func() error { return c.applyEach([]*ledger.File{c.index.at(slot)}, c.depart) }))
}

// Failed records why the file has no result, or one that is out of date.
func (c *Catalog) Failed(name string, cause error) error {
	return c.update(always, func() error {
		var ch ledger.Change
		slot := outdir.Slot(name)
		if err := c.adoptForeign(slot); err != nil {
			return err
		}
		f := c.index.at(slot)
		if f != nil && !f.Present() {
			c.displace(&ch, f, filestate.Identity{}, c.now())
		}
		if f == nil || !f.Present() {
			f = &ledger.File{ID: c.ledger.NewID(), Name: name, Slot: slot, Counted: c.now(), Flags: ledger.NoView | ledger.Opaque}
		}
		f = f.Copy()
		f.Problem = summary(cause)
		put(&ch, f)
		return c.apply(&ch)
	})
}

// CaughtUp settles the files that left before a time, as all that they could have become has been saved.
func (c *Catalog) CaughtUp(before time.Time, watching bool) error {
	var due []*ledger.File
	endsFirstScan := func() bool {
		return !c.ledger.Scanned && (!watching || !c.firstTick.IsZero() && before.After(c.firstTick))
	}
	err := c.update(func() bool {
		due = slices.DeleteFunc(slices.Collect(maps.Values(c.index.recent)), func(f *ledger.File) bool { return f.Gone > before.UnixNano() })
		return len(due) > 0 || !watching || endsFirstScan()
	}, func() error {
		err := c.applyEach(due, func(ch *ledger.Change, f *ledger.File) error { return c.settle(ch, f, before, watching) })
		if err == nil && endsFirstScan() {
			err = c.apply(&ledger.Change{Scanned: true})
		}
		if err == nil && !watching {
			err = c.forgetOld()
		}
		return err
	})
	if watching {
		return nil // it is tried again at the next tick, and a save or an audit reports what is wrong
	}
	return err
}

// Tick locks a folder that has been put in the place of ours, and catches up with the views and the disk.
func (c *Catalog) Tick() {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return
	}
	c.dir.Relock()
	if c.firstTick.IsZero() {
		c.firstTick = time.Now()
	}
	writer, serial, intact := c.ledger, c.ledger.Serial(), c.ledger.Intact()
	c.mu.Unlock()
	if intact && writer.Sync(serial) == nil {
		_ = c.refreshViews(false) // a save or an audit reports what is wrong
	}
}

// Audit makes again the views that someone else has deleted or changed.
func (c *Catalog) Audit(redoAll func()) error {
	var files []*ledger.File
	err := c.update(always, func() error {
		files = slices.AppendSeq(make([]*ledger.File, 0, len(c.ledger.Files)), maps.Values(c.ledger.Files))
		return c.forgetOld()
	})
	if c.reloaded.Swap(false) {
		redoAll()
	}
	for _, f := range files {
		if !f.HasView() {
			continue
		}
		if info, err := os.Lstat(c.dir.Join(outdir.ResultName(f.Slot))); err == nil && isViewOf(info, f) {
			continue
		}
		c.mu.Lock()
		if _, stale := c.stale[f.Slot]; !stale && c.index.at(f.Slot) == f {
			c.stale[f.Slot] = time.Time{}
		}
		c.mu.Unlock()
	}
	return cmp.Or(err, c.refreshViews(false))
}
