//go:build linux

package dirwatch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fsnotify/fsnotify"
	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// These tests run on real files with no events, so that a synctest clock can
// pass the long waits at once. The parent package tests with events.
func TestMain(m *testing.M) {
	newNotifier = func() (*fsnotify.Watcher, error) { return nil, syscall.EMFILE }
	goleak.VerifyTestMain(m)
}

// A trial records the handler's calls as "seconds name content".
type trial struct {
	*testing.T
	Config
	calls, errors chan string
	fail          error
}

func inBubble(t *testing.T, test func(*trial)) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		tr := &trial{T: t, calls: make(chan string, 1000), errors: make(chan string, 1000)}
		tr.Config = Config{
			Dir: dir, Workers: 2, LargeAtOnce: 1, Timing: DefaultTiming, Logger: slog.New(slog.DiscardHandler),
			Ignore: func(string) bool { return false }, Exclude: func(string, string, bool) bool { return false },
			Outage: func(err error) bool { return errors.Is(err, syscall.EROFS) },
			Skip:   func(*File) bool { return false }, Hopeless: func(error) bool { return false },
			OnError: func(name string, err error) { tr.errors <- name + ": " + err.Error() },
			Handle: func(_ context.Context, f *File) error {
				content, err := io.ReadAll(io.LimitReader(f, 20))
				tr.calls <- fmt.Sprintf("%d %s %s", time.Since(start)/time.Second, f.Name, content)
				return errors.Join(err, tr.fail)
			},
		}
		test(tr)
	})
}

func (tr *trial) run() {
	go func() {
		if err := Run(tr.Context(), tr.Config); !errors.Is(err, context.Canceled) {
			tr.Errorf("Run ended with %v", err)
		}
	}()
	synctest.Wait()
}

func (tr *trial) ok(err error) {
	tr.Helper()
	if err != nil {
		tr.Fatal(err)
	}
}

// write appends to a file and leaves it open.
func (tr *trial) write(name, content string) *os.File {
	f, err := os.OpenFile(filepath.Join(tr.Dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	tr.ok(err)
	_, err = f.WriteString(content)
	tr.ok(err)
	return f
}

func drain(c chan string) (all []string) {
	for len(c) > 0 {
		all = append(all, <-c)
	}
	return all
}

func (tr *trial) expectAfter(wait time.Duration, want ...string) {
	tr.Helper()
	time.Sleep(wait)
	if got := drain(tr.calls); !slices.Equal(got, want) {
		tr.Errorf("got the calls %q, want %q", got, want)
	}
}

func TestRescanStandsInForEvents(t *testing.T) {
	inBubble(t, func(tr *trial) {
		tr.run()
		tr.write("a", "x").Close()
		tr.expectAfter(40*time.Second, "30 a x")
		tr.ok(os.Rename(filepath.Join(tr.Dir, "a"), filepath.Join(tr.Dir, "b")))
		tr.expectAfter(10*time.Minute, "60 b x")
		if got := drain(tr.errors); len(got) != 1 || !strings.Contains(got[0], "only every 30s") {
			tr.Errorf("reported %q", got)
		}
	})
}

func TestScanRenewsTheWatchOnAFolderThatWasMountedOver(t *testing.T) {
	deaf := newNotifier
	defer func() { newNotifier = deaf }()
	newNotifier = fsnotify.NewWatcher
	w := &watch{Config: Config{Dir: t.TempDir(), Ignore: func(string) bool { return false }}, agenda: newAgenda(nil)}
	defer w.agenda.close()
	events := w.listen()
	defer events.close()
	if syscall.Mount("tmpfs", w.Dir, "tmpfs", 0, "size=64k") != nil {
		t.Skip("only root can mount a file system")
	}
	defer func() { _ = syscall.Unmount(w.Dir, syscall.MNT_DETACH) }()

	w.rescan(t.Context(), events, time.Time{})
	if err := os.WriteFile(w.path("a"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(10*time.Second, w.agenda.close).Stop()
	if e, _ := w.agenda.take(); e == nil || e.name != "a" {
		t.Error("no event told of the file")
	}
}

func TestOpenLogIsReadToItsLastLineEnd(t *testing.T) {
	inBubble(t, func(tr *trial) {
		log := tr.write("log", "one\ntw")
		tr.run()
		tr.expectAfter(15*time.Second, "10 log one\n")
		tr.expectAfter(time.Minute)
		tr.write("log", "o\nthr").Close()
		time.Sleep(2 * time.Second)
		if got := drain(tr.calls); len(got) != 1 || !strings.HasSuffix(got[0], "one\ntwo\n") {
			tr.Errorf("after it grew: %q", got)
		}
		log.Close()
		time.Sleep(2 * time.Second)
		if got := drain(tr.calls); len(got) != 1 || !strings.HasSuffix(got[0], "one\ntwo\nthr") {
			tr.Errorf("after it was closed: %q", got)
		}
	})
}

func TestFileThatChangesUnderEveryReadGetsAResult(t *testing.T) {
	inBubble(t, func(tr *trial) {
		tr.write("log", "line\n").Close()
		results := 0
		tr.Handle = func(_ context.Context, f *File) error {
			tr.write("log", "line\n").Close()
			_, err := io.ReadAll(f)
			if err == nil {
				results++
			}
			return err
		}
		err := Scan(tr.Context(), tr.Config)
		if err != nil || results != 1 {
			tr.Errorf("%d results, %v", results, err)
		}
	})
}

func TestLargeFilesTakeTurns(t *testing.T) {
	inBubble(t, func(tr *trial) {
		for _, name := range []string{"a", "b", "c"} {
			tr.write(name, strings.Repeat("x", LargeFile+1)).Close()
		}
		tr.Handle = func(context.Context, *File) error { time.Sleep(time.Minute); return nil }
		start := time.Now()
		if err := Scan(tr.Context(), tr.Config); err != nil || time.Since(start) < 3*time.Minute {
			tr.Errorf("%v after %v", err, time.Since(start))
		}
	})
}

func TestSettleCanBeLonger(t *testing.T) {
	inBubble(t, func(tr *trial) {
		tr.Settle = time.Minute
		tr.write("a", "x").Close()
		tr.run()
		tr.expectAfter(5*time.Minute, "60 a x")
	})
}

func TestScanWaitsForAWriteLease(t *testing.T) {
	inBubble(t, func(tr *trial) {
		holder := tr.write("a", "x")
		_, err := unix.FcntlInt(holder.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
		tr.ok(err)
		time.AfterFunc(30*time.Second, func() { holder.Close() })
		if err := Scan(tr.Context(), tr.Config); err != nil || len(tr.errors) > 0 {
			tr.Errorf("got %v and the errors %q", err, drain(tr.errors))
		}
		tr.expectAfter(0, "30 a x")
	})
}

func TestRetriesAreBounded(t *testing.T) {
	inBubble(t, func(tr *trial) {
		tr.fail = errors.New("no")
		tr.write("a", "x").Close()
		tr.run()
		tr.expectAfter(10*time.Minute+time.Second, "0 a x", "0 a x", "1 a x", "5 a x", "20 a x", "80 a x")
		tr.write("a", "y").Close()
		if time.Sleep(10 * time.Minute); len(tr.calls) != 6 {
			tr.Errorf("%d attempts at a new version", len(tr.calls))
		}
	})
}

func TestOutageIsRetriedForAsLongAsItTakes(t *testing.T) {
	for _, cause := range []error{syscall.ENOSPC, syscall.EROFS} {
		inBubble(t, func(tr *trial) {
			mended := time.Now().Add(10 * time.Minute)
			tr.Handle = func(context.Context, *File) error {
				if time.Now().Before(mended) {
					return cause
				}
				tr.calls <- "done"
				return nil
			}
			tr.write("a", "x").Close()
			tr.run()
			tr.expectAfter(10*time.Minute+11*time.Second, "done")
			if reports := len(tr.errors); reports > 6 {
				tr.Errorf("%v was reported %d times", cause, reports)
			}
		})
	}
}

func TestVanishedFilesAreForgotten(t *testing.T) {
	inBubble(t, func(tr *trial) {
		tr.write("a", "x").Close()
		w := &watch{Config: tr.Config}
		ctx, cancel := context.WithTimeout(tr.Context(), 2*time.Minute)
		defer cancel()
		time.AfterFunc(time.Second, func() { os.Remove(filepath.Join(tr.Dir, "a")) })
		err := w.work(ctx, w.follow)
		if len(tr.calls) != 1 || len(w.agenda.entries) > 0 || !errors.Is(err, context.DeadlineExceeded) {
			tr.Errorf("%d calls; remembered %v; %v", len(tr.calls), w.agenda.entries, err)
		}
	})
}

func TestDeletingAFileDoesNotSpoilItsRead(t *testing.T) {
	inBubble(t, func(tr *trial) {
		tr.write("a", "x").Close()
		f, err := Open(tr.Context(), tr.Dir, "a")
		tr.ok(err)
		defer f.Close()
		if got := filestate.WritersOf(f.file); got != filestate.NoWriters {
			tr.Errorf("writers: %v", got)
		}
		tr.ok(os.Remove(filepath.Join(tr.Dir, "a")))
		if content, err := io.ReadAll(f); string(content) != "x" || err != nil {
			tr.Errorf("read %q, %v", content, err)
		}
	})
}
