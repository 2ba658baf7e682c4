package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/store/atomicfile"
	"github.com/urltrack/urltrack/internal/view/dashboard"
)

const (
	dashboardFile = "index.html"
	historyFile   = ".history.json"
	lockFile      = ".lock"

	// maxUnwritten is how many batches wait in memory while the folder cannot be written.
	maxUnwritten = 20
)

// A Folder is a directory of reports: N.html and N.csv for each batch, the
// dashboard index.html, and the history of the last 100 batches behind it.
//
// Each file appears whole or not at all, and a batch's files are never replaced.
// A Folder is not safe for concurrent use.
type Folder struct {
	// Keep is how many of the latest batches keep their files. Save deletes those
	// of older ones. By default all are kept.
	Keep int

	// Period is the time between batches, by which the dashboard knows that it is
	// out of date. By default it is judged from the batches' starts.
	Period time.Duration

	dir       string
	lock      *flock.Flock
	history   dashboard.History
	highest   int              // batch number in use
	unwritten []urltrack.Batch // whose Save failed, oldest first
}

// OpenFolder opens dir, creating it if need be, and finishes a Save that was cut
// short. It fails if the folder is open elsewhere. Call Close when done.
func OpenFolder(dir string) (*Folder, error) {
	f := &Folder{dir: dir, history: dashboard.NewHistory()}
	f.lock = flock.New(f.path(lockFile))
	if err := f.claim(); err != nil {
		return nil, err
	}
	if err := f.load(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// claim makes the folder and takes its lock, and does so again if they have been deleted.
func (f *Folder) claim() error {
	if f.lock.Locked() {
		held, _ := f.lock.Stat() // a failure gives nil, which is the same as no file
		if present, _ := os.Stat(f.lock.Path()); os.SameFile(held, present) {
			return nil
		}
	}
	if err := errors.Join(f.lock.Unlock(), os.MkdirAll(f.dir, 0o777)); err != nil {
		return err
	}
	locked, err := f.lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("%s is in use by another fetcher: stop that one, or choose another folder", f.dir)
	}
	return err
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
// If it fails, as on a full disk, the next Save also writes what this one could
// not, and may be given the same batch again. A deleted folder is made again.
func (f *Folder) Save(b urltrack.Batch) error {
	switch {
	case b.Number > f.highest:
		f.highest = b.Number
		f.history.Add(b)
		f.unwritten = append(f.unwritten[max(0, len(f.unwritten)+1-maxUnwritten):], b)
	case b.Number < f.highest || len(f.unwritten) == 0:
		return fmt.Errorf("cannot save batch %d: %s has reached batch %d, so resume from its Last", b.Number, f.dir, f.highest)
	}
	if err := f.claim(); err != nil {
		return err
	}
	// Deleting may make room. The history comes next, as the last reports can be written again from it.
	if err := f.deleteOld(); err != nil {
		return err
	}
	if err := f.write(historyFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(f.history) }); err != nil {
		return err
	}
	return f.publish()
}

// batchOf returns the number of the batch that a file is a report of, or 0.
func batchOf(name string) int {
	stem, ext, _ := strings.Cut(name, ".")
	if n, err := strconv.ParseInt(stem, 10, 32); err == nil && (ext == "html" || ext == "csv") {
		return int(n)
	}
	return 0
}

func (f *Folder) isKept(batch int) bool { return f.Keep <= 0 || batch > f.highest-f.Keep }

func (f *Folder) deleteOld() error {
	if f.Keep <= 0 {
		return nil
	}
	entries, err := os.ReadDir(f.dir)
	for _, entry := range entries {
		if n := batchOf(entry.Name()); n > 0 && !f.isKept(n) {
			err = errors.Join(err, os.Remove(f.path(entry.Name())))
		}
	}
	return err
}

// isLeftover reports whether a file is a temporary one that a killed fetcher left.
func isLeftover(name string) bool {
	target := atomicfile.Target(name)
	return batchOf(target) > 0 || target == dashboardFile || strings.HasPrefix(target, ".") && strings.HasSuffix(target, ".json")
}

func (f *Folder) load() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		f.highest = max(f.highest, batchOf(entry.Name()))
		if isLeftover(entry.Name()) {
			if err := os.Remove(f.path(entry.Name())); err != nil {
				return err
			}
		}
	}
	page, err := os.ReadFile(f.path(dashboardFile))
	if err == nil && !bytes.Contains(page, []byte(dashboard.Mark)) {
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
	if bytes.Contains(page, fmt.Appendf(nil, `%s%d"`, dashboard.Mark, f.history.Last.Number)) {
		return nil
	}
	f.unwritten = []urltrack.Batch{f.history.Last}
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
	if v := f.history.Version; v > dashboard.HistoryVersion {
		return fmt.Errorf("%s has format %d, from a later release: upgrade, or choose another folder", name, v)
	}
	if err == nil {
		err = f.history.Check()
	}
	if err != nil {
		return fmt.Errorf("%s is damaged (%w): remove it to start the charts afresh; the reports are kept", name, err)
	}
	return nil
}

// publish writes the reports of the unwritten batches, then the dashboard.
func (f *Folder) publish() error {
	for _, b := range f.unwritten {
		if f.isKept(b.Number) {
			if err := f.writeReports(b); err != nil {
				return err
			}
		}
	}
	files, err := f.batchFiles()
	if err != nil {
		return err
	}
	err = f.write(dashboardFile, func(w io.Writer) error { return f.history.WriteDashboard(w, files, f.Period) })
	if err == nil {
		f.unwritten = nil
	}
	return err
}

// batchFiles looks which reports there are, as the user may have deleted any.
func (f *Folder) batchFiles() (files dashboard.Files, err error) {
	dir, err := os.Open(f.dir)
	if err != nil {
		return files, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		switch n := batchOf(name); {
		case n <= 0:
		case strings.HasSuffix(name, ".html"):
			files.HTML = append(files.HTML, n)
		default:
			files.CSV = append(files.CSV, n)
		}
	}
	slices.Sort(files.HTML)
	slices.Sort(files.CSV)
	return files, err
}

// writeReports writes those of a batch's files that are missing.
func (f *Folder) writeReports(b urltrack.Batch) error {
	for _, format := range []struct {
		ext   string
		write func(io.Writer) error
	}{
		{".csv", func(w io.Writer) error { return BatchCSV(w, b) }},
		{".html", func(w io.Writer) error { return dashboard.WriteBatch(w, b, true) }},
	} {
		name := strconv.Itoa(b.Number) + format.ext
		if _, err := os.Lstat(f.path(name)); err == nil {
			continue
		}
		if err := f.write(name, format.write); err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) write(name string, content func(io.Writer) error) error {
	return atomicfile.Write(f.path(name), content)
}

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }
