//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"pipeline": main}) }

func TestScripts(t *testing.T) { testscript.Run(t, testscript.Params{Dir: "testdata"}) }

// dropLink runs the command on a file that links the sample site, until it has printed all that is wanted.
func dropLink(t *testing.T, flags []string, wanted ...string) (requests int32) {
	var served atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		served.Add(1)
		http.FileServer(http.Dir("../../testdata/site")).ServeHTTP(w, r)
	}))
	defer site.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	dir := t.TempDir()
	cmd := exec.CommandContext(ctx, "pipeline", append(flags, "-p", dir, "-period", "50ms", "sold out")...)
	output, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err != nil || cmd.Start() != nil || os.WriteFile(filepath.Join(dir, "tip"), []byte(site.URL+"/events.html"), 0o666) != nil {
		t.Fatal("cannot start the command")
	}
	var printed string
	lines := bufio.NewScanner(output)
	for _, want := range wanted {
		for !strings.Contains(printed, want) {
			if !lines.Scan() {
				t.Fatalf("it ended without %q:\n%s", want, printed)
			}
			printed += lines.Text() + "\n"
		}
	}
	_ = cmd.Process.Signal(os.Interrupt) // Wait tells how it went
	rest, _ := io.ReadAll(output)
	if err := cmd.Wait(); err != nil || strings.Contains(printed+string(rest), "shop.html") {
		t.Errorf("it failed (%v), or went two clicks deep:\n%s%s", err, printed, rest)
	}
	return served.Load()
}

func TestTracksTheTermsOneClickDeep(t *testing.T) {
	dropLink(t, []string{"-allow-private"}, "/events.html map[sold out:2]", "/jazz.html map[sold out:1]", "/ map[]")
}

func TestKeepsStrangersOutOfPrivateAddresses(t *testing.T) {
	if requests := dropLink(t, nil, "not a public address"); requests > 0 {
		t.Errorf("the site got %d requests", requests)
	}
}
