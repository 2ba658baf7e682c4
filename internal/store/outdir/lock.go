package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"github.com/gofrs/flock"
)

const lockName = StateFolder + "/lock"

// A lock admits one writer. It is held on a file, and where the system allows
// on the folder too, which outlasts the deletion of all that is in it.
type lock struct {
	file, folder *flock.Flock
	info         fs.FileInfo // of the file
}

func (l *lock) release() (err error) {
	for _, held := range []*flock.Flock{l.file, l.folder} {
		if held != nil {
			err = errors.Join(err, held.Unlock())
		}
	}
	*l = lock{}
	return err
}

func (d *Dir) inUse() error {
	return fmt.Errorf("%s %w; stop that one or name another results folder", d.path, ErrInUse)
}

// takeLock locks the folder that is now at d.path, in place of any that was there before.
func (d *Dir) takeLock() (err error) {
	_ = d.lock.release() // of files that are gone
	defer func() {
		if err != nil {
			_ = d.lock.release()
		}
	}()
	if runtime.GOOS != "windows" {
		d.lock.folder = flock.New(d.path, flock.SetFlag(os.O_RDONLY))
		if locked, err := d.lock.folder.TryLock(); err == nil && !locked { // some file systems lock only files
			return d.inUse()
		}
	}
	if err := os.MkdirAll(d.Join(StateFolder), 0o777); err != nil {
		return fmt.Errorf("cannot write the results folder: %w", err)
	}
	d.lock.file = flock.New(d.Join(lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if locked, err := d.lock.file.TryLock(); err != nil {
		return fmt.Errorf("cannot write the results folder: %w", err)
	} else if !locked {
		return d.inUse()
	}
	d.lock.info, err = d.lock.file.Stat()
	return err
}

// lockState reports whether there is a lock file, and whether it is the one that d has locked.
func (d *Dir) lockState() (found, ours bool) {
	info, err := os.Lstat(d.Join(lockName))
	return err == nil, err == nil && d.lock.info != nil && os.SameFile(info, d.lock.info)
}

// Hold makes sure that the folder is there, marked and locked, though someone may have deleted or replaced it.
func (d *Dir) Hold() error {
	if _, ours := d.lockState(); ours && IsResults(d.path) {
		return nil
	}
	if err := d.makeFolder(); err != nil {
		return err
	}
	if err := d.takeLock(); err != nil {
		return err
	}
	var err error
	if d.found, err = ReadMarker(d.path); err == nil {
		err = d.prepare(false)
	}
	if err != nil {
		_ = d.lock.release()
	}
	return err
}

// Relock is Hold for a folder that has been put back, as from a backup.
// It makes nothing, so as not to get in the way of a restore that is under way.
func (d *Dir) Relock() {
	if found, ours := d.lockState(); found && !ours && IsResults(d.path) {
		_ = d.Hold() // the next save reports a failure
	}
}
