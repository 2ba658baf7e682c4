package outdir

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

const stagedPrefix = StateFolder + "/staged-"

// WriteResult replaces the result in a slot, so that nobody sees half of it, and gives it a date. It does not wait for the disk.
func (d *Dir) WriteResult(slot string, content []byte, date time.Time) error {
	staged, err := d.stage(func(f *os.File) error {
		_, err := f.Write(content)
		return err
	})
	if err != nil {
		return err
	}
	if err = os.Chtimes(d.Join(staged), date, date); err == nil {
		err = d.Rename(staged, ResultName(slot))
	}
	if err != nil {
		_ = d.Remove(staged) // the next start removes it otherwise
	}
	return err
}

// StageSynced writes a file that is on the disk, and waits to be renamed into place. It returns its name.
func (d *Dir) StageSynced(write func(*bufio.Writer) error) (string, error) {
	return d.stage(func(f *os.File) error {
		buffered := bufio.NewWriterSize(f, 64<<10)
		return cmp.Or(write(buffered), buffered.Flush(), f.Sync())
	})
}

func (d *Dir) stage(write func(*os.File) error) (string, error) {
	name := fmt.Sprintf("%s%x", stagedPrefix, rand.Uint64())
	// O_NONBLOCK means nothing to a regular file, but saves package os four system calls.
	f, err := os.OpenFile(d.Join(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return "", err
	}
	if err := cmp.Or(write(f), f.Close()); err != nil {
		os.Remove(d.Join(name))
		return "", err
	}
	return name, nil
}

// SyncStateFolder makes the names in the state folder outlast a power cut, on the systems that can sync a folder.
func (d *Dir) SyncStateFolder() {
	if folder, err := os.Open(d.Join(StateFolder)); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}

// RemoveWithPrefix deletes the files of one folder whose names start with prefix.
func (d *Dir) RemoveWithPrefix(prefix string) error {
	folder := path.Dir(prefix)
	entries, err := list(d.Join(folder))
	for _, entry := range entries {
		if name := path.Join(folder, entry.Name()); strings.HasPrefix(name, prefix) {
			err = errors.Join(err, os.Remove(d.Join(name)))
		}
	}
	return err
}

// Has reports whether the folder holds name.
func (d *Dir) Has(name string) bool { return exists(d.Join(name)) }

// Rename moves a staged file into place, making any folders that it needs.
func (d *Dir) Rename(staged, to string) error {
	err := filestate.Rename(d.Join(staged), d.Join(to))
	const tries = 5 // another goroutine may delete the folder while it is empty
	for i := 0; i < tries && errors.Is(err, fs.ErrNotExist) && d.Has(staged); i++ {
		if err = os.MkdirAll(d.Join(path.Dir(to)), 0o777); err == nil {
			err = filestate.Rename(d.Join(staged), d.Join(to))
		}
	}
	return err
}

// Remove deletes a file, if it is there, and the folders that this leaves empty.
func (d *Dir) Remove(name string) error {
	if err := os.Remove(d.Join(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for folder := path.Dir(name); folder != "." && folder != StateFolder; folder = path.Dir(folder) {
		if info, err := os.Lstat(d.Join(folder)); err != nil || !info.IsDir() || os.Remove(d.Join(folder)) != nil {
			break
		}
	}
	return nil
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
	entries, err := list(filepath.Join(root, prefix))
	if prefix != "" && errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && path.Base(prefix) == "lost+found" {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == StateFolder {
			continue
		}
		if err = visit(prefix+entry.Name(), entry); err == nil && entry.IsDir() {
			err = walk(root, prefix+entry.Name()+"/", visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// list is os.ReadDir without the sorting.
func list(folder string) ([]fs.DirEntry, error) {
	f, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.ReadDir(-1)
}
