package catalog

import (
	"os"
	"path"
	"path/filepath"

	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// isLaterLog reports whether the names show r to be another stretch of the log
// that old is of, however equal they are. Rotation never lowers a number or changes a date.
func isLaterLog(r, old *record) bool {
	if stem(r.name) == stem(old.name) || !isRotationOf(old.name, r.name) {
		return false
	}
	if !isRotationOf(r.name, old.name) {
		return r.compression == 0 && r.name == liveLog(old.name)
	}
	n, oldN := rotationNumber(r.name), rotationNumber(old.name)
	areDates := n < 0 && oldN < 0 && path.Base(stem(r.name)) != path.Base(stem(old.name))
	return areDates || n >= 0 && n < oldN
}

// isMirroredRotation reports whether r is old under a higher number, as rsync or scp brings a rotated log again.
func isMirroredRotation(r, old *record) bool {
	n := rotationNumber(old.name)
	return n >= 0 && n < rotationNumber(r.name) && liveLog(r.name) == liveLog(old.name) &&
		r.content == old.content && !wasWrittenLater(r, old)
}

// wasWrittenLater reports whether r keeps the date of its source, as after gzip or "rsync -a", and that is later than old's.
func wasWrittenLater(r, old *record) bool {
	return old.version.Modified < r.version.Modified && r.version.Modified < r.identity.Birth
}

// isRotatedIn reports whether a, which was never seen, took the name of the
// occupant by a rotation that nobody watched, and so is no edit of it. c is locked.
func (c *Catalog) isRotatedIn(a *arrival, occupant *record) bool {
	if rotationNumber(a.name) < 0 || a.replaces || occupant.identity == (filestate.Identity{}) {
		return false
	}
	if a.print.StartsWith(occupant.content) && !wasWrittenLater(&a.record, occupant) {
		return false // it may have been copied in again
	}
	log := liveLog(a.name)
	aboveOldDir := path.Join(path.Dir(path.Dir(log)), path.Base(log))
	return c.wasRestarted(log, a, occupant) || aboveOldDir != log && c.wasRestarted(aboveOldDir, a, occupant)
}

// wasRestarted reports whether the log of this name was made anew since the
// occupant was counted, or may have been emptied since a was written.
func (c *Catalog) wasRestarted(log string, a *arrival, occupant *record) bool {
	file := filepath.Join(c.dir.Watched(), filepath.FromSlash(log))
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if id, err := filestate.IdentityAt(file); err == nil && id.Birth > max(occupant.counted, occupant.version.Changed) {
		return true
	}
	if filestate.VersionOf(info).Changed < a.version.Modified {
		return false
	}
	r := c.records.at(outdir.Slot(log))
	if r == nil || r.content.Length == 0 || r.last > a.version.Changed { // last is when it was last found rewritten
		return true
	}
	onlyGrew, _ := c.stillHolds(r)
	return !onlyGrew
}
