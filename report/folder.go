package report

import (
	"bytes"
	"cmp"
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
	if err := f.deleteFiles(f.isOld); err != nil {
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

// deleteFiles removes the files in the folder that match.
func (f *Folder) deleteFiles(match func(name string) bool) error {
	names, err := f.names()
	for _, name := range names {
		if match(name) {
			err = errors.Join(err, os.Remove(f.path(name)))
		}
	}
	return err
}

func (f *Folder) names() ([]string, error) {
	dir, err := os.Open(f.dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0) // os.ReadDir would sort them
}

// isOld reports whether a file is a report that is no longer kept.
func (f *Folder) isOld(name string) bool {
	n := batchOf(name)
	return n > 0 && !f.isKept(n) && n != f.history.LastFull()
}

// isLeftover reports whether a file is a temporary one that a killed fetcher left.
func isLeftover(name string) bool {
	target := atomicfile.Target(name)
	return batchOf(target) > 0 || target == dashboardFile || dashboard.IsSheet(target) ||
		strings.HasPrefix(target, ".") && strings.HasSuffix(target, ".json")
}

func (f *Folder) load() error {
	files, err := f.batchFiles()
	if err := errors.Join(err, f.deleteFiles(isLeftover)); err != nil {
		return err
	}
	f.highest = slices.Max(slices.Concat(files.HTML, files.CSV, []int{0}))
	page, err := readDashboard(f.dir)
	if err != nil {
		return err
	}
	if err := f.journal.load(&f.history); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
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
		csv := func(w io.Writer) error { return writeCSV(w, b.Batch, b.full) }
		page := func(w io.Writer) error { return dashboard.WriteBatch(w, b.Batch, true, b.full) }
		if err := cmp.Or(f.writeMissing(b.Number, ".csv", csv), f.writeMissing(b.Number, ".html", page)); err != nil {
			return err
		}
	}
	if err := f.writeSheets(); err != nil {
		return err
	}
	files, err := f.batchFiles()
	if err != nil {
		return err
	}
	err = atomicfile.Write(f.path(dashboardFile), func(w io.Writer) error { return f.history.WriteDashboard(w, files, f.Period) })
	if err == nil {
		f.unwritten = nil
	}
	return err
}

// batchFiles looks which reports there are, as the user may have deleted any.
func (f *Folder) batchFiles() (files dashboard.Files, err error) {
	names, err := f.names()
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

// writeMissing writes one of a batch's files, unless it is there or is no longer kept.
func (f *Folder) writeMissing(batch int, ext string, content func(io.Writer) error) error {
	path := f.path(strconv.Itoa(batch) + ext)
	if _, err := os.Lstat(path); err == nil || !f.isKept(batch) {
		return nil
	}
	return atomicfile.Write(path, content)
}

// writeSheets writes the pages of cards that are out of date, and removes those that are no longer needed.
func (f *Folder) writeSheets() error {
	needed := map[string]bool{}
	for _, sheet := range f.history.Sheets() {
		needed[sheet.Name] = true
		if !startsWith(f.path(sheet.Name), sheet.Stamp) {
			if err := atomicfile.Write(f.path(sheet.Name), sheet.Write); err != nil {
				return err
			}
		}
	}
	return f.deleteFiles(func(name string) bool {
		return dashboard.IsSheet(name) && !needed[name] && startsWith(f.path(name), dashboard.SheetMark)
	})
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

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }
