package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
)

// A rig counts files whose words are hosts.
type rig struct {
	*testing.T
	*Catalog
	in, out string
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, in: t.TempDir(), out: filepath.Join(t.TempDir(), "out")}
	r.open()
	t.Cleanup(func() { r.Close() })
	return r
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) open() {
	var err error
	r.Catalog, err = Open(r.out, r.in, Options{Sorted: maps.All[map[string]int]})
	r.ok(err)
}

func (r *rig) count(name string) error {
	f, err := dirwatch.Open(r.Context(), r.in, name)
	r.ok(err)
	defer f.Close()
	_, err = r.Count(r.Context(), f, Counter{Count: func(_ context.Context, in io.Reader) (map[string]int, error) {
		text, err := io.ReadAll(in)
		counts := map[string]int{}
		for word := range strings.FieldsSeq(string(text)) {
			counts[word]++
		}
		return counts, err
	}})
	return err
}

func (r *rig) write(name, content string) {
	r.Helper()
	r.ok(os.WriteFile(filepath.Join(r.in, name), []byte(content), 0o666))
	r.ok(r.count(name))
}

func (r *rig) rename(from, to string) {
	r.ok(os.Rename(filepath.Join(r.in, from), filepath.Join(r.in, to)))
}

func (r *rig) expect(want ...string) {
	r.Helper()
	var got []string
	for line, err := range Lines(r.Context(), r.out, Query{History: true}, func(l *Line) string {
		return fmt.Sprintf("%s %s%s", l.File.Result, l.Host, map[bool]string{true: " dropped"}[l.Dropped])
	}) {
		r.ok(err)
		got = append(got, line)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		r.Errorf("got %q, want %q", got, want)
	}
}

// audit does what a watch would with the answer.
func (r *rig) audit() {
	redo := func(name string) { r.ok(r.count(name)) }
	r.ok(r.Audit(redo, func() {
		entries, err := os.ReadDir(r.in)
		r.ok(err)
		for _, entry := range entries {
			redo(entry.Name())
		}
	}))
}

func TestChangeIsFinishedAfterACrashAtAnyMove(t *testing.T) {
	for made := range 5 {
		r := newRig(t)
		r.write("log.1", "oldest")
		r.write("log", "first")
		r.ok(r.Close())
		before := t.TempDir()
		r.ok(os.CopyFS(before, os.DirFS(r.out)))
		r.open()
		r.rename("log", "log.1")
		r.write("log.1", "first second")
		r.ok(r.Close())

		// Put back the files as they were when the change had just been written down.
		var last *change
		_, err := readJournal(r.dir.Join(journalName), func(ch *change) { last = ch })
		if r.ok(err); len(last.moves) != 4 {
			t.Fatalf("the moves are %+v", last.moves)
		}
		for _, m := range slices.Backward(last.moves) {
			r.ok(r.dir.Rename(m.to, m.from))
			if !r.dir.Has(m.to) && m.to == "log.1.out" && m.from != "log.out" {
				r.ok(os.Rename(filepath.Join(before, "log.out"), r.dir.Join(m.to)))
			}
		}
		for _, m := range last.moves[:made] {
			r.ok(m.make(r.dir))
		}
		r.open()
		r.expect("log.1.out first", "log.1.out second", "log.1~1.out oldest")
	}
}

func TestJournalThatIsCutShortLosesNoResult(t *testing.T) {
	r := newRig(t)
	r.write("a", "one")
	r.write("b", "two")
	r.ok(r.Close())
	journal, err := os.ReadFile(r.dir.Join(journalName))
	r.ok(err)
	for size := 0; size < len(journal); size += 23 {
		r.ok(os.WriteFile(r.dir.Join(journalName), append(journal[:size:size], make([]byte, size%2*40)...), 0o666))
		r.open()
		r.ok(errors.Join(r.count("a"), r.count("b"), r.Close()))
		r.expect("a.out one", "b.out two")
	}
}

func TestSaveThatFailsChangesNothing(t *testing.T) {
	r := newRig(t)
	r.write("a", "one")
	r.ok(os.MkdirAll(r.dir.Join("b.out/in the way"), 0o777))
	r.rename("a", "b")
	if _, isOutage := errors.AsType[*WriteError](r.count("b")); !isOutage {
		t.Error("the failure is not laid to the folder")
	}
	r.write("c", "two")
	r.expect("a.out one", "c.out two")
	r.ok(errors.Join(os.RemoveAll(r.dir.Join("b.out")), r.count("b")))
	r.expect("b.out one", "c.out two")
}

func TestFolderThatIsEmptiedOrRestoredIsMended(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the files that a Store has open cannot be deleted")
	}
	deleteAll := func(r *rig, pattern string) {
		paths, _ := filepath.Glob(filepath.Join(r.out, pattern))
		for _, path := range paths {
			r.ok(os.RemoveAll(path))
		}
	}
	for name, spoil := range map[string]func(r *rig, backup string){
		"results deleted": func(r *rig, _ string) { deleteAll(r, "*.out") },
		"all deleted":     func(r *rig, _ string) { deleteAll(r, "*") },
		"result altered":  func(r *rig, _ string) { r.ok(os.WriteFile(r.dir.Join("b.out"), []byte("wrong 10\n"), 0o666)) },
		"restored":        func(r *rig, backup string) { r.ok(errors.Join(os.RemoveAll(r.out), os.Rename(backup, r.out))) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write("a", "one")
			backup := filepath.Join(t.TempDir(), "backup")
			r.ok(os.CopyFS(backup, os.DirFS(r.out)))
			r.rename("a", "b")
			r.ok(r.count("b"))
			r.write("c", "two")

			spoil(r, backup)
			r.Tick()
			if _, err := Open(r.out, r.in, Options{}); !errors.Is(err, outdir.ErrInUse) {
				t.Errorf("a second writer got %v", err)
			}
			r.audit()
			r.expect("b.out one", "c.out two")
		})
	}
}

func TestLogNames(t *testing.T) {
	for name, want := range map[string]string{
		"app.log": "app.log", "app.log.1": "app.log", "d/app.log.12.GZ": "d/app.log", "app.log-20270104.zst": "app.log",
		"app.log.2027-01-04": "app.log", "msg10": "msg10", "a.tgz": "a.tar", "eth0.1": "eth0", "a.": "a.",
	} {
		if got := liveLog(name); got != want {
			t.Errorf("%q: got %q", name, got)
		}
	}
}

func FuzzJournal(f *testing.F) {
	full := &record{id: 1, name: "a", slot: "b", counted: -1, rare: &rare{cause: "c", former: &record{name: "d", slot: "d"}}}
	f.Add((&change{drops: []string{"x"}, puts: []*record{full}, moves: []move{{keep, "y", "z"}}}).appendTo(nil)[headerSize:])
	f.Fuzz(func(t *testing.T, body []byte) {
		c, ch := codec{data: body, reading: true}, new(change)
		if c.change(ch); c.broken {
			return
		}
		var again *change
		if _, err := readChanges(bytes.NewReader(ch.appendTo(nil)), func(ch *change) { again = ch }); err != nil || !reflect.DeepEqual(ch, again) {
			t.Errorf("%+v came back as %+v, %v", ch, again, err)
		}
	})
}
