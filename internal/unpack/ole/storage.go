// Package ole reads Microsoft's compound files, and the text and links of the
// documents that are kept in them: .doc, .xls and .ppt, their macros and their embedded objects.
package ole

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/richardlehane/mscfb"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// Magic is what a compound file starts with.
const Magic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

// An Entry is a stream of a compound file, or a storage, which is a folder of entries.
type Entry struct {
	Name    string // without the control character that starts some
	Entries []*Entry

	stream *mscfb.File // nil for a storage
	source *sectors
	byName map[string]*Entry
	budget *limit.Budget
}

const errOverlap = fault.Damaged("Office file: a stream runs into itself or into another")

// Open returns the root storage of a compound file.
func Open(file *io.SectionReader, budget *limit.Budget) (*Entry, error) {
	source := &sectors{file: file, budget: budget, opening: true, taken: map[int64]uint64{}}
	r, err := mscfb.New(source)
	if source.opening = false; err != nil {
		return nil, cmp.Or(source.err, fmt.Errorf("damaged Office file: %w", err))
	}
	root := &Entry{budget: budget}
	open := []*Entry{root} // the storages around the next entry: the library lists each before its own
	for _, f := range r.File[1:] {
		open = open[:min(len(open), len(f.Path)+1)]
		e, parent := &Entry{Name: f.Name, budget: budget}, open[len(open)-1]
		if f.FileInfo().IsDir() {
			open = append(open, e)
		} else {
			e.stream, e.source = f, source
		}
		if parent.byName == nil {
			parent.byName = map[string]*Entry{}
		}
		parent.Entries, parent.byName[strings.ToLower(f.Name)] = append(parent.Entries, e), e
	}
	return root, nil
}

// Get returns the named entry of a storage, or nil.
func (e *Entry) Get(name string) *Entry { return e.byName[strings.ToLower(name)] }

// IsStream reports whether e is there, and is a stream.
func (e *Entry) IsStream() bool { return e != nil && e.stream != nil }

// Read reads a stream, which can be done once.
func (e *Entry) Read(p []byte) (int, error) {
	const most = 16 << 10 // the library's time grows with the square of a read's size
	n, err := e.stream.Read(p[:min(len(p), most)])
	if e.source.overlaps {
		e.source.overlaps, err = false, errOverlap
	} else if err != nil && err != io.EOF { //nolint:errorlint // a failure may wrap it
		err = fmt.Errorf("damaged Office file: %w", err)
	}
	return n, cmp.Or(e.budget.Work(int64(n)), err)
}

// Bytes holds a stream in memory. It returns nil if e is none, and with an error, what came before it.
func (e *Entry) Bytes() ([]byte, error) {
	if !e.IsStream() {
		return nil, nil
	}
	return e.budget.ReadBytes(e)
}

// sectors is the file as the library reads it. That looks up each sector's
// successor on its own, so the last block of such numbers is kept.
type sectors struct {
	file    *io.SectionReader
	budget  *limit.Budget
	opening bool // what is read now is kept as the directory
	err     error

	block      [4 << 10]byte
	start, end int64

	taken    map[int64]uint64 // a bit for each mini sector that a stream has been given
	overlaps bool             // one was asked for again
}

// take reports whether no stream has yet been given the mini sectors that start in a range of the file.
// Otherwise a few sectors chained in a loop would read as gigabytes, and repeat their links.
func (s *sectors) take(start, end int64) bool {
	const miniSector, perWord = 64, 64
	for i, last := (start+miniSector-1)/miniSector, (end+miniSector-1)/miniSector; i < last; {
		n := min(last-i, perWord-i%perWord)
		bits := (uint64(1)<<n - 1) << (i % perWord)
		if s.taken[i/perWord]&bits != 0 {
			return false
		}
		s.taken[i/perWord] |= bits
		i += n
	}
	return true
}

func (s *sectors) ReadAt(p []byte, offset int64) (int, error) {
	const numberSize, entryGrowth = 4, 8
	if s.opening {
		if s.err = cmp.Or(s.budget.Hold(len(p)*entryGrowth), s.budget.Check()); s.err != nil {
			return 0, s.err
		}
	}
	if len(p) != numberSize {
		if !s.opening && !s.take(offset, offset+int64(len(p))) {
			s.overlaps = true
			return 0, errOverlap
		}
		return s.file.ReadAt(p, offset)
	}
	if offset < s.start || offset+numberSize > s.end {
		n, err := s.file.ReadAt(s.block[:], offset)
		if s.start, s.end = offset, offset+int64(n); n < numberSize {
			return 0, err
		}
	}
	return copy(p, s.block[offset-s.start:]), nil
}

// wipedSize is more zeros in a row than any text has, as where a disk or a download lost a block.
const wipedSize = 256

// isWiped reports whether data starts with that many.
func isWiped(data []byte) bool {
	var zeros [wipedSize]byte
	return bytes.HasPrefix(data, zeros[:])
}
