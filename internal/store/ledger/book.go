package ledger

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// Name is where the ledger lies in a results folder.
const Name = outdir.StateFolder + "/ledger"

// A Book is the state that a ledger describes. The steps stay on the disk until they are asked for.
type Book struct {
	Files map[int64]*File
	// Damaged says that some changes which had reached the disk are lost. Missing says that the ledger has not even a header.
	Damaged, Missing bool
	// Scanned says that the first scan of the directory is over.
	Scanned bool

	source   io.ReaderAt
	size     int64
	outdated int64            // the bytes of the changes that compaction could merge
	vacated  map[string]int64 // when each slot was last left
	lastID   int64
}

// Read returns the ledger of a results folder as it is now, or what an earlier version kept in its place.
// It fails with fs.ErrNotExist if there is neither. The caller closes it.
func Read(folder string) (*Book, error) {
	if old, err := readVersion2(folder); old != nil || err != nil {
		return old, err
	}
	f, err := filestate.Open(filepath.Join(folder, Name))
	if err != nil {
		return nil, err
	}
	b, err := readFile(f)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return b, nil
}

func readFile(f *os.File) (*Book, error) {
	synced, ok, err := readSynced(f) // before the size, which may grow meanwhile
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	b, err := read(f, info.Size(), synced)
	b.Missing = info.Size() < headerSize
	b.Damaged = b.Damaged || !ok && !b.Missing
	return b, err
}

func read(source io.ReaderAt, size, synced int64) (b *Book, err error) {
	b = &Book{Files: map[int64]*File{}, vacated: map[string]int64{}, source: source}
	b.size, b.Damaged, err = readFrames(source, size, synced, b.apply)
	return b, err
}

// apply takes in the change whose body lies at offset. It reports whether that could be decoded.
func (b *Book) apply(body []byte, offset int64) bool {
	var (
		ch   Change
		time int64
	)
	c := codec{data: body, reading: true}
	if c.change(&ch, &time); c.broken {
		return false
	}
	b.lastID, b.Scanned = max(b.lastID, ch.lastID), b.Scanned || ch.Scanned
	for _, v := range ch.vacated {
		b.vacated[v.slot] = v.time
	}
	outdates := len(ch.Drop)+len(ch.Reported) > 0
	for _, id := range ch.Drop {
		if old := b.Files[id]; old != nil {
			b.vacate(old, time)
			b.outdated += old.StepBytes()
			delete(b.Files, id)
		}
	}
	for _, e := range ch.Put {
		f, old := e.File, b.Files[e.File.ID]
		if old != nil && (old.Slot != f.Slot || !f.HasView()) {
			b.vacate(old, time)
		}
		if old != nil && !e.Restate {
			f.spans = old.spans
		}
		f.spans = appendSpans(f.spans, e.Steps, body, offset)
		b.Files[f.ID], b.lastID, outdates = f, max(b.lastID, f.ID), outdates || old != nil
	}
	for _, id := range ch.Reported {
		if f := b.Files[id]; f != nil {
			f.Unreported = 0
		}
	}
	if outdates {
		b.outdated += headerSize + int64(len(body))
	}
	return true
}

func (b *Book) vacate(f *File, time int64) {
	if f.HasView() {
		b.vacated[f.Slot] = time
	}
}

// appendSpans notes where the steps lie, given that their texts are slices of the body at offset.
func appendSpans(spans []span, steps []Step, body []byte, offset int64) []span {
	for _, s := range steps {
		if len(s.Text) > 0 {
			spans = append(spans, span{s.Time, offset + int64(cap(body)-cap(s.Text)), uint32(len(s.Text)), s.Removed})
		}
	}
	return spans
}

// StepBytes returns the size of the steps of f.
func (f *File) StepBytes() (n int64) {
	for _, s := range f.spans {
		n += int64(s.size)
	}
	return n
}

// Sorted returns the files in the order of their arrival, which is much that of their steps on the disk.
func (b *Book) Sorted() []*File {
	files := slices.AppendSeq(make([]*File, 0, len(b.Files)), maps.Values(b.Files))
	slices.SortFunc(files, func(x, y *File) int { return cmp.Compare(x.ID, y.ID) })
	return files
}

// Vacated returns the slots that files have lately left. A .out file in one is ours, and out of date.
func (b *Book) Vacated() []string { return slices.Collect(maps.Keys(b.vacated)) }

// Steps returns the steps of f, oldest first.
func (b *Book) Steps(f *File) ([]Step, error) { return (&Cursor{source: b.source}).Steps(f) }

// Close ends the reading of steps.
func (b *Book) Close() error {
	if f, ok := b.source.(io.Closer); ok {
		return f.Close()
	}
	return nil
}

// A Cursor reads the steps of many files, for one goroutine, in few system calls.
type Cursor struct {
	source    io.ReaderAt
	readAhead int
	window    []byte
	offset    int64
}

// Cursor returns a new Cursor.
func (b *Book) Cursor() *Cursor { return &Cursor{source: b.source, readAhead: 8 << 10} }

// Steps returns the steps of f, oldest first.
func (c *Cursor) Steps(f *File) ([]Step, error) {
	steps := make([]Step, len(f.spans))
	for i, s := range f.spans {
		size := int(s.size)
		if s.offset < c.offset || s.offset+int64(size) > c.offset+int64(len(c.window)) {
			window := make([]byte, max(size, c.readAhead))
			n, err := c.source.ReadAt(window, s.offset)
			if n < size {
				return nil, err
			}
			c.window, c.offset = window[:n], s.offset
		}
		steps[i] = Step{s.time, s.removed, c.window[s.offset-c.offset:][:size:size]}
	}
	return steps, nil
}
