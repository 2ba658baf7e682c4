// Package testprog finds the outside programs that some tests need.
package testprog

import (
	"os"
	"os/exec"
	"testing"
)

// Need returns the path of a program. The test is skipped under -short. If the program
// is missing it is skipped too, or fails if URLTRACK_NEED_PROGRAMS is set, as it is in CI.
func Need(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("skipped: -short runs no outside program, such as %s", name)
	}
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv("URLTRACK_NEED_PROGRAMS") != "" {
		t.Fatalf("%s is not installed", name)
	}
	t.Skipf("skipped: %s is not installed", name)
	return ""
}
