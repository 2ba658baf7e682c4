package store_test

import (
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "24") // the tests mostly wait for a watcher; the command line can still change it
	m.Run()
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
}

// pastFileClockTick lets the clock that dates files move on.
func pastFileClockTick() { time.Sleep(dirwatch.FileClockTick) }

// A sniffRig is a Watcher wired to a Store, as the sniffer has them.
type sniffRig struct {
	*testing.T
	urltrack.Watcher
	out       string
	store     *urltrack.Store // while it is watching
	handled   atomic.Int32
	added     atomic.Int64 // the links that saves were told to have added
	extractor urltrack.HostExtractor
	bySave    bool                       // count by hand and Save, in place of Store.Count
	before    func(*urltrack.File) error // runs at the start of the handler

	mu     sync.Mutex
	errors []string
}

func newSniffRig(t *testing.T) *sniffRig {
	t.Parallel()
	r := &sniffRig{T: t, out: t.TempDir()}
	r.Dir = t.TempDir()
	r.OnError = func(name string, err error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.errors = append(r.errors, name+": "+err.Error())
	}
	return r
}

func (r *sniffRig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// start returns once the watch is in place. The test's end stops it, if stop has not.
func (r *sniffRig) start() (stop func()) {
	store, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{OnSave: r.noteAdded})
	r.ok(err)
	r.store = store
	begun, ended := make(chan struct{}), make(chan error)
	begin := sync.OnceFunc(func() { close(begun) })
	r.Skip, r.OnProgress = store.Current, func(int, int) { begin() }
	ctx, cancel := context.WithCancel(r.Context())
	go func() {
		ended <- r.Watcher.Run(ctx, func(ctx context.Context, f *urltrack.File) error {
			r.handled.Add(1)
			if r.before != nil {
				if err := r.before(f); err != nil {
					return err
				}
			}
			return r.count(ctx, store, f)
		})
	}()
	<-begun
	stop = sync.OnceFunc(func() {
		cancel()
		if err := errors.Join(<-ended, store.Close()); !errors.Is(err, context.Canceled) {
			r.Errorf("Run ended with %v", err)
		}
		r.store = nil
	})
	r.Cleanup(stop)
	return stop
}

func (r *sniffRig) noteAdded(s urltrack.Saved) { r.added.Add(int64(s.Added.Domain("example"))) }

func (r *sniffRig) path(name string) string { return filepath.Join(r.Dir, name) }

func (r *sniffRig) write(name, content string) {
	r.Helper()
	r.ok(os.MkdirAll(filepath.Dir(r.path(name)), 0o777))
	r.ok(os.WriteFile(r.path(name), []byte(content), 0o666))
}

func (r *sniffRig) open(name string) *os.File {
	r.Helper()
	f, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	r.ok(err)
	r.Cleanup(func() { f.Close() })
	return f
}

func (r *sniffRig) add(f *os.File, content string) {
	r.Helper()
	_, err := f.WriteString(content)
	r.ok(err)
}

type resultFiles map[string]string

func (r *sniffRig) results() resultFiles {
	found := resultFiles{}
	_ = fs.WalkDir(os.DirFS(r.out), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !strings.Contains(name, ".urltrack") {
			content, _ := os.ReadFile(filepath.Join(r.out, name)) // it may be gone by now
			found[name] = string(content)
		}
		return nil
	})
	return found
}

// await fails unless done comes true well before the periodic rescan could have helped.
func (r *sniffRig) await(done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(25 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up with the results %.500q and the errors %q", fmt.Sprint(r.results()), r.reported())
		}
	}
}

func (r *sniffRig) awaitResults(want resultFiles) {
	r.Helper()
	r.await(func() bool { return maps.Equal(r.results(), want) })
}

// stays fails if the results are, or soon become, other than want.
func (r *sniffRig) stays(want resultFiles) {
	r.Helper()
	if r.store != nil {
		time.Sleep(500 * time.Millisecond)
	}
	if got := r.results(); !maps.Equal(got, want) {
		r.Fatalf("got %q, want %q", got, want)
	}
}

func (r *sniffRig) reported() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.errors
}

const (
	linkA, linkB     = "http://a.example/\n", "http://b.example/\n"
	resultA, resultB = "a.example 1\n", "b.example 1\n"
)

// emptyXZ is an xz file with nothing after its header.
var emptyXZ = "\xfd7zXZ\x00\x00\x04\xe6\xd6\xb4\x46" + strings.Repeat("\x00", 64)

func (r *sniffRig) count(ctx context.Context, store *urltrack.Store, f *urltrack.File) error {
	if !r.bySave {
		_, err := store.Count(ctx, f, r.extractor)
		return err
	}
	counts, err := r.extractor.Count(f)
	if errors.Is(err, urltrack.ErrUnreadable) {
		return errors.Join(err, store.SavePartial(f, counts))
	} else if err != nil {
		return err
	}
	return store.Save(f, counts)
}

// countFile counts one file with no Watcher, so that a test can choose the order.
func (r *sniffRig) countFile(store *urltrack.Store, name string) {
	r.Helper()
	f, err := urltrack.OpenFile(r.Dir, name)
	r.ok(err)
	_, err = store.Count(r.Context(), f, r.extractor)
	r.ok(errors.Join(err, f.Close()))
}

// scan does what the sniffer does with -once.
func (r *sniffRig) scan(opts urltrack.StoreOptions) error {
	if opts.OnSave == nil {
		opts.OnSave = r.noteAdded
	}
	if opts.OnDamage == nil {
		opts.OnDamage = func(err error) { r.Error(err) }
	}
	store, err := urltrack.OpenStore(r.out, r.Dir, opts)
	r.ok(err)
	w := r.Watcher
	if w.Skip, w.Settle = store.Current, time.Millisecond; !r.bySave {
		store.Track(&w, r.extractor)
	}
	defer func() { r.ok(store.Close()) }()
	return w.Scan(r.Context(), func(ctx context.Context, f *urltrack.File) error {
		r.handled.Add(1)
		return r.count(ctx, store, f)
	})
}

func (r *sniffRig) once() {
	r.Helper()
	r.ok(r.scan(urltrack.StoreOptions{}))
}

func (r *sniffRig) total() urltrack.Counts {
	r.Helper()
	total, err := urltrack.Total(r.Context(), r.out)
	r.ok(err)
	return total
}

func (r *sniffRig) sightings(domains ...string) (all []urltrack.Sighting) {
	r.Helper()
	for s, err := range (urltrack.Query{Out: r.out, Domains: domains}).Sightings(r.Context()) {
		r.ok(err)
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b urltrack.Sighting) int { return strings.Compare(a.Name+" "+a.Host, b.Name+" "+b.Host) })
	return all
}

// present returns the names of the files that count and are not known to have left.
func (r *sniffRig) present() (names []string) {
	for _, s := range r.sightings() {
		if !s.Gone && !s.Dropped {
			names = append(names, s.Name)
		}
	}
	return slices.Compact(names)
}

func (r *sniffRig) rename(from, to string) {
	r.Helper()
	r.ok(os.Rename(r.path(from), r.path(to)))
}

func (r *sniffRig) remove(name string) {
	r.Helper()
	r.ok(os.Remove(r.path(name)))
}

func (r *sniffRig) appendTo(name, content string) {
	r.Helper()
	f := r.open(name)
	r.add(f, content)
	r.ok(f.Close())
}

func gzipOfText(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // a Builder cannot fail
	_ = w.Close()
	return packed.String()
}

func (r *sniffRig) compress(from, to string) {
	r.Helper()
	content, err := os.ReadFile(r.path(from))
	r.ok(err)
	r.write(to, gzipOfText(string(content)))
	r.remove(from)
}

// logOfDay returns lines that no other day has, each with one link.
func logOfDay(day, lines int) string {
	var log strings.Builder
	for i := range lines {
		fmt.Fprintf(&log, "2027-01-%02d 10:00:%02d GET http://a.example/%d\n", day, i%60, i)
	}
	return log.String()
}
