package catalog

import (
	"cmp"
	"os"
	"slices"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// An arrival is a version of a file that has been counted, and is to be saved.
type arrival struct {
	record      // as far as the file itself tells
	print       *fingerprint.Print
	replaces    bool   // events showed it take its name from a file that had not left
	renamedFrom string // events showed it, or the version before, under this name
	counts      map[string]int
	lines       []byte
}

// A match is a known version that an arrival may be, or be a copy of.
type match struct {
	*record
	holder *record // the record in the index: another, if the match is a former version
	stays  bool    // its file is still there with that content
}

func (m match) isFormer() bool { return m.record != m.holder }

// A verdict says which known files an arrival is.
type verdict struct {
	self     match   // the file that it continues, if any
	source   match   // a file that it was compressed, decompressed or rotated from
	replaced *record // another file, of which it is now the last content
	evicted  *record // a file that had its name, and goes on counting
}

// identify applies the rule. c is locked.
func (c *Catalog) identify(a *arrival) (v verdict) {
	occupant := c.records.at(a.slot)
	self, isLink := c.findByIdentity(a, occupant)
	if v.self = self; !isLink && (self.record == nil || self.flags&provisional != 0) {
		v.source = c.findByContent(a, self.holder, occupant)
	}
	if v.self.record == nil && v.source.record != nil && !v.source.stays {
		v.self = v.source
	}
	if v.self.record == nil && !isLink {
		v.self = c.findByFormerName(a)
	}
	switch moved := v.self.record != nil; {
	case occupant == nil || occupant == v.self.holder || occupant == v.source.holder && !v.source.stays:
	case occupant.gone(), !moved && c.isRotatedIn(a, occupant):
		v.evicted = occupant
	case !moved:
		v.self = match{record: occupant, holder: occupant} // as when an editor saves it
	case occupant.identity == filestate.Identity{}, a.replaces && !isRotationOf(a.name, v.self.name):
		v.replaced = occupant
	default:
		v.evicted = occupant
	}
	return v
}

// versionsOf returns r and its former version. That of the occupant is left
// out: whatever brings it back under the same name is one more edit.
func versionsOf(r, occupant *record) []match {
	if former := r.extras().former; former != nil && r != occupant {
		return []match{{record: r, holder: r}, {record: former, holder: r}}
	}
	return []match{{record: r, holder: r}}
}

// findByIdentity returns the record of the very file, under this name or one
// that it has left. If the file has another name still, it is a hard link.
func (c *Catalog) findByIdentity(a *arrival, occupant *record) (self match, isLink bool) {
	if a.identity == (filestate.Identity{}) {
		return match{}, false
	}
	if occupant != nil && occupant.identity == a.identity && (!occupant.gone() || a.isSameFile(occupant)) {
		return match{record: occupant, holder: occupant}, false
	}
	for r := range c.records.withIdentity(a.identity) {
		for _, m := range versionsOf(r, occupant) {
			switch {
			case !a.isSameFile(m.record), m.isFormer() && m.identity == r.identity:
			case m.isFormer() || c.hasLeft(r):
				return m, false
			default:
				isLink = true
			}
		}
	}
	return match{}, isLink
}

// findByFormerName knows a file that an editor replaced, and that was renamed before it was seen again.
func (c *Catalog) findByFormerName(a *arrival) match {
	if a.renamedFrom == "" {
		return match{}
	}
	r := c.records.at(outdir.Slot(a.renamedFrom))
	if r == nil || r.version.Changed > a.version.Changed || !c.hasLeft(r) {
		return match{}
	}
	return match{record: r, holder: r}
}

// isSameFile asks for more than the identity where that may be a deleted file's inode, used again.
func (a *arrival) isSameFile(r *record) bool {
	return r.identity == a.identity && (a.identity.Birth != 0 || r.version.SameButForChangeTime(a.version) ||
		a.content != r.content && a.print.StartsWith(r.content))
}

// findByContent returns the likeliest file that a was made from, if there is one.
func (c *Catalog) findByContent(a *arrival, own, occupant *record) match {
	if a.content.Length == 0 {
		return match{}
	}
	pick := func(records []*record, fits func(fingerprint.Sum) bool) match {
		var found []match
		for _, r := range records {
			for _, m := range versionsOf(r, occupant) {
				if r != own && c.mayBeSource(m, a) && fits(m.content) {
					found = append(found, m)
				}
			}
		}
		return c.likeliest(a, found)
	}
	found := c.namesakes(&a.record)
	alike := c.records.appendWithSum(found, a.content.CRC, a.compression)
	if a.compression == 0 && rotationNumber(a.name) > 0 {
		alike = c.records.appendPlain(alike, a.content.CRC)
	}
	same := pick(alike, func(s fingerprint.Sum) bool { return s == a.content })
	if isFollowedLog := own != nil && a.compression == 0; same.record != nil || isFollowedLog {
		return same
	}
	for _, anchor := range a.print.Anchors() { // it may have grown since it was counted
		found = c.records.appendWithSum(found, anchor, a.compression)
	}
	return pick(found, a.print.StartsWith)
}

// likeliest chooses among the versions whose content a starts with.
func (c *Catalog) likeliest(a *arrival, found []match) (best match) {
	likelier := func(m, n match) int {
		return cmp.Or(
			cmp.Compare(n.content.Length, m.content.Length),
			trueFirst(stem(m.name) == stem(a.name), stem(n.name) == stem(a.name)),
			trueFirst(!m.stays, !n.stays),
			trueFirst(related(m.name, a.name), related(n.name, a.name)),
			cmp.Compare(n.counted, m.counted),
			trueFirst(!m.isFormer(), !n.isFormer()))
	}
	for i, m := range found {
		found[i].stays = !m.isFormer() && !m.gone()
	}
	slices.SortFunc(found, likelier)
	const maxLooks = 8 // at the disk
	for _, m := range found[:min(len(found), maxLooks)] {
		if m.stays {
			var unchanged bool
			m.stays, unchanged = c.stillHolds(m.record)
			// A file that stays as it was is no source of a longer one, nor of a plain copy.
			if m.stays && (unchanged && m.content != a.content || m.compression == a.compression) {
				continue
			}
		}
		if best.record == nil || likelier(m, best) < 0 {
			best = m
		}
	}
	return best
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// namesakes returns the records under the names that r would have had before it was compressed or rotated.
func (c *Catalog) namesakes(r *record) (found []*record) {
	add := func(name string) {
		if other := c.records.at(outdir.Slot(name)); other != nil {
			found = append(found, other)
		}
	}
	if add(liveLog(r.name)); r.compression != 0 || c.records.compressed > 0 {
		for _, format := range compressions {
			add(stem(r.name) + format.suffix)
		}
	}
	return found
}

// mayBeSource reports whether, given the right content, a could have been made from m.
// Two files that are stored alike are two files, however equal, unless their names or dates link them.
func (c *Catalog) mayBeSource(m match, a *arrival) bool {
	leftLongAgo := !m.isFormer() && m.gone() && m.goneAt < c.caughtUp
	switch {
	case m.content.Length == 0 || a.content.Length == 0:
		return false
	case m.compression == a.compression:
		isCopiedLog := a.compression == 0 && m.name == liveLog(a.name) && m.name != a.name
		return !leftLongAgo && (isCopiedLog || isMirroredRotation(&a.record, m.record) || isCompressedAgain(&a.record, m.record))
	case leftLongAgo:
		return stem(m.name) == stem(a.name) || isRotationOf(a.name, m.name) && a.compression != 0 && m.name == liveLog(m.name)
	}
	return !isLaterLog(&a.record, m.record)
}

// isCompressedAgain reports whether r is old, decompressed and compressed since it was counted, which keeps its date.
func isCompressedAgain(r, old *record) bool {
	return r.compression != 0 && r.content == old.content && r.version.Modified == old.version.Modified &&
		r.identity.Birth > old.counted && !isLaterLog(r, old)
}

// stillHolds reports whether the file of r is in its place and starts with the
// content that was counted, which a log that was copied and truncated does not.
func (c *Catalog) stillHolds(r *record) (holds, unchanged bool) {
	if c.hasLeft(r) {
		return false, false
	}
	info, err := os.Lstat(c.inputPath(r))
	if err != nil || filestate.VersionOf(info) == r.version || r.compression != 0 {
		return err == nil, true
	}
	f, err := filestate.Open(c.inputPath(r))
	if err != nil {
		return true, false
	}
	defer f.Close()
	return info.Size() >= r.content.Length && r.content.SharesHead(f), false
}

// findSurvivor returns the record of another name or another compression of
// the file r, which has left. From now on that one alone counts.
func (c *Catalog) findSurvivor(r *record) *record {
	for other := range c.records.withIdentity(r.identity) {
		// With no birth time, the inode may have gone to a new file since r was deleted.
		isLink := r.identity.Birth != 0 || other.version.SameButForChangeTime(r.version) || other.flags&linked != 0 || r.flags&linked != 0
		if other != r && other.identity == r.identity && isLink && !other.gone() {
			return other
		}
	}
	if r.content.Length == 0 {
		return nil
	}
	var survivor *record
	for _, other := range c.records.appendWithSum(c.namesakes(r), r.content.CRC, r.compression) {
		if other.compression == r.compression || other.gone() || isLaterLog(other, r) {
			continue
		}
		x, same := other.extras(), other.content == r.content
		switch {
		case same && stem(other.name) == stem(r.name), x.origin == r.identity && (same || x.originContent == r.content):
			return other
		case same && other.flags&derived == 0 && other.version.Changed >= r.version.Changed:
			survivor = other
		}
	}
	return survivor
}
