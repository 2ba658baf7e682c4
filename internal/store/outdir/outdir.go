// Package outdir keeps the folder of NAME.out results: whose it is, who may
// write it, where a result lies and what is in one.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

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
// Reclaim and Close must be called one at a time.
type Dir struct {
	path    string
	marker  Marker // as it should be
	found   Marker // as it is
	private bool   // it is a default folder, which only its owner may read

	lock     *flock.Flock
	lockInfo fs.FileInfo // of the file that is locked
}

// Open claims the folder out, or the default one if out is "", for the results of watched.
// It refuses one that is in use, is of another directory, contains the watched one, or has .out files and no marker.
// A folder of an earlier version stays so until Mark is called.
func Open(out, watched string, opts Options) (*Dir, error) {
	watched, err := resolve(watched)
	if err != nil {
		return nil, fmt.Errorf("cannot watch the directory: %w", err)
	}
	d := &Dir{marker: Marker{Version: FormatVersion, Watched: watched}, private: out == ""}
	d.marker.Identity, _ = filestate.IdentityAt(watched) // without it, the directory is known by its path alone
	if d.private {
		d.path, err = chooseDefault(d.marker, opts)
	} else if _, linkErr := os.Readlink(filepath.Clean(out)); linkErr == nil {
		d.path, err = resolve(out) // the link in the temp folder may be turned to another folder meanwhile
	} else {
		d.path, err = filepath.Abs(out)
	}
	if err != nil {
		return nil, err
	}
	if err = d.claim(); err == nil && d.private && d.isOfAnother() {
		if err = d.setAside(opts.OnSetAside); err == nil {
			err = d.claim()
		}
	}
	if err == nil {
		err = d.prepare(opts.Fresh)
	}
	if err == nil {
		err = d.RemoveWithPrefix(stagedPrefix) // what a killed process left
	}
	if err == nil && d.private {
		err = d.makeLatest()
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
func (d *Dir) Watched() string { return d.marker.Watched }

// Version returns the format that the folder is marked with.
func (d *Dir) Version() int { return d.found.Version }

// Join returns the path of the slash-separated name in the folder.
func (d *Dir) Join(name string) string {
	return d.path + string(filepath.Separator) + filepath.FromSlash(name)
}

// SlotKey returns what makes one key of all the spellings that are the same name in a results folder.
func SlotKey(folder string) func(string) string {
	if exists(filepath.Join(folder, strings.ToUpper(markerName))) {
		return strings.ToLower
	}
	return func(slot string) string { return slot }
}

// claim makes the folder if need be, checks that it may be ours, and locks it.
func (d *Dir) claim() (err error) {
	if err := d.makeFolder(); err != nil {
		return err
	}
	if err := d.checkApart(); err != nil {
		return err
	}
	if !IsResults(d.path) && !exists(d.Join(StateFolder)) {
		if err := checkNoResults(d.path); err != nil {
			return err
		}
	}
	if found, err := ReadMarker(d.path); found.Version > FormatVersion {
		return err // before anything is written there
	}
	if err := d.takeLock(); err != nil {
		return err
	}
	d.found, err = ReadMarker(d.path)
	return err
}

func (d *Dir) makeFolder() error {
	mode := fs.FileMode(0o777)
	if d.private {
		mode = 0o700
	}
	if err := os.MkdirAll(d.path, mode); err != nil {
		return fmt.Errorf("cannot make the results folder: %w", err)
	}
	if !d.private {
		return nil
	}
	if err := checkPrivate(d.path); err != nil {
		return err
	}
	return os.Chmod(d.path, mode)
}

// checkApart refuses a folder that is or contains the watched directory, whose files would pass for results.
func (d *Dir) checkApart() error {
	out, err := os.Stat(d.path)
	if err != nil {
		return err
	}
	for dir := d.Watched(); ; dir = filepath.Dir(dir) {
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (d *Dir) isOfAnother() bool {
	return d.found.Watched != "" && d.found.Watched != d.Watched() && !d.found.isRenamedTo(d.marker)
}

// prepare makes the folder that of the watched directory.
func (d *Dir) prepare(fresh bool) error {
	if fresh {
		if err := d.clear(); err != nil {
			return err
		}
	} else if d.isOfAnother() {
		return fmt.Errorf("%s %w, %s", d.path, ErrOtherDir, d.found.Watched)
	}
	if d.found.Version == 1 {
		return d.RemoveWithPrefix(markerName + "-tmp-") // its staged files
	}
	if d.found.Version == 2 || d.Has(StateFolder+"/journal") && d.found.Version == 0 {
		return nil // it is marked once it has been migrated
	}
	return d.Mark()
}

// noticesName is where the sniffer keeps its unsent notices, which are no results.
const noticesName = StateFolder + "/notices"

// clear deletes the results, and then what was known of them.
func (d *Dir) clear() error {
	if err := d.Results(func(slot string) error { return d.Remove(ResultName(slot)) }); err != nil {
		return err
	}
	state, err := list(d.Join(StateFolder))
	for _, entry := range state {
		if name := StateFolder + "/" + entry.Name(); name != lockName && name != noticesName {
			err = errors.Join(err, d.Remove(name))
		}
	}
	return err
}
