package urltrack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"log/slog"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/scan/extract"
	"github.com/urltrack/urltrack/internal/store/catalog"
	"github.com/urltrack/urltrack/internal/store/domains"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/store/query"
	"github.com/urltrack/urltrack/internal/store/quote"
	"github.com/urltrack/urltrack/internal/watch/choose"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
)

// A Watcher hands each new, complete file in a directory to a handler. No file
// is missed, and the last call for a file is for its last content.
//
// A file is complete when it has been quiet for Settle and, where Linux can
// tell, no writer has it open. A file that is never complete, such as a log, is
// handed over after 10 s, up to its last line end, and again as it grows: see [File.Appended].
// Only regular files are read, and a [Store]'s folder is never entered.
//
// Handlers run concurrently, but never two for one name. A handler's error goes
// to OnError, and the file is retried five times over about 80 s: for as long
// as it takes if the disk is full or a Store cannot write, and not at all after [ErrUnreadable].
//
// Any change to a file makes a new version, even one of its mode by the handler.
//
// The fields must not change during Run or Scan. Ignore and Skip are called concurrently.
type Watcher struct {
	// Dir is the directory to watch. The default is the current one.
	Dir string
	// Recursive takes in the folders below Dir too.
	Recursive bool
	// NewOnly makes Run leave the files that are there when it starts, until they change.
	NewOnly bool
	// Workers is the most handlers that run at once. The default is 64, of which
	// only a few, by the number of processors, have a file of over 1 MiB.
	Workers int
	// Settle is how long a file must be quiet. The default is 20 ms where the
	// system tells whether a writer has the file open, and 1 s where it does not:
	// off Linux, on a network mount, or for another user's file.
	Settle time.Duration
	// Include and Exclude are globs, such as "*.log" or "mail/**/*.eml". One with no slash is matched
	// against each part of a name. With any Include, only the files that match one are taken.
	Include, Exclude []string
	// Hidden takes in the files and folders whose names start with a dot. Those of a Maildir always are.
	Hidden bool
	// Ignore says which files and folders to leave alone, by their slash-separated name below Dir.
	// The default ignores *.part, *.crdownload, *.tmp, *~ and, unless Hidden is set, dotfiles.
	Ignore func(name string) bool
	// Skip says that a complete file needs no handling, as [Store.Current] does.
	// By default every file is handled.
	Skip func(*File) bool
	// OnError is told of each failure, one at a time. The name is "." for Dir
	// itself. By default failures go to the Logger, or with none to [slog.Default].
	OnError func(name string, err error)
	// OnProgress is told how many of the files found so far are dealt with: first
	// when watching has begun, then after each file. Calls come one at a time,
	// and hold up the other files until they return.
	OnProgress func(done, total int)
	// Logger hears of skipped files and lost events. The default is silence.
	Logger *slog.Logger

	store dirwatch.Observer // set by Store.Track
}

// Run handles the files in the directory, and then each new or changed one,
// until ctx ends. It fails early only if the directory cannot be read at the start.
func (w *Watcher) Run(ctx context.Context, handle func(context.Context, *File) error) error {
	if err := w.Validate(); err != nil {
		return err
	}
	return dirwatch.Run(ctx, w.config(handle))
}

// Scan handles the files that are in the directory now, waiting for any that
// are being written, and retrying a failure twice. It returns the errors of the
// files that failed for good, joined.
func (w *Watcher) Scan(ctx context.Context, handle func(context.Context, *File) error) error {
	if err := w.Validate(); err != nil {
		return err
	}
	return dirwatch.Scan(ctx, w.config(handle))
}

// Validate reports a glob that is malformed.
func (w *Watcher) Validate() error { return choose.Validate(slices.Concat(w.Include, w.Exclude)) }

func (w *Watcher) config(handle func(context.Context, *File) error) dirwatch.Config {
	rules := &choose.Rules{
		Dir: w.Dir, Recursive: w.Recursive, Include: w.Include, Exclude: w.Exclude, Hidden: w.Hidden, Custom: w.Ignore,
		Logger: cmp.Or(w.Logger, slog.New(slog.DiscardHandler)),
	}
	return dirwatch.Config{
		Dir: w.Dir, Recursive: w.Recursive, NewOnly: w.NewOnly, Workers: w.Workers, Settle: max(w.Settle, 0),
		OnError: w.OnError, OnProgress: w.OnProgress, Logger: w.Logger, Observer: w.store,
		Ignore:   rules.Ignore,
		Exclude:  outdir.Owns,
		Skip:     func(f *dirwatch.File) bool { return w.Skip != nil && w.Skip(newFile(f)) },
		Handle:   func(ctx context.Context, f *dirwatch.File) error { return handle(ctx, newFile(f)) },
		Hopeless: func(err error) bool { return errors.Is(err, ErrUnreadable) },
		Outage:   func(err error) bool { return errors.As(err, new(*catalog.WriteError)) },
	}
}

// ErrChanged reports a file that was written while it was being read.
// A handler can simply return it: the [Watcher] will hand the file over again.
var ErrChanged = dirwatch.ErrChanged

// A File is one version of a file, open for reading. One from a [Watcher] is
// valid until the handler returns. Only ReadAt may be called concurrently.
type File struct {
	Name string      // slash-separated, below the watched directory
	Info fs.FileInfo // as it was when opened

	file *dirwatch.File
}

func newFile(f *dirwatch.File) *File { return &File{f.Name, f.Info, f} }

// OpenFile opens the regular file name below dir, to use a handler or a [Store]
// with no Watcher. The caller closes it.
func OpenFile(dir, name string) (*File, error) {
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%q is not a name below %s", name, dir)
	}
	f, err := dirwatch.Open(context.Background(), dir, path.Clean(filepath.ToSlash(name)))
	if err != nil {
		return nil, err
	}
	return newFile(f), nil
}

// NewFile returns the file name of fsys, read into memory, with which to test a handler.
func NewFile(fsys fs.FS, name string) (*File, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	content, err := fs.ReadFile(fsys, name)
	if err != nil {
		return nil, err
	}
	return newFile(dirwatch.InMemory(name, info, content)), nil
}

var errZeroFile = fmt.Errorf("%w: a File must come from a Watcher, OpenFile or NewFile", fs.ErrInvalid)

// Appended returns where the new bytes begin, if this version only adds to the
// last one that the Watcher handed over under this name. Otherwise it is 0.
//
// Over 1 MiB, only the ends of the old content are compared. So once such a file
// has stopped growing, it is handed over one more time with Appended 0.
func (f *File) Appended() int64 {
	if f.file == nil {
		return 0
	}
	return f.file.Appended
}

// Read ends with [ErrChanged] in place of io.EOF if the file has changed since it was opened.
func (f *File) Read(p []byte) (int, error) {
	if f.file == nil {
		return 0, errZeroFile
	}
	return f.file.Read(p)
}

// ReadAt fails with [ErrChanged] if the file has changed since it was opened.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if f.file == nil {
		return 0, errZeroFile
	}
	return f.file.ReadAt(p, offset)
}

// Seek sets the offset of the next Read.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	if f.file == nil {
		return 0, errZeroFile
	}
	return f.file.Seek(offset, whence)
}

// Close closes a file from [OpenFile]. A Watcher closes its own.
func (f *File) Close() error {
	if f.file == nil {
		return errZeroFile
	}
	return f.file.Close()
}

var (
	// ErrOtherDir reports a results folder that belongs to another watched directory.
	ErrOtherDir = outdir.ErrOtherDir
	// ErrInUse reports a results folder that another [Store] has open.
	ErrInUse = outdir.ErrInUse
)

// StoreOptions say how to open a [Store]. The zero value keeps earlier results for ever.
type StoreOptions struct {
	// Fresh deletes the earlier results and their history, whichever directory they were of.
	Fresh bool
	// Keep, if positive, forgets each file, with its counts, this long after it left the directory.
	Keep time.Duration
	// OnSave is told of each result that is saved, by the goroutine that saves it, once it is on the disk.
	// If the process ends before OnSave has returned, the next OpenStore tells of that save again.
	OnSave func(Saved)
	// Deliver is like OnSave, and is called after it. If it fails, the next OpenStore tells of that save again.
	Deliver func(Saved) error
	// FindNew fills in Saved.New, for which the Store reads all its results at the start.
	FindNew bool
	// AddedOnly leaves Saved.Counts nil for a large file that was only renamed or added to,
	// so that a line costs the same however many hosts its log has.
	AddedOnly bool
	// OnOpen is called with the folder once it is locked, before any save is told. Its error is OpenStore's.
	OnOpen func(dir string) error
	// OnSetAside is told where snifferOut in the temp folder went, if it had to make way.
	OnSetAside func(path string)
	// OnDamage is told if the folder's ledger was damaged, and had to be mended
	// from the .out files. By default that goes to [slog.Default].
	OnDamage func(error)
}

// Saved describes a result that a [Store] has just saved.
type Saved struct {
	ID     int64 // the same in each save of one file, whatever its name
	Time   time.Time
	Name   string
	Counts Counts // of the whole file
	// Added is what this save added to the totals: nothing, for a rename or a rotation. A link to a file
	// or its compressed copy counts too while both are there, but its Added leaves out what the original had.
	Added Counts
	New   []string // the hosts that the folder has never had before, in order
	Err   error    // why the counts are of a part of the file, or of none of it
	// Edited says that the content took the place of an earlier version's, so it may have new URLs though it adds no count.
	Edited bool
	// Baseline says that the file was there before the folder's first scan, to which every host is new.
	Baseline bool

	source quote.Source
}

// Matches yields, in order, the URLs that the save added for the hosts or, after an edit, all of theirs. It reads the file again
// with e, which must be the extractor that counted it, and so works only until the hook returns. An error comes last.
func (s Saved) Matches(ctx context.Context, e HostExtractor, hosts []string) iter.Seq2[Match, error] {
	return func(yield func(Match, error) bool) {
		added := s.Added
		if s.Edited {
			added = s.Counts
		}
		err := s.source.Added(ctx, e.extractor(), hosts, s.Counts, added, func(m extract.Match) bool {
			return yield(Match{m.URL, m.Host, m.Member, m.Line, m.Defanged}, nil)
		})
		if err != nil {
			yield(Match{}, markUnreadable(err))
		}
	}
}

// A Store keeps the hosts of each file in one directory, and their history, in a folder for a [Query] to read.
// The truth is a ledger there. Each file NAME also has a view of it, NAME.out, of "host count" lines.
//
// Every file that ever arrived counts once, at its last content. Three rules say which file is which:
//
//  1. The same file on disk, or content that equals or continues that of a file which has just left or
//     been emptied, is the same file, also through compression. Only the new bytes add.
//  2. New content under the same name is an edit if it keeps over a third of the old lines, or if
//     the old content was a document or a single line. An edit replaces the old counts.
//  3. Anything else is another file, and erases nothing. The earlier view moves to NAME~N.out.
//
// A save happens whole or not at all, even across a power cut. A Store is
// safe for concurrent use; one process writes it at a time.
type Store struct{ catalog *catalog.Catalog }

// OpenStore opens or makes the folder out for the results of the directory watched.
// A folder with .out files that no Store wrote is refused.
//
// If out is "", each directory has a folder in the user's state folder, such as ~/.local/state/urltrack,
// and snifferOut in the temp folder becomes a link to it. With no home, snifferOut is the folder.
func OpenStore(out, watched string, opts StoreOptions) (*Store, error) {
	options := catalog.Options{
		Options: outdir.Options{Fresh: opts.Fresh, OnSetAside: opts.OnSetAside},
		Release: HostExtractor{}.Fingerprint(),
		Keep:    opts.Keep, FindNew: opts.FindNew, AddedOnly: opts.AddedOnly, OnOpen: opts.OnOpen, OnDamage: opts.OnDamage,
	}
	if opts.OnDamage == nil {
		options.OnDamage = func(err error) { slog.Warn("the results were mended", "error", err) }
	}
	if opts.OnSave != nil || opts.Deliver != nil {
		options.Report = opts.report
	}
	c, err := catalog.Open(out, watched, options)
	if err != nil {
		return nil, err
	}
	return &Store{c}, nil
}

func (opts StoreOptions) report(s catalog.Saved) error {
	saved := Saved{s.ID, s.Time, s.Name, s.Counts, s.Added, s.New, s.Err, s.Edited, s.Baseline, s.Source}
	if opts.OnSave != nil {
		opts.OnSave(saved)
	}
	if opts.Deliver == nil {
		return nil
	}
	return opts.Deliver(saved)
}

// Dir returns the absolute path of the folder.
func (s *Store) Dir() string { return s.catalog.Path() }

// Close lets another process write the folder.
func (s *Store) Close() error { return s.catalog.Close() }

// Track readies w to keep s up to date, and returns the handler to run it with, which saves as Count does.
// From then on w skips only what e has counted already, and tells s of the files that it cannot open.
func (s *Store) Track(w *Watcher, e HostExtractor) func(context.Context, *File) error {
	s.catalog.Want(e.Fingerprint())
	w.Skip, w.store = s.Current, s.catalog
	return func(ctx context.Context, f *File) error {
		_, err := s.catalog.Count(ctx, f.file, counterOf(e), false)
		return err
	}
}

// Current reports whether the saved result is of this very version of f, by the rules
// of this release. Once Track or Count has named an extractor, it must be by that one too.
func (s *Store) Current(f *File) bool { return s.catalog.Current(f.file) }

// Count counts f with e and saves the result, which is partial if the error
// wraps [ErrUnreadable]. Of a large log it reads only what has been appended,
// and still returns the counts of the whole.
func (s *Store) Count(ctx context.Context, f *File, e HostExtractor) (Counts, error) {
	return s.catalog.Count(ctx, f.file, counterOf(e), true)
}

func counterOf(e HostExtractor) catalog.Counter {
	return catalog.Counter{
		Rules:   e.Fingerprint(),
		Count:   func(ctx context.Context, r io.Reader) (map[string]int, error) { return e.CountContext(ctx, r) },
		Partial: ErrUnreadable,
	}
}

// Save makes c the result of f, which it reads once more so as to know it again. If the
// folder has been deleted, it is made again and the Watcher hands over every file anew.
func (s *Store) Save(f *File, c Counts) error { return s.catalog.Save(f.file, c, nil) }

// SavePartial is Save for the counts that came with [ErrUnreadable]. The result
// is never Current, so the next run reports the fault again. With no counts,
// f is left with no result.
func (s *Store) SavePartial(f *File, c Counts) error { return s.catalog.Save(f.file, c, ErrUnreadable) }

// Total adds up the results in and below the folder out, as [Query.Totals] does.
func Total(ctx context.Context, out string) (Counts, error) { return Query{Out: out}.Totals(ctx) }

// A Query reads the results in and below a folder: those of any Stores, with their history, and .out files
// of another program's making, which may be unsorted. It sees a whole state, though a Store is writing meanwhile.
type Query struct {
	// Out is the folder. The default is the one that [OpenStore] last chose.
	Out string
	// Domains picks the hosts at or under any of them. Each may be written as people
	// type it: ".COM", "evil[.]com", a URL, or a range such as "10.0.0.0/8". The default is every host.
	Domains []string
	// List picks more domains in the same way. An empty one picks none.
	List *HostList
	// Allow leaves out the hosts that it contains.
	Allow *HostList
	// Since picks what was added after it or, for Sightings, the files that were counted after it.
	Since time.Time
	// OnIncomplete is told, one at a time, of each file that is missing from the answer,
	// or in it only in part, because it could not be read.
	OnIncomplete func(name string, partial bool, cause string)
}

// A Sighting is one host in one file.
type Sighting struct {
	Host        string
	Count       int
	First, Last time.Time // when the file was first and last found to have a new mention of the host
	// Dropped says that only an earlier version of the file named the host, so that Count is in no total.
	Dropped bool

	Name    string    // the file's last name
	Result  string    // where its result is below Out, which tells apart the files that had one name
	Counted time.Time // when new content of the file was last counted
	Gone    bool      // the file has left the directory; its hosts still count
}

// An Addition is what one save added to the count of one host in one file.
// Older ones are merged: to the minute after 5 minutes, and in the end to the day.
type Addition struct {
	Host    string
	Count   int // less what edits have taken back; 0 if that is all, or if an edit only kept the host
	Time    time.Time
	Name    string   // the file's last name
	Domains []string // those of the query that take in the host
}

// Validate reports a domain that could never match, such as "com,org".
func (q Query) Validate() error {
	_, err := domains.Parse(q.Domains)
	return err
}

func (q Query) query() query.Query {
	return query.Query{
		Root: q.Out, Domains: q.Domains, List: q.List.domains(), Allow: q.Allow.domains(), Since: q.Since, OnIncomplete: q.OnIncomplete,
	}
}

// Totals returns the total of each of Domains, as it was written, or with none that of each host. With a List it returns
// only the domains that were seen, of either. The total of one is 0 if edits have taken back all that was added.
func (q Query) Totals(ctx context.Context) (Counts, error) { return q.query().Totals(ctx) }

// Additions yields what makes up the totals, in no order. An error comes last.
func (q Query) Additions(ctx context.Context) iter.Seq2[Addition, error] {
	return query.Lines(ctx, q.query(), func(l *query.Line) Addition {
		return Addition{string(l.Host), l.Count, time.Unix(0, l.Last), l.File().Name, l.Domains()}
	})
}

// Sightings yields each host of each file, past and present, in no order. An error comes last.
func (q Query) Sightings(ctx context.Context) iter.Seq2[Sighting, error] {
	history := q.query()
	history.History = true
	return query.Lines(ctx, history, func(l *query.Line) Sighting {
		f := l.File()
		return Sighting{
			Host: string(l.Host), Count: l.Count, First: time.Unix(0, l.First), Last: time.Unix(0, l.Last), Dropped: l.Dropped,
			Name: f.Name, Result: f.Result, Counted: f.Counted, Gone: f.Gone,
		}
	})
}

// A HostList is a set of domains, addresses and ranges, such as a block list.
// It is safe for concurrent use. A nil or zero HostList contains nothing.
type HostList struct{ set *domains.Set }

// ReadHostList reads a domain, URL, address or range from each line, defanged or not. A # starts
// a comment, and lines of a hosts file, such as "0.0.0.0 evil.example", give their names.
// A line that is none of these goes to onBadLine and is left out; if that is nil, it is an error.
func ReadHostList(r io.Reader, onBadLine func(line int, err error)) (*HostList, error) {
	set, err := domains.ReadList(r, onBadLine)
	if err != nil {
		return nil, err
	}
	return &HostList{set}, nil
}

// Contains reports whether a host, as a [HostExtractor] gives it, is at or under an entry.
func (l *HostList) Contains(host string) bool { return l.domains().Contains([]byte(host)) }

// Len returns how many entries the list has.
func (l *HostList) Len() int { return l.domains().Len() }

func (l *HostList) domains() *domains.Set {
	if l == nil {
		return nil
	}
	return cmp.Or(l.set, new(domains.Set))
}
