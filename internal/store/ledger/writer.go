package ledger

import (
	"bufio"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urltrack/urltrack/internal/store/outdir"
)

// A Writer appends to the ledger of an open results folder, and keeps its Book up to date.
// Only Sync may be called concurrently with the other methods.
type Writer struct {
	Book

	dir  *outdir.Dir
	info fs.FileInfo

	syncing sync.Mutex // also held to replace file
	file    *os.File
	written atomic.Int64 // counts the changes
	synced  atomic.Int64
	end     atomic.Int64 // Book's size, for Sync
	crowd   int32        // the most that have waited for one sync; syncing guards it
	waiting atomic.Int32 // for a sync
	broken  atomic.Bool  // the file may not hold what Book says
}

// Open opens the ledger of dir, or what version 2 kept in its place. That needs Mend, as does one that is Damaged or Missing.
func Open(dir *outdir.Dir) (*Writer, error) {
	w := &Writer{dir: dir}
	if err := finishVersion2(dir); err != nil {
		return nil, err
	}
	old, err := readVersion2(dir.Path())
	if err != nil {
		return nil, err
	}
	if old != nil {
		w.Book = *old
	} else if err := w.load(); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// load reads the file, and cuts off a torn tail. One that is damaged or missing is left as it is, for Mend.
func (w *Writer) load() error {
	if err := w.reopen(); err != nil {
		return err
	}
	b, err := readFile(w.file)
	if err != nil {
		return err
	}
	w.Book = *b
	w.end.Store(w.size)
	if !w.Damaged && w.size < w.info.Size() {
		return w.file.Truncate(w.size)
	}
	return nil
}

// noteSynced writes the ledger's header. That is never ahead of the disk, and so needs no sync of its own.
func (w *Writer) noteSynced(size int64) error {
	_, err := w.file.WriteAt(appendHeader(nil, uint64(size)), 0)
	return err
}

func (w *Writer) reopen() (err error) {
	if w.file, err = os.OpenFile(w.dir.Join(Name), os.O_RDWR|os.O_CREATE, 0o666); err == nil {
		w.source = w.file
		w.info, err = w.file.Stat()
	}
	if err == nil {
		w.dir.SyncStateFolder()
	}
	w.broken.Store(err != nil)
	return err
}

// Intact reports whether the ledger is as we left it.
func (w *Writer) Intact() bool {
	info, err := os.Lstat(w.dir.Join(Name))
	return !w.broken.Load() && err == nil && os.SameFile(info, w.info) && info.Size() == w.size
}

// NewID returns an ID that no file has had.
func (w *Writer) NewID() int64 {
	w.lastID++
	return w.lastID
}

// Append writes ch. If it fails, nothing has changed.
func (w *Writer) Append(ch *Change) error {
	size := 256
	for _, e := range ch.Put {
		for _, s := range e.Steps {
			size += len(s.Text) + 32
		}
	}
	frame := appendFrame(make([]byte, 0, size), ch, time.Now().UnixNano())
	if _, err := w.file.WriteAt(frame, w.size); err != nil {
		if w.file.Truncate(w.size) != nil {
			w.broken.Store(true)
		}
		return err
	}
	w.apply(frame[headerSize:], w.size+headerSize)
	w.size += int64(len(frame))
	w.end.Store(w.size)
	w.written.Add(1)
	return nil
}

// Serial returns the number of the last change.
func (w *Writer) Serial() int64 { return w.written.Load() }

// Sync returns once the change with this number is on the disk. Changes that wait together share one sync.
func (w *Writer) Sync(serial int64) error {
	if w.synced.Load() >= serial {
		return nil
	}
	w.waiting.Add(1)
	defer w.waiting.Add(-1)
	w.syncing.Lock()
	defer w.syncing.Unlock()
	if w.synced.Load() >= serial {
		return nil
	}
	w.gather()
	if w.broken.Load() {
		return errBroken
	}
	written, end := w.written.Load(), w.end.Load()
	if err := w.file.Sync(); err != nil {
		w.broken.Store(true) // a second try could succeed with the data lost
		return err
	}
	_ = w.noteSynced(end) // the one before is still true
	w.synced.Store(written)
	return nil
}

// gather waits a moment, in a burst, for most of the other savers. A sync costs much the same for many changes as for few.
func (w *Writer) gather() {
	const smallCrowd, maxPauses = 8, 3
	for pauses := 0; ; pauses++ {
		waiting := w.waiting.Load()
		w.crowd = max(w.crowd, waiting)
		if waiting == 1 || w.crowd < smallCrowd || waiting >= w.crowd*3/4 || pauses == maxPauses {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

var errBroken = errors.New("the ledger could not be written")

// Close syncs the ledger and closes it.
func (w *Writer) Close() error {
	err := w.Sync(w.Serial())
	w.broken.Store(true)
	if w.file == nil {
		return err
	}
	return cmp.Or(err, w.file.Close())
}

// Bloated reports whether most of the ledger is out of date.
func (w *Writer) Bloated() bool { return w.outdated > max(w.size/2, 8<<10) }

// Mend is Compact for a ledger that is damaged, missing or of an earlier version, with a change that puts it right.
// The new ledger has that change, or else the old one stays as it was.
func (w *Writer) Mend(drop []int64, add []Entry) error {
	for _, id := range drop {
		delete(w.Files, id)
	}
	if w.Missing && len(add) == 0 { // a new folder
		w.Missing = false
		return w.noteSynced(headerSize)
	}
	w.Scanned = w.Scanned || len(w.Files)+len(add) > 0
	return w.rewrite(time.Now(), add)
}

// Compact replaces the ledger with one that has a single entry for each file.
func (w *Writer) Compact(now time.Time) error { return w.rewrite(now, nil) }

func (w *Writer) rewrite(now time.Time, add []Entry) error {
	const keepVacancies = time.Hour // far longer than a view takes to go, or a reader to list the folder
	head := &Change{lastID: w.lastID, Scanned: w.Scanned}
	for slot, left := range w.vacated {
		if now.Sub(time.Unix(0, left)) < keepVacancies {
			head.vacated = append(head.vacated, vacancy{slot, left})
		}
	}
	w.outdated = 0 // after a failure, it is tried again when as much more is out of date
	files, cursor := w.Sorted(), w.Cursor()
	given := map[*File][]Step{}
	for _, e := range add {
		files, given[e.File] = append(files, e.File), e.Steps
	}
	spans, size := make([][]span, len(files)), int64(0)
	staged, err := w.dir.StageSynced(func(out *bufio.Writer) error {
		frame := appendFrame(appendHeader(nil, 0), head, now.UnixNano())
		for i, f := range files {
			_, _ = out.Write(frame) // out keeps its error
			size += int64(len(frame))
			steps, err := cursor.Steps(f)
			if err != nil {
				return err
			}
			frame = appendFrame(frame[:0], &Change{Put: []Entry{{File: f, Steps: append(merge(steps, now), given[f]...)}}}, 0)
			spans[i] = spansOf(frame[headerSize:], size+headerSize)
		}
		size += int64(len(frame))
		_, err := out.Write(frame)
		return err
	})
	if err != nil {
		return err
	}

	w.syncing.Lock()
	defer w.syncing.Unlock()
	if w.file != nil {
		w.file.Close() // Windows replaces no open file
	}
	if err := w.dir.Rename(staged, Name); err != nil {
		return errors.Join(err, w.dir.Remove(staged), w.reopen())
	}
	for i, f := range files {
		f.spans, w.Files[f.ID] = spans[i], f
	}
	w.size, w.Damaged, w.Missing, w.vacated = size, false, false, map[string]int64{}
	w.end.Store(size)
	for _, v := range head.vacated {
		w.vacated[v.slot] = v.time
	}
	w.synced.Store(w.written.Load())
	if err := w.reopen(); err != nil {
		return err
	}
	return w.noteSynced(size)
}

// spansOf returns where the steps lie of a change that has one entry.
func spansOf(body []byte, offset int64) []span {
	var ch Change
	(&codec{data: body, reading: true}).change(&ch, new(int64))
	return appendSpans(nil, ch.Put[0].Steps, body, offset)
}
