//go:build linux

package outdir

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/urltrack/urltrack/internal/filestate"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Users keep these folders, so this test must go on passing as it is.
func TestFormatVersion1(t *testing.T) {
	out, watched := t.TempDir(), t.TempDir()
	ok(t, os.WriteFile(filepath.Join(out, ".urltrack"), fmt.Appendf(nil, "urltrack results 1\nwatched %q\n", watched), 0o666))
	ok(t, os.WriteFile(filepath.Join(out, "a.txt.out"), []byte("example.com 2\nexample.org 1\n"), 0o666))
	ok(t, os.Chtimes(filepath.Join(out, "a.txt.out"), time.Time{}, time.Unix(1798761600, 264805400)))

	d, err := Open(out, watched, Options{})
	ok(t, err)
	defer d.Close()
	if stamp := Stamp(filestate.Version{Inode: 7, Size: 99, Changed: 1798761600_123456789}); !d.Has("a.txt", stamp) {
		t.Errorf("the result is not current; the stamp is now %d", stamp.UnixNano())
	}
	if total, err := Total(t.Context(), out); err != nil || !maps.Equal(total, map[string]int{"example.com": 2, "example.org": 1}) {
		t.Errorf("Total: %v, %v", total, err)
	}
}

func TestNewerFormatIsLeftAlone(t *testing.T) {
	out := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(out, markerName), []byte("urltrack results 2\nanything"), 0o666))
	if _, err := Open(out, t.TempDir(), Options{Fresh: true}); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("got %v", err)
	}
}

func TestDefaultFolderOfAnotherUser(t *testing.T) {
	watched := t.TempDir()
	t.Setenv("TMPDIR", t.TempDir())
	ok(t, os.Mkdir(Default(), 0o777))
	if os.Chown(Default(), os.Geteuid()+1, -1) != nil {
		t.Skip("only root can give a folder away")
	}
	_, openErr := Open("", watched, Options{})
	_, totalErr := Total(t.Context(), "")
	if got := fmt.Sprint(openErr, totalErr); strings.Count(got, "another user") != 2 {
		t.Errorf("got %s", got)
	}
}

func TestFullDiskKeepsTheOldResult(t *testing.T) {
	out := t.TempDir()
	if syscall.Mount("tmpfs", out, "tmpfs", 0, "size=64k") != nil {
		t.Skip("only root can mount a small file system")
	}
	defer func() { ok(t, syscall.Unmount(out, syscall.MNT_DETACH)) }()
	d, err := Open(out, t.TempDir(), Options{})
	ok(t, err)
	defer d.Close()
	ok(t, d.Write("a", []byte("example.com 1\n"), time.Now(), nil))

	err = d.Write("a", bytes.Repeat([]byte("example.org 1\n"), 10_000), time.Now(), nil)
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "a.out") {
		t.Errorf("got %v", err)
	}
	entries, _ := os.ReadDir(out)
	if total, _ := Total(t.Context(), out); total["example.com"] != 1 || len(entries) != 2 {
		t.Errorf("left %v in %v", total, entries)
	}
}

func FuzzResultLines(f *testing.F) {
	f.Add("example.com 2\r\n\r\n Example.ORG\t1\rx 9223372036854775807\nx 1")
	f.Fuzz(func(t *testing.T, text string) {
		r := resultReader{sums: map[string]*int{}}
		if line, err := r.addLines([]byte(text)); err != nil && line < 1 {
			t.Errorf("%v on line %d", err, line)
		}
		for host, sum := range r.sums {
			if *sum < 0 || strings.ContainsAny(host, " \n\x1b") {
				t.Errorf("took in %q %d", host, *sum)
			}
		}
	})
}

func TestTotalReadsFilesAsEditorsSaveThem(t *testing.T) {
	for _, content := range []string{
		"a.io 1\r\nb.io 2\r\n", "a.io 1\rb.io 2", "\ufeffa.io 1\n\n  B.IO   2  \n",
		"\xff\xfe" + strings.Join(strings.Split("a.io 1\r\nb.io 2", ""), "\x00") + "\x00",
	} {
		out := t.TempDir()
		ok(t, os.WriteFile(filepath.Join(out, "x.OUT"), []byte(content), 0o666))
		if total, err := Total(t.Context(), out); err != nil || !maps.Equal(total, map[string]int{"a.io": 1, "b.io": 2}) {
			t.Errorf("%q: %v, %v", content, total, err)
		}
	}
}
