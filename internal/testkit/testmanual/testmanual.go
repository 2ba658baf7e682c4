// Package testmanual gives tests the pages of real sites, from Debian's documentation packages.
package testmanual

import (
	"io/fs"
	"iter"
	"os"
	"path"
	"testing"
)

// A Manual is a folder of HTML pages. Their links name real hosts, so a test must not follow them.
type Manual struct{ Name, Dir string }

// All are made by four different generators.
var All = []Manual{
	{"postgresql", "/usr/share/doc/postgresql-doc-15/html"},
	{"python", "/usr/share/doc/python3.11/html"},
	{"sqlite", "/usr/share/doc/sqlite3"},
	{"apache", "/usr/share/doc/apache2-doc/manual"},
}

// Pages yields the names and bodies of up to n pages, spread evenly over the manual.
// It skips the test under -short, and where the manual is not installed, as testprog.Need does.
func (m Manual) Pages(t testing.TB, n int) iter.Seq2[string, []byte] {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped: reads real manuals")
	}
	dir := os.DirFS(m.Dir)
	var names []string
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && path.Ext(name) == ".html" {
			names = append(names, name)
		}
		return err
	})
	if len(names) == 0 && os.Getenv("URLTRACK_NEED_PROGRAMS") == "" {
		t.Skipf("skipped: %s is not installed", m.Dir)
	}
	if err != nil || len(names) == 0 {
		t.Fatalf("no pages in %s: %v", m.Dir, err)
	}
	return func(yield func(string, []byte) bool) {
		n := min(n, len(names))
		for i := range n {
			name := names[i*len(names)/n]
			body, err := fs.ReadFile(dir, name)
			if err != nil {
				t.Fatal(err)
			}
			if !yield(name, body) {
				return
			}
		}
	}
}
