package notify

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/urltrack/urltrack/internal/store/atomicfile"
)

const (
	journalVersion = 3
	// maxSpent is how many bytes of sent events may stay in a journal that has no others.
	maxSpent = 64 << 10
)

// A journal is an outbox's file of JSON lines: a header, and then entries, which are
// only ever appended. When all its events are sent, it starts afresh.
//
// A position counts the bytes of all the entries that there have ever been, so
// positions stay the same when earlier entries are dropped.
type journal struct {
	path string // "" keeps it in memory
	header
	seen      map[uint64]bool // the keys of the events of Batch
	eventsEnd int64           // the position after the last event

	file       *os.File // nil until there is one
	headerSize int64
	saved      int64  // the position up to which the file has the entries
	tail       []byte // those that follow
	isStale    bool   // the file lacks the present senders, or has an earlier format
}

type header struct {
	Version int              `json:"version"`
	Start   int64            `json:"start"` // the position of the first entry
	Sent    map[string]int64 `json:"sent"`  // by sender: the position up to which it has sent
	Batch   int              `json:"batch"`
	Keys    []uint64         `json:"keys,omitempty"` // of the events of Batch
}

// An entry is an event, or tells how far the senders have come.
type entry struct {
	Event *Event           `json:"event,omitempty"`
	Sent  map[string]int64 `json:"sent,omitempty"`
}

func openJournal(path string) (*journal, error) {
	j := &journal{path: path, seen: map[uint64]bool{}}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	} else if err != nil {
		return nil, err
	}
	j.file = file
	if err := j.load(); err != nil {
		file.Close()
		if j.Version > journalVersion {
			return nil, fmt.Errorf("%s has format %d, from a later release: upgrade, or remove it", path, j.Version)
		}
		return nil, fmt.Errorf("%s is damaged (%w): remove it, and the unsent notices with it", path, err)
	}
	return j, nil
}

func (j *journal) load() error {
	lines := bufio.NewReader(j.file)
	first, _ := lines.ReadBytes('\n') // a part of one is not JSON
	if err := json.Unmarshal(first, &j.header); err != nil {
		return err
	}
	if j.Version > journalVersion {
		return errors.ErrUnsupported
	} else if j.Version < journalVersion {
		return j.migrate(first)
	}
	for _, key := range j.Keys {
		j.seen[key] = true
	}
	j.headerSize, j.saved, j.Keys = int64(len(first)), j.Start, nil
	return eachEntry(lines, j.Start, func(e entry, end int64) bool {
		j.saved = end
		if e.Event == nil {
			j.Sent = e.Sent
		} else {
			j.markSeen(*e.Event)
			j.eventsEnd = end
		}
		return true
	})
}

// migrate reads the earlier format, which had a whole queue for each sender.
// All senders were given the same events, so each queue is an end of the longest.
func (j *journal) migrate(data []byte) error {
	var old struct{ Queues map[string][]Event }
	if err := json.Unmarshal(data, &old); err != nil {
		return err
	}
	var longest []Event
	for _, events := range old.Queues {
		if len(events) > len(longest) {
			longest = events
		}
	}
	positions := []int64{0}
	for _, e := range longest {
		j.markSeen(e)
		if err := j.append(entry{Event: &e}); err != nil {
			return err
		}
		positions = append(positions, j.end())
	}
	j.Sent, j.eventsEnd, j.isStale = map[string]int64{}, j.end(), true
	for name, events := range old.Queues {
		j.Sent[name] = positions[len(longest)-len(events)]
	}
	return nil
}

// eachEntry reads entries from a position on, and gives each with the position after it.
// A last line without its end, as a kill leaves, is no entry.
func eachEntry(lines *bufio.Reader, position int64, yield func(entry, int64) bool) error {
	for {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			return nil
		}
		var e entry
		if err := errors.Join(err, json.Unmarshal(line, &e)); err != nil {
			return err
		}
		if position += int64(len(line)); !yield(e, position) {
			return nil
		}
	}
}

// setSenders has new senders start at the end. It forgets the others, and returns those that had events.
func (j *journal) setSenders(senders map[string]Sender) (dropped []string) {
	sent := map[string]int64{}
	for name := range senders {
		sent[name] = j.end()
	}
	for name, position := range j.Sent {
		if senders[name] != nil {
			sent[name] = position
		} else if max(position, j.Start) < j.eventsEnd {
			dropped = append(dropped, name)
		}
	}
	if changed := !maps.Equal(sent, j.Sent); changed && j.file != nil {
		_ = j.append(entry{Sent: sent}) // numbers cannot fail
	}
	j.Sent = sent
	return dropped
}

func (j *journal) end() int64 { return j.saved + int64(len(j.tail)) }

func (j *journal) append(e entry) error {
	line, err := json.Marshal(e)
	if err == nil {
		j.tail = append(append(j.tail, line...), '\n')
	}
	return err
}

// add appends an event, unless its batch had it already.
func (j *journal) add(e Event) error {
	if j.markSeen(e) {
		return nil
	}
	err := j.append(entry{Event: &e})
	j.eventsEnd = j.end()
	return err
}

// markSeen notes an event of a batch, and reports whether that batch had it already.
func (j *journal) markSeen(e Event) (already bool) {
	if e.Batch == 0 {
		return false
	}
	if e.Batch != j.Batch {
		j.Batch, j.seen = e.Batch, map[uint64]bool{}
	}
	key := e.key()
	already, j.seen[key] = j.seen[key], true
	return already
}

func (j *journal) markSent(sender string, position int64) {
	j.Sent[sender] = position
	_ = j.append(entry{Sent: j.Sent}) // numbers cannot fail
}

// from returns the entries from a position on.
func (j *journal) from(position int64) io.Reader {
	tail := bytes.NewReader(j.tail[min(max(0, position-j.saved), int64(len(j.tail))):])
	if position >= j.saved {
		return tail
	}
	return io.MultiReader(io.NewSectionReader(j.file, j.headerSize+position-j.Start, j.saved-position), tail)
}

// unsent returns the first events that a sender has yet to send, and the position after each.
func (j *journal) unsent(sender string) (events []Event, ends []int64, err error) {
	start := max(j.Sent[sender], j.Start)
	if start >= j.eventsEnd {
		return nil, nil, nil
	}
	err = eachEntry(bufio.NewReader(j.from(start)), start, func(e entry, end int64) bool {
		if e.Event != nil {
			events, ends = append(events, *e.Event), append(ends, end)
		}
		return len(events) < MaxEvents
	})
	return events, ends, err
}

// firstUnsent returns the position before which no sender needs anything.
func (j *journal) firstUnsent() int64 {
	first := j.end()
	for _, position := range j.Sent {
		if position < j.eventsEnd {
			first = min(first, max(position, j.Start))
		}
	}
	return first
}

// save appends the tail to the file. It writes a new file in place of one that is
// spent, has been deleted, or has an earlier format.
func (j *journal) save() error {
	first := j.firstUnsent()
	isSpent := first == j.end() && first-j.Start > max(maxSpent, j.headerSize)
	switch {
	case j.path == "":
		j.tail, j.saved, j.Start = j.tail[first-j.saved:], first, first
		return nil
	case len(j.tail) == 0 && first == j.end():
		return nil
	case j.isStale, isSpent, !j.isInPlace():
		return j.rewrite()
	case len(j.tail) == 0:
		return nil
	}
	size := j.headerSize + j.saved - j.Start
	_, err := j.file.WriteAt(j.tail, size)
	if err == nil { // truncating drops what a kill or a full disk left of a longer line
		err = errors.Join(j.file.Truncate(size+int64(len(j.tail))), j.file.Sync())
	}
	if err == nil {
		j.saved, j.tail = j.end(), nil
	}
	return err
}

func (j *journal) isInPlace() bool {
	held, _ := j.file.Stat() // a failure gives nil, which is the same as no file
	present, _ := os.Stat(j.path)
	return os.SameFile(held, present)
}

// rewrite replaces the file with one that has only what is unsent.
func (j *journal) rewrite() error {
	start := j.firstUnsent()
	first, _ := json.Marshal(header{journalVersion, start, j.Sent, j.Batch, slices.Collect(maps.Keys(j.seen))}) // numbers cannot fail
	first = append(first, '\n')
	if err := os.MkdirAll(filepath.Dir(j.path), 0o777); err != nil {
		return err
	}
	err := atomicfile.Write(j.path, func(w io.Writer) error {
		_, err := io.Copy(w, io.MultiReader(bytes.NewReader(first), j.from(start)))
		if runtime.GOOS == "windows" { // where an open file cannot be replaced
			j.file.Close()
		}
		return err
	})
	if err == nil {
		j.Start, j.headerSize, j.isStale = start, int64(len(first)), false
		j.saved, j.tail = j.end(), nil
	} else if runtime.GOOS != "windows" {
		return err
	}
	j.file.Close()
	file, openErr := os.OpenFile(j.path, os.O_RDWR, 0)
	j.file = file
	return errors.Join(err, openErr)
}

// close leaves no sent event in a file that has no others.
func (j *journal) close() error {
	if j.file == nil {
		return nil
	}
	var err error
	if j.firstUnsent() == j.end() && j.end() > j.Start {
		err = j.rewrite()
	}
	return errors.Join(err, j.file.Close())
}
