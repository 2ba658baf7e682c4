package outdir

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

const stagedPrefix = StateFolder + "/staged-"

// A Staged is a whole file that waits to be renamed into place. Unlike with
// package atomicfile, files share their syncs, and the caller chooses the name afterwards.
type Staged struct {
	Name string
	Info fs.FileInfo
}

// A Durability says how a staged file gets onto the disk.
type Durability int

// The durabilities.
const (
	Unsynced Durability = iota
	Synced
	SyncedTogether // with those of the other saves under way, if they are many
)

// BeginSave counts a save as under way until end is called.
func (d *Dir) BeginSave() (end func()) { return d.syncer.join() }

// Stage writes content to a new file.
func (d *Dir) Stage(content []byte, durability Durability) (Staged, error) {
	return d.stage(func(w io.Writer) error { _, err := w.Write(content); return err }, durability)
}

// StageFrom is Stage for content that comes in many small writes, and is synced.
func (d *Dir) StageFrom(write func(*bufio.Writer)) (Staged, error) {
	return d.stage(func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 64<<10)
		write(buffered)
		return buffered.Flush()
	}, Synced)
}

func (d *Dir) stage(write func(io.Writer) error, durability Durability) (Staged, error) {
	name := fmt.Sprintf("%s%x", stagedPrefix, rand.Uint64())
	f, err := os.OpenFile(d.Join(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL|noPolling, 0o666)
	if err != nil {
		return Staged{}, err
	}
	if err = write(f); err == nil && durability == SyncedTogether {
		err = d.syncer.sync(f)
	} else if err == nil && durability == Synced {
		err = f.Sync()
	}
	info, statErr := f.Stat()
	if err = cmp.Or(err, statErr, f.Close()); err == nil && runtime.GOOS == "windows" {
		info, err = os.Lstat(d.Join(name)) // it dates a file as it is closed
	}
	if err != nil {
		os.Remove(d.Join(name))
		return Staged{}, err
	}
	return Staged{name, info}, nil
}

// RemoveStaged deletes the staged files that a killed process left.
func (d *Dir) RemoveStaged() error { return d.removeWithPrefix(stagedPrefix) }

func (d *Dir) removeWithPrefix(prefix string) error {
	folder := path.Dir(prefix)
	return list(d.Join(folder), func(entry fs.DirEntry) error {
		if name := path.Join(folder, entry.Name()); strings.HasPrefix(name, prefix) {
			return os.Remove(d.Join(name))
		}
		return nil
	})
}

// Has reports whether the folder holds name.
func (d *Dir) Has(name string) bool { return exists(d.Join(name)) }

// Rename moves a file within the folder, making and deleting folders to suit.
func (d *Dir) Rename(from, to string) error {
	err := filestate.Rename(d.Join(from), d.Join(to))
	if errors.Is(err, fs.ErrNotExist) && d.Has(from) {
		if err = os.MkdirAll(d.Join(path.Dir(to)), 0o777); err == nil {
			err = filestate.Rename(d.Join(from), d.Join(to))
		}
	}
	if err == nil && path.Dir(from) != path.Dir(to) {
		d.removeEmptyFolders(from)
	}
	return err
}

// Remove deletes a file, if it is there, and the folders that this leaves empty.
func (d *Dir) Remove(name string) error {
	if err := os.Remove(d.Join(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	d.removeEmptyFolders(name)
	return nil
}

func (d *Dir) removeEmptyFolders(name string) {
	for folder := path.Dir(name); folder != "." && folder != StateFolder; folder = path.Dir(folder) {
		if info, err := os.Lstat(d.Join(folder)); err != nil || !info.IsDir() || os.Remove(d.Join(folder)) != nil {
			break
		}
	}
}

// Results calls visit with the slot of each result that is the folder's own.
func (d *Dir) Results(visit func(slot string) error) error {
	return Walk(d.path, func(name string, entry fs.DirEntry) error {
		switch {
		case entry.IsDir() && IsResults(d.Join(name)):
			return fs.SkipDir // another directory's
		case entry.Type().IsRegular() && strings.HasSuffix(name, suffix):
			return visit(SlotOfResult(name))
		}
		return nil
	})
}

// Walk visits everything below root by its slash-separated name, in no order.
// It passes over what vanishes meanwhile, and over state folders.
func Walk(root string, visit func(name string, entry fs.DirEntry) error) error {
	return walk(root, "", visit)
}

func walk(root, prefix string, visit func(name string, entry fs.DirEntry) error) error {
	var folders []string
	err := list(filepath.Join(root, prefix), func(entry fs.DirEntry) error {
		if entry.Name() == StateFolder {
			return nil
		}
		err := visit(prefix+entry.Name(), entry)
		if errors.Is(err, fs.SkipDir) {
			return nil
		} else if entry.IsDir() {
			folders = append(folders, prefix+entry.Name())
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, folder := range folders {
		err := walk(root, folder+"/", visit)
		passOver := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && path.Base(folder) == "lost+found"
		if err != nil && !passOver {
			return err
		}
	}
	return nil
}

// list visits the entries of a folder, holding only a few at a time.
func list(folder string, visit func(fs.DirEntry) error) error {
	f, err := os.OpenFile(folder, os.O_RDONLY|noPolling, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	for {
		entries, err := f.ReadDir(1024)
		for _, entry := range entries {
			if err := visit(entry); err != nil {
				return err
			}
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}
