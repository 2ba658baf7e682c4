package render_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/urltrack/urltrack/internal/testkit/testbrowser"
	"github.com/urltrack/urltrack/render"
)

// started starts a browser, and returns the command line and status of its process.
func started(t *testing.T, b *render.Browser) (commandLine, status string) {
	log := new(starts)
	b.Logger = slog.New(log)
	wantText(t, newClient(t, b), serve(t, files{"/": app(`show("jazz")`)}).URL, "jazz")
	read := func(name string) string {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", log.pid.Load(), name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	return read("cmdline"), read("status")
}

func TestChromiumIsSandboxedAndNeverRoot(t *testing.T) {
	if testbrowser.Path(t); os.Getenv("URLTRACK_NO_SANDBOX") != "" {
		t.Skip("skipped: no sandbox can start here")
	}
	closed := shortTempDir(t) // to the user nobody
	if err := os.Chmod(closed, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", closed)
	commandLine, status := started(t, new(render.Browser))
	if strings.Contains(commandLine, "--no-sandbox") || strings.Contains(status, "Uid:\t0\t") || strings.Contains(status, "Gid:\t0\t") {
		t.Errorf("it runs as %q\n%s", commandLine, status)
	}
}

// These flags take away both kinds of sandbox, as a container does.
const withoutSandboxes = "--disable-namespace-sandbox --disable-setuid-sandbox"

func TestWhereNoSandboxCanStart(t *testing.T) {
	path := wrapper(t, "", withoutSandboxes)
	t.Setenv("URLTRACK_NO_SANDBOX", "0")
	err := newClient(t, &render.Browser{Path: path}).Render.(*render.Browser).Start(t.Context())
	if err == nil || !strings.Contains(err.Error(), "Browser.NoSandbox") || !strings.Contains(err.Error(), "URLTRACK_NO_SANDBOX") {
		t.Fatalf("Start = %v", err)
	}
	t.Setenv("URLTRACK_NO_SANDBOX", "1")
	started(t, &render.Browser{Path: path})
}

func TestSnapGetsAProfileThatBothCanSee(t *testing.T) {
	path, home := wrapper(t, ": /snap/bin/chromium", withoutSandboxes), shortTempDir(t) // so it also tests NoSandbox
	t.Setenv("HOME", home)
	browser, common := &render.Browser{Path: path, NoSandbox: true}, filepath.Join(home, "snap/chromium/common")
	if commandLine, _ := started(t, browser); !strings.Contains(commandLine, "--user-data-dir="+common+"/") {
		t.Errorf("it runs as %q", commandLine)
	}
	if err := browser.Close(); err != nil {
		t.Error(err)
	}
	if left, _ := os.ReadDir(common); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestPageThatFillsMemoryIsStopped(t *testing.T) {
	t.Parallel()
	s := serve(t, files{"/": app(`const all = []; for (let n = 0; n < 9; n++) all.push(new Uint8Array(2 ** 28).fill(1)); ` +
		`for (;;) all[0][0]++`)})
	wantError(t, newClient(t, shared), s.URL, render.ErrCrashed, "over 1024 MiB")
}
