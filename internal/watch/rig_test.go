package watch_test

import (
	"context"
	"errors"
	"flag"
	"io"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

const linkA, linkB = "http://a.example/\n", "http://b.example/\n"

// contents is what a handler last read under each name.
type contents map[string]string

// A rig is a Watcher on real files and events, whose handler notes what it reads.
type rig struct {
	*testing.T
	urltrack.Watcher
	handled atomic.Int32
	before  func(*urltrack.File) error // runs at the start of the handler

	mu     sync.Mutex
	read   contents
	errors []string
}

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "12") // the tests mostly wait for a watcher; the command line can still change it
	m.Run()
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, read: contents{}, before: func(*urltrack.File) error { return nil }}
	r.Dir = t.TempDir()
	r.OnError = func(name string, err error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.errors = append(r.errors, name+": "+err.Error())
	}
	return r
}

func (r *rig) handle(_ context.Context, f *urltrack.File) error {
	r.handled.Add(1)
	if err := r.before(f); err != nil {
		return err
	}
	content, err := io.ReadAll(f)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.read[f.Name] = string(content)
	}
	return err
}

// start returns once the watch is in place. The test's end stops it.
func (r *rig) start() {
	begun, ended := make(chan struct{}), make(chan error)
	begin := sync.OnceFunc(func() { close(begun) })
	r.OnProgress = func(int, int) { begin() }
	go func() { ended <- r.Watcher.Run(r.Context(), r.handle) }()
	<-begun
	r.Cleanup(func() {
		if err := <-ended; !errors.Is(err, context.Canceled) {
			r.Errorf("Run ended with %v", err)
		}
	})
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.Dir, name) }

func (r *rig) write(name, content string) {
	r.Helper()
	r.ok(errors.Join(os.MkdirAll(filepath.Dir(r.path(name)), 0o777), os.WriteFile(r.path(name), []byte(content), 0o666)))
}

func (r *rig) open(name string) *os.File {
	r.Helper()
	f, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	r.ok(err)
	r.Cleanup(func() { f.Close() })
	return f
}

func (r *rig) add(f *os.File, content string) {
	r.Helper()
	_, err := f.WriteString(content)
	r.ok(err)
}

func (r *rig) contents() contents {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.read)
}

func (r *rig) reported() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.errors
}

// await fails unless done comes true before the periodic rescan could have helped.
func (r *rig) await(done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(25 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up having read %.50q, with the errors %q", r.contents(), r.reported())
		}
	}
}

func (r *rig) awaitContents(want contents) {
	r.Helper()
	r.await(func() bool { return maps.Equal(r.contents(), want) })
}

// stays fails if what was read is, or soon becomes, other than want.
func (r *rig) stays(want contents) {
	r.Helper()
	if testing.Short() {
		r.T.Skip("waits for what must not happen")
	}
	time.Sleep(500 * time.Millisecond)
	if got := r.contents(); !maps.Equal(got, want) {
		r.Fatalf("got %q, want %q", got, want)
	}
}
