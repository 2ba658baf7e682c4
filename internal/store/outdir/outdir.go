// Package outdir keeps the folder of NAME.out results: whose it is, who may
// write it, where a result lies and what is in one.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

var (
	// ErrOtherDir reports a folder that holds the results of another directory.
	ErrOtherDir = errors.New("holds the results of another directory")
	// ErrInUse reports a folder that another process is writing.
	ErrInUse = errors.New("is in use by another sniffer")
)

// Options say how to open a folder.
type Options struct {
	Fresh      bool
	OnSetAside func(path string)
}

// StateFolder holds all that a results folder keeps beside its results and its marker.
const StateFolder = markerName + "-state"

// A Dir is an open results folder, which only this process writes.
// Hold, Relock and Close must be called one at a time.
type Dir struct {
	path, watched string
	syncer        syncer
	lock          lock
}

// Default returns the folder that is used when none is named.
func Default() string { return filepath.Join(os.TempDir(), "snifferOut") }

// Open claims the folder out, or the default one if out is "", for the results of watched.
func Open(out, watched string, opts Options) (*Dir, error) {
	watched, err := resolve(watched)
	if err != nil {
		return nil, fmt.Errorf("cannot watch the directory: %w", err)
	}
	named := out != ""
	if !named {
		out = Default()
	}
	if out, err = filepath.Abs(out); err != nil {
		return nil, err
	}
	d := &Dir{path: out, watched: watched}
	found, err := d.claim()
	if err == nil && !named && found.Watched != "" && found.Watched != watched {
		found, err = d.setAside(opts.OnSetAside)
	}
	if err == nil {
		err = d.prepare(found, opts.Fresh)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// resolve returns the one path that all spellings of the directory dir share.
func resolve(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	readable, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer readable.Close()
	return filepath.EvalSymlinks(dir)
}

// Path returns where the folder is.
func (d *Dir) Path() string { return d.path }

// Watched returns the directory whose results the folder holds.
func (d *Dir) Watched() string { return d.watched }

// Join returns the path of the slash-separated name in the folder.
func (d *Dir) Join(name string) string {
	return d.path + string(filepath.Separator) + filepath.FromSlash(name)
}

// FoldsCase reports whether names that differ only in case are the same name in the folder.
func (d *Dir) FoldsCase() bool { return exists(d.Join(strings.ToUpper(markerName))) }

// Close lets another process write the folder.
func (d *Dir) Close() error { return d.lock.release() }

// claim makes the folder if need be, checks that it may be ours, and locks it.
func (d *Dir) claim() (Marker, error) {
	if err := d.makeFolder(); err != nil {
		return Marker{}, err
	}
	if err := d.checkApart(); err != nil {
		return Marker{}, err
	}
	if !IsResults(d.path) && !exists(d.Join(StateFolder)) {
		if err := checkNoResults(d.path); err != nil {
			return Marker{}, err
		}
	}
	if found, err := ReadMarker(d.path); found.Version > FormatVersion {
		return found, err
	}
	if err := d.takeLock(); err != nil {
		return Marker{}, err
	}
	return ReadMarker(d.path)
}

func (d *Dir) makeFolder() error {
	mode, private := fs.FileMode(0o777), d.path == Default()
	if private {
		mode = 0o700
	}
	if err := os.MkdirAll(d.path, mode); err != nil {
		return fmt.Errorf("cannot make the results folder: %w", err)
	}
	if !private {
		return nil
	}
	if err := CheckPrivate(d.path); err != nil {
		return err
	}
	return os.Chmod(d.path, mode)
}

// CheckPrivate refuses a folder that someone else could have put in the shared temp directory.
func CheckPrivate(path string) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is a link or a file, not a folder; remove it or name another results folder", path)
	case !filestate.OwnedByUs(info):
		return fmt.Errorf("%s belongs to another user; name another results folder", path)
	}
	return nil
}

// checkApart refuses a folder that is or contains the watched directory, whose files would pass for results.
func (d *Dir) checkApart() error {
	out, err := os.Stat(d.path)
	if err != nil {
		return err
	}
	for dir := d.watched; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, out) {
			return fmt.Errorf("%s is or contains the watched directory; name another results folder", d.path)
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
	}
}

// checkNoResults refuses a folder with .out files that are not ours, such as a.out or nohup.out.
func checkNoResults(root string) error {
	return Walk(root, func(name string, entry fs.DirEntry) error {
		if !entry.IsDir() && IsResultName(name) {
			return fmt.Errorf("%s holds %s, which urltrack did not write; name a new or empty results folder", root, name)
		}
		return nil
	})
}

// setAside renames the folder out of the way and claims a clean one.
func (d *Dir) setAside(announce func(path string)) (Marker, error) {
	aside := d.path + ".1"
	for n := 2; exists(aside); n++ {
		aside = fmt.Sprintf("%s.%d", d.path, n)
	}
	if runtime.GOOS == "windows" {
		d.Close() // a folder with an open file cannot be renamed
	}
	if err := os.Rename(d.path, aside); err != nil {
		return Marker{}, err
	}
	if announce != nil {
		announce(aside)
	}
	return d.claim()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (d *Dir) otherDir(found Marker) error {
	return fmt.Errorf("%s %w, %s", d.path, ErrOtherDir, found.Watched)
}

// prepare makes the folder that of the watched directory.
func (d *Dir) prepare(found Marker, fresh bool) error {
	if fresh {
		if err := d.clear(); err != nil {
			return err
		}
	} else if found.Watched != "" && found.Watched != d.watched {
		return d.otherDir(found)
	}
	if found.Version == 1 {
		if err := d.removeWithPrefix(markerName + "-tmp-"); err != nil { // its staged files
			return err
		}
	}
	return d.mark(found)
}

// clear deletes the results, and then what was known of them.
func (d *Dir) clear() error {
	var names []string
	err := d.Results(func(slot string) error {
		names = append(names, ResultName(slot))
		return nil
	})
	state, stateErr := os.ReadDir(d.Join(StateFolder))
	for _, entry := range state {
		if name := StateFolder + "/" + entry.Name(); name != lockName {
			names = append(names, name)
		}
	}
	if err := errors.Join(err, stateErr); err != nil {
		return err
	}
	for _, name := range names {
		if err := d.Remove(name); err != nil {
			return err
		}
	}
	return nil
}
