package watch_test

import (
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/urltrack/urltrack"
)

func TestWatchWaitsForTheWriterToClose(t *testing.T) {
	for _, when := range []string{"begun before the watcher", "begun after"} {
		t.Run(when, func(t *testing.T) {
			r := newRig(t)
			if when == "begun after" {
				r.start()
			}
			f := r.open("a")
			r.add(f, linkA)
			if when != "begun after" {
				r.start()
			}
			r.stays(contents{})
			r.add(f, linkB)
			r.stays(contents{})
			r.ok(f.Close())
			r.awaitContents(contents{"a": linkA + linkB})
		})
	}
}

func TestWatchDoesNotTrustASteadySize(t *testing.T) {
	r := newRig(t)
	r.start()
	f, err := os.Create(r.path("a"))
	r.ok(err)
	r.ok(f.Truncate(int64(len(linkA + linkB))))
	r.add(f, linkA)
	r.stays(contents{})
	r.add(f, linkB)
	r.ok(f.Close())
	r.awaitContents(contents{"a": linkA + linkB})
}

func TestWatchSkipsSpecialFiles(t *testing.T) {
	r := newRig(t)
	r.ok(unix.Mkfifo(r.path("pipe"), 0o666))
	socket, err := net.Listen("unix", r.path("socket"))
	r.ok(err)
	defer socket.Close()
	r.write("a", linkA)
	r.start()
	r.ok(os.Symlink("a", r.path("link")))
	r.ok(os.Symlink("/dev/zero", r.path("device")))
	r.awaitContents(contents{"a": linkA})
	r.stays(contents{"a": linkA})
	if _, err := urltrack.OpenFile(r.Dir, "pipe"); err == nil {
		t.Error("OpenFile opened a pipe")
	}
}

func TestWatchResumesInADirectoryMadeAgain(t *testing.T) {
	r := newRig(t)
	r.start()
	r.ok(os.Remove(r.Dir))
	r.write("a", linkA)
	r.awaitContents(contents{"a": linkA})
	r.await(func() bool { return len(r.reported()) > 0 })
	r.write("b", linkB)
	r.awaitContents(contents{"a": linkA, "b": linkB})
	if got := r.reported(); !strings.Contains(got[0], "deleted") {
		t.Errorf("reported %q", got)
	}
}
