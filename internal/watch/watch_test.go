package watch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

func TestWatchHandsOverAgainAfterAnAppend(t *testing.T) {
	r := newRig(t)
	r.start()
	r.write("a", linkA)
	r.awaitContents(contents{"a": linkA})
	f := r.open("a")
	r.add(f, linkB+linkB)
	r.ok(f.Close())
	r.awaitContents(contents{"a": linkA + linkB + linkB})
}

func TestWatchIgnoresUnfinishedDownloads(t *testing.T) {
	r := newRig(t)
	r.start()
	r.write("a.txt", "")
	r.write("none", "no links")
	for _, name := range []string{"a.txt.part", ".hidden", "b.CRDOWNLOAD", "c.tmp", "d~", "sub/e"} {
		r.write(name, linkA)
	}
	r.awaitContents(contents{"a.txt": "", "none": "no links"})
	r.ok(os.Rename(r.path("a.txt.part"), r.path("a.txt")))
	r.awaitContents(contents{"a.txt": linkA, "none": "no links"})
}

func TestWatchWithASlowHandler(t *testing.T) {
	r := newRig(t)
	release := make(chan struct{})
	r.Workers, r.before = 16, func(*urltrack.File) error { <-release; return nil }
	r.start()
	want := contents{}
	for i := range 300 {
		r.write(fmt.Sprint(i), linkA)
		want[fmt.Sprint(i)] = linkA
	}
	if n := r.handled.Load(); n > 16 {
		t.Errorf("%d handlers at once", n)
	}
	close(release)
	r.awaitContents(want)
}

func TestWatchNewOnly(t *testing.T) {
	r := newRig(t)
	r.write("old", linkA)
	r.write("edited", linkA)
	r.write("sub/old", linkA)
	r.NewOnly, r.Recursive = true, true
	r.start()
	r.write("sub/new", linkA)
	r.write("edited", linkB)
	r.awaitContents(contents{"sub/new": linkA, "edited": linkB})
	r.stays(contents{"sub/new": linkA, "edited": linkB})
}

func TestWatchRetriesAFailure(t *testing.T) {
	r := newRig(t)
	r.before = func(*urltrack.File) error {
		if r.handled.Load() == 1 {
			return errors.New("hiccup")
		}
		return nil
	}
	r.write("a", linkA)
	r.start()
	r.awaitContents(contents{"a": linkA})
	if got := r.reported(); len(got) != 1 || got[0] != "a: hiccup" {
		t.Errorf("reported %q", got)
	}
}

func TestWatchFileChangesUnderItsHandler(t *testing.T) {
	r := newRig(t)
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
	r.awaitContents(contents{"a": linkB})
	r.stays(contents{"a": linkB})
	if n := r.handled.Load(); n != 2 || len(r.reported()) > 0 {
		t.Errorf("%d handler calls and the errors %q", n, r.reported())
	}
}

func TestScanReturnsTheFailuresAfterDoingTheRest(t *testing.T) {
	r := newRig(t)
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

func TestWatchHandsOverWhatIsAppended(t *testing.T) {
	if testing.Short() {
		t.Skip("follows a log in real time")
	}
	r := newRig(t)
	var mu sync.Mutex
	var parts []string
	r.before = func(f *urltrack.File) error {
		part, err := io.ReadAll(io.NewSectionReader(f, f.Appended(), f.Info.Size()))
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			parts = append(parts, string(part))
		}
		return err
	}
	r.write("log", linkA)
	r.start()
	r.awaitContents(contents{"log": linkA})
	log := r.open("log")
	r.add(log, linkB+"http://c.exa")
	r.awaitContents(contents{"log": linkA + linkB})
	r.add(log, "mple/\n")
	r.awaitContents(contents{"log": linkA + linkB + "http://c.example/\n"})
	r.ok(log.Close())
	r.write(".next", strings.Repeat(linkB, 5))
	r.ok(os.Rename(r.path(".next"), r.path("log")))
	r.awaitContents(contents{"log": strings.Repeat(linkB, 5)})
	mu.Lock()
	defer mu.Unlock()
	if got := strings.Join(parts, ""); got != linkA+linkB+"http://c.example/\n"+strings.Repeat(linkB, 5) {
		t.Errorf("got %q", parts)
	}
}

func TestHandlerErrorsGoToTheDefaultLogger(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged) // where slog.Default writes
	w := urltrack.Watcher{Dir: "../../testdata/links"}
	err := w.Scan(t.Context(), func(context.Context, *urltrack.File) error { return urltrack.ErrUnreadable })
	if err == nil || !strings.Contains(logged.String(), `name=tip.txt error="unreadable content"`) {
		t.Errorf("got %v, and logged %q", err, logged.String())
	}
}
