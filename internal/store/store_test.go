package store_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

func TestWatchRestartRedoesOnlyWhatChanged(t *testing.T) {
	skipIfShort(t)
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

func TestWatchKeepsTheResultsOfFilesThatLeave(t *testing.T) {
	skipIfShort(t)
	r := newSniffRig(t)
	r.start()
	r.write("moved", linkA)
	r.write("deleted", linkA)
	r.awaitResults(resultFiles{"moved.out": resultA, "deleted.out": resultA})
	r.ok(os.Rename(r.path("moved"), filepath.Join(t.TempDir(), "moved")))
	r.ok(os.Remove(r.path("deleted")))
	r.write("heir", linkB)       // likely to get the deleted file's inode
	if runtime.GOOS == "linux" { // elsewhere an open file cannot be deleted, or told from a finished one
		r.add(r.open("fleeting"), linkA)
		r.ok(os.Remove(r.path("fleeting")))
	}
	want := resultFiles{"moved.out": resultA, "deleted.out": resultA, "heir.out": resultB}
	r.awaitResults(want)
	r.stays(want)
	if len(r.reported()) > 0 {
		t.Errorf("reported %q", r.reported())
	}
}

func TestWatchFollowsRenames(t *testing.T) {
	skipIfShort(t)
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
	r.write("a", "")
	r.awaitResults(resultFiles{"a.out": "", "b.out": resultA})
	r.ok(os.Link(r.path("b"), r.path("c"))) // a second name is no rename
	r.awaitResults(resultFiles{"a.out": "", "b.out": resultA, "c.out": resultA})
}

func TestWatchDropsTheResultOfAnUnreadableVersion(t *testing.T) {
	skipIfShort(t)
	r := newSniffRig(t)
	r.write("a", linkA)
	r.start()
	r.awaitResults(resultFiles{"a.out": resultA})
	r.write("a", emptyXZ)
	r.awaitResults(resultFiles{})
	r.stays(resultFiles{})
	if got := r.reported(); len(got) != 1 || !strings.Contains(got[0], "xz") {
		t.Errorf("reported %q", got)
	}
}

func TestWatchIgnoresAStoreOpenedInAWatchedFolder(t *testing.T) {
	skipIfShort(t)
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
	if _, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{}); !errors.Is(err, urltrack.ErrInUse) {
		t.Errorf("a second writer got %v", err)
	}
	if _, err := urltrack.OpenFile(r.Dir, "../a"); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a name outside the directory: %v", err)
	}
}
