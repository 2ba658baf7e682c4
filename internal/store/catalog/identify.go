package catalog

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
)

// A verdict says which known file an arrival is. Any of its files may be nil.
type verdict struct {
	same   *ledger.File // nil if the arrival is another file
	edited bool         // its content replaces that of same

	inodeOwner *ledger.File // the known file that had its inode
	nameOwner  *ledger.File // the one that had its name
	twin       *ledger.File // one that is still there, of which it is a link or a copy
}

// identify applies the three rules of identity. None depends on what a name looks like. c is locked.
func (c *Catalog) identify(a *arrival) verdict {
	v := verdict{nameOwner: c.index.at(a.Slot)}
	v.inodeOwner, v.twin = c.sameOnDisk(a)

	// 1. The same file on disk, or content that equals or continues that of a file
	// which has just left or been emptied, is the same file. Only the new bytes add.
	if v.inodeOwner != nil && a.continues(v.inodeOwner) {
		v.same = v.inodeOwner
	}
	for _, f := range c.sources(a, v) {
		fate := c.fateOf(f)
		savedAgain := f == v.nameOwner && f.Present() && v.inodeOwner == nil // under its name, as a new inode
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
		tooShort := isNew && old.Sample.Lines() == 1 && !old.Is(ledger.Emptied)
		if old.Is(ledger.Opaque) || tooShort || a.shareOf(old.Sample) > fairPart {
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

// sources returns a few files that a may have been made from, the likeliest first. It also sets a.equals.
func (c *Catalog) sources(a *arrival, v verdict) (sources []*ledger.File) {
	if v.same != nil && v.same.Content == a.Content {
		return nil
	}
	found := append(c.index.alike(a, c.ledger.Files), v.nameOwner)
	found = slices.DeleteFunc(found, func(f *ledger.File) bool { return !a.canComeFrom(f, v) })
	likelihood := func(f *ledger.File) (n int) { // each clue outweighs all that follow it
		isEqual := f.Content == a.Content || f.Is(ledger.Adopted) && f.Content.CRC == a.viewSum
		for _, clue := range []bool{isEqual, a.hasDateOf(f), f == v.nameOwner, !a.hasFormOf(f), !f.Is(ledger.Former)} {
			n *= 2
			if clue {
				n++
			}
		}
		return n
	}
	distance := func(f *ledger.File) time.Duration { return time.Duration(f.Counted - a.Version.Modified).Abs() }
	slices.SortFunc(found, func(f, g *ledger.File) int {
		return cmp.Or(likelihood(g)-likelihood(f), cmp.Compare(g.Content.Length, f.Content.Length), cmp.Compare(distance(f), distance(g)))
	})
	const maxPresent = 6 // each file that seems to be there takes a look at the disk
	present := 0
	a.equals = 0
	for _, f := range slices.Compact(found) {
		if f.Content == a.Content && !f.Is(ledger.Former) {
			a.equals++
		}
		if f.Present() && !f.Is(ledger.Adopted) {
			present++
		}
		if !f.Present() || present <= maxPresent {
			sources = append(sources, f)
		}
	}
	return sources
}

// canComeFrom reports whether f, which may be nil, could explain more of a than the verdict does so far.
func (a *arrival) canComeFrom(f *ledger.File, v verdict) bool {
	switch {
	case !isHereOrRecent(f) || f == v.inodeOwner:
		return false
	case f.Is(ledger.Adopted) && f.Is(ledger.Opaque): // of version 1, which went by names
		return f == v.nameOwner || v.nameOwner == nil
	case f.Is(ledger.Former) && (f.Name == a.Name || v.inodeOwner != nil && f.Origin == v.inodeOwner.ID):
		return false // going back to it is one more edit
	}
	return v.same == nil || v.same.Content.Length == 0 || f.Content.Length > v.same.Content.Length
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
	case f.Is(ledger.Adopted):
		return c.hasCountsOf(a, f, fate)
	case a.Content.Length < f.Content.Length:
		return fate == emptied && a.Name != f.Name && a.Content.Anchor == f.Content.Anchor && a.shareOf(f.Sample) > nearlyAll
	}
	return a.continues(f)
}

// hasCountsOf stands in for the content of an adopted file, of which only the counts are known. The arrival must have all
// of those. It must also be as old as they are, or be f unchanged, or come as another file takes the name of f.
func (c *Catalog) hasCountsOf(a *arrival, f *ledger.File, fate fate) bool {
	steps, err := c.ledger.Steps(f)
	more, lacking := ledger.Split(ledger.Delta(steps, a.counts))
	asOld := min(a.Identity.Birth, a.Version.Modified) <= f.Counted
	unchanged := len(more) == 0 && (a.Name == f.Name || a.Is(ledger.Packed))
	_, nameErr := os.Lstat(c.inputPath(f))
	rotated := fate != kept && nameErr == nil && a.Name != f.Name
	return err == nil && len(lacking) == 0 && (asOld || unchanged || rotated)
}

// mayBeEqualByChance reports whether a, which has the content of f, may be another file all the same,
// as among equal messages or equal days of a log.
func (a *arrival) mayBeEqualByChance(f *ledger.File, fate fate) bool {
	switch {
	case fate == emptied || f.Content != a.Content || a.Is(ledger.Packed) && !f.Is(ledger.Packed):
		return false // it is the copy that was made first, or f continued, or f compressed
	case fate == deleted && a.hasFormOf(f) && (a.cameBefore(f) || a.cameAfter(f)):
		return true // a copy would have been made while f was there
	}
	thirdIsEqual := a.equals > 1 || a.equals == 1 && f.Is(ledger.Former)
	return thirdIsEqual && !a.hasDateOf(f)
}

// cameBefore reports whether a was there before f was first counted, or last found to have moved to another inode.
func (a *arrival) cameBefore(f *ledger.File) bool {
	came := a.file.Noticed.UnixNano()
	if a.Identity.Birth != 0 { // so the system keeps dates that no program can set
		came = min(came, a.Version.Changed+int64(dirwatch.FileClockTick))
	}
	return came < max(f.FirstCounted(), f.Moved)
}

// cameAfter reports whether a is known to have been made after f left: it has the name or
// the inode that f freed, or events came in that order, or its date is later.
func (a *arrival) cameAfter(f *ledger.File) bool {
	vacated := a.file.Vacated(f.Name)
	left := cmp.Or(vacated, f.Gone)
	madeLater := a.Identity.Inode == f.Identity.Inode || vacated > f.Version.Changed && a.file.Created > vacated
	return a.Name == f.Name || madeLater && !a.hasDateOf(f) || left > f.Version.Changed && a.Version.Modified > left
}

// predecessors returns the files of which a would be the next version, if it is an edit.
func (c *Catalog) predecessors(a *arrival, v verdict, isNew bool) []*ledger.File {
	var found []*ledger.File
	if isNew && a.Version.Size > 0 {
		found = append(found, v.inodeOwner)
		f := c.index.at(outdir.Slot(a.file.RenamedFrom))
		if f != nil && f.Present() && f.Version.Changed <= a.Version.Changed && !f.Identity.IsAt(c.inputPath(f)) {
			found = append(found, f) // it was saved by an editor, and renamed before it was seen
		}
		if v.nameOwner != nil && v.nameOwner.Version.Size == 0 {
			found = append(found, c.index.emptied[a.Name]) // it is being written again, by a slow program
		}
	}
	// A known file takes a name as an edit only where events show it renamed over the old one, as a draft is.
	if (v.same == nil && a.Version.Size > 0 || v.same == v.inodeOwner && a.file.Replaces) && v.nameOwner != nil && v.nameOwner.Present() {
		found = append(found, v.nameOwner)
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
