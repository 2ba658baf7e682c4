package catalog

import (
	"cmp"
	"slices"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
)

// A verdict says which known file an arrival is. Any of its files may be nil.
type verdict struct {
	same   *ledger.File // nil if it is another file
	edited bool
	// own had its place on the disk, and holder its name.
	own, holder *ledger.File
	// twin is a file that is still there, of which it is a link or a copy. They become one if that turns out to be leaving.
	twin *ledger.File
}

// identify applies the three rules of identity. None depends on what a name looks like. c is locked.
func (c *Catalog) identify(a *arrival) verdict {
	v := verdict{holder: c.index.at(a.Slot)}
	v.own, v.twin = c.sameOnDisk(a)

	// 1. The same file on disk, or content that equals or continues that of a file
	// which has just left or been emptied, is the same file. Only the new bytes add.
	if v.own != nil && a.continues(v.own) {
		v.same = v.own
	}
	for _, f := range c.sources(a, v) {
		fate := c.fateOf(f)
		savedAgain := f == v.holder && f.Present() && v.own == nil
		if (fate != kept || savedAgain) && c.hasContentOf(a, f, fate) && (savedAgain || !a.mayBeEqualByChance(f, fate)) {
			v.same = f
			break
		}
		if fate == kept && v.twin == nil && c.isCopyOf(a, f) {
			v.twin = f
		}
	}

	// 2. New content under the same name is an edit, and replaces the old, if it keeps a fair part of the old
	// one's lines. So it is if the old one was a document, or a single line, which is too short to tell.
	const fairPart = 1.0 / 3
	isNew := v.same == nil || v.same.Version.Size == 0
	for _, old := range c.predecessors(a, v, isNew) {
		if old.Is(ledger.Opaque) || isNew && old.Sample.Lines() == 1 && !old.Is(ledger.Emptied) || a.shareOf(old.Sample) > fairPart {
			v.same, v.edited = old, true
			break
		}
	}

	// 3. Anything else is another file, and erases nothing.
	return v
}

// sameOnDisk returns the known file that has the inode of a. One that is still under another name is a hard link.
func (c *Catalog) sameOnDisk(a *arrival) (own, link *ledger.File) {
	for f := range c.index.withIdentity(a.Identity) {
		switch {
		case f.Present() && f == c.index.at(a.Slot):
			own = f
		case a.Identity.Birth == 0 && !f.Version.SameButForChangeTime(a.Version) && (f.Content == a.Content || !a.continues(f)):
			// With no birth time, the inode may have been a deleted file's.
		case f.Is(ledger.Former) && f.Name == a.Name: // bringing a version back is one more edit
		case f.Present() && f.Identity.IsAt(c.inputPath(f)):
			link = f
		case own == nil:
			own = f
		}
	}
	return own, link
}

// sources returns a few files that a may have been made from, the likeliest first. Each has more content than v.same.
func (c *Catalog) sources(a *arrival, v verdict) []*ledger.File {
	if v.same != nil && v.same.Content == a.Content {
		return nil
	}
	found := slices.DeleteFunc(append(c.index.alike(a, c.ledger.Files), v.holder), func(f *ledger.File) bool {
		switch {
		case !isAround(f) || f == v.own:
			return true
		case f.Is(ledger.Adopted) && f.Is(ledger.Opaque): // of version 1, which went by names
			return f != v.holder && v.holder != nil
		}
		editedBack := f.Is(ledger.Former) && (f.Name == a.Name || v.own != nil && f.Origin == v.own.ID)
		return editedBack || v.same != nil && v.same.Content.Length > 0 && f.Content.Length <= v.same.Content.Length
	})
	likelihood := func(f *ledger.File) (n int) {
		for _, clue := range []bool{f.Content == a.Content, a.hasDateOf(f), f == v.holder, !a.hasFormOf(f), !f.Is(ledger.Former)} {
			if n *= 2; clue {
				n++
			}
		}
		return n
	}
	slices.SortFunc(found, func(f, g *ledger.File) int {
		return cmp.Or(likelihood(g)-likelihood(f), cmp.Compare(g.Content.Length, f.Content.Length), cmp.Compare(g.Counted, f.Counted))
	})
	const maxLooks = 6 // each file that seems to be there takes a look at the disk
	looks := 0
	a.equals = 0
	return slices.DeleteFunc(slices.Compact(found), func(f *ledger.File) bool {
		if f.Content == a.Content && !f.Is(ledger.Former) {
			a.equals++
		}
		if f.Present() && !f.Is(ledger.Adopted) {
			looks++
		}
		return f.Present() && looks > maxLooks
	})
}

// isCopyOf reports whether a is the first copy of f, which is still there, as it was counted or as it is now.
func (c *Catalog) isCopyOf(a *arrival, f *ledger.File) bool {
	return c.index.copyOf[f.ID] == nil && !f.Is(ledger.Adopted) && (f.Content == a.Content || c.holds(f, a.Content))
}

// hasContentOf reports whether a equals or continues f. Of a log that was
// emptied, it may lack the last lines, which were written after the copy was made.
func (c *Catalog) hasContentOf(a *arrival, f *ledger.File, fate fate) bool {
	const nearlyAll = 0.8
	switch {
	case f.Is(ledger.Adopted): // only its counts are known, so a must have those, and be as old or come of a rotation
		steps, err := c.ledger.Steps(f)
		more, lacking := ledger.Split(ledger.Delta(steps, a.counts))
		wasThere := min(a.Identity.Birth, a.Version.Modified) <= f.Counted || len(more) == 0 && (a.Name == f.Name || a.Is(ledger.Packed))
		return err == nil && len(lacking) == 0 && (wasThere || fate == replaced && a.Name != f.Name)
	case a.Content.Length < f.Content.Length:
		return fate == emptied && a.Name != f.Name && a.Content.Anchor == f.Content.Anchor && a.shareOf(f.Sample) > nearlyAll
	}
	return a.continues(f)
}

// mayBeEqualByChance reports whether a, which has the content of f, may be another file all the same, as among equal
// messages or equal days of a log. It is not if f was emptied, or a is f compressed. Otherwise it may be if it was not
// made while f was there, or if a third file has that content too and a has not the date of f.
func (a *arrival) mayBeEqualByChance(f *ledger.File, fate fate) bool {
	switch {
	case fate == emptied || f.Content != a.Content || a.Is(ledger.Packed) && !f.Is(ledger.Packed):
		return false
	case fate == deleted && a.hasFormOf(f) && (a.cameWith(f) || a.cameAfter(f)):
		return true
	}
	return (a.equals > 1 || a.equals == 1 && f.Is(ledger.Former)) && !a.hasDateOf(f)
}

// cameWith reports whether a was there before f was first counted.
func (a *arrival) cameWith(f *ledger.File) bool {
	came := a.file.Noticed.UnixNano()
	if a.Identity.Birth != 0 { // so the system keeps dates that no program can set
		came = min(came, a.Version.Changed+int64(dirwatch.FileClockTick))
	}
	return came < f.FirstCounted()
}

// cameAfter reports whether a is known to have been written after f left: it has the name or the inode that f freed, or a later date.
func (a *arrival) cameAfter(f *ledger.File) bool {
	left := cmp.Or(a.file.Vacated(f.Name), f.Gone)
	reused := a.Identity.Inode == f.Identity.Inode && !a.hasDateOf(f)
	return a.Name == f.Name || reused || left > f.Version.Changed && a.Version.Modified > left
}

// predecessors returns the files of which a would be the next version, if it is an edit.
func (c *Catalog) predecessors(a *arrival, v verdict, isNew bool) []*ledger.File {
	var found []*ledger.File
	if isNew && a.Version.Size > 0 {
		found = append(found, v.own)
		f := c.index.at(outdir.Slot(a.file.RenamedFrom))
		if f != nil && f.Present() && f.Version.Changed <= a.Version.Changed && !f.Identity.IsAt(c.inputPath(f)) {
			found = append(found, f) // it was saved by an editor, and renamed before it was seen
		}
		if v.holder != nil && v.holder.Version.Size == 0 {
			found = append(found, c.index.emptied[a.Name]) // it is being written again, by a slow program
		}
	}
	// A known file takes a name as an edit only where events show it renamed over the old one, as a draft is.
	if (v.same == nil && a.Version.Size > 0 || v.same == v.own && a.file.Replaces) && v.holder != nil && v.holder.Present() {
		found = append(found, v.holder)
	}
	return slices.DeleteFunc(found, func(f *ledger.File) bool { return f == nil || f == v.same || f.Is(ledger.Former) })
}

// continues reports whether a is f as it was, or with more at its end.
func (a *arrival) continues(f *ledger.File) bool {
	if f.Content.Length == 0 {
		return f.Identity == a.Identity && (f.Version.Size == 0 || f.Version.SameButForChangeTime(a.Version))
	}
	return a.print.StartsWith(f.Content)
}

// hasDateOf reports whether a was given the date of f, as by gzip or a move from another disk.
func (a *arrival) hasDateOf(f *ledger.File) bool {
	return a.Version.Modified == f.Version.Modified && a.Version.Changed != f.Version.Changed
}

func (a *arrival) hasFormOf(f *ledger.File) bool { return sameForm(&a.File, f) }
