package store_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

var (
	onlyA  = urltrack.Counts{"a.example": 1}
	onlyB  = urltrack.Counts{"b.example": 1}
	bothAB = urltrack.Counts{"a.example": 1, "b.example": 1}
)

// A watchCase is a rig that either watches all the time, or scans once at each step.
type watchCase struct {
	*sniffRig
	watching bool
	stop     func()
	linked   bool // a link stamps every name of a file with no event, so until the next scan they seem stale
}

func watchingAndBetweenRuns(t *testing.T, test func(*watchCase)) {
	t.Run("watching", func(t *testing.T) { whileWatching(t, test) })
	t.Run("between runs", func(t *testing.T) { test(&watchCase{sniffRig: newSniffRig(t)}) })
}

// inEachMode also tries Store.Save, which takes a file's fingerprint in another way than Store.Count.
func inEachMode(t *testing.T, test func(*watchCase)) {
	watchingAndBetweenRuns(t, test)
	t.Run("between runs that Save", func(t *testing.T) {
		skipIfShort(t)
		r := newSniffRig(t)
		r.bySave = true
		test(&watchCase{sniffRig: r})
	})
}

func whileWatching(t *testing.T, test func(*watchCase)) {
	skipIfShort(t)
	r := newSniffRig(t)
	r.Recursive = true
	test(&watchCase{sniffRig: r, watching: true, stop: r.start()})
}

// filesWithLinks returns the names of the files in the directory that are not empty.
func (r *sniffRig) filesWithLinks() (names []string) {
	_ = fs.WalkDir(os.DirFS(r.Dir), ".", func(name string, d fs.DirEntry, _ error) error {
		if info, err := os.Stat(r.path(name)); err == nil && !d.IsDir() && info.Size() > 0 {
			names = append(names, name)
		}
		return nil
	})
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(a+" ", b+" ") })
	return names
}

func (r *sniffRig) isStale(name string) bool {
	f, err := urltrack.OpenFile(r.Dir, name)
	r.ok(err)
	defer f.Close()
	return !r.store.Current(f)
}

// expect lets the Store catch up with the directory, and checks its total.
func (r *watchCase) expect(want urltrack.Counts) {
	r.Helper()
	right := func() bool { return maps.Equal(r.total(), want) && slices.Equal(r.present(), r.filesWithLinks()) }
	if r.watching {
		r.await(func() bool { return (r.linked || !slices.ContainsFunc(r.filesWithLinks(), r.isStale)) && right() })
		return
	}
	r.Recursive = true
	if r.once(); !right() {
		r.Fatalf("got %v in %q, of which %q are present; want %v", r.total(), r.results(), r.present(), want)
	}
}

// finally is expect, and then a restart that must find nothing to change.
func (r *watchCase) finally(want urltrack.Counts) {
	r.Helper()
	if r.expect(want); r.watching {
		time.Sleep(200 * time.Millisecond) // for a mistake that is still to come
		r.expect(want)
		r.stop()
		r.watching = false
	}
	r.expect(want)
	if len(r.reported()) > 0 {
		r.Errorf("reported %q", r.reported())
	}
}

func TestEachFileCountsOnce(t *testing.T) {
	t.Parallel()
	twiceA := urltrack.Counts{"a.example": 2}
	header := strings.Repeat("a header that many files share\n", 500)
	for name, test := range map[string]func(*watchCase){
		"gzip and gunzip": func(r *watchCase) {
			r.write("a.log", linkA)
			r.expect(onlyA)
			r.compress("a.log", "a.log.gz")
			r.expect(onlyA)
			r.write("a.log", linkA)
			r.remove("a.log.gz")
			r.finally(onlyA)
		},
		"grown, renamed and compressed at once": func(r *watchCase) {
			r.write("a", header+linkA)
			r.expect(onlyA)
			r.appendTo("a", linkB)
			r.compress("a", "other.gz")
			r.finally(bothAB)
		},
		"compressed, and the original deleted later": func(r *watchCase) {
			r.write("a", linkA)
			r.expect(onlyA)
			r.write("a.gz", gzipOfText(linkA))
			r.expect(twiceA)
			r.remove("a")
			r.finally(onlyA)
		},
		"compressed slowly": func(r *watchCase) {
			r.write("a", header+linkA)
			r.expect(onlyA)
			r.write("a.gz", "")
			r.expect(onlyA)
			r.appendTo("a", linkB)
			r.compress("a", "a.gz")
			r.finally(bothAB)
		},
		"decompressed for a look": func(r *watchCase) {
			r.write("a.gz", gzipOfText(linkA))
			r.expect(onlyA)
			r.write("a", linkA)
			r.expect(twiceA)
			r.remove("a")
			r.finally(onlyA)
		},
		"files that differ only in the middle": func(r *watchCase) {
			r.write("a", header+linkA+header)
			r.expect(onlyA)
			r.remove("a")
			r.write("a.gz", gzipOfText(header+linkB+header))
			r.finally(bothAB)
		},
		"a file and a folder renamed": func(r *watchCase) {
			r.write("a", linkA)
			r.write("one/deep/b", linkB)
			r.expect(bothAB)
			r.rename("a", "c")
			r.rename("one", "two")
			r.finally(bothAB)
			r.stays(resultFiles{"c.out": resultA, "two/deep/b.out": resultB})
		},
		"names swapped": func(r *watchCase) {
			r.write("a", linkA)
			r.write("b", linkB)
			r.expect(bothAB)
			r.rename("a", "c")
			r.rename("b", "a")
			r.rename("c", "b")
			r.finally(bothAB)
			r.stays(resultFiles{"a.out": resultB, "b.out": resultA})
		},
		"linked and unlinked": func(r *watchCase) {
			r.write("a", linkA)
			r.expect(onlyA)
			r.ok(os.Link(r.path("a"), r.path("b")))
			r.remove("a")
			r.expect(onlyA)
			r.ok(os.Link(r.path("b"), r.path("c")))
			r.linked = true
			r.expect(twiceA)
			r.remove("b")
			r.finally(onlyA)
		},
		"linked, added to, and one name deleted": func(r *watchCase) {
			r.linked = true
			for i, names := range [][2]string{{"a", "a"}, {"b", "b.link"}} {
				r.write(names[0], logOfDay(i, 1))
				r.expect(linksToA(2*i + 1))
				r.ok(os.Link(r.path(names[0]), r.path(names[0]+".link")))
				r.expect(linksToA(2*i + 2))
				r.appendTo(names[1], linkA)
				r.await(func() bool { return !r.watching || !r.isStale(names[1]) })
				r.remove(names[0])
				r.expect(linksToA(2*i + 2))
			}
			if r.finally(linksToA(4)); r.added.Load() != 4 {
				r.Errorf("%d links were told as added", r.added.Load())
			}
		},
		"linked, and both names deleted": func(r *watchCase) {
			r.write("a", linkA)
			r.expect(onlyA)
			r.ok(os.Link(r.path("a"), r.path("b")))
			r.write("stays", "")
			r.write("c.gz", gzipOfText(linkB))
			r.write("c", linkB)
			r.linked = true
			r.expect(urltrack.Counts{"a.example": 2, "b.example": 2})
			for _, name := range []string{"a", "b", "c", "c.gz"} {
				r.remove(name)
			}
			r.finally(bothAB)
		},
		"linked and compressed, and both names deleted": func(r *watchCase) {
			r.linked = true
			for i, first := range []string{"link", "gzip"} {
				name := fmt.Sprint("log", i)
				r.write(name, logOfDay(i, 1))
				for made, link := range []bool{first == "link", first != "link"} {
					r.expect(linksToA(i + 1 + made))
					if link {
						r.ok(os.Link(r.path(name), r.path(name+".link")))
					} else {
						r.write(name+".gz", gzipOfText(r.read(name)))
					}
				}
				r.expect(linksToA(i + 3))
				r.remove(name)
				r.remove(name + ".link")
				r.expect(linksToA(i + 1))
			}
		},
		"copied and deleted at once": func(r *watchCase) {
			r.write("a", linkA)
			r.expect(onlyA)
			r.write("b", linkA)
			r.remove("a")
			r.expect(onlyA)
			r.write("c", linkA+linkB)
			r.remove("b")
			r.expect(bothAB)
			r.write("d", linkA+linkB)
			r.remove("c")
			r.rename("d", "e")
			r.finally(bothAB)
		},
		"a name used again after a deletion": func(r *watchCase) {
			r.write("message.eml", linkA)
			r.expect(onlyA)
			r.remove("message.eml")
			r.expect(onlyA)
			r.write("message.eml", linkB)
			r.finally(bothAB)
			r.stays(resultFiles{"message.eml~1.out": resultA, "message.eml.out": resultB})
		},
		"a file with the name of a kept result": func(r *watchCase) {
			r.write("m", linkA)
			r.expect(onlyA)
			r.remove("m")
			r.expect(onlyA)
			r.write("m", linkB)
			r.expect(bothAB)
			r.write("m~1", linkA)
			r.finally(urltrack.Counts{"a.example": 2, "b.example": 1})
		},
		"identical files one after another": func(r *watchCase) {
			for i, name := range []string{"a", "a", "b", "a"} {
				r.write(name, linkA)
				r.expect(urltrack.Counts{"a.example": i + 1})
				r.remove(name)
				r.expect(urltrack.Counts{"a.example": i + 1})
				pastFileClockTick()
			}
		},
		"replaced as by an editor": func(r *watchCase) {
			r.write("a", linkA)
			r.expect(onlyA)
			r.rename("a", "a~")
			r.write("a", linkB)
			r.remove("a~")
			r.expect(onlyB)
			r.remove("a")
			r.write("a", linkA+"\n")
			r.finally(onlyA)
		},
		"rotated by a script that overwrites the oldest": func(r *watchCase) {
			r.write("log.2", linkA)
			r.write("log.1", linkB)
			r.expect(bothAB)
			r.rename("log.1", "log.2")
			r.finally(bothAB)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachMode(t, test)
		})
	}
}

func TestWatchFileMovedOutAndAnotherArrivesAtOnce(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux do events tell a move from a deletion")
	}
	whileWatching(t, func(r *watchCase) {
		r.write("message.eml", linkA)
		r.write("folder/x", linkA)
		r.expect(urltrack.Counts{"a.example": 2})
		for _, name := range []string{"message.eml", "folder"} {
			r.ok(os.Rename(r.path(name), filepath.Join(r.TempDir(), name)))
		}
		r.write("next.tmp", linkB)
		r.rename("next.tmp", "message.eml")
		r.write("folder/x", linkB)
		r.finally(urltrack.Counts{"a.example": 2, "b.example": 2})
	})
}

func TestWatchFileSavedAndRenamedAtOnce(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux do events tell of every rename")
	}
	whileWatching(t, func(r *watchCase) {
		r.write("a", linkA)
		r.expect(onlyA)
		r.stays(resultFiles{"a.out": resultA})
		r.write(".swap", linkB)
		r.rename(".swap", "a")
		r.rename("a", "b")
		r.finally(onlyB)
	})
}

func TestWatchCountedFileRenamedOverAnother(t *testing.T) {
	whileWatching(t, func(r *watchCase) {
		r.write("notes.md", "# Links\n"+linkA)
		r.write("notes.new", "# Links\n"+linkB)
		r.expect(bothAB)
		r.rename("notes.new", "notes.md")
		r.finally(onlyB)
	})
}

// While watching, a copy is told from an equal file by when it was made. Between runs
// only an inode that is used again tells "rm a" and an equal b from "cp a b; rm a".
func TestEqualFileThatComesAfterADeletion(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{"short": linkA, "long": logFiller[:5000] + linkA, "gzipped": gzipOfText(linkA)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachMode(t, func(r *watchCase) {
				r.write("first", content)
				r.expect(onlyA)
				first, err := filestate.IdentityAt(r.path("first"))
				r.remove("first")
				// On Windows, a deleted file keeps its name until the watcher has closed it.
				r.await(func() bool {
					entries, err := os.ReadDir(r.Dir)
					return err == nil && len(entries) == 0
				})
				r.write("other", "") // which may take the free inode
				r.write("second", content)
				second, secondErr := filestate.IdentityAt(r.path("second"))
				if r.ok(cmp.Or(err, secondErr)); r.watching || first.Inode == second.Inode {
					r.finally(linksToA(2))
				} else {
					r.finally(onlyA)
				}
			})
		})
	}
}

func TestWatchFolderRenamedAsItsFilesAreCounted(t *testing.T) {
	skipIfShort(t)
	const files = 300
	r := newSniffRig(t)
	r.Recursive = true
	for i := range files {
		r.write(fmt.Sprint("0/", i), linkA)
	}
	stop := r.start()
	for i := range 3 {
		r.await(func() bool { return int(r.handled.Load()) > i*files/4 })
		// Windows refuses while a file in it is open.
		r.await(func() bool { return os.Rename(r.path(fmt.Sprint(i)), r.path(fmt.Sprint(i+1))) == nil })
	}
	(&watchCase{sniffRig: r, watching: true, stop: stop}).finally(urltrack.Counts{"a.example": files})
}

func TestWatchHandlerMovesOrDeletesItsFile(t *testing.T) {
	skipIfShort(t)
	r := newSniffRig(t)
	done := t.TempDir()
	r.before = func(f *urltrack.File) error {
		if f.Name == "deleted" {
			return os.Remove(r.path(f.Name))
		}
		return os.Rename(r.path(f.Name), filepath.Join(done, f.Name))
	}
	r.write("moved", linkA)
	r.write("deleted", linkB)
	(&watchCase{sniffRig: r, watching: true, stop: r.start()}).finally(bothAB)
}

func TestScanManyFilesOfOneSizeAndTime(t *testing.T) {
	skipIfShort(t)
	r, when := newSniffRig(t), time.Now().Add(-time.Hour)
	for i := range 200 {
		r.write(fmt.Sprint(i), linkA)
		r.ok(os.Chtimes(r.path(fmt.Sprint(i)), when, when))
	}
	if r.once(); len(r.results()) != 200 {
		t.Errorf("%d results", len(r.results()))
	}
}

func TestScanKnowsManyFilesWithOneHeaderAfterCompressionAndRenaming(t *testing.T) {
	skipIfShort(t)
	const files = 100
	r := &watchCase{sniffRig: newSniffRig(t)}
	for i := range files {
		r.write(fmt.Sprint("in", i), fmt.Sprintf("%300s%d", linkA, i))
	}
	r.expect(urltrack.Counts{"a.example": files})
	for i := range files {
		r.compress(fmt.Sprint("in", i), fmt.Sprint("done", i, ".gz"))
	}
	r.expect(urltrack.Counts{"a.example": files})
}

func TestScanTellsAHeaderThatLeftLongAgoFromAFileThatSharesIt(t *testing.T) {
	r := &watchCase{sniffRig: newSniffRig(t)}
	r.write("empty.csv", linkA)
	r.expect(onlyA)
	r.remove("empty.csv")
	r.expect(onlyA)
	r.write("full.csv.gz", gzipOfText(linkA+linkB))
	r.finally(urltrack.Counts{"a.example": 2, "b.example": 1})
}

func TestScanCountsAgainOnceWhenTheOptionsChange(t *testing.T) {
	r := newSniffRig(t)
	r.write("a", linkA+"bare.example.com\n")
	for i, step := range []struct {
		bare         bool
		hosts, calls int
	}{{false, 1, 1}, {true, 2, 2}, {true, 2, 2}, {false, 1, 3}} {
		r.extractor.Bare = step.bare
		if r.once(); len(r.total()) != step.hosts || int(r.handled.Load()) != step.calls {
			t.Errorf("run %d: %v after %d calls", i, r.total(), r.handled.Load())
		}
	}

	// With no Track, the first Count makes the options known.
	r.extractor.Bare = true
	r.start()
	r.write("b", linkB)
	r.await(func() bool { return len(r.total()) == 3 })
}

func TestStoreMigratesVersion1(t *testing.T) {
	r := newSniffRig(t)
	r.Recursive = true
	r.ok(os.CopyFS(r.out, os.DirFS("../../testdata/results-v1/out")))
	r.ok(os.CopyFS(r.Dir, os.DirFS("../../testdata/results-v1/inbox")))
	dir, err := filepath.EvalSymlinks(r.Dir)
	r.ok(err)
	marker, err := os.ReadFile(filepath.Join(r.out, ".urltrack"))
	r.ok(err)
	moved := strings.Replace(string(marker), `"/tmp/inbox"`, fmt.Sprintf("%q", dir), 1)
	r.ok(os.WriteFile(filepath.Join(r.out, ".urltrack"), []byte(moved), 0o666))
	want := urltrack.Counts{"kept.example": 2, "deleted.example": 1, "old.example": 1, "odd.example": 1, "rotated.example": 1}
	if got := r.sightings("deleted.example"); !maps.Equal(r.total(), want) || len(got) != 1 || !got[0].Gone {
		t.Fatalf("before the migration: %v, %+v", r.total(), got)
	}

	r.write("sub/edited.txt", linkA)
	r.once()
	r.once()
	delete(want, "old.example")
	want["a.example"], want["defanged.example"] = 1, 1 // which the old scanner missed
	if !maps.Equal(r.total(), want) || r.handled.Load() != 4 || len(r.sightings("old.example")) != 1 {
		t.Errorf("got %v after %d calls, and the history %+v", r.total(), r.handled.Load(), r.sightings())
	}

	r.write("message.eml", linkB)
	r.rename("app.log.1.gz", "app.log.2.gz")
	want["b.example"] = 1
	(&watchCase{sniffRig: r}).finally(want)
}

func TestStoreGrowsWithFilesNotSaves(t *testing.T) {
	skipIfShort(t)
	r := newSniffRig(t)
	store, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{})
	r.ok(err)
	defer store.Close()
	for i := range 200 {
		r.write("a", fmt.Sprintf("http://host%d.example/%d\n", i%3, i))
		r.countFile(store, "a")
	}
	var size int64
	r.ok(filepath.Walk(r.out, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	}))
	if size > 20<<10 || len(r.sightings()) != 3 {
		t.Errorf("%d bytes for %+v", size, r.sightings())
	}
}
