package report

import (
	"bytes"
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
// Past 10,000 counts, a batch's files hold only what changed or failed, and name the
// last batch whose files are full. The sites' cards are then on pages sites-N.html.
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

	// Uptime adds each site's uptime and response times to the dashboard. A batch
	// without Terms always has them.
	Uptime bool

	dir       string
	lock      *flock.Flock
	history   dashboard.History
	journal   journal
	highest   int            // batch number in use
	unwritten []pendingBatch // whose Save failed, oldest first
}

// A pendingBatch awaits its reports, which are brief if full is not 0.
type pendingBatch struct {
	urltrack.Batch
	full int
}

// OpenFolder opens dir, creating it if need be, and finishes a Save that was cut
// short. It fails if the folder is open elsewhere. Call Close when done.
func OpenFolder(dir string) (*Folder, error) {
	f := &Folder{dir: dir, history: dashboard.NewHistory()}
	f.lock, f.journal.path = flock.New(f.path(lockFile)), f.path(historyFile)
	if err := claim(f.lock); err != nil {
		return nil, err
	}
	if err := f.load(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// claim makes the folder of a lock and takes that, and does so again if they have been deleted.
func claim(lock *flock.Flock) error {
	dir := filepath.Dir(lock.Path())
	if lock.Locked() {
		held, _ := lock.Stat() // a failure gives nil, which is the same as no file
		if present, _ := os.Stat(lock.Path()); os.SameFile(held, present) {
			return nil
		}
	}
	if err := errors.Join(lock.Unlock(), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("%s is in use by another fetcher: stop that one, or choose another folder", dir)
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
		entry := f.history.NewEntry(b, f.fullBatchFor(b), f.Uptime || len(b.Terms) == 0)
		f.history.Add(b, entry)
		f.journal.add(entry)
		f.unwritten = append(f.unwritten[max(0, len(f.unwritten)+1-maxUnwritten):], pendingBatch{b, entry.Full})
	case b.Number < f.highest || len(f.unwritten) == 0:
		return fmt.Errorf("cannot save batch %d: %s has reached batch %d, so resume from its Last", b.Number, f.dir, f.highest)
	}
	if err := claim(f.lock); err != nil {
		return err
	}
	// Deleting may make room. The history comes next, as the last reports can be written again from it.
	if err := f.deleteOld(); err != nil {
		return err
	}
	if err := f.journal.save(&f.history); err != nil {
		return err
	}
	return f.publish()
}

// fullBatchFor returns the batch to which b's reports can leave the counts that have
// not changed, or 0 if they are to be full. That batch's files outlast Keep, but
// only while they need none in between.
func (f *Folder) fullBatchFor(b urltrack.Batch) int {
	full := f.history.LastFull()
	if !dashboard.IsHuge(b) || !slices.Equal(b.Terms, f.history.Last.Terms) || !f.isKept(full) && f.history.HasNewsAfter(full) {
		return 0
	}
	for _, ext := range []string{".csv", ".html"} {
		if _, err := os.Stat(f.path(strconv.Itoa(full) + ext)); err != nil {
			return 0
		}
	}
	return full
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
		if n := batchOf(entry.Name()); n > 0 && !f.isKept(n) && n != f.history.LastFull() {
			err = errors.Join(err, os.Remove(f.path(entry.Name())))
		}
	}
	return err
}

// isLeftover reports whether a file is a temporary one that a killed fetcher left.
func isLeftover(name string) bool {
	target := atomicfile.Target(name)
	return batchOf(target) > 0 || target == dashboardFile || dashboard.IsSheet(target) ||
		strings.HasPrefix(target, ".") && strings.HasSuffix(target, ".json")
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
	page, err := readDashboard(f.dir)
	if err != nil {
		return err
	}
	if err := f.journal.load(&f.history); err != nil {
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
	f.unwritten = []pendingBatch{{f.history.Last, f.history.Batches[len(f.history.Batches)-1].Full}}
	return f.publish()
}

// readDashboard returns a folder's dashboard, if it has one, or an error if another page is in its place.
func readDashboard(dir string) ([]byte, error) {
	path := filepath.Join(dir, dashboardFile)
	page, err := os.ReadFile(path)
	if err == nil && !bytes.Contains(page, []byte(dashboard.Mark)) {
		return nil, fmt.Errorf("%s is not a dashboard, and would be overwritten: move it, or choose another folder", path)
	}
	return page, nil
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
	if err := f.writeSheets(); err != nil {
		return err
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
func (f *Folder) writeReports(b pendingBatch) error {
	for _, format := range []struct {
		ext   string
		write func(io.Writer) error
	}{
		{".csv", func(w io.Writer) error { return writeCSV(w, b.Batch, b.full) }},
		{".html", func(w io.Writer) error { return dashboard.WriteBatch(w, b.Batch, true, b.full) }},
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

// writeSheets writes the pages of cards that are out of date, and removes those that are no longer needed.
func (f *Folder) writeSheets() error {
	needed := map[string]bool{}
	for _, sheet := range f.history.Sheets() {
		if needed[sheet.Name] = true; !startsWith(f.path(sheet.Name), sheet.Stamp) {
			if err := f.write(sheet.Name, sheet.Write); err != nil {
				return err
			}
		}
	}
	entries, err := os.ReadDir(f.dir)
	for _, entry := range entries {
		if name := entry.Name(); dashboard.IsSheet(name) && !needed[name] && startsWith(f.path(name), dashboard.SheetMark) {
			err = errors.Join(err, os.Remove(f.path(name)))
		}
	}
	return err
}

func startsWith(path, start string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, len(start))
	_, err = io.ReadFull(file, head)
	return err == nil && string(head) == start
}

func (f *Folder) write(name string, content func(io.Writer) error) error {
	return atomicfile.Write(f.path(name), content)
}

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }
