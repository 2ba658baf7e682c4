package catalog

import (
	"fmt"
	"maps"
	"slices"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// record adds to ch what the verdict calls for, and gives a its ID. c is locked.
func (c *Catalog) record(ch *change, a *arrival, v verdict) (err error) {
	next, added := a.Copy(), a.counts
	if v.same == nil {
		next.ID, next.Counted = c.ledger.NewID(), ch.now
		ch.put(next, ledger.Step{Time: ch.now, Text: a.view})
	} else if added, err = c.recordNextState(ch, a, next, v); err != nil {
		return err
	}
	a.ID = next.ID
	switch {
	case v.twin == nil:
	case v.twin.Identity == a.Identity:
		next.Set(ledger.Linked, true)
	case v.twin.Origin != next.ID && (v.same == nil || v.same == v.inodeOwner):
		next.Origin = v.twin.ID
	}
	for _, other := range slices.Compact([]*ledger.File{v.inodeOwner, v.nameOwner}) {
		switch {
		case other == nil || other == v.same || other.Is(ledger.Former):
		case other == v.inodeOwner && v.same != nil && (other.Content.Length == 0 || a.continues(other)):
			ch.drop(other) // it was v.same in the making
		default:
			c.displace(ch, other, a.Identity, v.inodeOwner == nil || v.inodeOwner.Version.Size == 0)
		}
	}
	return c.addReport(ch, a, v, next, added)
}

// addReport adds to ch the report of a save that added some counts. What has been reported under
// another name is left out: that of a draft which replaces a file, of a link, or of the file in another form.
func (c *Catalog) addReport(ch *change, a *arrival, v verdict, next *ledger.File, added map[string]int) error {
	twin := v.twin
	if v.edited && v.inodeOwner != nil && v.inodeOwner.Content == a.Content {
		twin = v.inodeOwner
	}
	reported := twin != nil && (twin.Identity == a.Identity || !a.hasFormOf(twin) && (a.Is(ledger.Packed) || a.hasDateOf(twin)))
	if reported && twin.Content == a.Content {
		added, v.edited = nil, false
	} else if reported && v.same == nil {
		steps, err := c.ledger.Steps(twin)
		if err != nil {
			return err
		}
		added, _ = ledger.Split(ledger.Delta(steps, a.counts))
	}
	rechecked := v.same != nil && v.same.Is(ledger.Unchecked) && v.same.Version == next.Version && v.same.Counted == next.Counted
	if !rechecked || a.cause != nil {
		c.queueReport(ch, next, Saved{Counts: a.counts, Added: added, Edited: v.edited, Err: a.cause})
	}
	return nil
}

// recordNextState adds to ch what makes next the new state of the file v.same, and returns what that adds.
func (c *Catalog) recordNextState(ch *change, a *arrival, next *ledger.File, v verdict) (added map[string]int, err error) {
	old, delta := v.same, a.tail
	var history, steps []ledger.Step
	if old.Is(ledger.Former) {
		history, err = c.undoEdit(ch, old)
		steps = history
	} else if a.base == nil {
		history, err = c.ledger.Steps(old)
	}
	if err != nil {
		return nil, err
	}
	if a.base == nil {
		delta = ledger.Delta(history, a.counts)
	}
	added, removed := ledger.Split(delta)
	steps = append(steps, ledger.StepsOf(delta, ch.now)...)
	if v.edited {
		steps = append(steps, ledger.SeenAgain(a.counts, added, ch.now))
	}
	next.ID, next.Counted, next.Unreported = old.ID, old.Counted, old.Unreported
	if len(added)+len(removed) > 0 || v.edited || old.Content != a.Content || old.Is(ledger.NoView) != a.Is(ledger.NoView) {
		next.Counted = ch.now
	}
	if !v.edited && old.Identity != a.Identity {
		next.Moved = ch.now
	}
	ch.put(next, steps...)

	switch {
	case v.edited, old == v.nameOwner && old.Present() && old != v.inodeOwner:
		c.keepFormer(ch, old, a)
	case a.Content.Length < old.Content.Length:
		c.keepRemainder(ch, old, removed)
	case old == v.inodeOwner && !old.Is(ledger.Former):
		next.Origin = old.Origin
		next.Set(ledger.Linked, old.Is(ledger.Linked))
	}
	return added, nil
}

// keepFormer remembers for a moment the version that a replaces. If that turns up
// under another name, it was no edit: the file had moved on, and another took its name.
func (c *Catalog) keepFormer(ch *change, old *ledger.File, a *arrival) {
	if copied := c.index.copyOf[old.ID]; copied != nil && copied.Identity != a.Identity && old.Content != a.Content {
		c.moveCopy(ch, old, 0) // it is a copy of another version
	}
	if old.Content.Length == 0 {
		return
	}
	if earlier := c.index.formerOf[old.ID]; earlier != nil {
		ch.drop(earlier)
	}
	former := overwritten(old, a.Identity, ch.now)
	former.ID, former.Origin, former.Slot, former.Unreported, former.Problem = c.ledger.NewID(), old.ID, "", 0, ""
	former.Set(ledger.Former, true)
	ch.put(former)
}

// undoEdit returns the steps from before the edit that replaced former, and adds to ch what
// makes the edited file start there. The hosts that it seemed to keep are then reported as added.
func (c *Catalog) undoEdit(ch *change, former *ledger.File) ([]ledger.Step, error) {
	edited := c.ledger.Files[former.Origin]
	if edited == nil {
		return nil, nil
	}
	steps, err := c.ledger.Steps(edited)
	if err != nil {
		return nil, err
	}
	var before, reported []ledger.Step
	for _, s := range steps {
		if s.Time < former.Gone {
			before = append(before, s)
		} else if !s.Removed {
			reported = append(reported, s)
		}
	}
	counts := ledger.Sum(steps)
	edited = edited.Copy()
	edited.Counted = max(edited.Counted, former.Gone)
	ch.restate(edited, ledger.StepsOf(counts, edited.Counted))
	if unreported, _ := ledger.Split(ledger.Delta(reported, counts)); len(unreported) > 0 {
		c.queueReport(ch, edited, Saved{Counts: maps.Clone(counts), Added: unreported, Edited: true})
	}
	return before, nil
}

// keepRemainder adds to ch a file for the last lines of old, which were counted and are not in its copy.
func (c *Catalog) keepRemainder(ch *change, old *ledger.File, counts map[string]int) {
	if len(counts) == 0 {
		return
	}
	rest := &ledger.File{ID: c.ledger.NewID(), Name: old.Name, Counted: old.Counted, Gone: ch.now}
	text := ledger.Format(counts)
	rest.Slot, rest.ViewSize = c.retiredSlot(rest), int64(len(text))
	ch.put(rest, ledger.Step{Time: old.Counted, Text: text})
}

// displace adds to ch what frees the name of old for the file by, which is new or else known under another name.
// The old one goes on counting, and its view moves to NAME~ID.out.
func (c *Catalog) displace(ch *change, old *ledger.File, by filestate.Identity, isNew bool) {
	if !old.HasSteps() && (old.Problem == "" || old.Present()) {
		ch.drop(old)
		return
	}
	f := overwritten(old, by, ch.now)
	f.Set(ledger.Replaced, f.Is(ledger.Replaced) && isNew) // a file that a rotation pushes out is as good as deleted
	f.Slot = c.retiredSlot(f)
	ch.put(f)
}

// overwritten returns old as it is once the file by has taken its name or its inode.
func overwritten(old *ledger.File, by filestate.Identity, now int64) *ledger.File {
	f := old.Copy()
	if f.Identity == by {
		f.Identity = filestate.Identity{}
	}
	if isHereOrRecent(f) {
		f.Set(ledger.Emptied, old.Identity == by || old.Is(ledger.Emptied))
		f.Set(ledger.Replaced, old.Present() && old.Identity != by)
		f.Set(ledger.Recent, true)
		f.Gone = now
	}
	return f
}

// retiredSlot returns a free slot NAME~N for f.
func (c *Catalog) retiredSlot(f *ledger.File) string {
	for n := f.ID; ; n = c.ledger.NewID() {
		if slot := outdir.Slot(fmt.Sprintf("%s~%d", f.Name, n)); c.index.at(slot) == nil && !c.isForeign(slot) {
			return slot
		}
	}
}
