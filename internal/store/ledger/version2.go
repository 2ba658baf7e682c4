package ledger

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/urltrack/urltrack/internal/store/outdir"
)

// Version 2 kept the counts in the .out files, which file each was of in a journal,
// and in a history file the times of the hosts of each file that had changed.
const (
	journalName   = outdir.StateFolder + "/journal"
	historyPrefix = outdir.StateFolder + "/history-"
)

// The flags of version 2 that still matter.
const (
	oldNoResult  = 1 << 0
	oldPlainText = 1 << 6
)

// An oldRecord is one file in a journal.
type oldRecord struct {
	File
	first, last int64 // when its hosts were seen, but for those in its history file
}

// An oldMove is a rename in the folder, or a deletion if to is "". The journal told of it before it was made.
type oldMove struct {
	kind     uint8
	from, to string
}

const (
	toNewName = 1 // once to exists, from may be another result
	optional  = 2
)

// readJournal returns the records of a journal by slot, and the moves of its last change.
// The records are nil if the folder is not of version 2.
func readJournal(folder string) (records map[string]*oldRecord, moves []oldMove, err error) {
	if marker, _ := outdir.ReadMarker(folder); marker.Version > 2 { // a journal that outlived its migration
		return nil, nil, nil
	}
	data, err := os.ReadFile(filepath.Join(folder, journalName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	records = map[string]*oldRecord{}
	for len(data) >= 8 {
		size, crc := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
		if data = data[8:]; size == 0 || int64(size) > int64(len(data)) || crc32.ChecksumIEEE(data[:size]) != crc {
			break // a result with no record is adopted
		}
		c := codec{data: data[:size], reading: true}
		c.numbers(new(int64), new(int64))
		list(&c, new([]string), func(slot *string) {
			text(&c, slot)
			delete(records, *slot)
		})
		list(&c, new([]oldRecord), func(r *oldRecord) {
			if c.oldRecord(r, true); !c.broken {
				records[r.Slot] = r
			}
		})
		data, moves = data[size:], nil
		list(&c, &moves, func(m *oldMove) {
			number(&c, &m.kind)
			text(&c, &m.from)
			text(&c, &m.to)
		})
	}
	return records, moves, err
}

func (c *codec) oldRecord(r *oldRecord, mayHaveMore bool) {
	var (
		unused, compression, flags int64
		other                      oldRecord
		more, former               bool
	)
	c.names(&r.File)
	c.numbers(&r.ID, &r.Identity.Birth, &r.Version.Size, &r.Version.Modified, &r.Version.Changed, &r.Counted, &r.first, &r.last, &r.Gone)
	number(c, &r.Identity.Inode)
	number(c, &r.Version.Inode)
	c.sum(&r.Content)
	c.numbers(&unused, &unused, &unused, &unused, &compression, &flags)
	// With no Release, the file is counted once more, and so gets a sample of its lines. Until then its size must do.
	const short = 512
	r.Set(Opaque, r.Content.Length < short || flags&oldPlainText == 0 && compression == 0)
	r.Set(Packed, compression != 0)
	r.Set(NoView, flags&oldNoResult != 0)
	if mayHaveMore {
		c.flag(&more)
	}
	if more {
		text(c, &r.Problem)
		c.numbers(&unused, &unused)
		c.sum(&other.Content)
		c.numbers(&unused)
		c.flag(&former)
	}
	if former {
		c.oldRecord(&other, false)
	}
}

// finishVersion2 makes the moves that a killed sniffer of version 2 did not get to.
func finishVersion2(dir *outdir.Dir) error {
	_, moves, err := readJournal(dir.Path())
	for _, m := range moves {
		switch {
		case err != nil:
			return err
		case !filepath.IsLocal(m.from) || !dir.Has(m.from) || m.kind == toNewName && dir.Has(m.to):
		case m.to == "":
			err = dir.Remove(m.from)
		case filepath.IsLocal(m.to):
			err = dir.Rename(m.from, m.to)
		}
		if m.kind == optional {
			err = nil
		}
	}
	return err
}

// readVersion2 returns as a Book what a folder of version 2 holds, or nil for any other folder.
func readVersion2(folder string) (*Book, error) {
	records, _, err := readJournal(folder)
	if records == nil || err != nil {
		return nil, err
	}
	data := appendHeader(nil, 0)
	for _, r := range records {
		steps, err := r.steps(folder)
		if err != nil {
			return nil, err
		}
		data = appendFrame(data, &Change{Put: []Entry{{File: &r.File, Steps: steps}}}, 0)
	}
	return read(bytes.NewReader(data), int64(len(data)), 0)
}

// steps returns steps that give each host the count and the times that it had.
func (r *oldRecord) steps(folder string) (steps []Step, err error) {
	counts, _, err := outdir.ReadResult(filepath.Join(folder, outdir.ResultName(r.Slot)))
	if errors.Is(err, fs.ErrNotExist) {
		r.Set(NoView, true)
	} else if err != nil {
		return nil, err
	}
	history, err := os.ReadFile(filepath.Join(folder, fmt.Sprint(historyPrefix, r.ID)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r.ViewSize = int64(len(Format(counts)))

	added, dropped := map[int64]map[string]int{}, map[string]int{}
	see := func(host string, count int, first, last int64) {
		for _, t := range []int64{first, last} {
			if added[t] == nil {
				added[t] = map[string]int{}
			}
		}
		later := min(max(count-1, 0), 1) // only the total is known, and that the last time added to it
		added[first][host] += count - later
		added[last][host] += later
	}
	for line := range bytes.Lines(history) {
		var (
			host        string
			count       int
			first, last int64
		)
		if _, err := fmt.Sscan(string(line), &host, &count, &first, &last); err != nil || line[len(line)-1] != '\n' {
			continue // cut short by a power cut
		}
		if n, named := counts[host]; named {
			see(host, n, first, last)
			delete(counts, host)
		} else {
			dropped[host] = max(count, -count)
			see(host, dropped[host], first, last)
		}
	}
	for host, n := range counts {
		see(host, n, r.first, r.last)
	}
	end := r.Counted
	for _, t := range slices.Sorted(maps.Keys(added)) {
		steps, end = append(steps, Step{t, false, Format(added[t])}), max(end, t)
	}
	return append(steps, Step{end, true, Format(dropped)}), nil
}

// RemoveVersion2 deletes what version 2 kept, once the folder is marked as migrated.
func RemoveVersion2(dir *outdir.Dir) error {
	return errors.Join(dir.RemoveWithPrefix(historyPrefix), dir.Remove(journalName))
}
