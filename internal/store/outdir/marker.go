package outdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/urltrack/urltrack/internal/store/atomicfile"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// The marker is the dotfile that says whose results a folder holds.
const (
	markerName   = ".urltrack"
	markerFormat = "urltrack results %d\nwatched %q\n"
	// identityFormat follows from version 3 on.
	identityFormat = "identity %d %d\n"
)

// FormatVersion is that of the folders which this release writes.
const FormatVersion = 3

// A Marker is what a marker says. The zero value stands for none.
type Marker struct {
	Version  int
	Watched  string
	Identity filestate.Identity // of the watched directory
}

// isRenamedTo reports whether now names the same directory as m, by another path.
func (m Marker) isRenamedTo(now Marker) bool {
	if m.Identity != now.Identity || m.Identity == (filestate.Identity{}) || m.Watched == now.Watched {
		return false
	}
	// With no birth time, an inode may be any directory's on another file system.
	return m.Identity.Birth != 0 || !exists(m.Watched) && filepath.Dir(m.Watched) == filepath.Dir(now.Watched)
}

// IsResults reports whether folder is one of results.
func IsResults(folder string) bool { return exists(filepath.Join(folder, markerName)) }

// Owns reports whether name, below dir, is a results folder or something of ours in one.
// Files are asked about too, since a folder can be entered before it is marked.
func Owns(dir, name string, isFolder bool) bool {
	if isFolder && IsResults(filepath.Join(dir, name)) {
		return true
	}
	if !IsResultName(name) && !strings.Contains(name, markerName) {
		return false
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if IsResults(filepath.Join(dir, folder)) {
			return true
		}
	}
	return false
}

// ReadMarker returns the marker of folder.
func ReadMarker(folder string) (m Marker, err error) {
	content, err := os.ReadFile(filepath.Join(folder, markerName))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return m, nil
	} else if err != nil {
		return m, err
	}
	lines := strings.NewReader(strings.TrimPrefix(string(content), "\ufeff"))
	_, err = fmt.Fscanf(lines, markerFormat, &m.Version, &m.Watched)
	_, _ = fmt.Fscanf(lines, identityFormat, &m.Identity.Inode, &m.Identity.Birth) // the path will do without it
	switch {
	case m.Version > FormatVersion:
		return m, fmt.Errorf("%s was written by a newer urltrack; upgrade, or name another results folder", folder)
	case err != nil:
		return m, fmt.Errorf("%s is damaged (%w); name another results folder", filepath.Join(folder, markerName), err)
	}
	return m, nil
}

// Mark makes the marker name the watched directory, in this version's format.
func (d *Dir) Mark() error {
	if d.found == d.marker {
		return nil
	}
	m := d.marker
	err := atomicfile.Write(filepath.Join(d.path, markerName), func(w io.Writer) error {
		_, err := fmt.Fprintf(w, markerFormat+identityFormat, m.Version, m.Watched, m.Identity.Inode, m.Identity.Birth)
		return err
	})
	if err == nil {
		d.found = m
	}
	return err
}
