package catalog

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"os"

	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

const journalName = outdir.StateFolder + "/journal"

// A change is one step of the catalog, which happens whole or not at all.
type change struct {
	drops    []string // slots
	puts     []*record
	moves    []move
	caughtUp int64
	lastID   int64
}

// A move renames a file in the folder, or deletes it if to is "".
type move struct {
	kind     moveKind
	from, to string
}

type moveKind uint8

const (
	replace moveKind = iota
	keep             // to is a new name; once it exists, from may be another result
	tidy             // the change stands even if it fails
)

func (m move) make(dir *outdir.Dir) error {
	if m.to == "" {
		return dir.Remove(m.from)
	}
	return dir.Rename(m.from, m.to)
}

// finish makes the moves of ch that a killed process did not get to.
func (ch *change) finish(dir *outdir.Dir) error {
	for _, m := range ch.moves {
		if !dir.Has(m.from) || m.kind == keep && dir.Has(m.to) {
			continue
		}
		if err := m.make(dir); err != nil && m.kind != tidy {
			return err
		}
	}
	return nil
}

// A journal is a file of changes, each after its length and its CRC in four bytes apiece.
type journal struct {
	dir     *outdir.Dir
	file    *os.File
	info    fs.FileInfo // nil if the file is not as we know it
	size    int64
	entries int
	buffer  []byte
}

const headerSize = 8

func (ch *change) entries() int { return max(len(ch.drops)+len(ch.puts), 1) }

func (ch *change) appendTo(data []byte) []byte {
	start := len(data)
	c := codec{data: append(data, make([]byte, headerSize)...)}
	c.change(ch)
	header, body := c.data[start:], c.data[start+headerSize:]
	binary.LittleEndian.PutUint32(header, uint32(len(body)))
	binary.LittleEndian.PutUint32(header[4:], crc32.ChecksumIEEE(body))
	return c.data
}

// readJournal visits the changes in the journal at path, if there is one, up to
// the first that is cut short or damaged. It returns where that one starts.
func readJournal(path string, visit func(*change)) (end int64, err error) {
	f, err := filestate.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	return readChanges(f, visit)
}

func readChanges(r io.Reader, visit func(*change)) (end int64, err error) {
	const maxChange = 1 << 20
	in := bufio.NewReaderSize(r, maxChange/16)
	for body := []byte(nil); ; end += headerSize + int64(len(body)) {
		header, err := in.Peek(headerSize)
		if err != nil {
			return end, unlessCutShort(err)
		}
		size, crc := binary.LittleEndian.Uint32(header), binary.LittleEndian.Uint32(header[4:])
		if size > maxChange {
			return end, nil
		}
		_, _ = in.Discard(headerSize) // it is in the buffer
		body = append(body[:0], make([]byte, size)...)
		if _, err := io.ReadFull(in, body); err != nil || crc32.ChecksumIEEE(body) != crc {
			return end, unlessCutShort(err)
		}
		c, ch := codec{data: body, reading: true}, new(change)
		if c.change(ch); c.broken {
			return end, nil
		}
		visit(ch)
	}
}

func unlessCutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// open readies the journal for changes after its first size bytes.
func (j *journal) open(size int64) (err error) {
	if j.file, err = os.OpenFile(j.dir.Join(journalName), os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return err
	}
	return j.cut(size)
}

func (j *journal) cut(size int64) (err error) {
	if j.info, err = j.file.Stat(); err == nil && j.info.Size() != size {
		err = j.file.Truncate(size)
	}
	if j.size = size; err != nil {
		j.info = nil
	}
	return err
}

// intact reports whether the journal is as we left it.
func (j *journal) intact() bool {
	if j.file == nil || j.info == nil {
		return false
	}
	info, err := os.Lstat(j.dir.Join(journalName))
	return err == nil && os.SameFile(info, j.info) && info.Size() == j.size
}

// append adds ch, and returns how to take it back.
func (j *journal) append(ch *change) (undo func(), err error) {
	if j.file == nil || j.info == nil {
		return nil, errors.New("its journal could not be opened again")
	}
	size := j.size
	undo = func() { _ = j.cut(size) } // if it fails, the journal is read again
	j.buffer = ch.appendTo(j.buffer[:0])
	if _, err = j.file.WriteAt(j.buffer, size); err != nil {
		undo()
		return nil, err
	}
	j.size, j.entries = size+int64(len(j.buffer)), j.entries+ch.entries()
	return undo, nil
}

// isBloated reports whether most of the journal is out of date.
func (j *journal) isBloated(records int) bool { return j.entries > 2*records+64 }

// rewrite replaces the journal with head and the records.
func (j *journal) rewrite(head *change, records iter.Seq[*record]) error {
	entries := 1
	staged, err := j.dir.StageFrom(func(w *bufio.Writer) {
		_, _ = w.Write(head.appendTo(nil)) // w keeps its error
		for r := range records {
			_, _ = w.Write((&change{puts: []*record{r}}).appendTo(w.AvailableBuffer()))
			entries++
		}
	})
	if err != nil {
		return err
	}
	size := j.size
	j.file.Close() // Windows replaces no open file
	if err = j.dir.Rename(staged.Name, journalName); err == nil {
		size, j.entries = staged.Info.Size(), entries
	}
	return errors.Join(err, j.dir.Remove(staged.Name), j.open(size))
}

func (j *journal) close() error {
	if j.file == nil {
		return nil
	}
	defer func() { j.file = nil }()
	return errors.Join(j.file.Sync(), j.file.Close())
}
