package outdir

import (
	"fmt"
	"os"

	"github.com/gofrs/flock"
)

const lockName = StateFolder + "/lock"

// takeLock locks the folder that is now at d.path, in place of any that was there before.
func (d *Dir) takeLock() error {
	_ = d.Close() // the lock of a file that is gone
	lock, locked := flock.New(d.Join(lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666)), false
	err := os.MkdirAll(d.Join(StateFolder), 0o777)
	if err == nil {
		locked, err = lock.TryLock()
	}
	if err != nil {
		return fmt.Errorf("cannot write the results folder: %w", err)
	} else if !locked {
		return fmt.Errorf("%s %w; stop that one or name another results folder", d.path, ErrInUse)
	}
	d.lock = lock
	d.lockInfo, err = lock.Stat()
	return err
}

// Close lets another process write the folder.
func (d *Dir) Close() error {
	lock := d.lock
	if lock == nil {
		return nil
	}
	d.lock, d.lockInfo = nil, nil
	return lock.Unlock()
}

// Reclaim makes, locks and marks the folder again if someone has deleted or replaced it.
func (d *Dir) Reclaim() error {
	if info, err := os.Lstat(d.Join(lockName)); err == nil && os.SameFile(info, d.lockInfo) && IsResults(d.path) {
		return nil
	}
	if err := d.makeFolder(); err != nil {
		return err
	}
	err := d.takeLock()
	if err == nil {
		d.found, err = ReadMarker(d.path)
	}
	if err == nil {
		err = d.prepare(false)
	}
	if err != nil {
		_ = d.Close()
	}
	return err
}
