package catalog

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// errRecount says that a file of which only the end was counted must be counted whole.
var errRecount = errors.New("the file is not the one that was counted before")

// A receipt is what is left to do once a change is in the ledger.
type receipt struct {
	file   *ledger.File
	ledger *ledger.Writer
	serial int64
	slots  []string
	news   []news
}

// save makes a the result of f. If cause is set, the counts are of the part that could be read.
func (c *Catalog) save(ctx context.Context, f *dirwatch.File, a *arrival, cause error) error {
	a.Name, a.Slot, a.Identity, a.Version = f.Name, outdir.Slot(f.Name), f.Identity, filestate.VersionOf(f.Info)
	a.Content, a.Sample, a.Release = a.print.Sum, a.print.Sample(), c.release
	a.replaces, a.renamedFrom, a.cause = f.Replaces, f.RenamedFrom, cause
	if a.Sample.Lines() < fewLines {
		a.Set(ledger.Opaque, true)
	}
	if cause != nil {
		a.Problem = summary(cause)
		a.Set(ledger.NoView, len(a.counts) == 0)
	}
	if a.base == nil {
		a.view = ledger.Format(a.counts)
		a.ViewSize = int64(len(a.view))
	}

	r, err := c.commit(ctx, f, a)
	if errors.Is(err, errRecount) || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return err
	}
	if r != nil {
		err = c.finish(r, f, a)
	}
	if c.reloaded.Swap(false) {
		f.RedoAll()
	}
	return c.writeError(a.Slot, err)
}

// copyWait is how long a new copy of a file waits for that one to leave, as it does in a rotation.
const copyWait = 400 * time.Millisecond

// commit identifies a and writes it to the ledger. It returns no receipt if there is nothing to save yet.
func (c *Catalog) commit(ctx context.Context, f *dirwatch.File, a *arrival) (*receipt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	const maxStudies = 4
	for studies, start := 0, time.Now(); ; {
		if err := c.ready(); err != nil {
			return nil, err
		}
		if err := c.adoptForeign(a.Slot); err != nil {
			return nil, err
		}
		if c.savedUnderLaterName(f) || f.Growing() && c.isCopyInTheMaking(a) && f.Postpone() {
			return nil, nil
		}
		a.stepsOf = c.ledger.Steps
		v := c.identify(a)
		young := time.Since(a.Version.ChangedAt()) < copyWait && time.Since(start) < copyWait
		switch {
		case a.hasQuestions() && studies < maxStudies:
			studies++
			c.mu.Unlock()
			a.study(ctx, f)
			c.mu.Lock()
		case v.same == nil && v.original != nil && v.original.Is(ledger.Packed) != a.Is(ledger.Packed) && !f.InPlace():
			return nil, nil // it has left since it was opened, and its other form was saved first
		case f.Watched() && young && v.original != nil && c.mayBeMadeFrom(a, v.original, deleted):
			c.mu.Unlock()
			time.Sleep(copyWait / 10)
			c.mu.Lock()
		case a.base != nil && (v.same == nil || v.edited || v.same.ID != a.base.ID || v.same.Content != a.base.Content):
			return nil, errRecount
		default:
			return c.record(a, v)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
}

// savedUnderLaterName reports whether f has been renamed since it was opened, and saved again.
func (c *Catalog) savedUnderLaterName(f *dirwatch.File) bool {
	for known := range c.index.withIdentity(f.Identity) {
		if known.Name != f.Name && known.Present() && known.Identity.IsAt(c.inputPath(known)) {
			return !f.InPlace()
		}
	}
	return false
}

// isCopyInTheMaking reports whether a is new, and so far the start of a large file that is there.
func (c *Catalog) isCopyInTheMaking(a *arrival) bool {
	if own := c.sameOnDisk(a); own != nil && own.Version.Size > 0 || !a.readable.HasHeadOf(a.readable) {
		return false
	}
	for _, f := range c.ledger.Files {
		if f.Present() && f.Content.Length > a.readable.Length && f.Content.HasHeadOf(a.readable) {
			return true
		}
	}
	return false
}

// finish waits for the disk, writes the views, and tells of the save.
func (c *Catalog) finish(r *receipt, f *dirwatch.File, a *arrival) error {
	if err := r.ledger.Sync(r.serial); err != nil {
		return err
	}
	var err error
	for _, slot := range r.slots {
		if err = c.refreshView(slot, r.file, a.view, false); err != nil {
			break
		}
	}
	for _, n := range r.news {
		if n.id != r.file.ID {
			c.tellFromDisk(n)
			continue
		}
		n.Content, n.Tail = f.Unverified(), a.tailStart
		c.tell(n)
	}
	return err
}

// summary returns an error as one short line.
func summary(err error) string {
	const longest = 300
	text := strings.ReplaceAll(err.Error(), "\n", "; ")
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}
