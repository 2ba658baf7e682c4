//go:build !linux

package render

import (
	"os"
	"os/exec"
)

// Only on Linux does Chromium need another user than the program's own.
type user struct{}

func sandboxUser() *user                  { return nil }
func (*user) prepare(*exec.Cmd, string)   {}
func (*user) environment(string) []string { return nil }
func (*user) tempDir() string             { return os.TempDir() }
func (*user) give(string) error           { return nil }

func privateBytes(int) int64 { return 0 }
