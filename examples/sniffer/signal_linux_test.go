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
func startSniffer(t *testing.T, in, out string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sniffer", "-p", in, "-o", out)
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
func awaitResults(t *testing.T, out string, n int) {
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		total, err := urltrack.Total(t.Context(), out)
		if err != nil || total["a.example"] != total["b.example"] || time.Now().After(deadline) {
			t.Fatalf("waiting for %d results: %v, %v", n, total, err)
		}
		if total["a.example"] >= n {
			return
		}
	}
}

func TestEventQueueOverflows(t *testing.T) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	ok(t, err)
	queue, err := strconv.Atoi(string(bytes.TrimSpace(limit)))
	if err != nil || queue > 100_000 {
		t.Skipf("the kernel queues %s events", limit)
	}
	files := queue/2 + 1000 // each makes two events

	in, out := t.TempDir(), t.TempDir()
	cmd := startSniffer(t, in, out)
	ok(t, cmd.Process.Signal(syscall.SIGSTOP))
	writeFiles(t, in, files)
	ok(t, cmd.Process.Signal(syscall.SIGCONT))
	awaitResults(t, out, files)
	ok(t, cmd.Process.Signal(syscall.SIGTERM))
	ok(t, cmd.Wait())
}

func TestStoppedInABurst(t *testing.T) {
	const files = 2000
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		in, out := t.TempDir(), t.TempDir()
		writeFiles(t, in, files)
		cmd := startSniffer(t, in, out)
		awaitResults(t, out, 1)
		ok(t, cmd.Process.Signal(signal))
		err := cmd.Wait()
		if left, _ := filepath.Glob(filepath.Join(out, ".urltrack?*")); signal == syscall.SIGINT && (err != nil || len(left) > 0) {
			t.Errorf("after SIGINT: %v, and left %q", err, left)
		}

		ok(t, exec.Command("sniffer", "-p", in, "-o", out, "-once").Run())
		awaitResults(t, out, files)
		if entries, _ := os.ReadDir(out); len(entries) != files+1 {
			t.Errorf("after %v: %d entries, want the results and the dotfile", signal, len(entries))
		}
	}
}

func TestNamesCannotDriveTheTerminal(t *testing.T) {
	in := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(in, "a\x1b[2J\nb"), nil, 0o666))
	stdout, err := exec.Command("sniffer", "-p", in, "-o", t.TempDir(), "-once").Output()
	if want := `"a\x1b[2J\nb": 0 URLs, 0 hosts` + "\n"; err != nil || string(stdout) != want {
		t.Errorf("got %q, %v", stdout, err)
	}
}
