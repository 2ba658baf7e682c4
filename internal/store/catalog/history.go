package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// A sighting is what one file has said of one host.
type sighting struct {
	count       int
	first, last int64
	dropped     bool // only an earlier version of the file named it
}

// A history holds the sightings of one file, by host.
//
// Most files are counted once, so that all their hosts have the record's times.
// Only the sightings that differ are kept in a history file, as lines of "host
// count first last", with a minus before the count of one that was dropped.
type history map[string]sighting

func parseHistory(text []byte) history {
	h := history{}
	for line := range bytes.Lines(text) {
		fields := bytes.Fields(line)
		if len(fields) != 4 || line[len(line)-1] != '\n' {
			continue // cut short by a power cut
		}
		digits, dropped := bytes.CutPrefix(fields[1], []byte("-"))
		count, err1 := strconv.ParseUint(string(digits), 10, strconv.IntSize-1)
		first, err2 := strconv.ParseInt(string(fields[2]), 10, 64)
		last, err3 := strconv.ParseInt(string(fields[3]), 10, 64)
		if cmp.Or(err1, err2, err3) == nil {
			h[string(fields[0])] = sighting{int(count), first, last, dropped}
		}
	}
	return h
}

// format returns the lines that the times of r do not make needless.
func (h history) format(r *record) (text []byte) {
	for host, s := range h {
		if !s.dropped && s.first == r.first && s.last == r.last {
			continue
		}
		if text = append(append(text, host...), ' '); s.dropped {
			text = append(text, '-')
		}
		text = fmt.Appendf(text, "%d %d %d\n", s.count, s.first, s.last)
	}
	return text
}

// merge takes in the history of another file that has proved to be the same.
func (h history) merge(other history) {
	for host, o := range other {
		s, found := h[host]
		switch {
		case !found:
			s, s.dropped = o, true
		case s.dropped == o.dropped && s.count == o.count: // a copy is no new sighting
			s.first, s.last = min(s.first, o.first), min(s.last, o.last)
		default:
			s.first, s.last = min(s.first, o.first), max(s.last, o.last)
		}
		h[host] = s
	}
}

// splitOff takes out of h the sightings of its former version, which has turned up with these counts.
func (h history) splitOff(former *record, counts map[string]int, replacedAt int64) history {
	taken := history{}
	for host := range counts {
		switch s, found := h[host]; {
		case !found || s.first >= replacedAt:
		case s.dropped:
			taken[host] = sighting{s.count, s.first, s.last, false}
			delete(h, host)
		default:
			taken[host] = sighting{counts[host], s.first, former.counted, false}
			s.first = replacedAt
			h[host] = s
		}
	}
	return taken
}

// An edit is how a version differs from the last.
type edit int

const (
	sameContent edit = iota
	grown
	rewritten
)

// advance makes h that of a version with these counts. It reports whether any host was there before.
func (h history) advance(counts map[string]int, how edit, now int64) (carried bool) {
	for host, s := range h {
		if _, named := counts[host]; !named && !s.dropped {
			s.dropped = true
			h[host] = s
		}
	}
	for host, n := range counts {
		s, found := h[host]
		if carried = carried || found; !found {
			s.first = now
		}
		if !found || s.dropped || how == rewritten || how == grown && n > s.count {
			s.last = now
		}
		h[host] = sighting{n, s.first, s.last, false}
	}
	return carried
}

// historyOf returns all the sightings of r. c is locked.
func (c *Catalog) historyOf(r *record) (h history, err error) {
	cached, found := c.logs.get(r)
	if !found && r.flags&hasHistory != 0 {
		cached.history, err = readIfThere(c.dir.Join(r.historyName()))
	}
	if !found && err == nil && r.flags&noResult == 0 {
		cached.lines, err = readIfThere(c.dir.Join(r.resultName()))
	}
	if err != nil {
		return nil, err
	}
	h = parseHistory(cached.history)
	// A damaged result is being replaced, so take what it has.
	_ = eachCount(cached.lines, func(host []byte, count int) {
		s, found := h[string(host)]
		if !found {
			s.first, s.last = r.first, r.last
		}
		h[string(host)] = sighting{count, s.first, s.last, false}
	})
	return h, nil
}

func eachCount(lines []byte, visit func(host []byte, count int)) error {
	return outdir.ParseResult(lines, func(host []byte, count int) error {
		visit(host, count)
		return nil
	})
}

func readIfThere(path string) ([]byte, error) {
	f, err := filestate.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

// stageHistory adds to ch the moves that make h the history of r, and returns its text.
func (c *Catalog) stageHistory(ch *change, r *record, h history) ([]byte, error) {
	text, had := h.format(r), r.flags&hasHistory != 0
	if r.flags.set(hasHistory, len(text) > 0); len(text) == 0 {
		if had {
			ch.moves = append(ch.moves, move{tidy, r.historyName(), ""})
		}
		return nil, nil
	}
	durability := outdir.Unsynced
	if had { // wait for the disk only if a power cut could lose earlier history
		durability = outdir.Synced
	}
	staged, err := c.dir.Stage(text, durability)
	if err == nil {
		ch.moves = append(ch.moves, move{tidy, staged.Name, r.historyName()})
	}
	return text, err
}

// savedCounts returns the counts of r, or nil if its result is not as it was written.
func (c *Catalog) savedCounts(r *record) map[string]int {
	c.mu.Lock()
	cached, found := c.logs.get(r)
	c.mu.Unlock()
	if !found {
		var err error
		if cached.lines, err = readIfThere(c.dir.Join(r.resultName())); err != nil || crc32.ChecksumIEEE(cached.lines) != r.resultCRC {
			return nil
		}
	}
	counts := make(map[string]int, bytes.Count(cached.lines, []byte("\n")))
	if eachCount(cached.lines, func(host []byte, count int) { counts[string(host)] += count }) != nil {
		return nil
	}
	return counts
}

// A logCache holds the result and history files of the last few large logs, so
// that a line added to one costs no reading but its own.
type logCache map[int64]cachedLog

type cachedLog struct {
	record         *record
	lines, history []byte
}

func (l logCache) get(r *record) (cachedLog, bool) {
	if cached := l[r.id]; cached.record == r {
		return cached, true
	}
	return cachedLog{}, false
}

func (l logCache) put(newest cachedLog) {
	const maxBytes, maxLogs = 16 << 20, 64
	delete(l, newest.record.id)
	kept := slices.SortedFunc(maps.Values(l), func(a, b cachedLog) int { return cmp.Compare(b.record.counted, a.record.counted) })
	size := 0
	for i, cached := range kept {
		if size += len(cached.lines) + len(cached.history); size > maxBytes || i >= maxLogs {
			delete(l, cached.record.id)
		}
	}
	l[newest.record.id] = newest
}
