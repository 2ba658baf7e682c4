package query

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// A reader does jobs for one visitor.
type reader struct {
	ctx     context.Context
	query   Query
	visitor Visitor
	text    bytes.Buffer // of the last .out file
	book    *ledger.Book
	cursor  *ledger.Cursor // of book
	line    Line
	lines   int
}

func (r *reader) readAll(batches <-chan []job) error {
	for batch := range batches {
		for _, j := range batch {
			r.line.job, r.line.file = j, nil
			read := r.readKnown
			if j.known == nil {
				read = r.readResult
			}
			if err := read(j); err != nil {
				return err
			}
		}
	}
	if err := r.ctx.Err(); err != nil || r.visitor.Done == nil {
		return err
	}
	return r.visitor.Done()
}

func (r *reader) isOld(t int64) bool {
	return !r.query.Since.IsZero() && !time.Unix(0, t).After(r.query.Since)
}

func (r *reader) wants(host []byte) (wanted bool) {
	r.line.places, wanted = r.query.filter.Match(r.line.places[:0], host)
	return wanted
}

// A mention is some of a file's mentions of a host, and when they were added.
type mention struct {
	count       int
	first, last int64
	dropped     bool
}

func (r *reader) visit(host []byte, m mention) error {
	if r.lines++; r.lines%4096 == 0 && r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	if !r.wants(host) {
		return nil
	}
	r.line.Host, r.line.Count, r.line.First, r.line.Last, r.line.Dropped = host, m.count, m.first, m.last, m.dropped
	return r.visitor.Line(&r.line)
}

// readResult reads a .out file that no ledger knows, all of which has the file's date.
func (r *reader) readResult(j job) error {
	path := filepath.Join(j.folder.path, j.name)
	f, err := filestate.OpenFollowing(path)
	if errors.Is(err, fs.ErrNotExist) { // it may just have been moved
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	date := info.ModTime().UnixNano()
	if r.isOld(date) {
		return nil
	}
	r.text.Reset()
	r.text.Grow(int(info.Size()) + bytes.MinRead)
	if _, err := r.text.ReadFrom(f); err != nil {
		return err
	}
	err = outdir.ParseResult(r.text.Bytes(), func(host []byte, count int) error { return r.visit(host, mention{count, date, date, false}) })
	if errors.Is(err, outdir.ErrBadLine) {
		return fmt.Errorf("%s:%w", path, err)
	}
	return err
}

func (r *reader) readKnown(j job) error {
	if r.isOld(j.known.Counted) {
		return nil
	}
	if r.book != j.folder.book {
		r.book, r.cursor = j.folder.book, j.folder.book.Cursor()
	}
	steps, err := r.cursor.Steps(j.known)
	switch {
	case err != nil:
		return err
	case r.query.History && len(steps) > 1:
		return r.visitHistory(steps)
	}
	return r.visitAdditions(steps)
}

// visitAdditions visits what the steps added, less what later steps took away, which is the latest that there was.
func (r *reader) visitAdditions(steps []ledger.Step) error {
	var takenBack map[string]int
	for _, s := range slices.Backward(steps) {
		if !r.query.History && r.isOld(s.Time) && !s.Removed {
			continue
		}
		if s.Removed && takenBack == nil {
			takenBack = map[string]int{}
		}
		for host, n := range s.Lines() {
			if s.Removed {
				takenBack[string(host)] -= n
				continue
			}
			if taken := min(takenBack[string(host)], n); taken > 0 {
				takenBack[string(host)] -= taken
				n -= taken
			}
			if err := r.visit(host, mention{n, s.Time, s.Time, false}); err != nil {
				return err
			}
		}
	}
	return nil
}

// visitHistory visits each host that the steps name. One that they add up to nothing has the count that it last had.
func (r *reader) visitHistory(steps []ledger.Step) error {
	hosts := map[string]*mention{}
	for _, s := range steps {
		for host, n := range s.Lines() {
			m := hosts[string(host)]
			if m == nil && !r.wants(host) {
				continue
			} else if m == nil {
				m = &mention{first: s.Time}
				hosts[string(host)] = m
			}
			if m.dropped {
				m.count = 0
			}
			if m.dropped = s.Removed && m.count+n <= 0; !m.dropped {
				m.count += n
			}
			if !s.Removed {
				m.last = s.Time
			}
		}
		if err := r.ctx.Err(); err != nil {
			return err
		}
	}
	for host, m := range hosts {
		if err := r.visit([]byte(host), *m); err != nil {
			return err
		}
	}
	return nil
}

// Domains returns the names of the query's domains that take in the host.
func (l *Line) Domains() (names []string) {
	for _, place := range l.places {
		if name := l.filter.Names[place]; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// File returns the file that the line is of.
func (l *Line) File() *File {
	if l.file != nil {
		return l.file
	}
	folder, known := l.job.folder, l.job.known
	if known != nil {
		l.file = &File{
			Name: folder.prefix + known.Name, Result: folder.prefix + outdir.ResultName(known.Slot),
			Counted: time.Unix(0, known.Counted), Gone: !known.Present(),
		}
		return l.file
	}
	name := outdir.NameOf(outdir.SlotOfResult(l.job.name))
	l.file = &File{Name: folder.prefix + name, Result: folder.prefix + l.job.name, Counted: time.Unix(0, l.Last)}
	if folder.watched != "" {
		_, err := os.Lstat(filepath.Join(folder.watched, name))
		l.file.Gone = errors.Is(err, fs.ErrNotExist)
	}
	return l.file
}
