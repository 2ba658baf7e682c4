//go:build linux

package dirwatch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

func TestLargeLogIsFollowedAndThenCheckedOnce(t *testing.T) {
	const size = 1 << 30
	inBubble(t, func(tr *trial) {
		start := time.Now()
		tr.Timing.Rescan = time.Second
		tr.Handle = func(_ context.Context, f *File) error {
			tr.calls <- fmt.Sprintf("%d: %d bytes", time.Since(start)/time.Second, f.Info.Size()-f.Appended)
			return nil
		}
		log := tr.write("log", "")
		tr.ok(errors.Join(log.Truncate(size), log.Close()))
		tr.run()
		tr.expectAfter(1500*time.Millisecond, fmt.Sprint("0: ", size, " bytes"))
		tr.write("log", "line\n").Close()
		tr.expectAfter(time.Second, "2: 5 bytes")
		log = tr.write("log", "open\nhalf a li")
		defer log.Close()
		tr.expectAfter(1500*time.Millisecond, "3: 5 bytes")
		tr.expectAfter(10*time.Minute, fmt.Sprint("55: ", size+10, " bytes"))
	})
}

func TestSlowLargeLogIsNotReadWholeAfterEachLine(t *testing.T) {
	inBubble(t, func(tr *trial) {
		tr.Timing.Rescan = time.Second
		tr.Handle = func(_ context.Context, f *File) error {
			if f.Appended == 0 {
				tr.calls <- fmt.Sprint(f.Info.Size() - 2*LargeFile)
			}
			return nil
		}
		log := tr.write("log", "")
		tr.ok(errors.Join(log.Truncate(2*LargeFile), log.Close()))
		tr.run()
		for range 30 {
			time.Sleep(9 * time.Second)
			tr.write("log", "\n").Close()
		}
		tr.expectAfter(time.Minute, "0", "1", "30")
	})
}

func TestHandlerThatReadsAllOfALogIsCalledLessOften(t *testing.T) {
	calls := func(whole bool) (n int) {
		inBubble(t, func(tr *trial) {
			tr.Timing.Rescan = time.Second / 4
			tr.Handle = func(_ context.Context, f *File) (err error) {
				if n++; whole {
					_, err = io.Copy(io.Discard, f)
				}
				return err
			}
			log := tr.write("log", "")
			tr.ok(errors.Join(log.Truncate(40<<20), log.Close()))
			ctx, stop := context.WithCancel(tr.Context())
			done := make(chan error)
			go func() { done <- Run(ctx, tr.Config) }()
			for range 40 {
				time.Sleep(time.Second / 4)
				tr.write("log", "line\n").Close()
			}
			stop()
			if err := <-done; !errors.Is(err, context.Canceled) {
				tr.Error(err)
			}
		})
		return n
	}
	if following, rereading := calls(false), calls(true); following < 15 || rereading > 7 {
		t.Errorf("in 10 s, %d calls that read nothing and %d that read it all", following, rereading)
	}
}

func TestSmallFileEditedAndAppendedToIsHandedOverWhole(t *testing.T) {
	inBubble(t, func(tr *trial) {
		tr.Handle = func(_ context.Context, f *File) error {
			tr.calls <- fmt.Sprint(f.Appended)
			return nil
		}
		padding := strings.Repeat("x", 100<<10)
		tr.write("a", padding+"1"+padding).Close()
		tr.run()
		tr.expectAfter(time.Second, "0")
		tr.ok(os.WriteFile(filepath.Join(tr.Dir, "a"), []byte(padding+"2"+padding+"more"), 0o666))
		tr.expectAfter(time.Minute, "0")
		tr.write("a", "more").Close()
		tr.expectAfter(time.Minute, fmt.Sprint(2*len(padding)+5))
	})
}

func TestLookThatIsAheadOfTheEventsWaitsForThem(t *testing.T) {
	inBubble(t, func(tr *trial) {
		tr.Observer = witness{calls: tr.calls}
		tr.write("b", "x").Close()
		w := &watch{Config: tr.Config}
		go func() { _ = w.work(tr.Context(), w.follow) }()
		tr.expectAfter(time.Second, "0 b x")
		tr.ok(os.Rename(filepath.Join(tr.Dir, "b"), filepath.Join(t.TempDir(), "b")))
		tr.write("b", "y").Close()
		w.agenda.heard("b", nil)
		tr.expectAfter(time.Second / 2)
		w.agenda.heard("b", func(t *turnover) { t.vacate(true) })
		w.agenda.heard("b", func(t *turnover) { t.arrive("", 0, time.Second) })
		tr.expectAfter(time.Second, "b left", "1 b y")
	})
}

// A witness is an Observer that finds every result lost at each audit.
type witness struct{ calls chan string }

func (w witness) Left(name string) error       { w.calls <- name + " left"; return nil }
func (witness) Failed(string, error) error     { return nil }
func (witness) CaughtUp(time.Time, bool) error { return nil }

func (witness) Audit(redoAll func()) error {
	redoAll()
	return nil
}

func TestScanDoesNotWaitForAnOpenLogThatNeedsNoHandling(t *testing.T) {
	inBubble(t, func(tr *trial) {
		defer tr.write("log", "one\ntw").Close()
		tr.Skip = func(f *File) bool { return f.Info.Size() == int64(len("one\n")) }
		start := time.Now()
		if err := Scan(tr.Context(), tr.Config); err != nil || time.Since(start) > 0 || len(tr.calls) > 0 {
			tr.Errorf("%v after %v and %d calls", err, time.Since(start), len(tr.calls))
		}
	})
}

func TestObserverIsAskedAtEachScanAndToldWhoLeft(t *testing.T) {
	inBubble(t, func(tr *trial) {
		tr.Observer = witness{tr.calls}
		tr.write("a", "x").Close()
		tr.run()
		tr.expectAfter(40*time.Second, "0 a x", "30 a x")
		tr.ok(os.Remove(filepath.Join(tr.Dir, "a")))
		tr.expectAfter(10*time.Minute, "a left")
	})
}

func TestKqueueGivesWayWhenDescriptorsRunOut(t *testing.T) {
	if testing.Short() {
		t.Skip("waits in real time")
	}
	defer func(old func() (*fsnotify.Watcher, error)) { newNotifier, usesKqueue = old, false }(newNotifier)
	var notifiers []*fsnotify.Watcher
	usesKqueue, newNotifier = true, func() (*fsnotify.Watcher, error) {
		notifier, err := fsnotify.NewWatcher()
		notifiers = append(notifiers, notifier)
		return notifier, err
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var reports []string
	cfg := Config{
		Dir: t.TempDir(), Workers: 1, LargeAtOnce: 1, Timing: DefaultTiming,
		Ignore: func(string) bool { return false }, Exclude: func(string, string, bool) bool { return false },
		Skip: func(*File) bool { return false }, Hopeless: func(error) bool { return false },
	}
	cfg.Timing.Rescan = time.Second / 10
	write := func(name string) {
		if err := os.WriteFile(filepath.Join(cfg.Dir, name), nil, 0o666); err != nil {
			t.Error(err)
		}
	}
	cfg.OnError = func(_ string, err error) {
		reports = append(reports, err.Error())
		write("later")
	}
	var handled []string
	cfg.Handle = func(_ context.Context, f *File) error {
		if notifiers[0].WatchList() != nil { // as long as it is open, it has every descriptor
			return syscall.EMFILE
		}
		if handled = append(handled, f.Name); len(handled) == 2 {
			stop()
		}
		return nil
	}
	write("first")
	_ = Run(ctx, cfg)
	if slices.Sort(handled); fmt.Sprint(handled) != "[first later]" || len(reports) != 1 || !strings.Contains(reports[0], "ulimit") {
		t.Errorf("handled %q, and reported %q", handled, reports)
	}
}
