package render_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testbrowser"
	"github.com/urltrack/urltrack/render"
)

func TestMissingChromium(t *testing.T) {
	if runtime.GOOS == "linux" { // elsewhere it is also looked for off the PATH
		t.Setenv("PATH", t.TempDir())
		t.Setenv("URLTRACK_CHROMIUM", "")
		err := new(render.Browser).Start(t.Context())
		if !errors.Is(err, render.ErrNoBrowser) || !strings.Contains(err.Error(), "apt install chromium") {
			t.Errorf("Start = %v", err)
		}
	}
	s := serve(t, files{"/": "<p>jazz", "/plain.txt": "jazz"})
	client := &urltrack.Client{Render: &render.Browser{Path: filepath.Join(t.TempDir(), "nowhere")}}
	wantError(t, client, s.URL, render.ErrNoBrowser, "URLTRACK_CHROMIUM")
	wantText(t, client, s.URL+"/plain.txt", "jazz")
}

func TestBadPageFailsAlone(t *testing.T) {
	t.Parallel()
	s := serve(t, files{
		"/good":    app(`show("jazz")`),
		"/alert":   app(`alert("Hello")`),
		"/memory":  app(`const all = []; for (;;) all.push(new Array(2 ** 24).fill(1.5))`),
		"/arrays":  app(`show("jazz"); window.all = [1, 2, 3, 4, 5].map(() => new Uint8Array(2 ** 29))`),
		"/leaving": app(`show("jazz"); onpagehide = () => alert("Stay"); onbeforeunload = e => e.preventDefault()`),
	})
	browser := &render.Browser{Tabs: 1, Timeout: time.Minute}
	client := newClient(t, browser)
	for path, want := range map[string]error{"/alert": render.ErrDialog, "/memory": render.ErrCrashed, "/arrays": render.ErrCrashed} {
		wantError(t, client, s.URL+path, want, "rendering: ")
		wantText(t, client, s.URL+"/good", "jazz")
	}
	wantText(t, client, s.URL+"/leaving", "jazz")
	wantText(t, client, s.URL+"/good", "jazz")

}

func TestEndlessScriptFailsAlone(t *testing.T) {
	t.Parallel()
	s := serve(t, files{
		"/good":       app(`show("jazz")`),
		"/loop":       app(`for (;;);`),
		"/later-loop": app(`show("jazz"); setTimeout(() => { for (;;); }, 1000)`),
		"/promises":   app(`(function again() { Promise.resolve().then(again) })()`),
	})
	client := newClient(t, &render.Browser{Tabs: 1, Timeout: 500 * time.Millisecond})
	for _, path := range []string{"/loop", "/later-loop", "/promises"} {
		if _, err := client.Get(t.Context(), s.URL+path); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", path, err)
		}
	}
	// On a busy machine, even a good page may need more than that Timeout.
	_, err := client.Get(t.Context(), s.URL+"/good")
	for deadline := time.Now().Add(time.Minute); errors.Is(err, context.DeadlineExceeded) && time.Now().Before(deadline); {
		_, err = client.Get(t.Context(), s.URL+"/good")
	}
	if err != nil {
		t.Error(err)
	}
}

// starts is a log that keeps the process id of the latest Chromium.
type starts struct {
	slog.Handler
	pid atomic.Int64
}

func (*starts) Enabled(context.Context, slog.Level) bool { return true }

func (s *starts) Handle(_ context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		if attr.Key == "pid" {
			s.pid.Store(attr.Value.Int64())
		}
	}
	return nil
}

func (s *starts) kill(t *testing.T) {
	process, err := os.FindProcess(int(s.pid.Load()))
	if err == nil {
		err = process.Kill()
	}
	if err != nil {
		t.Error(err)
	}
}

func TestDeadBrowserIsStartedAgain(t *testing.T) {
	t.Parallel()
	log := new(starts)
	client := newClient(t, &render.Browser{Logger: slog.New(log)})
	s := serve(t, files{"/": app(`show("jazz")`), "/busy": app(`load("/kill")`)})
	s.HandleFunc("/kill", func(w http.ResponseWriter, _ *http.Request) {
		if s.count("/kill") == 1 {
			log.kill(t)
		}
		fmt.Fprint(w, "blues")
	})
	wantText(t, client, s.URL, "jazz")
	first := log.pid.Load()
	log.kill(t)
	wantText(t, client, s.URL, "jazz")
	second := log.pid.Load()
	wantText(t, client, s.URL+"/busy", "blues")
	if third := log.pid.Load(); first == second || second == third {
		t.Errorf("process ids: %d, %d, %d", first, second, third)
	}
}

func TestCancelAndClose(t *testing.T) {
	temp := shortTempDir(t)
	t.Setenv("TMPDIR", temp)
	browser := new(render.Browser)
	client := newClient(t, browser)
	s := serve(t, files{"/": app(`load("/held")`), "/good": app(`show("jazz")`)})
	var whenHeld atomic.Pointer[context.CancelFunc]
	s.HandleFunc("/held", func(_ http.ResponseWriter, r *http.Request) {
		(*whenHeld.Load())()
		<-r.Context().Done()
	})

	ctx, cancel := context.WithCancel(t.Context())
	whenHeld.Store(&cancel)
	if _, err := client.Get(ctx, s.URL); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	wantText(t, client, s.URL+"/good", "jazz")

	whenHeld.Store(new(context.CancelFunc(func() { browser.Close() })))
	wantError(t, client, s.URL, render.ErrClosed, "")
	if err := browser.Close(); err != nil {
		t.Error(err)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// shortTempDir is short enough for the path of Chromium's socket, and open to the user that it runs as.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "r")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}

// wrapper returns a script that runs some lines, and then Chromium with more flags.
func wrapper(t *testing.T, lines, flags string) string {
	if runtime.GOOS == "windows" {
		t.Skip("skipped: needs a shell")
	}
	path := filepath.Join(shortTempDir(t), "chromium")
	script := fmt.Sprintf("#!/bin/sh\n%s\nexec %q %s \"$@\"\n", lines, testbrowser.Path(t), flags)
	// A file that this process had open for writing could be busy in another test's child.
	write := exec.Command("sh", "-c", `cat >"$0" && chmod 755 "$0"`, path)
	write.Stdin = strings.NewReader(script)
	if err := write.Run(); err != nil {
		t.Fatal(err)
	}
	return path
}

const childVariable = "URLTRACK_TEST_RENDER_URL"

// renderAndWait is the program that TestNoBrowserOutlivesTheProgram kills.
func renderAndWait(url string) {
	client := &urltrack.Client{Render: &render.Browser{Timeout: time.Hour}}
	_, err := client.Get(context.Background(), url)
	fmt.Println(err)
	_, _ = client.Get(context.Background(), url+"/loop")
	os.Exit(1)
}

// processesUsing returns the /proc folders of the processes whose command line names dir.
func processesUsing(dir string) (found []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), dir+"/") {
			found = append(found, filepath.Dir(path))
		}
	}
	return found
}

func TestNoBrowserOutlivesTheProgram(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("skipped: needs /proc")
	}
	testbrowser.Path(t)
	s := serve(t, files{"/": app(`show("jazz")`),
		"/loop": app(`const x = new XMLHttpRequest(); x.open("GET", "/looping", false); x.send(); for (;;);`)})
	looping := make(chan struct{})
	s.HandleFunc("/looping", func(http.ResponseWriter, *http.Request) { close(looping) })
	temp := shortTempDir(t)
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), childVariable+"="+s.URL, "TMPDIR="+temp)
	out, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the program said %q", line)
	}
	<-looping
	time.Sleep(200 * time.Millisecond) // a renderer that is stuck is the hardest to end
	if len(processesUsing(temp)) < 2 {
		t.Fatal("Chromium's processes were not found")
	}
	if err := child.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = child.Wait() // killed
	for deadline := time.Now().Add(30 * time.Second); len(processesUsing(temp)) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still running: %v", processesUsing(temp))
		}
	}

	// The next run removes the profile.
	locks, _ := filepath.Glob(filepath.Join(temp, "*", "urltrack.lock"))
	if len(locks) != 1 {
		t.Fatalf("profiles: %v", locks)
	}
	if err := os.Chtimes(locks[0], time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", temp)
	wantText(t, newClient(t, new(render.Browser)), s.URL, "jazz")
	if _, err := os.Stat(filepath.Dir(locks[0])); err == nil {
		t.Error("the killed program's profile is still there")
	}
}
