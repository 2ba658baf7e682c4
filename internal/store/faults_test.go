package store_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

func (r *sniffRig) ledgerPath() string { return filepath.Join(r.out, ".urltrack-state", "ledger") }

func (r *sniffRig) ledger() []byte {
	r.Helper()
	content, err := os.ReadFile(r.ledgerPath())
	r.ok(err)
	return content
}

// snapshot returns what makes r.out a new copy of the results folder as it is now, with its dates.
func (r *sniffRig) snapshot() (restore func()) {
	type saved struct {
		content []byte
		date    time.Time
	}
	files := map[string]saved{}
	r.ok(fs.WalkDir(os.DirFS(r.out), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(r.out, name))
		info, statErr := d.Info()
		if statErr == nil {
			files[name] = saved{content, info.ModTime()}
		}
		return errors.Join(err, statErr)
	}))
	return func() {
		r.out = r.TempDir()
		for name, f := range files {
			path := filepath.Join(r.out, name)
			r.ok(os.MkdirAll(filepath.Dir(path), 0o777))
			r.ok(errors.Join(os.WriteFile(path, f.content, 0o666), os.Chtimes(path, f.date, f.date)))
		}
	}
}

// expectExactly checks the finder's totals, and that the .out files add up to the same.
func (r *sniffRig) expectExactly(want urltrack.Counts, when string) {
	r.Helper()
	viewed := urltrack.Counts{}
	for _, text := range r.results() {
		for line := range strings.Lines(text) {
			var (
				host string
				n    int
			)
			_, err := fmt.Sscan(line, &host, &n)
			r.ok(err)
			viewed[host] += n
		}
	}
	if got := r.total(); !maps.Equal(got, want) || !maps.Equal(viewed, want) {
		r.Fatalf("%s: got %v in %q, want %v", when, got, r.results(), want)
	}
}

// rotateTwoDays runs before and after a rotation. It returns the size that the ledger had between the runs.
func (r *sniffRig) rotateTwoDays() (size int, restoreBefore func()) {
	r.write("log.1", logOfDay(1, 10))
	r.write("log", logOfDay(2, 10))
	r.write("notes", linkB)
	r.once()
	size, restoreBefore = len(r.ledger()), r.snapshot()
	r.compress("log.1", "log.2.gz")
	r.appendTo("log", linkA)
	r.rename("log", "log.1")
	r.write("log", logOfDay(3, 12))
	r.write("notes", "http://c.example/\n")
	r.once()
	return size, restoreBefore
}

var twoDaysRotated = urltrack.Counts{"a.example": 33, "c.example": 1}

func TestLedgerThatIsCutShortIsExactAfterARestart(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, views := range []string{"written", "not yet written"} {
		t.Run(views, func(t *testing.T) {
			r := newSniffRig(t)
			from, restore := r.rotateTwoDays()
			whole := r.ledger()
			if views == "written" {
				restore = r.snapshot()
			} else { // as after a crash, in which the ledger's header does not yet say that the changes are on the disk
				restore()
				copy(whole, r.ledger())
			}
			// A cut anywhere in a change loses that change, as package ledger tests for every byte. So a few cuts in each will do.
			for size := from; size <= len(whole); size += 13 {
				restore()
				r.ok(os.WriteFile(r.ledgerPath(), whole[:size], 0o666))
				r.total() // a reader is not put off
				damaged := false
				r.ok(r.scan(urltrack.StoreOptions{OnDamage: func(error) { damaged = true }}))
				if damaged != (views == "written" && size < len(whole)) {
					t.Errorf("cut at %d: damaged is %t", size, damaged)
				}
				r.expectExactly(twoDaysRotated, fmt.Sprint("cut at ", size, " of ", len(whole)))
			}
		})
	}
}

func TestDamagedLedgerIsNamedAndNoResultIsOverwritten(t *testing.T) {
	skipIfShort(t)
	r := newSniffRig(t)
	r.rotateTwoDays()
	r.write("m", "http://first.example/\n")
	r.once()
	r.remove("m")
	r.once()
	restore, whole := r.snapshot(), r.ledger()
	r.write("m", "http://second.example/\n")
	want := urltrack.Counts{"first.example": 1, "second.example": 1}
	want.Add(twoDaysRotated)

	for at := -1; at < len(whole); at += 17 {
		if restore(); at < 0 {
			r.ok(os.Remove(r.ledgerPath()))
		} else {
			damaged := slices.Clone(whole)
			damaged[at] ^= 0x55
			r.ok(os.WriteFile(r.ledgerPath(), damaged, 0o666))
		}
		if !strings.Contains(r.incomplete(), "ledger") || r.total()["first.example"] != 1 {
			t.Fatalf("byte %d: a reader was told %q, and got %v", at, r.incomplete(), r.total())
		}
		var told error
		r.ok(r.scan(urltrack.StoreOptions{OnDamage: func(err error) { told = err }}))
		if told == nil || !strings.Contains(told.Error(), r.ledgerPath()) || r.incomplete() != "" {
			t.Fatalf("byte %d: the Store said %v, and a reader %q", at, told, r.incomplete())
		}
		r.expectExactly(want, fmt.Sprint("byte ", at))
	}
}

func TestViewsAreRebuilt(t *testing.T) {
	r := newSniffRig(t)
	r.write("a.log", linkA)
	r.once()
	r.remove("a.log")
	r.once()
	r.write("a.log", linkB)
	r.once()
	want := resultFiles{"a.log~1.out": resultA, "a.log.out": resultB}
	for _, spoil := range []func() error{
		func() error { return os.Remove(filepath.Join(r.out, "a.log~1.out")) },
		func() error { return os.WriteFile(filepath.Join(r.out, "a.log.out"), []byte("wrong 10\n"), 0o666) },
		func() error { return os.Truncate(filepath.Join(r.out, "a.log~1.out"), 0) },
	} {
		r.ok(spoil())
		if r.once(); !maps.Equal(r.results(), want) || !maps.Equal(r.total(), bothAB) {
			t.Errorf("got %q and %v", r.results(), r.total())
		}
	}
}

func TestResultOfAnotherProgramIsCountedAndKept(t *testing.T) {
	r := newSniffRig(t)
	r.once()
	r.ok(os.WriteFile(filepath.Join(r.out, "a.out"), []byte(resultB), 0o666))
	r.once()
	r.expectExactly(onlyB, "alone")
	r.write("a", linkA)
	r.once()
	r.expectExactly(bothAB, "once a file has its name")
}

func TestFolderThatIsRestoredWhileWatchingIsMended(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the files that a Store has open cannot be deleted")
	}
	r := newSniffRig(t)
	r.write("a", linkA)
	r.once()
	backup := filepath.Join(t.TempDir(), "backup")
	r.ok(os.CopyFS(backup, os.DirFS(r.out)))
	r.rename("a", "b")
	r.start()
	r.awaitResults(resultFiles{"b.out": resultA})
	r.ok(errors.Join(os.RemoveAll(r.out), os.Rename(backup, r.out)))
	r.write("c", linkB)
	r.awaitResults(resultFiles{"b.out": resultA, "c.out": resultB})
	if _, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{}); !errors.Is(err, urltrack.ErrInUse) {
		t.Errorf("a second writer got %v", err)
	}
}

func TestReaderSeesAWholeStateWhileLogsAreRenamed(t *testing.T) {
	const logs, lines = 30, 100
	whileWatching(t, func(r *watchCase) {
		for i := range logs {
			r.write(fmt.Sprint("log.", i), logOfDay(i, lines))
		}
		r.expect(linksToA(logs * lines))
		var rotations sync.WaitGroup
		done := make(chan struct{})
		rotations.Go(func() {
			defer close(done)
			for round := range 12 {
				for i := round + logs - 1; i >= round; i-- {
					for os.Rename(r.path(fmt.Sprint("log.", i)), r.path(fmt.Sprint("log.", i+1))) != nil {
						time.Sleep(time.Millisecond) // Windows refuses while the file is open
					}
				}
				for r.results()[fmt.Sprint("log.", round+logs, ".out")] == "" && r.Context().Err() == nil {
					time.Sleep(time.Millisecond)
				}
			}
		})
		for reading := true; reading; {
			select {
			case <-done:
				reading = false
			default:
			}
			if got := r.total()["a.example"]; got != logs*lines {
				r.Errorf("read %d", got)
				break
			}
		}
		rotations.Wait()
		r.finally(linksToA(logs * lines))
	})
}

func TestSaveThatWasNotDeliveredIsToldAtTheNextStart(t *testing.T) {
	r := newSniffRig(t)
	r.write("log", linkA)
	r.once()
	r.appendTo("log", linkB)
	r.ok(r.scan(urltrack.StoreOptions{Deliver: func(urltrack.Saved) error { return errors.New("nobody listens") }}))
	r.remove("log")
	for _, want := range []string{"log map[a.example:1 b.example:1] map[b.example:1] [b.example]", ""} {
		got := ""
		r.ok(r.scan(urltrack.StoreOptions{FindNew: true, Deliver: func(s urltrack.Saved) error {
			got += fmt.Sprint(s.Name, " ", s.Counts, s.Added, s.New)
			return nil
		}}))
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSinceTotalsWhatWasAdded(t *testing.T) {
	r := newSniffRig(t)
	r.write("log", logOfDay(1, 1000))
	r.once()
	since := time.Now()
	time.Sleep(20 * time.Millisecond) // some clocks are coarse
	r.appendTo("log", linkB)
	r.compress("log", "log.gz")
	r.once()
	if got, err := (urltrack.Query{Out: r.out, Since: since}).Totals(t.Context()); err != nil || !maps.Equal(got, onlyB) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestKeepForgetsOnlyFilesThatLeftBeforeThen(t *testing.T) {
	r := newSniffRig(t)
	r.write("left", linkA)
	r.write("stays", linkB)
	r.once()
	r.remove("left")
	r.ok(r.scan(urltrack.StoreOptions{Keep: time.Hour}))
	r.expectExactly(bothAB, "within the hour")
	r.rename("stays", "renamed")
	r.ok(r.scan(urltrack.StoreOptions{Keep: time.Nanosecond}))
	r.expectExactly(onlyB, "after that")
}

func TestResultsGoOnWhenTheDirectoryIsRenamed(t *testing.T) {
	r := newSniffRig(t)
	r.write("a", linkA)
	r.once()
	r.ok(os.Rename(r.Dir, r.Dir+"-renamed"))
	r.Dir += "-renamed"
	r.write("b", linkB)
	if r.once(); r.handled.Load() != 2 {
		t.Errorf("%d calls", r.handled.Load())
	}
	r.expectExactly(bothAB, "under its new name")
}

func TestViewOfALargeGrowingLogCatchesUp(t *testing.T) {
	skipIfShort(t)
	r := newSniffRig(t)
	var log strings.Builder
	for i := range 70_000 {
		fmt.Fprintf(&log, "http://host%d.example/\n", i)
	}
	r.write("log", log.String())
	r.start()
	r.await(func() bool { return len(r.results()) == 1 })
	r.appendTo("log", "http://host7.example/\n"+linkA)
	r.await(func() bool {
		return strings.HasPrefix(r.results()["log.out"], "host7.example 2\na.example 1\nhost0.example 1\n")
	})
}

func TestLedgerThatHasLostMoreThanItsTailIsDamaged(t *testing.T) {
	r := newSniffRig(t)
	for day := 1; day <= 4; day++ {
		r.write("export", logOfDay(day, 10*day))
		r.once()
	}
	r.remove("export")
	r.ok(os.Truncate(r.ledgerPath(), 50+int64(len(r.ledger()))/3))
	if got := r.total(); !maps.Equal(got, linksToA(100)) || !strings.Contains(r.incomplete(), "ledger") {
		t.Errorf("a reader got %v, and was told %q", got, r.incomplete())
	}
	var told error
	if r.ok(r.scan(urltrack.StoreOptions{OnDamage: func(err error) { told = err }})); told == nil {
		t.Error("nothing was said")
	}
	r.expectExactly(linksToA(100), "after the cut")
}

func TestAdoptedResultIsKnownAfterARotation(t *testing.T) {
	t.Parallel()
	for name, rotate := range map[string]func(*sniffRig){
		"renamed":    func(r *sniffRig) { r.rename("log", "log.1") },
		"compressed": func(r *sniffRig) { r.compress("log", "log.1.gz") },
		"copied":     func(r *sniffRig) { r.write("log.1", r.read("log")) },
	} {
		for _, grown := range []int{0, 20} {
			for _, next := range []int{30, 150} {
				t.Run(fmt.Sprint(name, " after ", grown, " more, and then ", next), func(t *testing.T) {
					r := newSniffRig(t)
					r.write("log", logOfDay(1, 100))
					r.write("other", logOfDay(4, 50))
					r.once()
					r.ok(os.Remove(r.ledgerPath()))
					pastFileClockTick()
					r.appendTo("log", logOfDay(2, grown))
					rotate(r)
					r.write("log", logOfDay(3, next))
					r.ok(r.scan(urltrack.StoreOptions{OnDamage: func(error) {}}))
					r.expectExactly(linksToA(150+grown+next), "after the rotation")
				})
			}
		}
	}
}

// Each archive has all the counts of the short log too, and must not be taken for it.
func TestAdoptedResultsAreEachKnownAfterARotation(t *testing.T) {
	t.Parallel()
	for _, sizes := range [][3]int{{70, 60, 10}, {50, 50, 50}} {
		t.Run(fmt.Sprint(sizes), func(t *testing.T) {
			r := newSniffRig(t)
			for day, name := range []string{"log.2", "log.1", "log"} {
				r.write(name, logOfDay(day, sizes[day]))
				r.once()
				pastFileClockTick()
			}
			r.ok(os.Remove(r.ledgerPath()))
			r.appendTo("log", logOfDay(3, 5))
			for _, names := range [][2]string{{"log.2", "log.3"}, {"log.1", "log.2"}, {"log", "log.1"}} {
				r.rename(names[0], names[1])
			}
			r.write("log", "")
			store, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{OnDamage: func(error) {}})
			r.ok(err)
			defer store.Close()
			for _, name := range []string{"log.3", "log.2", "log.1", "log"} {
				r.countFile(store, name)
			}
			r.expectExactly(linksToA(sizes[0]+sizes[1]+sizes[2]+5), "after the rotation")
		})
	}
}

func TestLedgerThatIsLostWhileWatchingJustBeforeARotation(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the files that a Store has open cannot be deleted")
	}
	whileWatching(t, func(r *watchCase) {
		r.write("log", logOfDay(1, 50))
		r.expect(linksToA(50))
		r.ok(os.Remove(r.ledgerPath()))
		pastFileClockTick()
		r.write(".log.1.gz", gzipOfText(logOfDay(1, 60)))
		r.ok(os.Rename(r.path("log"), filepath.Join(r.TempDir(), "log")))
		r.write("log", logOfDay(2, 5))
		r.rename(".log.1.gz", "log.1.gz")
		r.finally(linksToA(65))
	})
}
