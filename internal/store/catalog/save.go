package catalog

import (
	"errors"
	"hash/crc32"
	"hash/maphash"
	"io/fs"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// A reprinter writes the content of the file in hand to a new fingerprint, and reports whether it could.
type reprinter func(*fingerprint.Print) bool

// save makes a the result of f. If cause is set, the counts are of the part that could be read.
func (c *Catalog) save(f *dirwatch.File, a *arrival, cause error, reprint reprinter) (err error) {
	a.name, a.slot, a.identity, a.version = f.Name, outdir.Slot(f.Name), f.Identity, filestate.VersionOf(f.Info)
	a.content, a.release, a.replaces, a.renamedFrom = a.print.Sum, c.release, f.Replaces, f.RenamedFrom
	a.flags.set(provisional, f.Growing() || a.content.Length == 0)
	a.flags.set(linked, f.Linked())
	a.flags.set(noResult, cause != nil && len(a.counts) == 0)
	if cause != nil {
		a.setExtras(rare{cause: summary(cause)})
	}
	if a.counts == nil {
		a.counts = map[string]int{}
	}
	if a.lines, err = outdir.FormatResult(c.opts.Sorted(a.counts), len(a.counts)); err != nil {
		return err
	}
	a.resultCRC = crc32.ChecksumIEEE(a.lines)
	end := c.dir.BeginSave()
	staged, err := c.stageResult(a)
	var saved *Saved
	if err == nil {
		saved, err = c.commit(f, a, staged, reprint)
	}
	end()
	if staged != "" && (err != nil || saved == nil) {
		_ = c.dir.Remove(staged) // the next start removes it otherwise
	}
	if c.reloaded.Swap(false) {
		f.RedoAll()
	}
	if saved != nil && saved.Counts != nil && c.opts.OnSave != nil {
		saved.Err = cause
		c.opts.OnSave(*saved)
	}
	return c.writeError(a.slot, err)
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

// stageResult writes the result with c unlocked, so that many saves share their wait for the disk.
func (c *Catalog) stageResult(a *arrival) (name string, err error) {
	if a.flags&noResult != 0 {
		return "", nil
	}
	staged, err := c.dir.Stage(a.lines, outdir.SyncedTogether)
	if errors.Is(err, fs.ErrNotExist) { // the folder has been deleted
		c.mu.Lock()
		err = c.ready()
		c.mu.Unlock()
		if err == nil {
			staged, err = c.dir.Stage(a.lines, outdir.SyncedTogether)
		}
	}
	if err == nil {
		a.resultStamp = stampOf(staged.Info)
	}
	return staged.Name, err
}

// commit returns nil if it had no use for the staged result, and a Saved with no counts if there is no news.
func (c *Catalog) commit(f *dirwatch.File, a *arrival, staged string, reprint reprinter) (*Saved, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	const maxReprints = 3
	for reprints := 0; ; reprints++ {
		if err := c.stillReady(); err != nil {
			return nil, err
		}
		if c.savedUnderLaterName(f) {
			return nil, nil
		}
		v := c.identify(a)
		how := a.editOf(v.self.record)
		again := a.print.Wanted()
		if again == nil || reprints == maxReprints {
			return c.carryOut(a, v, how, staged)
		}
		c.mu.Unlock()
		ok := reprint(again)
		c.mu.Lock()
		if ok && again.Sum == a.content {
			a.print = again
		} else {
			reprints = maxReprints - 1
		}
	}
}

// savedUnderLaterName reports whether f has been renamed since it was opened, and saved again.
func (c *Catalog) savedUnderLaterName(f *dirwatch.File) bool {
	for r := range c.records.withIdentity(f.Identity) {
		if r.identity == f.Identity && r.name != f.Name && !c.hasLeft(r) {
			return !f.InPlace()
		}
	}
	return false
}

// editOf returns how a differs from the version r, which may be nil.
func (a *arrival) editOf(r *record) edit {
	switch {
	case r == nil:
		return rewritten
	case r.content.Length == 0 && r.identity == a.identity && r.version.SameButForChangeTime(a.version):
		return sameContent
	case !a.print.StartsWith(r.content):
		return rewritten
	case r.content == a.content:
		return sameContent
	}
	return grown
}

// learnHosts returns the hosts that were never seen before, in order. c is locked.
func (c *Catalog) learnHosts(counts map[string]int) (fresh []string) {
	if c.known == nil {
		return nil
	}
	for host := range counts {
		key := maphash.String(c.seed, host)
		if _, found := c.known[key]; !found {
			c.known[key], fresh = struct{}{}, append(fresh, host)
		}
	}
	slices.Sort(fresh)
	return fresh
}
