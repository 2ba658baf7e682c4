package filestate

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/urltrack/urltrack/internal/testkit/testprog"
)

func TestProbeDoesNotKillACProgram(t *testing.T) {
	cc, dir := testprog.Need(t, "gcc"), t.TempDir()
	library, host, file := filepath.Join(dir, "probe.so"), filepath.Join(dir, "host"), filepath.Join(dir, "file")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CGO_ENABLED", "1")
	for _, argv := range [][]string{
		{"go", "build", "-race=false", "-buildmode=c-shared", "-o", library, "./testdata/cshared"},
		{cc, "-o", host, "testdata/host.c", library},
		{host, file},
	} {
		if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%q: %v\n%s", argv, err, out)
		}
	}
}
