package watch_test

import (
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

func TestScanWaitsForAWriterThatSharesNothing(t *testing.T) {
	r := newRig(t)
	r.write("a", linkA)
	name, err := windows.UTF16PtrFromString(r.path("a"))
	r.ok(err)
	writer, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING, 0, 0)
	r.ok(err)
	time.AfterFunc(4*time.Second, func() { _ = windows.CloseHandle(writer) })
	if r.ok(r.Scan(t.Context(), r.handle)); r.contents()["a"] != linkA || len(r.reported()) > 0 {
		t.Errorf("got %v and the errors %q", r.contents(), r.reported())
	}
}
