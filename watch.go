package urltrack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/urltrack/urltrack/internal/dirwatch"
	"github.com/urltrack/urltrack/internal/filestate"
	"github.com/urltrack/urltrack/internal/outdir"
)

// A Watcher hands each new, complete file in a directory to a handler. No file
// is missed, and the last call for a file is for its last content.
//
// A file is complete when it has been quiet for Settle and, where Linux can
// tell, no writer has it open. A file that is never complete, such as a log, is
// handed over after 10 s, up to its last line end, and again as it grows.
// Only regular files are read, and a [Store]'s folder is never entered.
//
// Handlers run concurrently, but never two for one name. A handler's error goes
// to OnError, and the file is retried five times over about 80 s: for as long
// as it takes if the disk is full, and not at all after [ErrUnreadable].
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
	// Ignore says which files and folders to leave alone, by their slash-separated
	// name below Dir. The default ignores dotfiles, *.part, *.crdownload, *.tmp and *~.
	Ignore func(name string) bool
	// Skip says that a complete file needs no handling, as [Store.Current] does.
	// By default every file is handled.
	Skip func(*File) bool
	// OnError is told of each failure, one at a time. The name is "." for Dir
	// itself. By default failures go to the Logger.
	OnError func(name string, err error)
	// OnProgress is told how many of the files found so far are dealt with: first
	// when watching has begun, then after each file. Calls come one at a time,
	// and hold up the other files until they return.
	OnProgress func(done, total int)
	// Logger hears of skipped files and lost events. The default is silence.
	Logger *slog.Logger
}

// Run handles the files in the directory, and then each new or changed one,
// until ctx ends. It fails early only if the directory cannot be read at the start.
func (w *Watcher) Run(ctx context.Context, handle func(context.Context, *File) error) error {
	return dirwatch.Run(ctx, w.config(handle))
}

// Scan handles the files that are in the directory now, waiting for any that
// are being written, and retrying a failure twice. It returns the errors of the
// files that failed for good, joined.
func (w *Watcher) Scan(ctx context.Context, handle func(context.Context, *File) error) error {
	return dirwatch.Scan(ctx, w.config(handle))
}

func (w *Watcher) config(handle func(context.Context, *File) error) dirwatch.Config {
	cfg := dirwatch.Config{
		Dir: w.Dir, Recursive: w.Recursive, NewOnly: w.NewOnly,
		Workers: w.Workers, LargeAtOnce: w.Workers,
		Settle:   max(w.Settle, 0),
		Timing:   dirwatch.DefaultTiming,
		Logger:   cmp.Or(w.Logger, slog.New(slog.DiscardHandler)),
		Ignore:   w.Ignore,
		Skip:     func(f *dirwatch.File) bool { return w.Skip != nil && w.Skip(newFile(f)) },
		Handle:   func(ctx context.Context, f *dirwatch.File) error { return handle(ctx, newFile(f)) },
		Hopeless: func(err error) bool { return errors.Is(err, ErrUnreadable) },
		OnError:  w.OnError, OnProgress: w.OnProgress,
	}
	if w.Workers <= 0 {
		// Many small files share their waits for the disk. Many large ones would only multiply memory.
		cfg.Workers, cfg.LargeAtOnce = 64, max(runtime.GOMAXPROCS(0), 4)
	}
	if cfg.Ignore == nil {
		cfg.Ignore = isHiddenOrUnfinished
	}
	return cfg
}

func isHiddenOrUnfinished(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".part", ".crdownload", ".tmp":
		return true
	}
	return strings.HasPrefix(path.Base(name), ".") || strings.HasSuffix(name, "~")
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

// Read ends with [ErrChanged] in place of io.EOF if the file has changed since it was opened.
func (f *File) Read(p []byte) (int, error) { return f.file.Read(p) }

// ReadAt fails with [ErrChanged] if the file has changed since it was opened.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Seek sets the offset of the next Read.
func (f *File) Seek(offset int64, whence int) (int64, error) { return f.file.Seek(offset, whence) }

// Close closes a file from [OpenFile]. A Watcher closes its own.
func (f *File) Close() error { return f.file.Close() }

// ErrOtherDir reports a results folder that belongs to another watched directory.
var ErrOtherDir = outdir.ErrOtherDir

// StoreOptions say how to open a [Store]. The zero value keeps earlier results.
type StoreOptions struct {
	// Fresh deletes the earlier results, whichever directory they were of.
	Fresh bool
	// OnSetAside is told where the default folder went, if it held the results
	// of another directory and was renamed to make way.
	OnSetAside func(path string)
}

// A Store is a folder with a file NAME.out of "host count" lines for each file
// NAME in one directory. A result appears whole or not at all, even across a
// power cut. A Store is safe for concurrent use; one process writes it at a time.
type Store struct{ dir *outdir.Dir }

// OpenStore opens or makes the folder out for the results of the directory
// watched. If out is "", it is snifferOut in the system's temp folder.
// A folder with .out files that no Store wrote is refused.
func OpenStore(out, watched string, opts StoreOptions) (*Store, error) {
	dir, err := outdir.Open(out, watched, outdir.Options(opts))
	if err != nil {
		return nil, err
	}
	return &Store{dir}, nil
}

// Dir returns the absolute path of the folder.
func (s *Store) Dir() string { return s.dir.Path() }

// Close lets another process write the folder.
func (s *Store) Close() error { return s.dir.Close() }

// Current reports whether the saved result is of this very version of f.
func (s *Store) Current(f *File) bool {
	return f.file.Former.Name == "" && s.dir.Has(f.file.Name, outdir.Stamp(filestate.VersionOf(f.Info)))
}

// Save makes c the result of f. If the Watcher knew f by another name, the
// result under that name is removed. If the folder has been deleted, it is made
// again and the Watcher hands over every file anew.
func (s *Store) Save(f *File, c Counts) error {
	return s.save(f, c, outdir.Stamp(filestate.VersionOf(f.Info)))
}

// SavePartial is Save for the counts that came with [ErrUnreadable]. The result
// is never Current, so the next run reports the fault again. With no counts,
// f is left with no result.
func (s *Store) SavePartial(f *File, c Counts) error {
	if len(c) > 0 {
		return s.save(f, c, outdir.PartialStamp(filestate.VersionOf(f.Info)))
	}
	return errors.Join(s.dir.Remove(f.file.Name), s.dropFormer(f))
}

func (s *Store) save(f *File, c Counts, stamp time.Time) error {
	if f.file.Changed() {
		return ErrChanged
	}
	var lines []byte
	for host, n := range c.Sorted() {
		if n < 0 || !outdir.PlausibleHost([]byte(host)) {
			return fmt.Errorf("cannot save %q %d as a host and its count", host, n)
		}
		lines = append(append(lines, host...), ' ')
		lines = append(strconv.AppendInt(lines, int64(n), 10), '\n')
	}
	if err := s.dir.Write(f.file.Name, lines, stamp, f.file.RedoAll); err != nil {
		return err
	}
	return s.dropFormer(f)
}

func (s *Store) dropFormer(f *File) error {
	if former := f.file.Former; former.Name != "" {
		return s.dir.RemoveFormer(former.Name, former.Version)
	}
	return nil
}

// Total adds up the .out files in and below the folder out, or the default
// folder if out is "". They may be unsorted or of another program's making,
// and a Store may be writing them meanwhile.
func Total(ctx context.Context, out string) (Counts, error) { return outdir.Total(ctx, out) }
