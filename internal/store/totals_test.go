package store_test

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

func linksToA(n int) urltrack.Counts { return urltrack.Counts{"a.example": n} }

func (r *sniffRig) read(name string) string {
	r.Helper()
	content, err := os.ReadFile(r.path(name))
	r.ok(err)
	return string(content)
}

func (r *sniffRig) renameIfThere(from, to string) {
	if _, err := os.Lstat(r.path(from)); err == nil {
		r.rename(from, to)
	}
}

func zipOf(namesAndContents ...string) string {
	var packed strings.Builder
	w := zip.NewWriter(&packed)
	for member := range slices.Chunk(namesAndContents, 2) {
		content, _ := w.Create(member[0]) // a Builder cannot fail
		_, _ = io.WriteString(content, member[1])
	}
	_ = w.Close()
	return packed.String()
}

// Each day, some of app.log is seen before it is rotated. In the end every line has counted, and has been told as added, once.
func TestRotationsKeepEveryLine(t *testing.T) {
	t.Parallel()
	const days, lines = 6, 125
	shiftDown := func(r *watchCase, suffix string) {
		if _, err := os.Lstat(r.path("app-2.log" + suffix)); err == nil {
			_ = os.Remove(r.path("app-1.log" + suffix)) // if there is one
			r.rename("app-2.log"+suffix, "app-1.log"+suffix)
		}
		r.rename("app.log", "app-2.log")
	}
	for name, test := range map[string]struct {
		rotate func(r *watchCase, day int)
		leaves bool // the log leaves the directory, so only what was seen can count
	}{
		"numbers that go down": {rotate: func(r *watchCase, _ int) { shiftDown(r, "") }},
		"numbers that go down, gzipped": {rotate: func(r *watchCase, _ int) {
			shiftDown(r, ".gz")
			r.compress("app-2.log", "app-2.log.gz")
		}},
		"numbers inside the name": {rotate: func(r *watchCase, _ int) {
			_ = os.Remove(r.path("app.2.log")) // if there is one
			r.renameIfThere("app.1.log", "app.2.log")
			r.rename("app.log", "app.1.log")
		}},
		"zipped": {rotate: func(r *watchCase, day int) {
			r.write(fmt.Sprint(day, ".log.zip"), zipOf("app.log", r.read("app.log")))
			r.remove("app.log")
		}},
		"copied and emptied": {rotate: func(r *watchCase, _ int) {
			r.write("copy", r.read("app.log"))
			r.write("app.log", "")
		}},
		"moved out": {leaves: true, rotate: func(r *watchCase, _ int) {
			r.ok(os.Rename(r.path("app.log"), filepath.Join(r.TempDir(), "app.log")))
		}},
		"emptied": {leaves: true, rotate: func(r *watchCase, _ int) { r.write("app.log", "") }},
		"deleted": {leaves: true, rotate: func(r *watchCase, _ int) { r.remove("app.log") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachMode(t, func(r *watchCase) {
				for day := 1; day <= days; day++ {
					log, seen := logOfDay(day, lines), lines
					if !test.leaves && day < days {
						seen = lines / 2
					}
					r.appendTo("app.log", logOfDay(day, seen))
					r.expect(linksToA((day-1)*lines + seen))
					r.appendTo("app.log", log[len(logOfDay(day, seen)):])
					test.rotate(r, day)
					if runtime.GOOS == "windows" && r.watching { // where a deleted file keeps its name until the watcher has closed it
						time.Sleep(100 * time.Millisecond)
					}
				}
				if r.finally(linksToA(days * lines)); r.added.Load() != days*lines {
					r.Errorf("%d links were told as added", r.added.Load())
				}
			})
		})
	}
}

func TestEditsAndOtherFiles(t *testing.T) {
	t.Parallel()
	hundred := logOfDay(1, 100)
	edited := strings.Replace(hundred, "a.example", "b.example", 5)
	traced := func(day int) string {
		const frames = "\n\tat com.acme.A.run\n\tat com.acme.B.run\n\tat com.acme.C.run\n\tat com.acme.D.run\n"
		return strings.ReplaceAll(logOfDay(day, 50), "\n", frames)
	}
	indented := func(day int) (rows string) {
		for i := range 100 {
			rows += fmt.Sprintf("{\n  \"id\": %d,\n  \"url\": \"http://a.example/%d/%d\",\n  \"state\": \"new\"\n},\n", i, day, i)
		}
		return rows
	}
	csv := func(day, rows int) string { return "day,url\n" + logOfDay(day, rows) }
	aAndB := func(a, b int) urltrack.Counts { return urltrack.Counts{"a.example": a, "b.example": b} }
	large := logOfDay(1, 3000)
	document := func(text string) string {
		return `{\rtf1 ` + strings.ReplaceAll(text, "\n", "\\par\n") + "}"
	}
	for name, test := range map[string]struct {
		versions []string
		want     urltrack.Counts
		added    int64
	}{
		"other rows under one header":      {[]string{csv(1, 100), csv(2, 100), csv(3, 100)}, linksToA(300), 300},
		"other lines between equal frames": {[]string{traced(1), traced(2), traced(3)}, linksToA(150), 150},
		"one of those lines":               {[]string{traced(1), strings.Replace(traced(1), "//a", "//b", 1)}, aAndB(49, 1), 51},
		"other rows of indented JSON":      {[]string{indented(1), indented(2), indented(3)}, linksToA(300), 300},
		"five lines of a hundred":          {[]string{hundred, edited}, aAndB(95, 5), 105},
		"the same, gzipped":                {[]string{gzipOfText(hundred), gzipOfText(edited)}, aAndB(95, 5), 105},
		"other line ends":                  {[]string{hundred, strings.ReplaceAll(hundred, "\n", "\r\n")}, linksToA(100), 100},
		"the first half cut off":           {[]string{hundred, hundred[len(logOfDay(1, 50)):]}, linksToA(50), 100},
		"one line":                         {[]string{linkA, linkB}, onlyB, 2},
		"two lines, the last with no end":  {[]string{linkA + "http://a.example/2", linkB}, aAndB(2, 1), 3},
		"two other rows under one header":  {[]string{csv(1, 2), csv(2, 2)}, linksToA(4), 4},
		"one of two lines":                 {[]string{"See\n" + linkA, "See\n" + linkB}, onlyB, 2},
		"a document":                       {[]string{document(hundred), document(linkB)}, onlyB, 101},
		"a member added to a zip": {
			[]string{zipOf("1", large, "2", linkA), zipOf("1", large, "2", linkA, "3", linkA)}, linksToA(3002), 3002,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachMode(t, func(r *watchCase) {
				for _, version := range test.versions {
					r.write("export", version)
					if r.watching {
						r.await(func() bool { return !r.isStale("export") })
					} else {
						r.once()
					}
				}
				if r.finally(test.want); r.added.Load() != test.added {
					r.Errorf("%d links were told as added", r.added.Load())
				}
			})
		})
	}
}

// A rename on overlayfs, like a move from another disk, makes a new inode and keeps the date.
func TestFileThatIsMovedByCopying(t *testing.T) {
	t.Parallel()
	for _, lines := range []int{1, 100} {
		t.Run(fmt.Sprint(lines), func(t *testing.T) {
			t.Parallel()
			inEachMode(t, func(r *watchCase) {
				r.write("a", logOfDay(1, lines))
				r.expect(linksToA(lines))
				info, err := os.Stat(r.path("a"))
				pastFileClockTick()
				r.ok(err)
				r.write(".b", r.read("a"))
				r.ok(os.Chtimes(r.path(".b"), info.ModTime(), info.ModTime()))
				r.remove("a")
				r.rename(".b", "b")
				r.finally(linksToA(lines))
			})
		})
	}
}

func TestShortLogsThatAreOverwrittenAllCount(t *testing.T) {
	t.Parallel()
	for _, lines := range []int{2, 7} {
		t.Run(fmt.Sprint(lines), func(t *testing.T) {
			t.Parallel()
			inEachMode(t, func(r *watchCase) {
				for day := range 5 { // as "rotatelogs -n 2" does
					r.write(fmt.Sprint("log.", day%2), logOfDay(day, lines))
					r.expect(linksToA((day + 1) * lines))
				}
				r.finally(linksToA(5 * lines))
			})
		})
	}
}

func TestEqualMessagesInASpoolAllCount(t *testing.T) {
	skipIfShort(t)
	const messages = 200
	r := newSniffRig(t)
	r.before = func(f *urltrack.File) error { return os.Remove(r.path(f.Name)) }
	// A second message that came just as the first was deleted would leave the traces of "cp 0 1; rm 0".
	r.write("0", linkA)
	r.write("1", linkA)
	stop := r.start()
	for i := 2; i < messages; i++ {
		r.write(fmt.Sprint(i), linkA)
	}
	r.await(func() bool { return len(r.filesWithLinks()) == 0 })
	(&watchCase{sniffRig: r, watching: true, stop: stop}).finally(linksToA(messages))
}

func TestOnlyOneOfManyEqualMessagesPassesForAMovedFile(t *testing.T) {
	const messages = 20
	r := newSniffRig(t)
	r.write("first", linkA)
	r.once()
	for i := range messages {
		r.write(fmt.Sprint(i), linkA)
	}
	r.remove("first")
	pastFileClockTick()
	r.Workers = 1
	store, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{})
	r.ok(err)
	defer store.Close()
	count := store.Track(&r.Watcher, r.extractor)
	r.ok(r.Scan(t.Context(), func(ctx context.Context, f *urltrack.File) error {
		return cmp.Or(count(ctx, f), os.Remove(r.path(f.Name)))
	}))
	if got := r.total(); !maps.Equal(got, linksToA(messages)) {
		t.Errorf("got %v", got)
	}
}

func TestCopyStaysAFileOfItsOwnUnlessTheOriginalIsEmptied(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(r *watchCase) {
		r.write("a", logOfDay(1, 100))
		r.expect(linksToA(100))
		r.write("b", r.read("a"))
		r.expect(linksToA(200))
		r.remove("a")
		r.expect(linksToA(200))

		r.write("log", logOfDay(2, 100))
		r.expect(linksToA(300))
		r.write("log.bak", r.read("log"))
		r.appendTo("log", linkA)
		r.expect(linksToA(401))
		r.write("log", "")
		r.finally(linksToA(301))
	})
}

func TestLinesCountedBetweenTheCopyAndTheEmptyingStay(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(r *watchCase) {
		r.write("log", logOfDay(1, 150))
		r.expect(linksToA(150))
		r.write("log", "")
		r.write("log.1", logOfDay(1, 147))
		r.finally(linksToA(150))
	})
}

func TestShortLogIsNoEditWhicheverFileIsCountedFirst(t *testing.T) {
	t.Parallel()
	for _, order := range [][]string{{"log", "log.1"}, {"log.1", "log"}} {
		t.Run(order[0], func(t *testing.T) {
			r := newSniffRig(t)
			r.write("log", linkA+linkB)
			r.once()
			r.rename("log", "log.1")
			r.write("log", linkB)
			added := map[string]int{}
			store, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{OnSave: func(s urltrack.Saved) {
				added[s.Name] += s.Added.Domain("example")
			}})
			r.ok(err)
			defer store.Close()
			for _, name := range order {
				r.countFile(store, name)
			}
			if added["log"] != 1 || added["log.1"] != 0 || r.total().Domain("example") != 3 {
				t.Errorf("added %v, in all %v", added, r.total())
			}
		})
	}
}

func TestFileThatIsCompressedWhileItIsCountedAddsOnce(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file keeps its name")
	}
	r := newSniffRig(t)
	r.write("log", logOfDay(1, 100))
	r.before = func(f *urltrack.File) error {
		if f.Name == "log" {
			r.compress("log", "log.gz")
			r.await(func() bool { return r.added.Load() > 0 })
		}
		return nil
	}
	stop := r.start()
	r.await(func() bool { return r.handled.Load() == 2 })
	(&watchCase{sniffRig: r, watching: true, stop: stop}).finally(linksToA(100))
	if r.added.Load() != 100 {
		t.Errorf("%d links were told as added", r.added.Load())
	}
}
