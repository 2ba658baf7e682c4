package catalog

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

const (
	// fewLines is how many lines it takes to tell by them whether content is a file's next version, or a copy of it.
	fewLines = 8
	// fairPart is the share of a file's lines that an edit keeps.
	fairPart = 1.0 / 3
)

// A verdict says which known file an arrival is.
type verdict struct {
	same   *ledger.File // nil if it is another file
	edited bool
	// original is a file that it is a copy of, and that is still there. They become one if that turns out to be leaving.
	original *ledger.File
	// own had its place on the disk, and holder its name. Either may be nil, or the same.
	own, holder *ledger.File
}

// identify applies the three rules of identity. None depends on what a name looks like. c is locked.
func (c *Catalog) identify(a *arrival) verdict {
	v := verdict{own: c.sameOnDisk(a), holder: c.index.at(a.Slot)}

	// 1. The same file on disk, or content that equals or continues that of a file
	// which has just left or been emptied, is the same file. Only the new bytes add.
	v.same, v.original = c.continued(a, v.own, v.holder)

	// 2. New content under the same name is an edit, and replaces the old, if it keeps a fair
	// part of the old one's lines. So it is if the old one was a document, or too short to tell.
	for _, old := range c.predecessors(a, v) {
		if a.Version.Size > 0 && (old.Is(ledger.Opaque) && !old.Is(ledger.Overwritten) || a.keepsLinesOf(old)) {
			v.same, v.edited = old, true
			break
		}
	}

	// 3. Anything else is another file, and erases nothing.
	return v
}

// sameOnDisk returns the known file that has the inode of a. One that is still under another name is a hard link.
func (c *Catalog) sameOnDisk(a *arrival) *ledger.File {
	if holder := c.index.at(a.Slot); holder != nil && holder.Present() && holder.Identity == a.Identity {
		return holder
	}
	for f := range c.index.withIdentity(a.Identity) {
		// With no birth time, the inode may have been a deleted file's.
		reused := a.Identity.Birth == 0 && !f.Version.SameButForChangeTime(a.Version) && (f.Content == a.Content || !a.continues(f))
		undone := f.Is(ledger.Former) && f.Name == a.Name // which is one more edit
		if !reused && !undone && (!f.Present() || !f.Identity.IsAt(c.inputPath(f))) {
			return f
		}
	}
	return nil
}

// continued returns the file with the longest content that a continues, of those that are not where they were.
// It also returns a file with more of a's content than that, which is still there.
func (c *Catalog) continued(a *arrival, own, holder *ledger.File) (same, original *ledger.File) {
	longest := int64(0)
	if own != nil && a.continues(own) {
		same, longest = own, own.Content.Length
	} else if holder != nil && holder.Present() && a.continues(holder) && (own == nil || holder.Is(ledger.Adopted)) {
		same, longest = holder, holder.Content.Length
	}
	const maxLooks = 6 // at the disk
	looks := 0
	for _, f := range c.alike(a, longest) {
		undone := f.Is(ledger.Former) && (f.Name == a.Name || own != nil && f.Origin == own.ID || holder != nil && f.Origin == holder.ID)
		if f == own || undone {
			continue
		}
		state := deleted
		if f.Is(ledger.Overwritten) {
			state = overwritten
		}
		if f.Present() {
			if looks++; looks > maxLooks {
				continue
			}
			state = c.lookAt(f)
		}
		switch {
		case state == unchanged || state == grown:
			if original == nil && c.index.copyOf[f.ID] == nil && c.isCopyOf(a, f, state) {
				original = f
			}
		case c.mayBeMadeFrom(a, f, state) && (a.continues(f) || state == overwritten && a.isMostOf(f)):
			return f, nil
		}
	}
	if same == nil && a.view != nil && !a.Is(ledger.Opaque) { // an adopted result is known only by its counts
		for f := range c.index.byContent.get(adoptedKey(viewSum(a.view)), 1) {
			return f, nil
		}
	}
	return same, original
}

// isCopyOf reports whether a is what f, which is still there, holds or has held.
func (c *Catalog) isCopyOf(a *arrival, f *ledger.File, state fate) bool {
	if a.Content.Length < f.Content.Length {
		return !f.Is(ledger.Opaque|ledger.Packed) && a.Content.Anchor == f.Content.Anchor && c.startsWith(f, a.Content)
	}
	return f.Content == a.Content || state == grown && a.continues(f)
}

// alike returns the files of more than some length whose content a may continue, the likeliest first.
func (c *Catalog) alike(a *arrival, longerThan int64) (found []*ledger.File) {
	if a.Content.Length <= longerThan {
		return nil
	}
	for _, sum := range append([]uint64{a.Content.CRC}, a.print.Anchors()...) {
		for kind := range 4 {
			packed, present, most := kind&1 != 0, kind&2 != 0, maxAlike
			if present && packed == a.Is(ledger.Packed) {
				most = 1 // many of these are a flood of like files, and each costs a look at the disk
			}
			for f := range c.index.byContent.get(contentKey(sum, packed, present), most) {
				differs := f.Content.Length == a.Content.Length && f.Content != a.Content
				if f.Content.Length > longerThan && !differs {
					found = append(found, f)
				}
			}
		}
	}
	likelihood := func(f *ledger.File) (n int) {
		for _, clue := range []bool{f.Content == a.Content, !f.Present(), f.Is(ledger.Packed) != a.Is(ledger.Packed)} {
			if n *= 2; clue {
				n++
			}
		}
		return n
	}
	slices.SortFunc(found, func(f, g *ledger.File) int {
		return cmp.Or(likelihood(g)-likelihood(f), cmp.Compare(g.Content.Length, f.Content.Length), cmp.Compare(f.ID, g.ID))
	})
	return slices.Compact(found)
}

// A fate is what has become of a file since it was counted.
type fate int

const (
	unchanged fate = iota
	grown
	overwritten // its name has other content
	deleted     // its name is free, or was for a while
)

func (c *Catalog) lookAt(f *ledger.File) fate {
	info, err := os.Lstat(c.inputPath(f))
	switch {
	case err != nil:
		return deleted
	case filestate.VersionOf(info) == f.Version:
		return unchanged
	case !f.Identity.IsAt(c.inputPath(f)):
		return overwritten
	case f.Is(ledger.Packed):
		return unchanged // as far as can be told without unpacking it
	}
	if info.Size() >= f.Content.Length && c.startsWith(f, f.Content) {
		return grown
	}
	return overwritten
}

// startsWith reports whether the file under the name of f starts as some content does.
func (c *Catalog) startsWith(f *ledger.File, content fingerprint.Sum) bool {
	file, err := filestate.Open(c.inputPath(f))
	if err != nil {
		return false
	}
	defer file.Close()
	return content.SharesHead(file)
}

// predecessors returns the files of which a would be the next version, if it is an edit.
func (c *Catalog) predecessors(a *arrival, v verdict) (found []*ledger.File) {
	add := func(f *ledger.File) {
		if f != nil && f.Present() && f != v.same {
			found = append(found, f)
		}
	}
	if v.same != nil && v.same.Version.Size > 0 {
		// It was counted under another name, and renamed over the old one: as a draft is, but also a log in a rotation.
		isShortLog := v.holder != nil && v.holder.Is(ledger.Opaque) && v.holder.Is(ledger.PlainText|ledger.Packed) && v.holder.Sample.Lines() > 1
		if v.same == v.own && a.replaces && (!isShortLog || a.Content != v.holder.Content && a.keepsLinesOf(v.holder)) {
			add(v.holder)
		}
		return found
	}
	if v.own != nil && v.own != v.same && !v.own.Is(ledger.Former) {
		found = append(found, v.own)
	}
	if f := c.index.at(outdir.Slot(a.renamedFrom)); f != nil && f.Version.Changed <= a.Version.Changed && !f.Identity.IsAt(c.inputPath(f)) {
		add(f) // it was saved by an editor, and renamed before it was seen
	}
	if v.same == nil {
		add(v.holder)
	}
	if f := c.index.overwritten[a.Name]; f != nil && !f.Is(ledger.Opaque) && v.holder != nil && v.holder.Version.Size == 0 {
		found = append(found, f) // it was emptied, and is being written again
	}
	return found
}

// continues reports whether a is f as it was, or with more at its end.
func (a *arrival) continues(f *ledger.File) bool {
	switch {
	case f.Is(ledger.Adopted):
		return a.Name == f.Name && a.covers(f)
	case f.Content.Length == 0:
		return f.Identity == a.Identity && (f.Version.Size == 0 || f.Version.SameButForChangeTime(a.Version))
	}
	return a.print.StartsWith(f.Content)
}

// mayBeMadeFrom reports whether equal content would show that a was made from f, which has left.
// A name that was freed and taken again has another file. A busy spool has many equal short files
// that come and go, so while watching those take another sign: of compression, of rotation, or of a move that kept the date.
func (c *Catalog) mayBeMadeFrom(a *arrival, f *ledger.File, state fate) bool {
	short := f.Sample.Lines() < fewLines && f.Content.Length < 4<<10
	switch {
	case f.Is(ledger.Packed) != a.Is(ledger.Packed), a.Is(ledger.Packed) && f.Version.Size != a.Version.Size:
		return true
	case f.Name == a.Name:
		return state == overwritten && !short
	}
	madeLater := a.Version.Changed > f.Version.Changed || a.Identity.Birth == 0 // files that are made together have one date too
	opened := c.opened.UnixNano()
	betweenRuns := f.Counted < opened && f.Gone >= opened && a.Version.Changed <= opened
	return !short || state == overwritten || betweenRuns || madeLater && f.Version.Modified == a.Version.Modified
}

// isMostOf reports whether a is f but for its last lines, as when a log was copied a moment before it was emptied.
func (a *arrival) isMostOf(f *ledger.File) bool {
	return a.Name != f.Name && a.Content.Length < f.Content.Length && a.Content.Anchor == f.Content.Anchor &&
		!f.Is(ledger.Opaque) && a.shareOf(f.Sample) > 0.8
}

func (a *arrival) keepsLinesOf(f *ledger.File) bool { return a.shareOf(f.Sample) >= fairPart }

// shareOf returns the share of the sampled lines that a has. It is 0 until study has found that out.
func (a *arrival) shareOf(sample fingerprint.Sample) float64 {
	share, found := a.shares[sample]
	if !found && sample != "" {
		a.questions = append(a.questions, sample)
	}
	return share
}

// covers reports whether a can be the file of an adopted result: it has all its counts, and was there to be counted.
func (a *arrival) covers(f *ledger.File) bool {
	steps, err := a.stepsOf(f)
	if err != nil || a.counts == nil {
		return false
	}
	added, removed := ledger.Split(ledger.Delta(steps, a.counts))
	return len(removed) == 0 && (len(added) == 0 || a.Identity.Birth < f.Counted+int64(time.Second))
}
