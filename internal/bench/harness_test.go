package bench

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// need skips the benchmark unless each program or absolute path is installed.
func need(b *testing.B, names ...string) {
	b.Helper()
	for _, name := range names {
		var err error
		if filepath.IsAbs(name) {
			_, err = os.Stat(name)
		} else {
			_, err = exec.LookPath(name)
		}
		if err != nil {
			b.Skipf("%s is not installed: see docs/benchmarks.md", name)
		}
	}
}

// build compiles the main package pkg and returns the program's path.
// A package of the library is named from its root, as "./examples/sniffer".
func build(b *testing.B, moduleDir, pkg string) string {
	b.Helper()
	program := filepath.Join(b.TempDir(), filepath.Base(pkg))
	if out, err := exec.Command("go", "-C", moduleDir, "build", "-o", program, pkg).CombinedOutput(); err != nil {
		b.Fatalf("building %s: %v\n%s", pkg, err, out)
	}
	return program
}

// example compiles one of the library's example commands.
func example(b *testing.B, name string) string {
	b.Helper()
	return build(b, "../..", "./examples/"+name)
}

// A cost is what one run of a command took, its children included.
type cost struct {
	wall, cpu  time.Duration
	residentMB float64
	stdout     []byte
}

// run runs a command to its end. The peak memory comes from GNU time, because
// a direct child's figure starts at this process's own.
func run(b *testing.B, argv ...string) cost {
	b.Helper()
	need(b, "/usr/bin/time")
	peakFile := filepath.Join(b.TempDir(), "peak")
	cmd := exec.Command("/usr/bin/time", append([]string{"-f", "%M", "-o", peakFile}, argv...)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%q: %v\n%s", argv, err, &stderr)
	}
	wall := time.Since(start)
	peakKB, err := strconv.ParseFloat(strings.TrimSpace(string(must(os.ReadFile(peakFile)))), 64)
	if err != nil {
		b.Fatal(err)
	}
	return cost{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakKB / 1024, stdout.Bytes()}
}

// shell runs a bash script, with args as $1 and so on.
func shell(b *testing.B, script string, args ...string) cost {
	b.Helper()
	return run(b, append([]string{"bash", "-c", script, "bash"}, args...)...)
}

// race runs the contenders in turn, rounds times over, so that noise hits them
// alike, and returns each one's lowest wall and CPU time and highest memory.
func race(rounds int, contenders ...func() cost) []cost {
	best := make([]cost, len(contenders))
	for round := range rounds {
		for i, contender := range contenders {
			c := contender()
			if round > 0 {
				c.wall, c.cpu = min(c.wall, best[i].wall), min(c.cpu, best[i].cpu)
				c.residentMB = max(c.residentMB, best[i].residentMB)
			}
			best[i] = c
		}
	}
	return best
}

// must panics if a step in preparing a benchmark failed.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
