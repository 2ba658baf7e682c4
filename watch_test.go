package urltrack_test

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/urltrack/urltrack"
)

func TestZeroFileFailsToBeRead(t *testing.T) {
	var f urltrack.File
	_, readErr := f.Read(make([]byte, 1))
	_, readAtErr := f.ReadAt(make([]byte, 1), 0)
	_, seekErr := f.Seek(0, 0)
	_, countErr := urltrack.HostExtractor{}.Count(&f)
	for i, err := range []error{readErr, readAtErr, seekErr, countErr, f.Close()} {
		if !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("call %d: %v", i, err)
		}
	}
}

func TestNewFileReadsLikeAFileAndCanBeStored(t *testing.T) {
	content := []byte("http://a.example/")
	fsys := fstest.MapFS{"in/a": {Data: content}}
	for _, name := range []string{"missing", "in"} {
		if _, err := urltrack.NewFile(fsys, name); err == nil {
			t.Errorf("%s was opened", name)
		}
	}
	f, err := urltrack.NewFile(fsys, "in/a")
	if err != nil {
		t.Fatal(err)
	}
	if err := iotest.TestReader(f, content); err != nil {
		t.Error(err)
	}
	store, err := urltrack.OpenStore(t.TempDir(), t.TempDir(), urltrack.StoreOptions{})
	if err != nil {
		t.Fatal(err)
	}
	counts, err := store.Count(t.Context(), f, urltrack.HostExtractor{})
	if err := errors.Join(err, f.Close(), store.Close()); err != nil || counts["a.example"] != 1 {
		t.Errorf("got %v, %v", counts, err)
	}
}
