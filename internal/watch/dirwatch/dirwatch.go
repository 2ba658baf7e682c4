// Package dirwatch hands over each complete version of each file in a directory.
//
// Events are hints and scans are the truth: both only put a name on the
// agenda. A worker then looks at the file itself, and decides whether to
// handle it, to look again later, or to leave it.
package dirwatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// Config says what to watch. The numbers, Timing, Logger, Observer, OnError and OnProgress may be left out.
type Config struct {
	Dir                string
	Recursive, NewOnly bool
	Workers            int
	LargeAtOnce        int           // the most handlers that have a large file
	Settle             time.Duration // 0 chooses by file
	Timing             Timing
	Logger             *slog.Logger

	// Ignore goes by the name alone. Exclude may look at the disk, below dir,
	// and is asked only just before a folder is entered or a file opened.
	Ignore  func(name string) bool
	Exclude func(dir, name string, isFolder bool) bool

	Skip       func(*File) bool
	Handle     func(context.Context, *File) error
	Hopeless   func(error) bool // says that trying the same version again cannot help
	Outage     func(error) bool // says that the fault is not the file's, and lasts until somebody mends it
	Observer   Observer
	OnError    func(name string, err error)
	OnProgress func(done, total int)
}

func (cfg Config) withDefaults() Config {
	if cfg.Workers <= 0 {
		// Many small files share their waits for the disk. Many large ones would only multiply memory.
		cfg.Workers, cfg.LargeAtOnce = 64, max(runtime.GOMAXPROCS(0), 4)
	}
	if cfg.Timing.Rescan == 0 {
		cfg.Timing = DefaultTiming
	}
	if logger := cfg.Logger; cfg.OnError == nil {
		cfg.OnError = func(name string, err error) {
			cmp.Or(logger, slog.Default()).Warn("failed", "name", name, "error", err)
		}
	}
	cfg.LargeAtOnce, cfg.Logger = cmp.Or(cfg.LargeAtOnce, cfg.Workers), cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	return cfg
}

// Timing holds the waits.
type Timing struct {
	SettleClosed  time.Duration   // quiet needed where the system tells of writers
	SettleUnknown time.Duration   // and where it does not
	Patience      time.Duration   // before an unfinished file is first read as a log
	Follow        time.Duration   // before what is then added to it is read
	Recheck       time.Duration   // the least quiet before a large log is read whole again
	Replace       time.Duration   // in which a file that takes a deleted one's name is a new version of it
	Locked        time.Duration   // before a file that another process holds is reported
	Rescan        time.Duration   // between scans of the whole directory
	Retries       []time.Duration // after each failure
	Outage        time.Duration   // between the retries that go on for as long as it takes
}

// DefaultTiming is what the Watcher documents.
var DefaultTiming = Timing{
	SettleClosed:  20 * time.Millisecond,
	SettleUnknown: time.Second,
	Patience:      10 * time.Second,
	Follow:        time.Second / 2,
	Recheck:       5 * time.Second,
	Replace:       time.Second,
	Locked:        time.Minute,
	Rescan:        30 * time.Second,
	Retries:       []time.Duration{time.Second / 4, time.Second, 4 * time.Second, 15 * time.Second, time.Minute},
	Outage:        10 * time.Second,
}

// scanRetries is how many retries a single scan waits for.
const scanRetries = 2

// A watch is the state of one Run or Scan.
type watch struct {
	Config
	once       bool
	agenda     *agenda
	observers  observers
	inHand     sync.Map // the filestate.Identity of each file that a worker has
	largeTurns chan struct{}
	fewFiles   atomic.Bool // the process has run out of descriptors

	unlistable map[string]bool // folders already reported; only the scanning goroutine uses it

	noEvents sync.Once
	hookMu   sync.Mutex // keeps OnError calls apart
	failures []error    // of a single scan
}

// Run watches the directory until ctx ends.
func Run(ctx context.Context, cfg Config) error {
	w := &watch{Config: cfg.withDefaults()}
	return w.work(ctx, w.follow)
}

// Scan handles the files that are in the directory now, and returns the failures.
func Scan(ctx context.Context, cfg Config) error {
	w := &watch{Config: cfg.withDefaults(), once: true}
	w.Timing.Retries = w.Timing.Retries[:min(scanRetries, len(w.Timing.Retries))]
	err := w.work(ctx, func(ctx context.Context) error {
		w.agenda.begin()
		w.scan(ctx, ".", func(string) {}, time.Time{})
		w.agenda.closeWhenDone()
		return nil
	})
	if err == nil {
		w.notify(".", func(o Observer) error { return o.CaughtUp(time.Now(), false) })
	}
	if len(w.failures) == 0 {
		return err
	}
	return errors.Join(append(w.failures, err)...)
}

// work runs the workers beside feed, which puts names on the agenda.
func (w *watch) work(ctx context.Context, feed func(context.Context) error) (err error) {
	// An absolute path still leads to the directory after it is deleted and made again.
	if w.Dir, err = filepath.Abs(w.Dir); err != nil {
		return err
	}
	if err := checkReadable(w.Dir); err != nil {
		return fmt.Errorf("cannot watch the directory: %w", err)
	}
	w.agenda, w.unlistable = newAgenda(w.OnProgress), map[string]bool{}
	w.largeTurns = make(chan struct{}, w.LargeAtOnce)
	if w.Observer != nil {
		w.observers.add(w.Observer)
	}
	defer context.AfterFunc(ctx, w.agenda.close)()

	var g errgroup.Group
	g.Go(func() error { return feed(ctx) })
	for range min(w.Workers, affordableWorkers()) {
		g.Go(func() error {
			for e, news := w.agenda.take(); e != nil; e, news = w.agenda.take() {
				began := time.Now()
				w.agenda.finish(e, began, w.look(ctx, e, news))
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// affordableWorkers returns how many workers the limit on open files leaves room for.
func affordableWorkers() int {
	const reserved, perWorker = 16, 3
	return max((filestate.MaxOpen()-reserved)/perWorker, 1)
}

func checkReadable(dir string) error {
	f, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	return f.Close()
}

func (w *watch) path(name string) string { return filepath.Join(w.Dir, filepath.FromSlash(name)) }

// report passes err to the hook. A final error is one that no retry will follow.
func (w *watch) report(name string, err error, final bool) {
	w.hookMu.Lock()
	defer w.hookMu.Unlock()
	w.OnError(name, err)
	if final && w.once {
		w.failures = append(w.failures, fmt.Errorf("%s: %w", name, err))
	}
}
