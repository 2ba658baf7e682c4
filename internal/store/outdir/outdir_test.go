package outdir

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNewerFormatIsLeftAlone(t *testing.T) {
	out := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(out, markerName), []byte("urltrack results 4\nanything"), 0o666))
	_, err := Open(out, t.TempDir(), Options{Fresh: true})
	if err == nil || !strings.Contains(err.Error(), "newer") || exists(filepath.Join(out, StateFolder)) {
		t.Errorf("got %v", err)
	}
}

func TestSlotsAreDistinctAndCanBeUndone(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"x", "x.out", "x.out/y", "x.out_/y", "x_/y", ".urltrack-state/lock", "a/b/c"} {
		if slot := Slot(name); seen[slot] || NameOf(slot) != name || strings.HasPrefix(slot, StateFolder+"/") {
			t.Errorf("%q has the slot %q", name, slot)
		}
		seen[Slot(name)] = true
	}
}

func read(text string) (map[string]int, error) {
	counts := map[string]int{}
	return counts, ParseResult([]byte(text), func(host []byte, count int) error {
		counts[string(host)] += count
		return nil
	})
}

func TestResultsAreReadAsEditorsSaveThem(t *testing.T) {
	for _, content := range []string{
		"a.io 1\r\nb.io 2\r\n", "a.io 1\rb.io 2", "\ufeffa.io 1\n\n  B.IO.   2  \n",
		"\xff\xfe" + strings.Join(strings.Split("a.io 1\r\nb.io 2", ""), "\x00") + "\x00",
	} {
		if got, err := read(content); err != nil || !maps.Equal(got, map[string]int{"a.io": 1, "b.io": 2}) {
			t.Errorf("%q: %v, %v", content, got, err)
		}
	}
}

func TestBadLineIsNumbered(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		got, err := read(strings.Repeat("a.io 1"+end+end, 10_000) + "bad")
		if got["a.io"] != 10_000 || !strings.HasPrefix(fmt.Sprint(err), "20001: ") {
			t.Fatalf("%q: %v, %v", end, got, err)
		}
	}
	if _, err := read(strings.Repeat("x", 1<<20)); err == nil {
		t.Error("a line without end was taken")
	}
}

func FuzzResultLines(f *testing.F) {
	f.Add("example.com 2\r\n\r\n Example.ORG\t1\rx 9223372036854775807\nx 1")
	f.Fuzz(func(t *testing.T, text string) {
		_ = ParseResult([]byte(text), func(host []byte, count int) error {
			if count < 0 || strings.ContainsAny(string(host), "\n\x1b") {
				t.Errorf("took in %q %d", host, count)
			}
			return nil
		})
	})
}
