package catalog

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// load reads the ledger, migrating or mending it if need be, and compares it with the views and the watched directory.
func (c *Catalog) load() error {
	writer, err := ledger.Open(c.dir)
	if err != nil {
		return err
	}
	c.ledger, c.stale, c.index = writer, map[string]time.Time{}, newIndex(outdir.SlotKey(c.dir.Path()), writer.Files)
	strays, err := c.checkViews()
	if err != nil {
		return err
	}
	c.foreign = map[string]bool{}
	migrating := c.dir.Version() < outdir.FormatVersion
	damaged := !migrating && (writer.Damaged || writer.Missing && len(strays) > 0 || writer.Torn && c.isBehind(strays))
	if migrating || damaged {
		err = c.adoptAll(strays, damaged)
	} else {
		err = c.removeLeftovers(strays)
	}
	if err != nil {
		return err
	}
	if damaged && c.opts.OnDamage != nil {
		c.opts.OnDamage(fmt.Errorf("%s is damaged or missing; the counts were taken from the .out files, and some history may be lost",
			c.dir.Join(ledger.Name)))
	}
	if err := errors.Join(c.dir.Mark(), ledger.RemoveVersion2(c.dir)); err != nil {
		return err
	}
	return errors.Join(c.sweep(), c.forgetOld())
}

// checkViews notes the views that are missing or altered. It returns the slots of the .out files that are no file's view.
func (c *Catalog) checkViews() (strays []string, err error) {
	found := make(map[int64]struct{}, len(c.ledger.Files))
	err = c.dir.Results(func(slot string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if f := c.index.at(slot); f != nil && f.HasView() && err == nil && isViewOf(info, f) {
			found[f.ID] = struct{}{}
		} else {
			strays = append(strays, slot)
		}
		return nil
	})
	for _, f := range c.ledger.Files {
		if _, ok := found[f.ID]; !ok && f.HasView() {
			c.stale[f.Slot] = time.Time{}
		}
	}
	return strays, err
}

// isBehind reports whether a stray is newer than all that the ledger knows. A view is written after its
// change is on the disk, so then the ledger has lost more than a crash can take.
func (c *Catalog) isBehind(strays []string) bool {
	var latest int64
	for _, f := range c.ledger.Files {
		latest = max(latest, f.Counted)
	}
	return slices.ContainsFunc(strays, func(slot string) bool {
		info, err := os.Lstat(c.dir.Join(outdir.ResultName(slot)))
		return err == nil && info.Size() > 0 && info.ModTime().UnixNano() > latest
	})
}

// A lostViews finds the files that lack their view by their counts.
type lostViews struct {
	seed  maphash.Seed
	files map[uint64][]*ledger.File
}

func (c *Catalog) lostViews(except map[int64]bool) (lostViews, error) {
	lost := lostViews{c.seed, map[uint64][]*ledger.File{}}
	for slot := range c.stale {
		if f := c.index.at(slot); f != nil && !except[f.ID] {
			steps, err := c.ledger.Steps(f)
			if err != nil {
				return lost, err
			}
			key := maphash.Bytes(c.seed, ledger.View(steps))
			lost.files[key] = append(lost.files[key], f)
		}
	}
	return lost, nil
}

// take returns, once, a file that has these counts.
func (l lostViews) take(counts map[string]int) *ledger.File {
	key := maphash.Bytes(l.seed, ledger.Format(counts))
	files := l.files[key]
	if len(files) == 0 {
		return nil
	}
	l.files[key] = files[1:]
	return files[0]
}

// removeLeftovers marks for removal the strays that a crash has left: those in a slot
// that a file has moved out of, and those that show a file which the ledger has elsewhere. The rest are another program's.
func (c *Catalog) removeLeftovers(strays []string) error {
	if len(strays) == 0 {
		return nil
	}
	lost, err := c.lostViews(nil)
	if err != nil {
		return err
	}
	vacated := map[string]bool{}
	for _, slot := range c.ledger.Vacated() {
		vacated[c.index.slotKey(slot)] = true
	}
	for _, slot := range strays {
		leftover := c.index.at(slot) != nil || vacated[c.index.slotKey(slot)]
		if !leftover && len(lost.files) > 0 {
			counts, _, err := outdir.ReadResult(c.dir.Join(outdir.ResultName(slot)))
			leftover = err == nil && lost.take(counts) != nil
		}
		if leftover {
			c.stale[slot] = time.Time{}
		} else {
			c.foreign[c.index.slotKey(slot)] = true
		}
	}
	return nil
}

// adoptAll makes the ledger agree with the .out files, which are the truth when it is damaged or the folder is of
// an earlier version. A stray that shows a known file becomes its view, and any other is adopted. None is overwritten.
func (c *Catalog) adoptAll(strays []string, damaged bool) error {
	ch := ledger.Change{Scanned: len(c.ledger.Files)+len(strays) > 0}
	placed, found := map[int64]bool{}, map[string]bool{}
	for _, slot := range strays {
		found[slot] = true
	}
	for _, f := range c.ledger.Sorted() {
		_, lacksView := c.stale[f.Slot]
		if !f.HasView() || lacksView && !found[f.Slot] {
			continue
		}
		counts, _, err := outdir.ReadResult(c.dir.Join(outdir.ResultName(f.Slot)))
		steps, stepsErr := c.ledger.Steps(f)
		if err := errors.Join(err, stepsErr); err != nil {
			return err
		}
		lostSteps := ledger.StepsOf(ledger.Delta(steps, counts), f.Counted)
		if lacksView && len(counts) == 0 { // a power cut leaves a view empty
			lostSteps = nil
		} else if lacksView && len(lostSteps) > 0 {
			continue
		}
		delete(found, f.Slot)
		f, placed[f.ID] = f.Copy(), true
		f.Release = 0 // so that it is counted again
		put(&ch, f, lostSteps...)
	}

	lost, err := c.lostViews(placed)
	if err != nil {
		return err
	}
	var adopted []string
	for slot := range found {
		e, err := c.adoption(slot, !damaged)
		if err != nil {
			return err
		}
		if f := lost.take(ledger.Sum(e.Steps)); f != nil {
			f, placed[f.ID] = f.Copy(), true
			f.Slot, f.Name, f.Release = slot, e.File.Name, 0
			put(&ch, f)
		} else {
			ch.Put, adopted = append(ch.Put, e), append(adopted, slot)
		}
	}
	for slot := range found {
		if outdated := c.index.at(slot); outdated != nil && !placed[outdated.ID] {
			ch.Drop = append(ch.Drop, outdated.ID)
		}
	}
	if err := c.apply(&ch); err != nil {
		return err
	}
	for _, slot := range adopted {
		delete(c.stale, slot)
	}
	return c.ledger.Compact(time.Now())
}

// adoption returns the entry of a file of which only the result in a slot is known.
// If it is of version 1, whatever has its name is its next version, as it was there.
func (c *Catalog) adoption(slot string, version1 bool) (ledger.Entry, error) {
	counts, info, err := outdir.ReadResult(c.dir.Join(outdir.ResultName(slot)))
	if err != nil {
		return ledger.Entry{}, err
	}
	at := info.ModTime().UnixNano()
	f := &ledger.File{ID: c.ledger.NewID(), Name: outdir.NameOf(slot), Slot: slot, Counted: at, ViewSize: info.Size()}
	f.Content.CRC = viewSum(ledger.Format(counts))
	f.Set(ledger.Adopted, true)
	f.Set(ledger.Opaque, version1)
	// Version 1 dated a result to the second of its file's last change.
	input, err := os.Lstat(c.inputPath(f))
	if version1 && err == nil && filestate.VersionOf(input).ChangedAt().Unix() == info.ModTime().Unix() {
		f.Identity, _ = filestate.IdentityAt(c.inputPath(f)) // it stays unknown
	}
	return ledger.Entry{File: f, Steps: ledger.StepsOf(counts, at)}, nil
}

// adoptForeign adopts the .out file in a slot that a file is about to take, if that is another program's. c is locked.
func (c *Catalog) adoptForeign(slot string) error {
	if !c.foreign[c.index.slotKey(slot)] || c.index.at(slot) != nil {
		return nil
	}
	e, err := c.adoption(slot, false)
	if err == nil {
		err = c.apply(&ledger.Change{Put: []ledger.Entry{e}})
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	delete(c.foreign, c.index.slotKey(slot))
	return nil
}
