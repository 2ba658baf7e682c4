package report_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/urltrack/urltrack/report"
)

func openFolder(t *testing.T, dir string) *report.Folder {
	t.Helper()
	folder, err := report.OpenFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { folder.Close() })
	return folder
}

func wantCSVs(t *testing.T, dir string, want ...string) {
	t.Helper()
	got, _ := filepath.Glob(filepath.Join(dir, "*.csv"))
	for i, path := range got {
		got[i] = filepath.Base(path)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestKeepDeletesOlderReports(t *testing.T) {
	dir := folderOf(t, map[string]string{"mine.csv": ""})
	folder := openFolder(t, dir)
	folder.Keep = 2
	for _, b := range batchesOf(1, 2, 3, 4) {
		if err := folder.Save(b); err != nil {
			t.Fatal(err)
		}
	}
	wantCSVs(t, dir, "3.csv", "4.csv", "mine.csv")
	if _, err := os.Stat(filepath.Join(dir, "2.html")); err == nil {
		t.Error("2.html is still there")
	}
}

func TestAFolderThatIsTakenAwayIsWrittenAgainWhenItCan(t *testing.T) {
	dir, batches := filepath.Join(t.TempDir(), "reports"), batchesOf(1, 2, 3, 4)
	folder := openFolder(t, dir)
	if err := errors.Join(folder.Save(batches[0]), os.RemoveAll(dir), os.WriteFile(dir, nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	if folder.Save(batches[1]) == nil || folder.Save(batches[2]) == nil {
		t.Fatal("a Save into a file did not fail")
	}
	if err := errors.Join(os.Remove(dir), folder.Save(batches[3])); err != nil {
		t.Fatal(err)
	}
	wantCSVs(t, dir, "2.csv", "3.csv", "4.csv")
	if _, err := report.OpenFolder(dir); err == nil {
		t.Error("a second writer was let in")
	}
}
