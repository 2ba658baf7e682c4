// Package outdir keeps the folder of NAME.out results.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/filestate"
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

// A Dir is an open results folder, which only this process writes.
type Dir struct {
	path, watched string
	syncer        syncer

	// mu is held for reading while a result is put in place, and for writing
	// while results or folders are taken away.
	mu     sync.RWMutex
	marker *marker // nil once closed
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
	if err := d.claim(); err != nil {
		return nil, err
	}
	if other := d.marker.watched; !named && other != "" && other != watched {
		if err := d.setAside(opts.OnSetAside); err != nil {
			return nil, err
		}
	}
	if err := d.prepare(opts.Fresh); err != nil {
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

// Close lets another process write the folder.
func (d *Dir) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.marker == nil {
		return nil
	}
	defer func() { d.marker = nil }()
	return d.marker.file.Close()
}

// claim makes the folder if need be, checks that it may be ours, and locks it.
func (d *Dir) claim() (err error) {
	if err := d.makeFolder(); err != nil {
		return err
	}
	if err := d.checkApart(); err != nil {
		return err
	}
	if !IsResults(d.path) {
		if err := checkNoResults(d.path); err != nil {
			return err
		}
	}
	d.marker, err = lockMarker(d.path)
	return err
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
	if err := checkPrivate(d.path); err != nil {
		return err
	}
	return os.Chmod(d.path, mode)
}

// checkPrivate refuses a folder that someone else could have planted in the shared temp directory.
func checkPrivate(path string) error {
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
	return walk(root, func(path string, entry fs.DirEntry) error {
		if !entry.IsDir() && hasSuffix(entry.Name()) {
			return fmt.Errorf("%s holds %s, which urltrack did not write; name a new or empty results folder", root, path)
		}
		return nil
	})
}

// setAside renames the folder out of the way and claims a clean one.
func (d *Dir) setAside(announce func(path string)) error {
	aside := d.path + ".1"
	for n := 2; exists(aside); n++ {
		aside = fmt.Sprintf("%s.%d", d.path, n)
	}
	if err := renameLocked(d.path, aside, d.marker.file); err != nil {
		return err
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

// prepare clears what a killed process left, and makes the marker name the watched directory.
func (d *Dir) prepare(fresh bool) error {
	other := d.marker.watched
	if other != "" && other != d.watched && !fresh {
		return fmt.Errorf("%s %w, %s", d.path, ErrOtherDir, other)
	}
	if err := removeTemporaries(d.path); err != nil {
		return err
	}
	if fresh {
		if err := d.removeResults(); err != nil {
			return err
		}
	}
	if other == d.watched {
		return nil
	}
	return d.marker.record(d.watched)
}

func (d *Dir) removeResults() error {
	return walk(d.path, func(path string, entry fs.DirEntry) error {
		switch {
		case entry.IsDir() && IsResults(path):
			return fs.SkipDir // another directory's
		case entry.Type().IsRegular() && strings.HasSuffix(entry.Name(), suffix):
			return d.remove(path)
		}
		return nil
	})
}

// walk visits everything below root, which may be a link. It passes over what vanishes meanwhile.
func walk(root string, visit func(path string, entry fs.DirEntry) error) error {
	start := root + string(filepath.Separator)
	return filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == start:
			return err
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission) && entry.Name() == "lost+found":
			return nil
		case err != nil:
			return err
		}
		return visit(path, entry)
	})
}
