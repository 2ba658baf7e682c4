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

// save makes a the result of its file: in the ledger, then in the views, and then it reports that.
func (c *Catalog) save(ctx context.Context, a *arrival) error {
	f := a.file
	a.Name, a.Slot, a.Identity, a.Version = f.Name, outdir.Slot(f.Name), f.Identity, filestate.VersionOf(f.Info)
	a.Content, a.Sample, a.Release = a.print.Sum, a.print.Sample(), c.release
	a.Set(ledger.Opaque, a.Is(ledger.Opaque) || a.Sample == "")
	if a.cause != nil {
		a.Problem = summary(a.cause)
		a.Set(ledger.NoView, len(a.counts) == 0)
	}
	if a.base == nil {
		a.view = ledger.Format(a.counts)
		a.ViewSize = int64(len(a.view))
	}

	ch, err := c.commit(ctx, a)
	if errors.Is(err, errRecount) || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return err
	}
	if c.reloaded.Swap(false) {
		f.RedoAll()
	}
	if err == nil && ch != nil {
		err = ch.ledger.Sync(ch.serial)
	}
	if err != nil || ch == nil {
		return c.writeError(a.Slot, err)
	}
	for i := 0; i < len(ch.slots) && err == nil; i++ {
		err = c.refreshView(ch.slots[i], ch.saved, a.view, false)
	}
	for _, n := range ch.reports {
		if n.ID == a.ID {
			n.Content, n.Tail = f.Unverified(), a.tailStart
		}
		c.report(n)
	}
	return c.writeError(a.Slot, err)
}

// commit identifies a and writes it to the ledger. It returns no change if there is nothing to save yet.
func (c *Catalog) commit(ctx context.Context, a *arrival) (*change, error) {
	const (
		maxRereads = 4
		copyWait   = 400 * time.Millisecond // for the original of a new copy to leave, as it does in a rotation
	)
	c.mu.Lock()
	defer c.mu.Unlock()
	for rereads, start := 0, time.Now(); ctx.Err() == nil; {
		if err := c.readyFor(a.Slot); err != nil {
			return nil, err
		}
		if a.file.Growing() && c.isCopyInTheMaking(a) && a.file.Postpone() {
			return nil, nil
		}
		v := c.identify(a)
		isCopy := v.twin != nil && (v.same == nil || v.same == v.inodeOwner && v.inodeOwner.Content != a.Content)
		young := a.file.Watched() && time.Since(a.Version.ChangedAt()) < copyWait && time.Since(start) < copyWait
		switch {
		case a.needsReread() && rereads < maxRereads:
			rereads++
			c.mu.Unlock()
			a.reread(ctx)
			c.mu.Lock()
		case v.twin != nil && (v.twin.Identity == a.Identity || v.same == nil && !a.hasFormOf(v.twin)) && !a.file.InPlace():
			return nil, nil // it has been renamed or compressed since it was opened, and saved as that
		case isCopy && young && !a.mayBeEqualByChance(v.twin, deleted):
			c.mu.Unlock()
			time.Sleep(copyWait / 10)
			c.mu.Lock()
		case a.base != nil && (v.same == nil || v.edited || v.same.ID != a.base.ID || v.same.Content != a.base.Content):
			return nil, errRecount
		default:
			ch := c.newChange()
			if err := c.record(ch, a, v); err != nil {
				return nil, err
			}
			err := c.apply(ch)
			ch.saved = c.ledger.Files[a.ID]
			return ch, err
		}
	}
	return nil, ctx.Err()
}

// isCopyInTheMaking reports whether a is new, and so far the start of a large file that is there.
func (c *Catalog) isCopyInTheMaking(a *arrival) bool {
	if own, _ := c.sameOnDisk(a); own != nil && own.Version.Size > 0 || a.readable.Length < dirwatch.LargeFile {
		return false
	}
	for _, f := range c.ledger.Files {
		if f.Present() && f.Content.Length > a.readable.Length && f.Content.HasHeadOf(a.readable) {
			return true
		}
	}
	return false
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
