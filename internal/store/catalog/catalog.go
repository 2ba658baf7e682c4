// Package catalog writes a results folder, so that every file that ever arrived counts once, at its last content.
//
// A file is counted (count.go), matched against the files that are known (identify.go), and saved as one
// change to the ledger (record.go). The .out files are views, written after the ledger is on the disk, and
// made again whenever they differ from it (views.go). So a crash can leave nothing half done.
//
// The files of a rotation are saved in any order, and a verdict may prove wrong a moment later. An edit is undone if the
// old content turns up elsewhere (record.go), and a copy is joined with its original if that leaves (twins.go).
package catalog

import (
	"errors"
	"fmt"
	"hash/crc32"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// Options say how to open a Catalog.
type Options struct {
	outdir.Options
	// Release names the counting rules of this release, whatever the options.
	Release string
	// Keep, if positive, is how long a file is remembered after it has left.
	Keep time.Duration
	// Report, if set, is given each save. If it fails, the next Open reports that save again.
	Report func(Saved) error
	// FindNew fills in Saved.New. AddedOnly leaves out Saved.Counts where that spares reading them.
	FindNew, AddedOnly bool
	// OnOpen, if set, is called with the folder before any save is reported.
	OnOpen func(dir string) error
	// OnDamage is told when the ledger had to be mended.
	OnDamage func(error)
}

// A Catalog is an open results folder. It is safe for concurrent use.
type Catalog struct {
	opts    Options
	dir     *outdir.Dir
	release uint32
	seed    maphash.Seed

	wanted    atomic.Uint32 // the rules that make a result current; 0 until they are known
	reloaded  atomic.Bool   // the folder was changed by someone else, and no watch has heard of it
	viewLocks [256]sync.Mutex

	mu        sync.Mutex // "c is locked" means this one; it is never held to wait for a save to reach the disk
	closed    bool
	ledger    *ledger.Writer
	index     index
	stale     map[string]time.Time // the slots whose views are out of date, and when to write each
	lastTime  int64
	opened    time.Time
	listedAt  time.Time           // by when a watch had listed the directory
	checkedAt time.Time           // when the folder was last found ready
	known     map[uint64]struct{} // a hash of every host ever seen, if FindNew
}

// rulesOf hashes the name of a way of counting. It is never 0, which stands for counts that the caller made.
func rulesOf(name string) uint32 { return max(crc32.ChecksumIEEE([]byte(name)), 1) }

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
	c := &Catalog{opts: opts, dir: dir, release: rulesOf(opts.Release), seed: maphash.MakeSeed(), opened: time.Now()}
	if err := c.start(); err != nil {
		if c.ledger != nil {
			_ = c.ledger.Close()
		}
		return nil, errors.Join(err, dir.Close())
	}
	return c, nil
}

// start loads the ledger, and finishes what an earlier process left undone.
func (c *Catalog) start() error {
	if err := c.load(); err != nil {
		return err
	}
	if err := c.refreshViews(false); err != nil {
		return err
	}
	if c.opts.FindNew && !c.ledger.Scanned {
		time.Sleep(dirwatch.FileClockTick) // so that a file written from now on cannot be dated before opened
	}
	if c.opts.OnOpen != nil {
		if err := c.opts.OnOpen(c.Path()); err != nil {
			return err
		}
	}
	return c.reportMissed()
}

// Path returns where the folder is.
func (c *Catalog) Path() string { return c.dir.Path() }

// Close notes which files have left, brings the views up to date, and lets another process write the folder.
func (c *Catalog) Close() (err error) {
	c.mu.Lock()
	intact := !c.closed && c.ledger.Intact()
	if intact {
		err = c.markMissing()
	}
	c.mu.Unlock()
	if intact {
		err = errors.Join(err, c.refreshViews(true))
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	if closeErr := c.ledger.Close(); intact {
		err = errors.Join(err, closeErr)
	}
	return errors.Join(err, c.dir.Close())
}

// Want makes current only the results that were counted by the named rules.
func (c *Catalog) Want(name string) { c.wanted.Store(rulesOf(name)) }

// Current reports whether the saved result is of this very version of f.
func (c *Catalog) Current(f *dirwatch.File) bool {
	f.Observe(c)
	c.mu.Lock()
	defer c.mu.Unlock()
	known, wanted := c.index.at(outdir.Slot(f.Name)), c.wanted.Load()
	return c.isCurrent(known, f) && (wanted == 0 || known.Rules == wanted)
}

// isCurrent reports whether known, which may be nil, is this version of f and has its view. c is locked.
func (c *Catalog) isCurrent(known *ledger.File, f *dirwatch.File) bool {
	if !c.isComplete(known) || !known.Present() || known.Is(ledger.Unchecked) || known.Name != f.Name {
		return false
	}
	_, stale := c.stale[known.Slot]
	return !stale && known.Identity == f.Identity && known.Version == filestate.VersionOf(f.Info)
}

// isComplete reports whether known, which may be nil, was counted whole and by this release.
func (c *Catalog) isComplete(known *ledger.File) bool {
	return known != nil && known.Release == c.release && known.Problem == ""
}

// inputPath returns where f was last seen.
func (c *Catalog) inputPath(f *ledger.File) string {
	return filepath.Join(c.dir.Watched(), filepath.FromSlash(f.Name))
}

// ready makes sure that the folder is still ours, and loads the ledger again if someone else has changed it.
// Calls within a millisecond share one check. c is locked.
func (c *Catalog) ready() error {
	if c.closed {
		return fs.ErrClosed
	}
	if time.Since(c.checkedAt) < time.Millisecond {
		return nil
	}
	if err := c.dir.Reclaim(); err != nil {
		return err
	}
	if !c.ledger.Intact() {
		c.reloaded.Store(true)
		_ = c.ledger.Close() // it is no longer the folder's
		if err := c.load(); err != nil {
			_ = c.ledger.Close() // so that it is loaded again
			return err
		}
	}
	c.checkedAt = time.Now()
	return nil
}
