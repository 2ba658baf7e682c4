//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestSignalStopsItEvenWhileItsOutputIsBlocked(t *testing.T) {
	out := t.TempDir()
	var lines []byte
	for i := range 20_000 {
		lines = fmt.Appendf(lines, "h%d.example 1\n", i)
	}
	cmd := exec.CommandContext(t.Context(), "finder", "-o", out, "-hosts")
	stdout, err := cmd.StdoutPipe()
	if err := errors.Join(err, os.WriteFile(filepath.Join(out, "a.out"), lines, 0o666), cmd.Start()); err != nil {
		t.Fatal(err)
	}
	_, err = stdout.Read(make([]byte, 1)) // and no more
	if err := errors.Join(err, cmd.Process.Signal(os.Interrupt), cmd.Wait()); err != nil {
		t.Error(err)
	}
}
