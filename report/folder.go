package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/urltrack/urltrack"
)

const (
	dashboardFile = "index.html"
	historyFile   = ".history.json"
	lockFile      = ".lock"
	partialFile   = ".partial"
)

// A Folder is a directory of reports: N.html and N.csv for each batch, the
// dashboard index.html, and the history of the last 100 batches behind it.
//
// Each file appears whole or not at all, and a batch's files are never replaced.
// A Folder is not safe for concurrent use.
type Folder struct {
	dir     string
	lock    *flock.Flock
	history history
	highest int  // batch number in use
	behind  bool // the files lack the last batch, as its Save failed
}

// OpenFolder opens dir, creating it if need be, and finishes a Save that was cut
// short. It fails if the folder is open elsewhere. Call Close when done.
func OpenFolder(dir string) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, history: newHistory()}
	f.lock = flock.New(f.path(lockFile))
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s is in use by another fetcher: stop that one, or choose another folder", dir)
	}
	if err := f.load(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close lets others open the folder.
func (f *Folder) Close() error { return f.lock.Unlock() }

// Last returns the batch to give to [urltrack.PeriodicFetcher.Resume]: the last
// one saved, under the highest number in the folder. It is zero in a new folder.
func (f *Folder) Last() urltrack.Batch {
	last := f.history.Last
	last.Number = f.highest
	return last
}

// Save writes the reports of b, whose number must be above that of Last, and
// brings the dashboard up to date. It keeps b, unchanged, to return from Last.
//
// If it fails, as on a full disk, the next Save first finishes its work, and may
// be given the same batch again.
func (f *Folder) Save(b urltrack.Batch) error {
	if f.behind {
		if err := f.catchUp(); err != nil || b.Number == f.highest {
			return err
		}
	}
	if b.Number <= f.highest {
		return fmt.Errorf("cannot save batch %d: %s has reached batch %d, so resume from its Last", b.Number, f.dir, f.highest)
	}
	f.highest = b.Number
	f.history.add(b)
	return f.catchUp()
}

// catchUp writes the history first, as the reports can be written again from it.
func (f *Folder) catchUp() error {
	err := f.write(historyFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(f.history) })
	if err == nil {
		err = f.publish()
	}
	f.behind = err != nil
	return err
}

func (f *Folder) load() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		stem, ext, _ := strings.Cut(entry.Name(), ".")
		if n, err := strconv.ParseInt(stem, 10, 32); err == nil && (ext == "html" || ext == "csv") {
			f.highest = max(f.highest, int(n))
		}
	}
	if err := os.Remove(f.path(partialFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dashboard, err := os.ReadFile(f.path(dashboardFile))
	if err == nil && !bytes.Contains(dashboard, []byte(dashboardMark)) {
		return fmt.Errorf("%s is not a dashboard, and would be overwritten: move it, or choose another folder", f.path(dashboardFile))
	}
	if err := f.readHistory(); err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	f.highest = max(f.highest, f.history.Last.Number)
	// The dashboard is written last, and names its batch.
	if bytes.Contains(dashboard, fmt.Appendf(nil, `%s%d"`, dashboardMark, f.history.Last.Number)) {
		return nil
	}
	return f.publish()
}

func (f *Folder) readHistory() error {
	name := f.path(historyFile)
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	f.history.Version = 0
	err = json.Unmarshal(data, &f.history)
	if v := f.history.Version; v > historyVersion {
		return fmt.Errorf("%s has format %d, from a later release: upgrade, or choose another folder", name, v)
	}
	if err == nil {
		err = f.history.check()
	}
	if err != nil {
		return fmt.Errorf("%s is damaged (%w): remove it to start the charts afresh; the reports are kept", name, err)
	}
	return nil
}

// publish writes the reports of the last batch that are missing, then the dashboard.
func (f *Folder) publish() error {
	b := f.history.Last
	for _, format := range []struct {
		ext   string
		write func(io.Writer) error
	}{
		{".csv", func(w io.Writer) error { return BatchCSV(w, b) }},
		{".html", func(w io.Writer) error { return writeBatchPage(w, b, true) }},
	} {
		name := strconv.Itoa(b.Number) + format.ext
		if _, err := os.Lstat(f.path(name)); err == nil {
			continue
		}
		if err := f.write(name, format.write); err != nil {
			return err
		}
	}
	return f.write(dashboardFile, f.history.writeDashboard)
}

// write replaces a file atomically. The lock makes one temporary name enough,
// so kills cannot pile up partial files.
func (f *Folder) write(name string, content func(io.Writer) error) error {
	file, err := os.Create(f.path(partialFile))
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 64<<10)
	err = errors.Join(content(w), w.Flush(), file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), f.path(name))
	}
	if err != nil {
		os.Remove(file.Name())
		return fmt.Errorf("writing %s: %w", f.path(name), err)
	}
	return nil
}

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }
