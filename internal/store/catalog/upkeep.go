package catalog

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// load reads the journal, and brings it up to date with the results and the watched directory.
func (c *Catalog) load() error {
	_ = c.journal.close() // it is no longer the folder's
	c.journal, c.logs, c.caughtUp = journal{dir: c.dir}, logCache{}, 0
	c.view.Lock()
	c.records = newIndex(c.dir.FoldsCase())
	c.view.Unlock()
	last := new(change)
	size, err := readJournal(c.dir.Join(journalName), func(ch *change) {
		c.remember(ch)
		c.journal.entries, last = c.journal.entries+ch.entries(), ch
	})
	if err == nil {
		err = last.finish(c.dir)
	}
	if err == nil {
		err = c.journal.open(size)
	}
	if err == nil {
		err = c.dir.Results(c.adopt)
	}
	if err == nil {
		err = c.sweep()
	}
	if err != nil {
		_ = c.journal.close() // so that it is loaded again
	}
	return err
}

// adopt gives a record to a result that has none, such as one of version 1.
// Its file, if it is still there, is counted again.
func (c *Catalog) adopt(slot string) error {
	if c.records.at(slot) != nil {
		return nil
	}
	result, err := os.Lstat(c.dir.Join(outdir.ResultName(slot)))
	if err != nil {
		return nil //nolint:nilerr // it has just been deleted
	}
	at := result.ModTime().UnixNano()
	r := &record{id: c.newID(), name: outdir.NameOf(slot), slot: slot, counted: at, first: at, last: at, resultStamp: stampOf(result)}
	// Version 1 dated a result to the second of its file's last change.
	if info, err := os.Lstat(c.inputPath(r)); err == nil && filestate.VersionOf(info).ChangedAt().Unix() == result.ModTime().Unix() {
		r.version = filestate.VersionOf(info)
		r.identity, _ = filestate.IdentityAt(c.inputPath(r)) // it stays unknown
	}
	return c.apply(&change{puts: []*record{r}})
}

// sweep notes the files whose names are no longer in the watched directory. c is locked.
func (c *Catalog) sweep() error {
	folders := map[string][]*record{}
	for r := range c.records.all() {
		if !r.gone() {
			folders[path.Dir(r.name)] = append(folders[path.Dir(r.name)], r)
		}
	}
	for folder, records := range folders {
		present := c.slotsIn(folder)
		for _, r := range records {
			if _, found := present[maphash.String(c.seed, r.slot)]; found {
				continue
			}
			if _, err := os.Lstat(c.inputPath(r)); err == nil || errors.Is(err, fs.ErrPermission) {
				continue
			}
			if err := c.depart(c.records.at(r.slot)); err != nil {
				return err
			}
		}
	}
	return nil
}

// slotsIn returns a hash of the slot of each name that can be listed in a folder of the watched directory.
func (c *Catalog) slotsIn(folder string) map[uint64]struct{} {
	slots := map[uint64]struct{}{}
	// The trailing dot makes the open fail, rather than wait, if a pipe has taken the folder's place.
	f, err := os.Open(filepath.Join(c.dir.Watched(), folder) + string(filepath.Separator) + ".")
	if err != nil {
		return nil
	}
	defer f.Close()
	for err == nil {
		var names []string
		names, err = f.Readdirnames(1024)
		for _, name := range names {
			slots[maphash.String(c.seed, outdir.Slot(path.Join(folder, name)))] = struct{}{}
		}
	}
	return slots
}

// depart records that the file of r has left. Its result stays, unless the file lives on in another. c is locked.
func (c *Catalog) depart(r *record) error {
	other := c.findSurvivor(r)
	if other == nil {
		return c.apply(&change{puts: []*record{r.with(func(r *record, _ *rare) { r.goneAt = time.Now().UnixNano() })}})
	}
	survivor := other.with(func(s *record, x *rare) {
		if s.content == r.content {
			s.counted, s.first, s.last = min(s.counted, r.counted), min(s.first, r.first), min(s.last, r.last)
		}
		if s.identity != r.identity {
			s.flags |= derived
			x.origin, x.originContent = r.identity, r.content
		}
	})
	var tidying change
	h, err := c.historyOf(other)
	if err == nil {
		err = c.mergeHistory(&tidying, h, r)
	}
	if err == nil {
		_, err = c.stageHistory(&tidying, survivor, h)
	}
	if err == nil {
		err = c.apply(&change{
			drops: []string{r.slot}, puts: []*record{survivor},
			moves: append([]move{{replace, r.resultName(), ""}}, tidying.moves...),
		})
	}
	if err != nil {
		c.discardStaged(&tidying)
	}
	return err
}

// update runs do with c locked and ready, if needed says so. A closed catalog needs nothing.
func (c *Catalog) update(needed func() bool, do func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || !needed() {
		return nil
	}
	if err := c.ready(); err != nil || !needed() { // the records may have been loaded again
		return err
	}
	return do()
}

// Left is part of dirwatch.Observer, as are the methods below.
func (c *Catalog) Left(name string) error {
	slot := outdir.Slot(name)
	return c.writeError(slot, c.update(func() bool {
		r := c.records.at(slot)
		return r != nil && !r.gone() && c.hasLeft(r)
	}, func() error { return c.depart(c.records.at(slot)) }))
}

// Failed records why the file has no result, or one that is out of date.
func (c *Catalog) Failed(name string, cause error) error {
	slot := outdir.Slot(name)
	return c.update(func() bool { return true }, func() error {
		ch, r := new(change), c.records.at(slot)
		if r != nil && r.gone() {
			c.evict(ch, r)
		}
		if r == nil || r.gone() {
			r = &record{id: c.newID(), name: name, slot: slot, counted: time.Now().UnixNano(), flags: noResult}
		}
		ch.puts = append(ch.puts, r.with(func(_ *record, x *rare) { x.cause = summary(cause) }))
		return c.apply(ch)
	})
}

// CaughtUp ends the time in which a file that left, or was replaced, may turn up under any name.
func (c *Catalog) CaughtUp(before time.Time) error {
	t := before.UnixNano()
	return c.update(func() bool {
		for r := range c.records.all() {
			if at := max(r.goneAt, r.extras().replacedAt); at != 0 && at >= c.caughtUp && at < t {
				return true
			}
		}
		return false
	}, func() error { return c.apply(&change{caughtUp: t}) })
}

// Tick locks a folder that has been put in the place of ours.
func (c *Catalog) Tick() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		c.dir.Relock()
	}
}

// Audit finds the results that someone else has deleted or changed.
func (c *Catalog) Audit(redo func(name string), redoAll func()) error {
	var records []*record
	err := c.update(func() bool { return true }, func() error {
		records = slices.AppendSeq(make([]*record, 0, c.records.len()), c.records.all())
		return nil
	})
	if c.reloaded.Swap(false) {
		redoAll()
		return err
	}
	for _, r := range records {
		if !r.gone() && r.flags&noResult == 0 && !c.resultIntact(r) {
			redo(r.name)
		}
	}
	return err
}

func (c *Catalog) loadKnownHosts() error {
	c.known = map[uint64]struct{}{}
	var mu sync.Mutex
	return Read(context.Background(), c.dir.Path(), Query{History: true}, func() Visitor {
		return Visitor{Line: func(l *Line) error {
			mu.Lock()
			defer mu.Unlock()
			c.known[maphash.Bytes(c.seed, l.Host)] = struct{}{}
			return nil
		}}
	})
}
