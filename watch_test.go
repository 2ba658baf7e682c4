//go:build linux

package urltrack_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/urltrack/urltrack"
)

// A sniffRig is a Watcher wired to a Store, as the sniffer has them.
type sniffRig struct {
	*testing.T
	urltrack.Watcher
	out     string
	handled atomic.Int32
	before  func(*urltrack.File) error // runs at the start of the handler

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
	store, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{})
	r.ok(err)
	begun, ended := make(chan struct{}), make(chan error)
	begin := sync.OnceFunc(func() { close(begun) })
	r.Skip, r.OnProgress = store.Current, func(int, int) { begin() }
	ctx, cancel := context.WithCancel(r.Context())
	go func() {
		ended <- r.Watcher.Run(ctx, func(_ context.Context, f *urltrack.File) error {
			r.handled.Add(1)
			if r.before != nil {
				if err := r.before(f); err != nil {
					return err
				}
			}
			counts, err := urltrack.HostExtractor{}.Count(f)
			if errors.Is(err, urltrack.ErrUnreadable) {
				return errors.Join(err, store.SavePartial(f, counts))
			} else if err != nil {
				return err
			}
			return store.Save(f, counts)
		})
	}()
	<-begun
	stop = sync.OnceFunc(func() {
		cancel()
		if err := errors.Join(<-ended, store.Close()); !errors.Is(err, context.Canceled) {
			r.Errorf("Run ended with %v", err)
		}
	})
	r.Cleanup(stop)
	return stop
}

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
		if err == nil && !d.IsDir() && !strings.HasPrefix(name, ".urltrack") {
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
	time.Sleep(500 * time.Millisecond)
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

func TestWatchWaitsForTheWriterToClose(t *testing.T) {
	for _, when := range []string{"begun before the watcher", "begun after"} {
		t.Run(when, func(t *testing.T) {
			r := newSniffRig(t)
			if when == "begun after" {
				r.start()
			}
			f := r.open("a")
			r.add(f, linkA)
			if when != "begun after" {
				r.start()
			}
			r.stays(resultFiles{})
			r.add(f, linkB)
			r.stays(resultFiles{})
			r.ok(f.Close())
			r.awaitResults(resultFiles{"a.out": resultA + resultB})
		})
	}
}

func TestWatchRecountsAfterAnAppend(t *testing.T) {
	r := newSniffRig(t)
	r.start()
	r.write("a", linkA)
	r.awaitResults(resultFiles{"a.out": resultA})
	f := r.open("a")
	r.add(f, linkB+linkB)
	r.ok(f.Close())
	r.awaitResults(resultFiles{"a.out": "b.example 2\n" + resultA})
}

func TestWatchDoesNotTrustASteadySize(t *testing.T) {
	r := newSniffRig(t)
	r.start()
	f, err := os.Create(r.path("a"))
	r.ok(err)
	r.ok(f.Truncate(int64(len(linkA + linkB))))
	r.add(f, linkA)
	r.stays(resultFiles{})
	r.add(f, linkB)
	r.ok(f.Close())
	r.awaitResults(resultFiles{"a.out": resultA + resultB})
}

func TestWatchIgnoresUnfinishedDownloads(t *testing.T) {
	r := newSniffRig(t)
	r.start()
	r.write("a.txt", "")
	r.write("none", "no links")
	for _, name := range []string{"a.txt.part", ".hidden", "b.CRDOWNLOAD", "c.tmp", "d~", "sub/e"} {
		r.write(name, linkA)
	}
	r.awaitResults(resultFiles{"a.txt.out": "", "none.out": ""})
	r.ok(os.Rename(r.path("a.txt.part"), r.path("a.txt")))
	r.awaitResults(resultFiles{"a.txt.out": resultA, "none.out": ""})
}

func TestWatchWithASlowHandler(t *testing.T) {
	r := newSniffRig(t)
	release := make(chan struct{})
	r.Workers, r.before = 16, func(*urltrack.File) error { <-release; return nil }
	r.start()
	want := resultFiles{}
	for i := range 1000 {
		r.write(fmt.Sprint(i), linkA)
		want[fmt.Sprint(i, ".out")] = resultA
	}
	if n := r.handled.Load(); n > 16 {
		t.Errorf("%d handlers at once", n)
	}
	close(release)
	r.awaitResults(want)
}

func TestWatchRestartRedoesOnlyWhatChanged(t *testing.T) {
	r := newSniffRig(t)
	r.write("kept", linkA)
	r.write("replaced", linkA)
	stop := r.start()
	r.awaitResults(resultFiles{"kept.out": resultA, "replaced.out": resultA})
	stop()

	lastYear := time.Now().AddDate(-1, 0, 0)
	for _, name := range []string{"replaced", "old"} {
		r.write(".incoming", linkB)
		r.ok(os.Chtimes(r.path(".incoming"), lastYear, lastYear))
		r.ok(os.Rename(r.path(".incoming"), r.path(name)))
	}
	r.start()
	want := resultFiles{"kept.out": resultA, "replaced.out": resultB, "old.out": resultB}
	r.awaitResults(want)
	r.stays(want)
	if n := r.handled.Load(); n != 4 {
		t.Errorf("%d handler calls, want 2 and 2", n)
	}
}

func TestWatchNewOnly(t *testing.T) {
	r := newSniffRig(t)
	r.write("old", linkA)
	r.write("edited", linkA)
	r.write("sub/old", linkA)
	r.NewOnly, r.Recursive = true, true
	r.start()
	r.write("sub/new", linkA)
	r.write("edited", linkB)
	r.awaitResults(resultFiles{"sub/new.out": resultA, "edited.out": resultB})
	r.stays(resultFiles{"sub/new.out": resultA, "edited.out": resultB})
}

func TestWatchRetriesAFailure(t *testing.T) {
	r := newSniffRig(t)
	r.before = func(*urltrack.File) error {
		if r.handled.Load() == 1 {
			return errors.New("hiccup")
		}
		return nil
	}
	r.write("a", linkA)
	r.start()
	r.awaitResults(resultFiles{"a.out": resultA})
	if got := r.reported(); len(got) != 1 || got[0] != "a: hiccup" {
		t.Errorf("reported %q", got)
	}
}

func TestWatchFileChangesUnderItsHandler(t *testing.T) {
	r := newSniffRig(t)
	var inside atomic.Int32
	r.before = func(f *urltrack.File) error {
		defer inside.Add(-1)
		if inside.Add(1) > 1 {
			t.Error("two handlers for one name")
		}
		if r.handled.Load() > 1 {
			return nil
		}
		r.write("a", linkB)
		time.Sleep(200 * time.Millisecond)
		_, err := io.ReadAll(f)
		if !errors.Is(err, urltrack.ErrChanged) {
			t.Errorf("the read ended with %v", err)
		}
		return err
	}
	r.write("a", linkA)
	r.start()
	r.awaitResults(resultFiles{"a.out": resultB})
	r.stays(resultFiles{"a.out": resultB})
	if n := r.handled.Load(); n != 2 || len(r.reported()) > 0 {
		t.Errorf("%d handler calls and the errors %q", n, r.reported())
	}
}

func TestWatchKeepsTheResultsOfFilesThatLeave(t *testing.T) {
	r := newSniffRig(t)
	r.start()
	r.write("moved", linkA)
	r.write("deleted", linkA)
	r.awaitResults(resultFiles{"moved.out": resultA, "deleted.out": resultA})
	r.ok(os.Rename(r.path("moved"), filepath.Join(t.TempDir(), "moved")))
	r.ok(os.Remove(r.path("deleted")))
	r.write("heir", linkB) // likely to get the deleted file's inode
	r.add(r.open("fleeting"), linkA)
	r.ok(os.Remove(r.path("fleeting")))
	want := resultFiles{"moved.out": resultA, "deleted.out": resultA, "heir.out": resultB}
	r.awaitResults(want)
	r.stays(want)
	if len(r.reported()) > 0 {
		t.Errorf("reported %q", r.reported())
	}
}

func TestWatchFollowsRenames(t *testing.T) {
	r := newSniffRig(t)
	r.Recursive = true
	r.write("a", linkA)
	r.write("one/deep/x", linkB)
	r.start()
	r.awaitResults(resultFiles{"a.out": resultA, "one/deep/x.out": resultB})

	r.ok(os.Rename(r.path("a"), r.path("b")))
	r.ok(os.Rename(r.path("b"), r.path("c")))
	r.ok(os.Rename(r.path("one"), r.path("two")))
	r.awaitResults(resultFiles{"c.out": resultA, "two/deep/x.out": resultB})

	// A rotation: the old name is taken again at once.
	r.ok(os.Rename(r.path("c"), r.path("c.1")))
	r.write("c", linkB)
	r.write("two/deep/y", linkA)
	r.awaitResults(resultFiles{"c.1.out": resultA, "c.out": resultB, "two/deep/x.out": resultB, "two/deep/y.out": resultA})
}

func TestWatchRenameWhoseOldNameIsTakenOnlyBriefly(t *testing.T) {
	r := newSniffRig(t)
	r.write("a", linkA)
	r.start()
	r.awaitResults(resultFiles{"a.out": resultA})
	r.ok(os.Rename(r.path("a"), r.path("b")))
	r.open("a")
	r.awaitResults(resultFiles{"b.out": resultA})
	r.ok(os.Link(r.path("b"), r.path("c"))) // a second name is no rename
	r.awaitResults(resultFiles{"b.out": resultA, "c.out": resultA})
}

func TestWatchDropsTheResultOfAnUnreadableVersion(t *testing.T) {
	r := newSniffRig(t)
	r.write("a", linkA)
	r.start()
	r.awaitResults(resultFiles{"a.out": resultA})
	r.write("a", "\xfd7zXZ\x00\x00\x04\xe6\xd6\xb4\x46"+strings.Repeat("\x00", 64))
	r.awaitResults(resultFiles{})
	r.stays(resultFiles{})
	if got := r.reported(); len(got) != 1 || !strings.Contains(got[0], "xz") {
		t.Errorf("reported %q", got)
	}
}

func TestWatchResumesInADirectoryMadeAgain(t *testing.T) {
	r := newSniffRig(t)
	r.start()
	r.ok(os.Remove(r.Dir))
	r.write("a", linkA)
	r.awaitResults(resultFiles{"a.out": resultA})
	r.await(func() bool { return len(r.reported()) > 0 })
	r.write("b", linkB)
	r.awaitResults(resultFiles{"a.out": resultA, "b.out": resultB})
	if got := r.reported(); !strings.Contains(got[0], "deleted") {
		t.Errorf("reported %q", got)
	}
}

func TestWatchFoldersThatMoveInAndSwap(t *testing.T) {
	r := newSniffRig(t)
	r.Recursive = true
	r.start()
	r.write(".staging/p/x", linkA)
	r.write(".staging/q/x", linkB)
	r.ok(os.Rename(r.path(".staging"), r.path("in")))
	r.awaitResults(resultFiles{"in/p/x.out": resultA, "in/q/x.out": resultB})
	if total, err := urltrack.Total(t.Context(), r.out); err != nil || total.Domain("example") != 2 {
		t.Errorf("Total: %v, %v", total, err)
	}

	r.ok(unix.Renameat2(unix.AT_FDCWD, r.path("in/p"), unix.AT_FDCWD, r.path("in/q"), unix.RENAME_EXCHANGE))
	r.awaitResults(resultFiles{"in/p/x.out": resultB, "in/q/x.out": resultA})
	r.write("in/p/y", linkA)
	r.awaitResults(resultFiles{"in/p/x.out": resultB, "in/q/x.out": resultA, "in/p/y.out": resultA})
}

func TestWatchNeverReadsItsOwnResults(t *testing.T) {
	r := newSniffRig(t)
	r.Recursive, r.out = true, r.path("results")
	r.start()
	r.write("sub/a", linkA)
	r.awaitResults(resultFiles{"sub/a.out": resultA})
	r.stays(resultFiles{"sub/a.out": resultA})

	// Nor after the folder has been deleted under it.
	r.ok(errors.Join(os.RemoveAll(r.out), os.Mkdir(r.out, 0o777)))
	r.write("b", linkB)
	r.awaitResults(resultFiles{"sub/a.out": resultA, "b.out": resultB})
	r.stays(resultFiles{"sub/a.out": resultA, "b.out": resultB})
}

func TestWatchIgnoresAStoreOpenedInAWatchedFolder(t *testing.T) {
	r := newSniffRig(t)
	r.Recursive = true
	r.write("later/a", linkA)
	r.start()
	r.awaitResults(resultFiles{"later/a.out": resultA})
	other, err := urltrack.OpenStore(r.path("later"), t.TempDir(), urltrack.StoreOptions{})
	r.ok(err)
	defer other.Close()
	r.write("later/x.out", resultB)
	r.stays(resultFiles{"later/a.out": resultA})
}

func TestWatchSkipsSpecialFiles(t *testing.T) {
	r := newSniffRig(t)
	r.ok(unix.Mkfifo(r.path("pipe"), 0o666))
	socket, err := net.Listen("unix", r.path("socket"))
	r.ok(err)
	defer socket.Close()
	r.write("a", linkA)
	r.start()
	r.ok(os.Symlink("a", r.path("link")))
	r.ok(os.Symlink("/dev/zero", r.path("device")))
	r.awaitResults(resultFiles{"a.out": resultA})
	r.stays(resultFiles{"a.out": resultA})
	if _, err := urltrack.OpenFile(r.Dir, "pipe"); err == nil {
		t.Error("OpenFile opened a pipe")
	}
}

func TestWatchOddNames(t *testing.T) {
	r := newSniffRig(t)
	r.Recursive = true
	r.start()
	long := strings.Repeat("é", 127)
	names := []string{long + "1", long + "2", "a b", "a\nb", "-rf", "链接", "\xff\xfe", "x", "x.out/y", "x.out_/y"}
	for _, name := range names {
		r.write(name, linkA)
	}
	r.await(func() bool {
		total, err := urltrack.Total(t.Context(), r.out)
		return err == nil && total["a.example"] == len(names)
	})
	if got := r.results(); got["a\nb.out"] != resultA || got["\xff\xfe.out"] != resultA || len(r.reported()) > 0 {
		t.Errorf("got %q and the errors %q", got, r.reported())
	}
}

func TestScanReturnsTheFailuresAfterDoingTheRest(t *testing.T) {
	r := newSniffRig(t)
	for _, name := range []string{"good", "bad", "flaky"} {
		r.write(name, linkA)
	}
	var flaked atomic.Bool
	err := r.Scan(t.Context(), func(_ context.Context, f *urltrack.File) error {
		r.handled.Add(1)
		if f.Name == "bad" {
			return urltrack.ErrUnreadable
		} else if f.Name == "flaky" && !flaked.Swap(true) {
			return errors.New("hiccup")
		}
		return nil
	})
	if !errors.Is(err, urltrack.ErrUnreadable) || err.Error() != "bad: unreadable content" || r.handled.Load() != 4 {
		t.Errorf("got %v after %d calls", err, r.handled.Load())
	}

	r.Dir = r.path("missing")
	if err := errors.Join(r.Scan(t.Context(), nil), r.Watcher.Run(t.Context(), nil)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing directory: %v", err)
	}
}

func TestStoreDoesNotTakeAStaleResultAsCurrent(t *testing.T) {
	r := newSniffRig(t)
	store, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{})
	r.ok(err)
	defer store.Close()
	open := func(content string) *urltrack.File {
		r.write("a", content)
		f, err := urltrack.OpenFile(r.Dir, "a")
		r.ok(err)
		t.Cleanup(func() { f.Close() })
		return f
	}
	first, second := open(linkA), open(linkA+linkB)
	r.ok(store.Save(first, urltrack.Counts{"a.example": 1}))
	if !store.Current(first) || store.Current(second) {
		t.Error("the result is not that of the first version alone")
	}
	r.ok(store.SavePartial(second, urltrack.Counts{"b.example": 1}))
	if store.Current(second) || r.results()["a.out"] != resultB {
		t.Error("a partial result is current, or was not saved")
	}
	if _, err := io.ReadAll(first); !errors.Is(err, urltrack.ErrChanged) || !errors.Is(store.Save(first, nil), urltrack.ErrChanged) {
		t.Errorf("a spoiled read ended with %v, or was saved", err)
	}
	if _, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{}); err == nil {
		t.Error("a second writer was let in")
	}
	if _, err := urltrack.OpenFile(r.Dir, "../a"); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a name outside the directory: %v", err)
	}
}
