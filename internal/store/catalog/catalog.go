// Package catalog remembers which file each result in a results folder is of,
// so that every file that ever arrived counts once, at its last content.
//
// Each result has a record: the file's name, its identity on the disk and a
// fingerprint of its content, seen through compression. A file that is saved is
// first matched against the records (identify.go). The change that follows is
// written to a journal with the renames that carry it out, and only then made.
// So after a crash the last change can be finished, and no other needs it.
//
// The .out files are the truth about counts. A result with no record is adopted,
// and a record whose result is not as it was written is counted again.
package catalog

import (
	"errors"
	"fmt"
	"hash/crc32"
	"hash/maphash"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// Options say how to open a Catalog.
type Options struct {
	outdir.Options
	// Release names the counting rules of this release, whatever the options.
	Release string
	// Sorted gives the order of a result's lines.
	Sorted func(map[string]int) iter.Seq2[string, int]
	// OnSave, if set, is told of each save. FindNew makes it told of the hosts never seen before.
	OnSave  func(Saved)
	FindNew bool
}

// Saved describes one save.
type Saved struct {
	Time   time.Time
	Name   string
	Counts map[string]int
	New    []string
	Err    error
}

// A Catalog is an open results folder. It is safe for concurrent use.
type Catalog struct {
	opts    Options
	dir     *outdir.Dir
	release rules
	seed    maphash.Seed

	wanted   atomic.Uint32 // the rules that make a result current; 0 until they are known
	reloaded atomic.Bool   // the folder was changed by someone else, and no watch has heard of it

	// The records change with both locks held, so that a look at them under view need not wait for the disk.
	view    sync.RWMutex
	records index

	mu        sync.Mutex // "c is locked" means this one
	closed    bool
	journal   journal
	lastID    int64
	caughtUp  int64     // all that happened before this time has been saved
	checkedAt time.Time // when the folder was last found ready
	logs      logCache
	known     map[uint64]struct{} // a hash of every host ever seen, if FindNew
}

// rules is a hash of the name of a way of counting. It is 0 for counts that the caller made.
type rules uint32

func rulesOf(name string) rules { return rules(max(crc32.ChecksumIEEE([]byte(name)), 1)) }

// A WriteError is a failure to write the results folder, which is no fault of the file in hand.
type WriteError struct {
	Path string
	Err  error
}

func (e *WriteError) Error() string { return fmt.Sprintf("saving %s: %v", e.Path, e.Err) }

func (e *WriteError) Unwrap() error { return e.Err }

// writeError names the result, since a staged file's name means nothing to the user.
func (c *Catalog) writeError(slot string, err error) error {
	switch cause := err.(type) { //nolint:errorlint // only a bare one has nothing else to say
	case nil:
		return nil
	case *fs.PathError:
		err = cause.Err
	case *os.LinkError:
		err = cause.Err
	}
	if errors.Is(err, fs.ErrClosed) {
		return err
	}
	return &WriteError{c.dir.Join(outdir.ResultName(slot)), err}
}

// Open opens the folder out, or the default one if out is "", for the results of watched.
func Open(out, watched string, opts Options) (*Catalog, error) {
	dir, err := outdir.Open(out, watched, opts.Options)
	if err != nil {
		return nil, err
	}
	c := &Catalog{opts: opts, dir: dir, release: rulesOf(opts.Release), seed: maphash.MakeSeed()}
	if err = c.load(); err == nil {
		err = dir.RemoveStaged()
	}
	if err == nil && opts.FindNew {
		err = c.loadKnownHosts()
	}
	if err != nil {
		return nil, errors.Join(err, c.journal.close(), dir.Close())
	}
	return c, nil
}

// Path returns where the folder is.
func (c *Catalog) Path() string { return c.dir.Path() }

// Close notes which files have left, and lets another process write the folder.
func (c *Catalog) Close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	if c.journal.intact() {
		err = c.sweep()
	}
	c.closed = true
	return errors.Join(err, c.journal.close(), c.dir.Close())
}

// Want makes current only the results that were counted by the named rules.
func (c *Catalog) Want(name string) { c.wanted.Store(uint32(rulesOf(name))) }

// Current reports whether the saved result is of this very version of f.
func (c *Catalog) Current(f *dirwatch.File) bool {
	f.Observe(c)
	c.view.RLock()
	r, wanted := c.records.at(outdir.Slot(f.Name)), rules(c.wanted.Load())
	c.view.RUnlock()
	return c.isCurrent(r, f) && (wanted == 0 || r.rules == wanted) && c.resultIntact(r)
}

func (c *Catalog) isCurrent(r *record, f *dirwatch.File) bool {
	return c.isComplete(r) && !r.gone() && r.flags&unchecked == 0 &&
		r.identity == f.Identity && r.version == filestate.VersionOf(f.Info)
}

// isComplete reports whether r is of a whole file, counted by this release.
func (c *Catalog) isComplete(r *record) bool {
	return r != nil && r.release == c.release && r.problem() == ""
}

// resultIntact reports whether the result of r is there as it was written.
func (c *Catalog) resultIntact(r *record) bool {
	info, err := os.Lstat(c.dir.Join(outdir.ResultName(r.slot)))
	return err == nil && stampOf(info) == r.resultStamp
}

// inputPath returns where the file of r was last seen.
func (c *Catalog) inputPath(r *record) string {
	return filepath.Join(c.dir.Watched(), filepath.FromSlash(r.name))
}

// hasLeft reports whether the file of r no longer has its name.
func (c *Catalog) hasLeft(r *record) bool { return r.gone() || !r.identity.IsAt(c.inputPath(r)) }

// ready makes sure that the folder can be written, and is as c knows it. c is locked.
func (c *Catalog) ready() error {
	if c.closed {
		return fs.ErrClosed
	}
	c.checkedAt = time.Time{}
	if err := c.dir.Hold(); err != nil {
		return err
	}
	if !c.journal.intact() {
		c.reloaded.Store(true)
		return c.load()
	}
	c.checkedAt = time.Now()
	return nil
}

// stillReady is ready, but for a burst of saves, which share one check.
func (c *Catalog) stillReady() error {
	if !c.closed && time.Since(c.checkedAt) < time.Millisecond {
		return nil
	}
	return c.ready()
}

// apply writes ch to the journal, and carries it out. If it fails, nothing has changed. c is locked.
func (c *Catalog) apply(ch *change) error {
	undo, err := c.journal.append(ch)
	if err != nil {
		return err
	}
	for i, m := range ch.moves {
		if err := m.make(c.dir); err != nil && m.kind != tidy {
			for i--; i >= 0; i-- {
				_ = c.dir.Rename(ch.moves[i].to, ch.moves[i].from) // if this fails too, the result is adopted or counted again
			}
			undo()
			return err
		}
	}
	c.remember(ch)
	if c.journal.isBloated(c.records.len()) {
		_ = c.compact() // it is tried again after the next change
	}
	return nil
}

// remember applies ch to what is in memory.
func (c *Catalog) remember(ch *change) {
	c.view.Lock()
	defer c.view.Unlock()
	for _, slot := range ch.drops {
		c.records.remove(slot)
	}
	for _, r := range ch.puts {
		c.records.put(r)
		c.lastID = max(c.lastID, r.id)
	}
	c.lastID = max(c.lastID, ch.lastID)
	if ch.caughtUp > c.caughtUp {
		c.caughtUp = ch.caughtUp
		c.records.forgetFormers(c.caughtUp)
	}
}

func (c *Catalog) compact() error {
	return c.journal.rewrite(&change{caughtUp: c.caughtUp, lastID: c.lastID}, c.records.all())
}

func (c *Catalog) newID() int64 {
	c.lastID++
	return c.lastID
}
