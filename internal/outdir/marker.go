package outdir

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const (
	markerName    = ".urltrack"
	markerFormat  = "urltrack results %d\nwatched %q\n"
	formatVersion = 1
)

// A marker is the dotfile that says whose results a folder holds. Its lock admits one writer.
type marker struct {
	file    *os.File
	watched string // "" until recorded
}

// IsResults reports whether folder is one of results.
func IsResults(folder string) bool { return exists(filepath.Join(folder, markerName)) }

// IsResult reports whether the file name is one of ours, in a results folder below dir.
func IsResult(dir, name string) bool {
	if !hasSuffix(name) && !strings.HasPrefix(path.Base(name), markerName) {
		return false
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if IsResults(filepath.Join(dir, folder)) {
			return true
		}
	}
	return false
}

func lockMarker(dir string) (m *marker, err error) {
	file, err := os.OpenFile(filepath.Join(dir, markerName), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot write the results folder: %w", err)
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	if locked, err := tryLock(file); err != nil {
		return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
	} else if !locked {
		return nil, fmt.Errorf("%s %w; stop that one or name another results folder", dir, ErrInUse)
	}
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	m = &marker{file: file}
	if len(content) == 0 {
		return m, nil
	}
	var version int
	_, err = fmt.Sscanf(string(content), markerFormat, &version, &m.watched)
	switch {
	case version > formatVersion:
		return nil, fmt.Errorf("%s was written by a newer urltrack; upgrade, or name another results folder", dir)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w); name another results folder", file.Name(), err)
	}
	return m, nil
}

// record writes in place, because the lock belongs to this very file.
func (m *marker) record(watched string) error {
	content := fmt.Appendf(nil, markerFormat, formatVersion, watched)
	if _, err := m.file.WriteAt(content, 0); err != nil {
		return err
	}
	if err := m.file.Truncate(int64(len(content))); err != nil {
		return err
	}
	m.watched = watched
	return m.file.Sync()
}
