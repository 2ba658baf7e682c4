package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"time"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
)

// load reads the ledger, migrating or mending it if need be, and compares it with the views and the watched directory.
func (c *Catalog) load() error {
	writer, err := ledger.Open(c.dir)
	if err != nil {
		return err
	}
	c.ledger, c.stale = writer, map[string]time.Time{}
	if writer.Damaged || writer.Missing || c.dir.Version() < outdir.FormatVersion {
		if err := c.mend(); err != nil {
			return err
		}
	}
	if err := errors.Join(c.dir.Mark(), ledger.RemoveVersion2(c.dir)); err != nil {
		return err
	}
	c.index = newIndex(outdir.SlotKey(c.dir.Path()), writer.Files)
	for _, f := range writer.Files {
		if c.lacksView(f) {
			c.stale[f.Slot] = time.Time{}
		}
	}
	for _, slot := range writer.Vacated() { // a crash may have left a view there
		if f := c.index.at(slot); (f == nil || !f.HasView()) && c.dir.Has(outdir.ResultName(slot)) {
			c.stale[slot] = time.Time{}
		}
	}
	return errors.Join(c.markMissing(), c.forgetOld())
}

// mend makes the ledger agree with the .out files, which are the truth when it is damaged or the folder is of an
// earlier version. A known file stays if its view is in place. Every other .out file is adopted, and none is overwritten.
func (c *Catalog) mend() error {
	current := c.dir.Version() == outdir.FormatVersion
	var drop []int64
	shown := map[string]bool{}
	for _, f := range c.ledger.Files {
		counts, _, readErr := outdir.ReadResult(c.dir.Join(outdir.ResultName(f.Slot)))
		steps, err := c.ledger.Steps(f)
		switch {
		case err != nil:
			return err
		case f.Is(ledger.NoView) && errors.Is(readErr, fs.ErrNotExist):
		case !f.HasView() || readErr != nil || shown[f.Slot] || current && c.lacksView(f) || !maps.Equal(counts, ledger.Sum(steps)):
			drop = append(drop, f.ID)
		default:
			shown[f.Slot] = true
		}
	}
	var adopted []ledger.Entry
	err := c.dir.Results(func(slot string) error {
		if shown[slot] {
			return nil
		}
		e, err := c.adoption(slot)
		e.File.Set(ledger.Opaque, c.dir.Version() == 1) // whatever has its name is its next version, as it was there
		adopted = append(adopted, e)
		return err
	})
	if err != nil {
		return err
	}
	if current && (c.ledger.Damaged || len(adopted) > 0) {
		c.opts.OnDamage(fmt.Errorf("%s is damaged or missing; the counts were taken from the .out files, and some history may be lost",
			c.dir.Join(ledger.Name)))
	}
	return c.ledger.Mend(drop, adopted)
}

// adoption returns the entry of a file of which only the result in a slot is known.
func (c *Catalog) adoption(slot string) (ledger.Entry, error) {
	f := &ledger.File{ID: c.ledger.NewID(), Name: outdir.NameOf(slot), Slot: slot, Flags: ledger.Adopted}
	counts, info, err := outdir.ReadResult(c.dir.Join(outdir.ResultName(slot)))
	if err == nil {
		f.Counted, f.ViewSize, f.Content.CRC = info.ModTime().UnixNano(), info.Size(), viewSum(ledger.Format(counts))
	}
	return ledger.Entry{File: f, Steps: ledger.StepsOf(counts, f.Counted)}, err
}

// isForeign reports whether a slot holds another program's .out file. c is locked.
func (c *Catalog) isForeign(slot string) bool {
	_, ours := c.stale[slot]
	return !ours && c.index.at(slot) == nil && c.dir.Has(outdir.ResultName(slot))
}

// readyFor is ready, for a file that is about to take a slot. It adopts another program's .out file there. c is locked.
func (c *Catalog) readyFor(slot string) error {
	if err := c.ready(); err != nil || !c.isForeign(slot) {
		return err
	}
	e, err := c.adoption(slot)
	if err != nil {
		return err
	}
	return c.apply(&change{Change: ledger.Change{Put: []ledger.Entry{e}}})
}
