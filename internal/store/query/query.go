// Package query reads results folders, with no lock: the ledger of each that has one, and any other .out files.
package query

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
	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
)

// A Query says what to read.
type Query struct {
	// Root is the folder, or "" for the default one.
	Root string
	// Domains, List and Allow pick the hosts, as for domains.NewFilter.
	Domains     []string
	List, Allow *domains.Set
	// Since picks what was added after it or, with History, the files that were counted after it.
	Since time.Time
	// History visits each host of each file once, also if the file no longer names it.
	// Otherwise each addition is visited, less what edits have taken back, which may be all of it.
	History bool
	// OnIncomplete is told, one at a time, of each file that could not all be read.
	OnIncomplete func(name string, partial bool, cause string)

	filter *domains.Filter
}

// parse makes the filter, unless q has it.
func (q *Query) parse() (err error) {
	if q.filter == nil {
		q.filter, err = domains.NewFilter(q.Domains, q.List, q.Allow)
	}
	return err
}

// A File is the input that some counts are of.
type File struct {
	Name    string
	Result  string // the path of its .out file below the folder
	Counted time.Time
	Gone    bool
}

// A Line is one host in one file. It is valid during the visit.
type Line struct {
	Host        []byte
	Count       int
	First, Last int64 // in Unix nanoseconds
	Dropped     bool

	filter *domains.Filter
	places []int // in it, of the domains that take in the host
	job    job
	file   *File
}

// A Visitor is given lines by one goroutine, and then told that there are no more. Done may be nil.
type Visitor struct {
	Line func(*Line) error
	Done func() error
}

// A job is one file in a ledger, or else one .out file.
type job struct {
	folder *folder
	known  *ledger.File
	name   string
}

// A folder is one that is being read.
type folder struct {
	path    string
	prefix  string // its name below the root, with a slash
	watched string // "" if it has no marker
	book    *ledger.Book
}

// read visits the lines of the results in and below the folder. It makes a visitor for each of several goroutines.
func (q Query) read(ctx context.Context, newVisitor func() Visitor) (err error) {
	if err := q.parse(); err != nil {
		return err
	}
	root := q.Root
	if root == "" {
		if root, err = outdir.Latest(); err != nil {
			return err
		}
	}
	g, ctx := errgroup.WithContext(ctx)
	l := &lister{ctx: ctx, query: q, batches: make(chan []job)}
	defer func() {
		for _, book := range l.books {
			book.Close()
		}
	}()
	g.Go(func() error {
		defer close(l.batches)
		if err := l.list(root, ""); err != nil {
			return err
		}
		if l.jobs == 0 && l.others && !outdir.IsResults(root) {
			return fmt.Errorf("%s holds no .out files; is it the results folder?", root)
		}
		return l.send()
	})
	for range runtime.GOMAXPROCS(0) {
		r := &reader{ctx: ctx, query: q, visitor: newVisitor(), line: Line{filter: q.filter}}
		g.Go(func() error { return r.readAll(l.batches) })
	}
	return g.Wait()
}

type lister struct {
	ctx     context.Context
	query   Query
	batches chan []job
	batch   []job
	jobs    int
	books   []*ledger.Book
	others  bool // there are files that are no results
}

// list makes the jobs of a folder. It lists the .out files before it reads the ledger,
// so each view that it has seen is one that the ledger knows of, however fast they are renamed.
func (l *lister) list(path, prefix string) error {
	var names []string
	err := outdir.Walk(path, func(name string, entry fs.DirEntry) error {
		switch {
		case entry.IsDir() && outdir.IsResults(filepath.Join(path, name)):
			if err := l.list(filepath.Join(path, name), prefix+name+"/"); err != nil {
				return err
			}
			return fs.SkipDir
		case isResult(path, name, entry):
			names = append(names, name)
			return l.ctx.Err()
		}
		l.others = l.others || !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".")
		return nil
	})
	if err != nil {
		return err
	}
	f, err := l.open(path, prefix, len(names) > 0)
	if err != nil {
		return err
	}

	// Hashes stand for the slots that are dealt with. A file that is replaced during the listing can be listed twice.
	seed, key, seen := maphash.MakeSeed(), outdir.SlotKey(path), make(map[uint64]struct{}, len(names))
	if f.book != nil {
		for _, slot := range f.book.Vacated() {
			seen[maphash.String(seed, key(slot))] = struct{}{}
		}
		for _, known := range f.book.Sorted() {
			seen[maphash.String(seed, key(known.Slot))] = struct{}{}
			if known.Problem != "" && time.Unix(0, known.Counted).After(l.query.Since) {
				l.incomplete(prefix+known.Name, known.HasView(), known.Problem)
			}
			if err := l.add(job{folder: f, known: known}); err != nil {
				return err
			}
		}
	}
	for _, name := range names {
		hash := maphash.String(seed, key(outdir.SlotOfResult(name)))
		if _, found := seen[hash]; found && strings.HasSuffix(name, ".out") {
			continue
		}
		seen[maphash.String(seed, key(strings.TrimSuffix(name, ".out")))] = struct{}{}
		if err := l.add(job{folder: f, name: name}); err != nil {
			return err
		}
	}
	return nil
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

// open reads the ledger of a folder, if it has one that can be trusted.
func (l *lister) open(path, prefix string, hasResults bool) (*folder, error) {
	f := &folder{path: path, prefix: prefix}
	if !outdir.IsResults(path) {
		return f, nil
	}
	marker, err := outdir.ReadMarker(path)
	if marker.Version > outdir.FormatVersion {
		return nil, err
	}
	f.watched = marker.Watched
	book, err := ledger.Read(path)
	switch missing := errors.Is(err, fs.ErrNotExist) || err == nil && book.Missing; {
	case missing && (!hasResults || marker.Version < outdir.FormatVersion):
	case err != nil && !missing:
		return nil, err
	case missing || book.Damaged:
		l.incomplete(prefix+ledger.Name, true,
			"damaged or missing, so the .out files were read in its place; the sniffer's next start mends it")
	default:
		f.book = book
	}
	if book != nil {
		l.books = append(l.books, book)
	}
	return f, nil
}

func (l *lister) incomplete(name string, partial bool, cause string) {
	if l.query.OnIncomplete != nil {
		l.query.OnIncomplete(name, partial, cause)
	}
}

func (l *lister) add(j job) error {
	const largestBatch = 256
	l.jobs, l.batch = l.jobs+1, append(l.batch, j)
	if len(l.batch) <= min(l.jobs/16, largestBatch) { // a few large results are shared out too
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
