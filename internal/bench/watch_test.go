//go:build linux

package bench

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

// A daemon is a watching command, which prints a line for each file it has done.
type daemon struct {
	*exec.Cmd
	done *bufio.Scanner
}

// startDaemon returns once the command has printed a line that starts with ready.
func startDaemon(b *testing.B, ready string, argv ...string) daemon {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, stderr := must(cmd.StdoutPipe()), must(cmd.StderrPipe())
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), ready) {
			break
		}
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	return daemon{cmd, bufio.NewScanner(stdout)}
}

func (d daemon) await(b *testing.B, files int) {
	for range files {
		if !d.done.Scan() {
			b.Fatal("the command ended early")
		}
	}
}

// procField returns the nth number after the label in one of the process's /proc files.
func (d daemon) procField(file, label string, n int) (value float64) {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", d.Process.Pid, file)))), label)
	must(fmt.Sscan(strings.Fields(rest)[n], &value))
	return value
}

func (d daemon) peakMB() float64 { return d.procField("status", "VmHWM:", 0) / 1024 }

func (d daemon) cpuSeconds() float64 {
	const user, system, ticksPerSecond = 11, 12, 100
	return (d.procField("stat", ")", user) + d.procField("stat", ")", system)) / ticksPerSecond
}

func dropFiles(dir string, from, to int) {
	for i := from; i < to; i++ {
		text := fmt.Appendf(nil, "Note %d: see https://www.example.com/%d and https://site%d.example.org/ today.\n", i, i, i%500)
		must(0, os.WriteFile(filepath.Join(dir, fmt.Sprint("note", i, ".txt")), text, 0o666))
	}
}

// burst returns the files a second that d does, from the first write to the last result.
func burst(b *testing.B, d daemon, dir string, files int) float64 {
	syscall.Sync()
	start := time.Now()
	go dropFiles(dir, 0, files)
	d.await(b, files)
	return float64(files) / time.Since(start).Seconds()
}

// BenchmarkBurst gives the peer, which does not sync its results, a smaller burst: its rate is steady.
func BenchmarkBurst(b *testing.B) {
	need(b, "inotifywait", "rg", "mawk")
	in, peerIn := b.TempDir(), b.TempDir()
	loop := `count() { ` + rgAndAwk + `; }
		inotifywait -m -e close_write --format %f "$1" | while read -r name; do count "$1/$name" > "$2/$name.out"; echo; done`
	ours := burst(b, startDaemon(b, "Watching", example(b, "sniffer"), "-p", in, "-o", b.TempDir()), in, 15_000)
	peer := burst(b, startDaemon(b, "Watches established", "bash", "-c", loop, "bash", peerIn, b.TempDir()), peerIn, 1500)
	b.ReportMetric(ours, "files/s")
	b.ReportMetric(peer, "peer-files/s")
	b.ReportMetric(ours/peer, "x-peer")
}

// BenchmarkManyFiles follows 100,000 files through an overflow of the event queue, a rescan, a restart and the finder.
func BenchmarkManyFiles(b *testing.B) {
	const files = 100_000
	need(b, "mawk")
	sniffer, finder, in, out := example(b, "sniffer"), example(b, "finder"), b.TempDir(), b.TempDir()
	d := startDaemon(b, "Watching", sniffer, "-p", in, "-o", out)
	must(0, d.Process.Signal(syscall.SIGSTOP))
	dropFiles(in, 0, files)
	syscall.Sync()
	start := time.Now()
	must(0, d.Process.Signal(syscall.SIGCONT))
	d.await(b, files)
	b.ReportMetric(files/time.Since(start).Seconds(), "files/s")
	if got := must(urltrack.Total(b.Context(), out))["www.example.com"]; got != files {
		b.Fatalf("%d results for %d files", got, files)
	}

	time.Sleep(5 * time.Second) // for the garbage of the burst
	before := d.cpuSeconds()
	time.Sleep(30 * time.Second)
	b.ReportMetric(1000*(d.cpuSeconds()-before), "idle-rescan-cpu-ms")
	b.ReportMetric(d.peakMB(), "resident-MB")
	must(0, d.Process.Signal(syscall.SIGTERM))
	must(0, d.Wait())

	b.ReportMetric(run(b, sniffer, "-p", in, "-o", out, "-once").wall.Seconds(), "restart-s")
	best := race(3,
		func() cost { return run(b, finder, "-o", out, "com") },
		func() cost {
			return shell(b, `find "$1" -name '*.out' -exec cat {} + | mawk '$1 ~ /\.com$/ {n += $2} END {print "com", n}'`, out)
		})
	if string(best[0].stdout) != string(best[1].stdout) {
		b.Fatalf("the finder says %q, and awk %q", best[0].stdout, best[1].stdout)
	}
	b.ReportMetric(best[0].wall.Seconds(), "finder-s")
	b.ReportMetric(best[1].wall.Seconds()/best[0].wall.Seconds(), "finder-x-peer")
}

// latencyP95 drops files one at a time, and returns the milliseconds from close to result.
func latencyP95(b *testing.B, d daemon, dir string) float64 {
	syscall.Sync()
	var waits []time.Duration
	for i := range 100 {
		dropFiles(dir, i, i+1)
		closed := time.Now()
		d.await(b, 1)
		waits = append(waits, time.Since(closed))
	}
	slices.Sort(waits)
	return 1000 * waits[94].Seconds()
}

func BenchmarkOneFile(b *testing.B) {
	sniffer, in, tiny, out := example(b, "sniffer"), b.TempDir(), b.TempDir(), b.TempDir()
	dropFiles(tiny, 0, 1)
	b.ReportMetric(latencyP95(b, startDaemon(b, "Watching", sniffer, "-p", in, "-o", b.TempDir()), in), "p95-ms")
	once := race(10, func() cost { return run(b, sniffer, "-p", tiny, "-o", out, "-once", "-fresh") })[0]
	b.ReportMetric(1000*once.wall.Seconds(), "whole-command-ms")
}

func BenchmarkManyFolders(b *testing.B) {
	const folders = 10_000
	sniffer, in := example(b, "sniffer"), b.TempDir()
	for i := range folders {
		dir := filepath.Join(in, fmt.Sprint(i/100), fmt.Sprint(i%100))
		must(0, os.MkdirAll(dir, 0o777))
		dropFiles(dir, -1, 0)
	}
	syscall.Sync()
	start := time.Now()
	d := startDaemon(b, "Watching", sniffer, "-r", "-p", in, "-o", b.TempDir())
	d.await(b, folders)
	b.ReportMetric(time.Since(start).Seconds(), "first-scan-s")
	b.ReportMetric(latencyP95(b, d, filepath.Join(in, "99", "99")), "p95-ms")
	b.ReportMetric(d.peakMB(), "resident-MB")
}
