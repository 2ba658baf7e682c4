package catalog

import (
	"fmt"
	"maps"
	"slices"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// record writes the change that the verdict calls for. c is locked.
func (c *Catalog) record(a *arrival, v verdict) (*receipt, error) {
	var (
		ch    ledger.Change
		r     receipt
		now   = c.now()
		next  = a.Copy()
		added = a.counts
		err   error
	)
	if v.same == nil {
		next.ID, next.Counted = c.ledger.NewID(), now
		put(&ch, next, ledger.Step{Time: now, Text: a.view})
	} else if added, err = c.carryOn(&ch, &r, a, next, v, now); err != nil {
		return nil, err
	}
	if v.original != nil {
		next.Origin = v.original.ID
	}
	for _, other := range slices.Compact([]*ledger.File{v.own, v.holder}) {
		switch {
		case other == nil || other == v.same || other.Is(ledger.Former):
		case v.same != nil && a.isLaterStateOf(other, v):
			ch.Drop = append(ch.Drop, other.ID)
			if v.edited && other.Content == a.Content {
				added = nil // they were told under its first name
			}
		case other.Present() || other == v.holder || other.Identity == a.Identity:
			c.displace(&ch, other, a.Identity, now)
		}
	}

	rechecked := v.same != nil && v.same.Is(ledger.Unchecked) && v.same.Version == next.Version && v.same.Counted == next.Counted
	if !rechecked || next.Problem != "" {
		r.news = append(r.news, c.newsOf(next, now, a.counts, added, a.cause))
	}
	for _, e := range ch.Put {
		r.slots = append(r.slots, e.File.Slot)
	}
	for _, old := range []*ledger.File{v.same, v.own, v.holder} {
		if old != nil {
			r.slots = append(r.slots, old.Slot)
		}
	}
	if err := c.apply(&ch); err != nil {
		return nil, err
	}
	r.file, r.ledger, r.serial = c.ledger.Files[next.ID], c.ledger, c.ledger.Serial()
	for i := range r.news {
		r.news[i].New = c.learnHosts(r.news[i].Added)
	}
	return &r, nil
}

// isLaterStateOf reports whether a, which is of the file v.same, is also what has become of f.
// So it is with a copy that was seen while it was being made.
func (a *arrival) isLaterStateOf(f *ledger.File, v verdict) bool {
	unread := f == v.own && f.Content.Length == 0
	return unread || (f == v.own || f.Is(ledger.Adopted) && f.Present()) && a.continues(f)
}

// carryOn adds to ch what makes next the new state of the file v.same, and returns what that adds.
func (c *Catalog) carryOn(ch *ledger.Change, r *receipt, a *arrival, next *ledger.File, v verdict, now int64) (map[string]int, error) {
	old, delta := v.same, a.tail
	next.ID, next.Counted, next.Untold = old.ID, old.Counted, old.Untold
	var history []ledger.Step
	if a.base == nil {
		var err error
		if old.Is(ledger.Former) {
			history, err = c.undoEdit(ch, r, old, now)
		} else {
			history, err = c.ledger.Steps(old)
		}
		if err != nil {
			return nil, err
		}
		delta = ledger.Delta(history, a.counts)
	}
	steps := ledger.StepsOf(delta, now)
	added, removed := ledger.Split(delta)
	if v.edited { // the new version names them, so they are seen again
		steps = append(steps, ledger.SeenAgain(a.counts, added, now))
	}
	if len(steps) > 0 || v.edited || old.Content != a.Content || old.HasView() != next.HasView() {
		next.Counted = now
	}
	if old.Is(ledger.Former) {
		steps = append(history, steps...)
	}
	put(ch, next, steps...)

	switch {
	case v.edited:
		c.noteEdit(ch, old, a.Identity, now)
	case a.Content.Length < old.Content.Length:
		c.keepRemainder(ch, old, removed, now)
	case old.Identity == a.Identity:
		next.Origin = old.Origin
	}
	return added, nil
}

// noteEdit remembers for a moment the version that an edit replaces. If that turns up
// under another name, it was no edit: the file had moved on, and another took its name.
func (c *Catalog) noteEdit(ch *ledger.Change, old *ledger.File, editor filestate.Identity, now int64) {
	if copied := c.index.copyOf[old.ID]; copied != nil && copied.Present() && copied.Identity != editor {
		copied = copied.Copy()
		copied.Origin = 0
		put(ch, copied)
	}
	if old.Content.Length == 0 {
		return
	}
	if earlier := c.index.formerOf[old.ID]; earlier != nil {
		ch.Drop = append(ch.Drop, earlier.ID)
	}
	former := old.Copy()
	former.ID, former.Origin, former.Slot, former.Gone, former.Untold, former.Problem = c.ledger.NewID(), old.ID, "", now, 0, ""
	former.Set(ledger.Former|ledger.Recent|ledger.Overwritten, true)
	if former.Identity == editor {
		former.Identity = filestate.Identity{}
	}
	put(ch, former)
}

// undoEdit returns the steps from before the edit that replaced former, and adds to ch what
// makes the edited file start there. The hosts that it seemed to keep are then news.
func (c *Catalog) undoEdit(ch *ledger.Change, r *receipt, former *ledger.File, now int64) ([]ledger.Step, error) {
	edited := c.ledger.Files[former.Origin]
	if edited == nil {
		return nil, nil
	}
	steps, err := c.ledger.Steps(edited)
	if err != nil {
		return nil, err
	}
	edit := slices.IndexFunc(steps, func(s ledger.Step) bool { return s.Time >= former.Gone })
	if edit < 0 {
		edit = len(steps)
	}
	before, counts := steps[:edit:edit], ledger.Sum(steps)
	edited = edited.Copy()
	restate(ch, edited, ledger.StepsOf(counts, max(edited.Counted, former.Gone)))

	kept := maps.Clone(counts)
	for host, n := range ledger.Sum(slices.DeleteFunc(slices.Clone(steps[edit:]), func(s ledger.Step) bool { return s.Removed })) {
		kept[host] -= n
	}
	if kept, _ = ledger.Split(kept); len(kept) > 0 {
		r.news = append(r.news, c.newsOf(edited, now, counts, kept, nil))
	}
	return before, nil
}

// keepRemainder adds to ch a file for the last lines of old, which were counted and are not in its copy.
func (c *Catalog) keepRemainder(ch *ledger.Change, old *ledger.File, counts map[string]int, now int64) {
	if len(counts) == 0 {
		return
	}
	rest := &ledger.File{ID: c.ledger.NewID(), Name: old.Name, Counted: old.Counted, Gone: now}
	text := ledger.Format(counts)
	rest.Slot, rest.ViewSize = c.retiredSlot(rest), int64(len(text))
	put(ch, rest, ledger.Step{Time: old.Counted, Text: text})
}

// displace adds to ch what frees the name of old for the file with another identity, or other content.
// It goes on counting, and its view moves to NAME~ID.out.
func (c *Catalog) displace(ch *ledger.Change, old *ledger.File, by filestate.Identity, now int64) {
	if !old.HasSteps() && (old.Problem == "" || old.Present()) {
		ch.Drop = append(ch.Drop, old.ID)
		return
	}
	f := old.Copy()
	f.Slot = c.retiredSlot(f)
	if f.Present() {
		f.Gone = now
		f.Set(ledger.Recent|ledger.Overwritten, true)
	}
	if f.Identity == by {
		f.Identity = filestate.Identity{}
	}
	put(ch, f)
}

// retiredSlot returns a free slot NAME~N for f.
func (c *Catalog) retiredSlot(f *ledger.File) string {
	for n := f.ID; ; n = c.ledger.NewID() {
		slot := outdir.Slot(fmt.Sprintf("%s~%d", f.Name, n))
		if _, stale := c.stale[slot]; c.index.at(slot) == nil && (stale || !c.dir.Has(outdir.ResultName(slot))) {
			return slot
		}
	}
}
