package store_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

// copyVersion2 makes the rig's folders copies of those that a sniffer of version 2 has left.
func (r *sniffRig) copyVersion2() {
	r.ok(os.CopyFS(r.out, os.DirFS("../../testdata/results-v2/out")))
	r.ok(os.CopyFS(r.Dir, os.DirFS("../../testdata/results-v2/inbox")))
	dir, err := filepath.EvalSymlinks(r.Dir)
	r.ok(err)
	r.ok(os.WriteFile(filepath.Join(r.out, ".urltrack"), fmt.Appendf(nil, "urltrack results 2\nwatched %q\n", dir), 0o666))
}

// expectHistoryOfVersion2 compares each host's total and times with what the finder of version 2 printed.
func (r *sniffRig) expectHistoryOfVersion2(when string) {
	r.Helper()
	type row struct {
		Host        string
		Total       int
		First, Last time.Time
	}
	var (
		printed   bytes.Buffer
		got, want []row
	)
	old, err := os.ReadFile("../../testdata/results-v2/hosts.json")
	r.ok(errors.Join(err, report.Finder{Query: urltrack.Query{Out: r.out}, JSON: true}.Hosts(r.Context(), &printed)))
	r.ok(errors.Join(json.Unmarshal(printed.Bytes(), &got), json.Unmarshal(old, &want)))
	same := slices.EqualFunc(got, want, func(a, b row) bool {
		return a.Host == b.Host && a.Total == b.Total && a.First.Equal(b.First) && a.Last.Equal(b.Last)
	})
	if !same || r.incomplete() != "bad.rar missing;" {
		r.Errorf("%s: got %s and %q, want %s", when, &printed, r.incomplete(), old)
	}
}

func (r *sniffRig) openAndClose() {
	r.Helper()
	store, err := urltrack.OpenStore(r.out, r.Dir, urltrack.StoreOptions{OnDamage: func(err error) { r.Error(err) }})
	r.ok(err)
	r.ok(store.Close())
}

func TestStoreMigratesVersion2EvenIfItIsKilled(t *testing.T) {
	t.Parallel()
	for _, killed := range []string{"never", "while writing the ledger", "before marking", "before tidying"} {
		t.Run(killed, func(t *testing.T) {
			r := newSniffRig(t)
			r.copyVersion2()
			r.expectHistoryOfVersion2("before")
			results, restore := r.results(), r.snapshot()
			r.openAndClose()
			ledger, migrated := r.ledger(), r.out
			if killed != "never" {
				restore()
			}
			switch killed {
			case "while writing the ledger":
				r.ok(os.WriteFile(filepath.Join(r.out, ".urltrack-state", "staged-1"), ledger[:100], 0o666))
			case "before tidying":
				r.ok(os.Rename(filepath.Join(migrated, ".urltrack"), filepath.Join(r.out, ".urltrack")))
				fallthrough
			case "before marking":
				r.ok(os.WriteFile(r.ledgerPath(), ledger, 0o666))
			}
			r.openAndClose()
			r.expectHistoryOfVersion2("after")
			marker, err := os.ReadFile(filepath.Join(r.out, ".urltrack"))
			state, _ := os.ReadDir(filepath.Join(r.out, ".urltrack-state"))
			r.ok(err)
			if !maps.Equal(r.results(), results) || !strings.HasPrefix(string(marker), "urltrack results 3\n") || len(state) != 2 {
				t.Errorf("got %q, the marker %q and the state %v", r.results(), marker, state)
			}

			// The log is still known by its content.
			want := r.total()
			r.remove("bad.rar")
			r.compress("app.log", "app.log.1.gz")
			r.once()
			r.expectExactly(want, "after a rotation")
		})
	}
}

func TestDefaultFolderOutlivesTheTempFolder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	state, temp, other := t.TempDir(), t.TempDir(), t.TempDir()
	if elsewhere, err := os.MkdirTemp("/dev/shm", ""); err == nil { // another file system, as it often is
		temp = elsewhere
		defer os.RemoveAll(elsewhere)
	}
	r := &sniffRig{T: t, out: filepath.Join(temp, "snifferOut")}
	r.Dir = t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	t.Setenv("TMPDIR", temp)
	r.copyVersion2()
	link, want := r.out, r.total()
	expect := func(when string, want urltrack.Counts) {
		t.Helper()
		if got := r.total(); !maps.Equal(got, want) {
			t.Errorf("%s: got %v", when, got)
		}
	}

	r.out = ""
	r.openAndClose()
	expect("once moved", want)
	if target, err := os.Readlink(link); err != nil || !strings.HasPrefix(target, state) {
		t.Errorf("the link leads to %q: %v", target, err)
	}
	r.ok(os.Remove(link))
	expect("after a reboot", want)

	first := r.Dir
	r.Dir = other
	r.openAndClose()
	expect("of another directory", urltrack.Counts{})
	r.Dir = first + "-renamed"
	r.ok(os.Rename(first, r.Dir))
	r.openAndClose()
	r.out = link
	expect("of the first, renamed", want)
}
