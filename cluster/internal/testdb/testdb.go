// Package testdb runs tests on both databases, with workers that are processes of their own.
package testdb

import (
	"bytes"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/urltrack/urltrack/cluster/internal/testpg"
)

// Main is the TestMain of a package that uses this one. It fails if a goroutine is left.
// The tests mostly wait, so by default more of them run at a time than there are cores.
func Main(m *testing.M) {
	_ = flag.Set("test.parallel", strconv.Itoa(max(12, runtime.GOMAXPROCS(0))))
	programs, _ = os.MkdirTemp("", "programs")
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		testpg.StopShared()
		os.RemoveAll(programs)
		os.Exit(status)
	}))
}

// Each runs a test on a new SQLite file, and on a new PostgreSQL database.
func Each(t *testing.T, test func(t *testing.T, dsn string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, File(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, testpg.Database(t)) })
}

// File returns the name for a new SQLite file.
func File(t *testing.T) string { return filepath.Join(t.TempDir(), "urltrack.db") }

// Await waits until a condition holds.
func Await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting for ", what)
		}
	}
}

// A Meter finds how many requests a handler has had at once.
type Meter struct {
	mu   sync.Mutex
	held [][2]time.Time // from and until
}

// Hold keeps each request for a time before it is answered. One whose client was
// killed does not count, as a busy server cannot tell when that happened.
func (m *Meter) Hold(d time.Duration, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		from := time.Now()
		if time.Sleep(d); r.Context().Err() == nil {
			m.mu.Lock()
			m.held = append(m.held, [2]time.Time{from, from.Add(d)})
			m.mu.Unlock()
		}
		next(w, r)
	}
}

// Most returns the most requests that were held at once.
func (m *Meter) Most() (most int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, one := range m.held {
		atOnce := 0
		for _, other := range m.held {
			if !other[0].After(one[0]) && other[1].After(one[0]) {
				atOnce++
			}
		}
		most = max(most, atOnce)
	}
	return most
}

// A Valve lets a number of requests through, and keeps the rest waiting. It starts shut.
type Valve struct{ arrived, allowed atomic.Int64 }

// Allow sets how many requests may pass in all.
func (v *Valve) Allow(n int) { v.allowed.Store(int64(n)) }

// Before puts the valve before a handler.
func (v *Valve) Before(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for n := v.arrived.Add(1); n > v.allowed.Load() && r.Context().Err() == nil; {
			time.Sleep(time.Millisecond)
		}
		next(w, r)
	}
}

// programs is the folder in which Start builds the commands.
var programs string

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", programs+string(filepath.Separator), "./examples/...").CombinedOutput()
})

// A Process is a run of the command under test.
type Process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr output
}

// An output may be read while a process writes it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Start starts one of the example commands. Workers whose machine, a folder, is the same can see
// each other's files, as if they ran on one.
func Start(t *testing.T, machine, command string, args ...string) *Process {
	t.Helper()
	if out, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	p := &Process{Cmd: exec.CommandContext(t.Context(), filepath.Join(programs, command), args...), t: t}
	p.Env = append(os.Environ(), "TMPDIR="+machine, "TMP="+machine, "GORACE=atexit_sleep_ms=0")
	p.Dir, p.Stdout, p.Stderr = machine, &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Wait() })
	return p
}

// Shell runs a script that may use the example commands and sqlite3, and returns its standard output.
func Shell(t *testing.T, dir, script string) string {
	t.Helper()
	if _, err := exec.LookPath("sqlite3"); err != nil && os.Getenv("URLTRACK_NEED_PROGRAMS") == "" {
		t.Skip("skipped: sqlite3 is not installed")
	}
	if out, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(os.Environ(), "PATH="+programs+string(filepath.ListSeparator)+os.Getenv("PATH"))
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return string(out)
}

// Kill ends the process as kill -9 does.
func (p *Process) Kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

// Ends waits for the process to exit with a status, and returns what it printed.
func (p *Process) Ends(status int) (stdout, stderr string) {
	p.t.Helper()
	defer time.AfterFunc(90*time.Second, func() { _ = p.Process.Kill() }).Stop()
	if _ = p.Wait(); p.ProcessState.ExitCode() != status {
		p.t.Fatalf("%q: %v, want status %d\n%s", p.Args[1:], p.ProcessState, status, &p.stderr)
	}
	return p.stdout.String(), p.stderr.String()
}

// Messages returns what the process has printed on standard error so far.
func (p *Process) Messages() string { return p.stderr.String() }

// Working reports whether a worker is at work on the process's machine.
func (p *Process) Working() bool {
	locks, _ := filepath.Glob(filepath.Join(p.Dir, "urltrack-worker-*"))
	return len(locks) > 0
}
