package store_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testprog"
)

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
		return err == nil && total["a.example"] == len(names) && len(r.results()) == len(names)
	})
	if got := r.results(); got["a\nb.out"] != resultA || got["\xff\xfe.out"] != resultA || len(r.reported()) > 0 {
		t.Errorf("got %q and the errors %q", got, r.reported())
	}
}

func TestWatchNeverReadsItsOwnResults(t *testing.T) {
	skipIfShort(t)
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

func TestWatchThroughLogrotate(t *testing.T) {
	t.Parallel()
	testprog.Need(t, "logrotate")
	settings := map[string]string{
		"plain":             "rotate 9, create",
		"compress":          "rotate 9, create, compress",
		"copytruncate":      "rotate 9, copytruncate, compress",
		"copytruncate only": "rotate 1, copytruncate",
		"dateext":           "rotate 9, create, dateext, dateformat -2027010DAY, compress, delaycompress",
		"rotate 2":          "rotate 2, create, compress",
		"rotate 2 plain":    "rotate 2, create",
		"rotate 1":          "rotate 1, create, compress",
		"zstd":              "rotate 2, create, compress, compresscmd ZSTD, compressext .zst",
		"olddir":            "rotate 9, create, compress, olddir OUTSIDE",
	}
	for name, setting := range settings {
		for _, days := range []string{"different days", "identical days", "lines just before rotation"} {
			t.Run(name+"/"+days, func(t *testing.T) {
				t.Parallel()
				setting := setting
				if name == "zstd" {
					setting = strings.Replace(setting, "ZSTD", testprog.Need(t, "zstd"), 1)
				}
				watchingAndBetweenRuns(t, func(r *watchCase) {
					late := days == "lines just before rotation"
					identical := days == "identical days"
					if name == "olddir" && late || (name == "olddir" || name == "copytruncate only") && identical && !r.watching {
						r.T.Skip("nothing in the directory shows what happened")
					}
					rotateFourDays(r, setting, identical, late)
				})
			})
		}
	}
}

func rotateFourDays(r *watchCase, setting string, identical, late bool) {
	outside := r.TempDir()
	for day := 1; day <= 4; day++ {
		lines := func(from, to int) (text string) {
			for i := from; i < to; i++ {
				if text += fmt.Sprintf("GET http://a.example/%d", i); !identical {
					text += fmt.Sprint("?day=", day)
				}
				text += "\n"
			}
			return text
		}
		seen := 100
		if late {
			seen = 60
		}
		r.appendTo("app.log", lines(0, seen))
		r.expect(urltrack.Counts{"a.example": 100*(day-1) + seen})
		if late {
			r.appendTo("app.log", lines(seen, 100))
		}
		r.rotate("app.log", strings.NewReplacer("DAY", fmt.Sprint(day), "OUTSIDE", outside).Replace(setting))
		if r.watching {
			r.expect(urltrack.Counts{"a.example": 100 * day})
		}
	}
	r.finally(urltrack.Counts{"a.example": 400})
}

func TestWatchSavesByRealTools(t *testing.T) {
	t.Parallel()
	for tool, script := range map[string]string{
		"sed":   `sed -i s/a.example/b.example/ notes.md`,
		"vim":   `vim -u NONE -i NONE -N -es -c 'set backupcopy=no writebackup backupskip=' -c '%s/a.example/b.example/' -c wq notes.md`,
		"rsync": `echo http://b.example/ > "$1/new" && rsync -I "$1/new" notes.md`,
		"git": `export GIT_DIR="$1/git" GIT_WORK_TREE=. && git init -q &&
			git update-index --add --cacheinfo "100644,$(echo http://b.example/ | git hash-object -w --stdin),notes.md" &&
			git checkout -q -- notes.md`,
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			testprog.Need(t, tool)
			watchingAndBetweenRuns(t, func(r *watchCase) {
				r.write("notes.md", linkA)
				r.expect(onlyA)
				cmd := exec.Command("sh", "-c", script, "sh", r.TempDir())
				cmd.Dir = r.Dir
				if out, err := cmd.CombinedOutput(); err != nil {
					r.Fatalf("%v\n%s", err, out)
				}
				r.finally(onlyB)
			})
		})
	}
}

func TestDefaultFolderOfAnotherUser(t *testing.T) {
	watched, temp := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("HOME", "")
	t.Setenv("XDG_STATE_HOME", "")
	out := filepath.Join(temp, "snifferOut")
	if errors.Join(os.Mkdir(out, 0o777), os.Chown(out, os.Geteuid()+1, -1)) != nil {
		t.Skip("only root can give a folder away")
	}
	_, openErr := urltrack.OpenStore("", watched, urltrack.StoreOptions{})
	_, totalErr := urltrack.Total(t.Context(), "")
	if got := fmt.Sprint(openErr, totalErr); strings.Count(got, "another user") != 2 {
		t.Errorf("got %s", got)
	}
}

func TestWatchCatchesUpAfterAFullDisk(t *testing.T) {
	skipIfShort(t)
	r := newSniffRig(t)
	if unix.Mount("tmpfs", r.out, "tmpfs", 0, "size=64k") != nil {
		t.Skip("only root can mount a small file system")
	}
	t.Cleanup(func() { r.ok(unix.Unmount(r.out, unix.MNT_DETACH)) })
	r.write("a", linkA)
	r.start()
	r.awaitResults(resultFiles{"a.out": resultA})
	ballast := filepath.Join(r.out, ".urltrack-ballast")
	if err := os.WriteFile(ballast, make([]byte, 64<<10), 0o666); !errors.Is(err, unix.ENOSPC) {
		t.Fatal(err)
	}
	r.write("a", linkB)
	r.await(func() bool { return len(r.reported()) > 0 })
	if r.stays(resultFiles{"a.out": resultA}); !strings.Contains(r.reported()[0], "a.out: no space") {
		t.Errorf("reported %q", r.reported())
	}
	r.ok(os.Remove(ballast))
	r.awaitResults(resultFiles{"a.out": resultB})
}

func TestStoreIsToldOfAFileThatCannotBeHandled(t *testing.T) {
	skipIfShort(t)
	r := newSniffRig(t)
	r.write("a", linkA)
	store, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{})
	r.ok(err)
	defer store.Close()
	count := store.Track(&r.Watcher, r.extractor)
	if err := r.Scan(t.Context(), func(context.Context, *urltrack.File) error { return unix.EIO }); !errors.Is(err, unix.EIO) {
		t.Fatal(err)
	}
	if got := r.incomplete(); got != "a missing;" {
		t.Errorf("after the failure: %q", got)
	}
	if r.ok(r.Scan(t.Context(), count)); r.incomplete() != "" || !maps.Equal(r.total(), onlyA) {
		t.Errorf("once it could be read: %q, %v", r.incomplete(), r.total())
	}
}
