package outdir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/urltrack/urltrack/internal/store/atomicfile"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// The default folders lie in the user's state folder, one for each watched directory, so that they outlive
// a reboot. The one last opened is named in a file there, and snifferOut in the temp folder is a link to it.
// With no home, snifferOut is the default folder itself.
const latestName = "latest"

func tempFolder() string { return filepath.Join(os.TempDir(), "snifferOut") }

// stateHome returns the folder of the default folders, or "" if the user has no home.
func stateHome() string {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "urltrack")
	}
	home, err := os.UserHomeDir()
	switch {
	case err != nil || !filepath.IsAbs(home) || !exists(home):
		return ""
	case runtime.GOOS == "windows":
		return filepath.Join(home, "AppData", "Local", "urltrack")
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "urltrack")
	}
	return filepath.Join(home, ".local", "state", "urltrack")
}

// Latest returns the default folder that was last opened.
func Latest() (string, error) {
	path, err := filepath.EvalSymlinks(tempFolder())
	if err == nil {
		if err = checkOwner(tempFolder()); err == nil {
			return path, nil
		}
	}
	if home := stateHome(); home != "" {
		if name, err := os.ReadFile(filepath.Join(home, latestName)); err == nil {
			return filepath.Join(home, filepath.Base(string(name))), nil
		}
	}
	return "", err
}

// checkOwner refuses what someone else could have put in the shared temp folder.
func checkOwner(path string) error {
	info, err := os.Lstat(path)
	if err == nil && !filestate.OwnedByUs(info) {
		return fmt.Errorf("%s belongs to another user; name another results folder", path)
	}
	return err
}

// checkPrivate is checkOwner for what must be a folder.
func checkPrivate(path string) error {
	if info, err := os.Lstat(path); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a link or a file, not a folder; remove it or name another results folder", path)
	}
	return checkOwner(path)
}

// chooseDefault returns the default folder for the results of a directory, having moved any old one out of the temp folder.
func chooseDefault(want Marker, opts Options) (string, error) {
	home := stateHome()
	if home == "" || os.MkdirAll(home, 0o700) != nil {
		return filepath.Abs(tempFolder())
	}
	if old, err := ReadMarker(tempFolder()); err == nil && old.Watched != "" && checkPrivate(tempFolder()) == nil {
		if err := moveToStateHome(home, old, opts); err != nil {
			return "", err
		}
	}
	return folderFor(home, want), nil
}

// folderFor returns the folder in home that holds the results of a directory, or else a free name for one.
func folderFor(home string, want Marker) string {
	entries, _ := os.ReadDir(home) // with none, there is no folder yet
	byPath := ""
	for _, entry := range entries {
		path := filepath.Join(home, entry.Name())
		switch found, _ := ReadMarker(path); {
		case entry.Name()[0] == '.': // a move that was cut short
		case found.isRenamedTo(want):
			return path
		case found.Watched == want.Watched:
			byPath = path
		}
	}
	if byPath != "" {
		return byPath
	}
	sum := sha256.Sum256([]byte(want.Watched))
	first := filepath.Join(home, fmt.Sprintf("%x-%.40s", sum[:4], filepath.Base(want.Watched)))
	path := filepath.Clean(first)
	for n := 2; ; n++ {
		if found, _ := ReadMarker(path); found.Watched == "" {
			return path
		}
		path = fmt.Sprintf("%s.%d", first, n)
	}
}

// moveToStateHome moves the default folder out of the temp folder. It is whole in one place or the other at any time.
func moveToStateHome(home string, marker Marker, opts Options) error {
	old := &Dir{path: tempFolder(), marker: marker}
	if err := old.takeLock(); err != nil {
		return err
	}
	defer old.Close()
	target := folderFor(home, marker)
	if exists(target) { // the results go on there
		return old.setAside(opts.OnSetAside)
	}
	if old.moveTo(target) == nil {
		return nil
	}
	// The temp folder is on another file system.
	copied, spent := filepath.Join(home, ".moving"), freeName(old.path)
	err := os.RemoveAll(copied)
	if err == nil {
		err = copyFolder(old.path, copied)
	}
	if err == nil {
		err = os.Rename(copied, target)
	}
	if err == nil {
		err = old.moveTo(spent)
	}
	if err != nil {
		return fmt.Errorf("cannot move %s to %s: %w", old.path, target, err)
	}
	return os.RemoveAll(spent)
}

// copyFolder copies a folder with the dates of its files, and syncs them.
func copyFolder(from, to string) error {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		copied, err := os.OpenFile(filepath.Join(to, name), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(copied.Sync(), copied.Close(), os.Chtimes(copied.Name(), info.ModTime(), info.ModTime()))
	})
}

// makeLatest makes d the default folder that a reader finds.
func (d *Dir) makeLatest() error {
	home := stateHome()
	if filepath.Dir(d.path) != home {
		return nil
	}
	if target, err := os.Readlink(tempFolder()); err != nil || target != d.path {
		// The link is a convenience. Windows may forbid one, and its name may be someone else's.
		if info, err := os.Lstat(tempFolder()); err == nil && !info.Mode().IsRegular() && filestate.OwnedByUs(info) {
			_ = os.Remove(tempFolder()) // a link or an empty folder
		}
		_ = os.Symlink(d.path, tempFolder())
	}
	latest, name := filepath.Join(home, latestName), filepath.Base(d.path)
	if found, err := os.ReadFile(latest); err == nil && string(found) == name {
		return nil
	}
	return atomicfile.Write(latest, func(w io.Writer) error {
		_, err := io.WriteString(w, name)
		return err
	})
}

// setAside renames the folder out of the way.
func (d *Dir) setAside(tell func(path string)) error {
	aside := freeName(d.path)
	if err := d.moveTo(aside); err != nil {
		return err
	}
	if tell != nil {
		tell(aside)
	}
	return nil
}

func (d *Dir) moveTo(path string) error {
	if runtime.GOOS == "windows" {
		d.Close() // a folder with an open file cannot be renamed
	}
	return os.Rename(d.path, path)
}

func freeName(path string) string {
	free := path + ".1"
	for n := 2; exists(free); n++ {
		free = fmt.Sprintf("%s.%d", path, n)
	}
	return free
}
