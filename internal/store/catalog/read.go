package catalog

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/internal/store/domains"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// A Query says what to read of a results folder.
type Query struct {
	Domains *domains.Set // nil for every host
	Since   time.Time    // only the files counted after it
	History bool         // fill in each Line's File and times, and visit the hosts that files no longer name
	// OnIncomplete is told, before any line is visited, of each file that could not all be read.
	OnIncomplete func(name string, partial bool, cause string)
}

// A File is the input that a result is of.
type File struct {
	Name    string
	Result  string // its path below the folder
	Counted time.Time
	Gone    bool
}

// A Line is one host in one file. It is valid during the visit.
type Line struct {
	Host    []byte
	Count   int
	Domains []int // the places of those that take in the host

	File        *File
	First, Last time.Time
	Dropped     bool
}

// A Visitor is given lines by one goroutine, and then told that there are no more. Done may be nil.
type Visitor struct {
	Line func(*Line) error
	Done func() error
}

// A job is one result to read.
type job struct {
	folder *folder
	name   string
}

// A folder is one that is being read, with such records as the query needs.
type folder struct {
	path    string
	prefix  string // its name below the root, with a slash
	watched string // "" if it has no marker
	records map[string]*record
}

// Read visits the lines of the .out files in and below root, or the default
// folder if root is "". It makes a visitor for each of several goroutines.
func Read(ctx context.Context, root string, q Query, newVisitor func() Visitor) error {
	if root == "" {
		root = outdir.Default()
		if err := outdir.CheckPrivate(root); err != nil {
			return err
		}
	}
	g, ctx := errgroup.WithContext(ctx)
	l := &lister{ctx: ctx, query: q, batches: make(chan []job), seen: map[uint64]struct{}{}, seed: maphash.MakeSeed()}
	g.Go(func() error {
		defer close(l.batches)
		if err := l.list(root, ""); err != nil {
			return err
		}
		if len(l.seen) == 0 && l.others && !outdir.IsResults(root) {
			return fmt.Errorf("%s holds no .out files; is it the results folder?", root)
		}
		return l.send()
	})
	for range runtime.GOMAXPROCS(0) {
		r := &reader{ctx: ctx, query: q, visitor: newVisitor()}
		g.Go(func() error { return r.readAll(l.batches) })
	}
	return g.Wait()
}

type lister struct {
	ctx     context.Context
	query   Query
	batches chan []job
	batch   []job
	seen    map[uint64]struct{} // a file that is replaced during the listing can be listed twice
	seed    maphash.Seed
	others  bool // there are files that are no results
}

func (l *lister) list(path, prefix string) error {
	f, err := l.open(path, prefix)
	if err != nil {
		return err
	}
	err = outdir.Walk(path, func(name string, entry fs.DirEntry) error {
		switch {
		case entry.IsDir() && outdir.IsResults(filepath.Join(path, name)):
			if err := l.list(filepath.Join(path, name), prefix+name+"/"); err != nil {
				return err
			}
			return fs.SkipDir
		case isResult(path, name, entry):
			return l.add(job{f, name})
		}
		l.others = l.others || !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".")
		return nil
	})
	for _, r := range f.records {
		if err == nil && l.query.History && r.flags&hasHistory != 0 {
			err = l.add(job{f, r.resultName()}) // it may have a history and no result
		}
	}
	return err
}

func isResult(folder, name string, entry fs.DirEntry) bool {
	if !outdir.IsResultName(name) {
		return false
	}
	if entry.Type() == fs.ModeSymlink {
		info, err := os.Stat(filepath.Join(folder, name))
		return err == nil && info.Mode().IsRegular()
	}
	return entry.Type().IsRegular()
}

// open reads the journal of a folder, if the query has a use for it.
func (l *lister) open(path, prefix string) (*folder, error) {
	f := &folder{path: path, prefix: prefix, records: map[string]*record{}}
	needsAll := l.query.History || !l.query.Since.IsZero()
	if !needsAll && l.query.OnIncomplete == nil || !outdir.IsResults(path) {
		return f, nil
	}
	if marker, err := outdir.ReadMarker(path); marker.Version > outdir.FormatVersion {
		return nil, err
	} else if err == nil {
		f.watched = marker.Watched
	}
	_, err := readJournal(filepath.Join(path, journalName), func(ch *change) {
		for _, slot := range ch.drops {
			delete(f.records, slot)
		}
		for _, r := range ch.puts {
			if needsAll || r.problem() != "" {
				f.records[r.slot] = r
			} else {
				delete(f.records, r.slot)
			}
		}
	})
	for _, r := range f.records {
		if r.problem() != "" && l.query.OnIncomplete != nil && time.Unix(0, r.counted).After(l.query.Since) {
			l.query.OnIncomplete(prefix+r.name, r.flags&noResult == 0, r.problem())
		}
	}
	return f, err
}

func (l *lister) add(j job) error {
	const largestBatch = 128
	key := maphash.String(l.seed, j.folder.prefix+j.name)
	if _, twice := l.seen[key]; twice {
		return nil
	}
	l.seen[key], l.batch = struct{}{}, append(l.batch, j)
	if len(l.batch) <= min(len(l.seen)/16, largestBatch) { // a few large results are shared out too
		return nil
	}
	return l.send()
}

func (l *lister) send() error {
	select {
	case l.batches <- l.batch:
		l.batch = make([]job, 0, len(l.batch))
	case <-l.ctx.Done():
	}
	return l.ctx.Err()
}

type reader struct {
	ctx     context.Context
	query   Query
	visitor Visitor
	results outdir.ResultReader
	line    Line
	lines   int

	// Of the result in hand:
	job     job
	record  *record // nil until it is needed
	history history
}

func (r *reader) readAll(batches <-chan []job) error {
	visit := r.visit
	for batch := range batches {
		for _, r.job = range batch {
			if err := r.read(visit); err != nil {
				return err
			}
		}
	}
	if err := r.ctx.Err(); err != nil || r.visitor.Done == nil {
		return err
	}
	return r.visitor.Done()
}

func (r *reader) read(visit func([]byte, int) error) error {
	folder, path := r.job.folder, filepath.Join(r.job.folder.path, r.job.name)
	r.record, r.history, r.line.File = folder.records[outdir.SlotOfResult(r.job.name)], nil, nil
	if !r.query.Since.IsZero() && !r.describe().Counted.After(r.query.Since) {
		return nil
	}
	if r.query.History && r.record != nil && r.record.flags&hasHistory != 0 {
		text, err := readIfThere(filepath.Join(folder.path, r.record.historyName()))
		if err != nil {
			return err
		}
		r.history = parseHistory(text)
	}
	f, err := filestate.OpenFollowing(path)
	if err == nil {
		defer f.Close()
		err = r.results.Read(f, visit)
	}
	if bad, ok := errors.AsType[*outdir.LineError](err); ok {
		return fmt.Errorf("%s:%w", path, bad)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) { // the sniffer may just have moved it
		return err
	}
	for host, s := range r.history {
		if r.matches([]byte(host)) {
			s.dropped = true
			if err := r.visitSighting([]byte(host), s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) matches(host []byte) bool {
	if r.query.Domains == nil {
		return true
	}
	r.line.Domains = r.query.Domains.Match(r.line.Domains[:0], host)
	return len(r.line.Domains) > 0
}

func (r *reader) visit(host []byte, count int) error {
	if r.lines++; r.lines%4096 == 0 && r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	switch {
	case !r.matches(host):
		return nil
	case !r.query.History:
		r.line.Host, r.line.Count = host, count
		return r.visitor.Line(&r.line)
	}
	r.describe()
	s, found := r.history[string(host)]
	if found {
		delete(r.history, string(host))
	} else {
		s.first, s.last = r.record.first, r.record.last
	}
	return r.visitSighting(host, sighting{count, s.first, s.last, false})
}

func (r *reader) visitSighting(host []byte, s sighting) error {
	r.describe()
	r.line.Host, r.line.Count, r.line.Dropped = host, s.count, s.dropped
	r.line.First, r.line.Last = time.Unix(0, s.first), time.Unix(0, s.last)
	return r.visitor.Line(&r.line)
}

// describe returns the file of the result in hand. Where there is no record, the result's own date must do.
func (r *reader) describe() *File {
	if r.line.File != nil {
		return r.line.File
	}
	folder := r.job.folder
	if r.record == nil {
		r.record = &record{name: outdir.NameOf(outdir.SlotOfResult(r.job.name))}
		if info, err := os.Stat(filepath.Join(folder.path, r.job.name)); err == nil {
			at := info.ModTime().UnixNano()
			r.record.counted, r.record.first, r.record.last = at, at, at
		}
		if _, err := os.Lstat(filepath.Join(folder.watched, r.record.name)); folder.watched != "" && errors.Is(err, fs.ErrNotExist) {
			r.record.goneAt = time.Now().UnixNano()
		}
	}
	r.line.File = &File{folder.prefix + r.record.name, folder.prefix + r.job.name, time.Unix(0, r.record.counted), r.record.gone()}
	return r.line.File
}
