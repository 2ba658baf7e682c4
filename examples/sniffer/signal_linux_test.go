package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startSniffer returns once the sniffer is watching.
func startSniffer(t *testing.T, in, out string, flags ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sniffer", append(flags, "-p", in, "-o", out)...)
	stderr, err := cmd.StderrPipe()
	ok(t, err)
	ok(t, cmd.Start())
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.HasPrefix(line, "Watching") {
		t.Fatalf("the sniffer said %q", line)
	}
	return cmd
}

func writeFiles(t *testing.T, dir string, n int) {
	for i := range n {
		ok(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), []byte("http://a.example http://b.example"), 0o666))
	}
}

// awaitResults reads the folder as the finder does, until it holds n results, each of which must be whole.
// It gives up before the periodic scan could have helped.
func awaitResults(t *testing.T, out string, n int) {
	for deadline := time.Now().Add(25 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		total, err := urltrack.Total(t.Context(), out)
		if err != nil || total["a.example"] != total["b.example"] || time.Now().After(deadline) {
			t.Fatalf("waiting for %d results: %v, %v", n, total, err)
		}
		if total["a.example"] >= n {
			return
		}
	}
}

// slow marks a test that -short skips, and that otherwise runs beside the others.
func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	t.Parallel()
}

func TestEventQueueOverflows(t *testing.T) {
	slow(t)
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	ok(t, err)
	queue, err := strconv.Atoi(string(bytes.TrimSpace(limit)))
	if err != nil || queue > 100_000 {
		t.Skipf("the kernel queues %s events", limit)
	}
	const files = 100
	in, out := t.TempDir(), t.TempDir()
	cmd := startSniffer(t, in, out)
	ok(t, cmd.Process.Signal(syscall.SIGSTOP))
	for i := range queue + 1 { // two names take turns, as the kernel merges an event with one like it
		if name := filepath.Join(in, fmt.Sprint(i%2, ".tmp")); i < 2 {
			ok(t, os.WriteFile(name, nil, 0o666))
		} else {
			ok(t, os.Chmod(name, 0o666))
		}
	}
	writeFiles(t, in, files) // of which no event tells
	ok(t, cmd.Process.Signal(syscall.SIGCONT))
	awaitResults(t, out, files)
	ok(t, cmd.Process.Signal(syscall.SIGTERM))
	ok(t, cmd.Wait())
}

func TestStoppedInABurst(t *testing.T) {
	slow(t)
	const files = 1000
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		in, out := t.TempDir(), t.TempDir()
		writeFiles(t, in, files)
		cmd := startSniffer(t, in, out)
		awaitResults(t, out, 1)
		ok(t, cmd.Process.Signal(signal))
		err := cmd.Wait()
		left, _ := filepath.Glob(filepath.Join(out, ".urltrack-state", "staged*"))
		if signal == syscall.SIGINT && (err != nil || len(left) > 0) {
			t.Errorf("after SIGINT: %v, and left %q", err, left)
		}

		ok(t, exec.Command("sniffer", "-p", in, "-o", out, "-once").Run())
		awaitResults(t, out, files)
		if entries, _ := os.ReadDir(out); len(entries) != files+2 {
			t.Errorf("after %v: %d entries, want the results and two dotfiles", signal, len(entries))
		}
	}
}

func TestNamesCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	in := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(in, "a\x1b[2J\nb"), nil, 0o666))
	stdout, err := exec.Command("sniffer", "-p", in, "-o", t.TempDir(), "-once").Output()
	if want := `"a\x1b[2J\nb": 0 URLs, 0 hosts` + "\n"; err != nil || string(stdout) != want {
		t.Errorf("got %q, %v", stdout, err)
	}
}

func TestFolderRenamedAndSnifferStoppedAtOnce(t *testing.T) {
	slow(t)
	const files = 600
	in, out := t.TempDir(), t.TempDir()
	ok(t, os.Mkdir(filepath.Join(in, "0"), 0o777))
	writeFiles(t, filepath.Join(in, "0"), files)
	for i, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		cmd := startSniffer(t, in, out, "-r")
		awaitResults(t, out, files)
		renamed := filepath.Join(in, fmt.Sprint(i+1))
		ok(t, os.Rename(filepath.Join(in, fmt.Sprint(i)), renamed))
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			if _, err := os.Stat(filepath.Join(out, fmt.Sprint(i+1))); err == nil {
				break // some results have moved
			}
		}
		ok(t, cmd.Process.Signal(signal))
		_ = cmd.Wait()
		ok(t, exec.Command("sniffer", "-r", "-p", in, "-o", out, "-once").Run())
		if total, err := urltrack.Total(t.Context(), out); err != nil || total["a.example"] != files {
			t.Errorf("after %v: %v, %v", signal, total, err)
		}
	}
}

func TestFewDescriptors(t *testing.T) {
	slow(t)
	in, out := t.TempDir(), t.TempDir()
	writeFiles(t, in, 300)
	output, err := exec.Command("sh", "-c", `ulimit -n 64 && exec sniffer -q -once -p "$0" -o "$1"`, in, out).CombinedOutput()
	if err != nil || len(output) > 0 {
		t.Fatalf("%v\n%.500s", err, output)
	}
	awaitResults(t, out, 300)
}
