package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urltrack/urltrack/internal/filestate"
)

const temporaryPrefix = markerName + "-tmp-"

// Has reports whether the result of name bears the stamp.
func (d *Dir) Has(name string, stamp time.Time) bool {
	info, err := os.Lstat(d.resultPath(name))
	return err == nil && info.ModTime().Equal(stamp)
}

// Write replaces the result of name, atomically and durably. If it
// finds the folder deleted, it makes it again and calls onLost.
func (d *Dir) Write(name string, content []byte, stamp time.Time, onLost func()) error {
	path := d.resultPath(name)
	if !IsResults(d.path) {
		if err := d.reclaim(onLost); err != nil {
			return err
		}
	}
	if err := d.write(path, content, stamp); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // the temporary name means nothing to the user
		}
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

func (d *Dir) write(path string, content []byte, stamp time.Time) (err error) {
	defer d.syncer.join()()
	temporary := filepath.Join(d.path, fmt.Sprintf("%s%x", temporaryPrefix, rand.Uint64()))
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL|noPolling, 0o666)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			f.Close()
			os.Remove(temporary)
		}
	}()
	if _, err := f.Write(content); err != nil {
		return err
	}
	if err := d.syncer.sync(f); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	// Stamped only now, so that the stamp cannot reach the disk before the content.
	if err := os.Chtimes(temporary, time.Time{}, stamp); err != nil {
		return err
	}
	return d.publish(temporary, path)
}

func (d *Dir) publish(temporary, path string) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.marker == nil {
		return fs.ErrClosed
	}
	if folder := filepath.Dir(path); folder != d.path {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
	}
	return os.Rename(temporary, path)
}

// reclaim makes the folder again after someone, such as a temp cleaner, has deleted it.
func (d *Dir) reclaim(onLost func()) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.marker == nil || IsResults(d.path) {
		return nil
	}
	if err := d.makeFolder(); err != nil {
		return err
	}
	marker, err := lockMarker(d.path)
	if err != nil {
		return err
	}
	d.marker.file.Close()
	d.marker = marker
	defer onLost()
	return d.marker.record(d.watched)
}

// Remove deletes the result of name, if there is one.
func (d *Dir) Remove(name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.remove(d.resultPath(name))
}

// RemoveFormer deletes the result that a file left behind when it was renamed,
// as version v, from name. It spares that of a newcomer that has taken the name.
func (d *Dir) RemoveFormer(name string, v filestate.Version) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if exists(filepath.Join(d.watched, name)) && !d.Has(name, Stamp(v)) && !d.Has(name, PartialStamp(v)) {
		return nil
	}
	return d.remove(d.resultPath(name))
}

// remove deletes a result, and the folders that this leaves empty.
func (d *Dir) remove(path string) error {
	if d.marker == nil {
		return fs.ErrClosed
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for folder := filepath.Dir(path); folder != d.path; folder = filepath.Dir(folder) {
		if info, err := os.Lstat(folder); err != nil || !info.IsDir() || os.Remove(folder) != nil {
			break
		}
	}
	return nil
}

func removeTemporaries(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	names, err := f.Readdirnames(0)
	for _, name := range names {
		if strings.HasPrefix(name, temporaryPrefix) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
		}
	}
	return err
}
