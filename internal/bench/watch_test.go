//go:build linux

package bench

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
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
	b.ReportMetric(run(b, finder, "-o", out, "-files", "site7.example.org").wall.Seconds(), "files-s")
	b.ReportMetric(run(b, finder, "-o", out, "-hosts", "example.com").wall.Seconds(), "hosts-s")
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

// accessLogBlock returns a mebibyte of a web server's log.
func accessLogBlock() []byte {
	var block []byte
	for i := 0; len(block) < 1<<20; i++ {
		block = fmt.Appendf(block, "10.0.0.%d - - \"GET /page/%d HTTP/1.1\" 200 512 \"https://site%d.example.org/from\" \"Mozilla/5.0\"\n", i%256, i, i%5000)
	}
	return block
}

// BenchmarkAppend adds lines to a log of 1 GB, which its writer closes each time, and then keeps open.
func BenchmarkAppend(b *testing.B) {
	in := b.TempDir()
	block := accessLogBlock()
	open := func() *os.File {
		return must(os.OpenFile(filepath.Join(in, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666))
	}
	log := open()
	for range 1000 {
		must(log.Write(block))
	}
	must(0, errors.Join(log.Sync(), log.Close()))
	d := startDaemon(b, "Watching", example(b, "sniffer"), "-p", in, "-o", b.TempDir())
	d.await(b, 1)
	for _, writer := range []string{"closed", "open"} {
		var slowest time.Duration
		var mostRead float64
		for i := range 3 {
			time.Sleep(time.Second)
			log, before, start := open(), d.procField("io", "rchar:", 0), time.Now()
			must(fmt.Fprintf(log, "https://%s%d.example.com/\n", writer, i))
			if writer == "closed" {
				log.Close()
			}
			d.await(b, 1)
			slowest, mostRead = max(slowest, time.Since(start)), max(mostRead, d.procField("io", "rchar:", 0)-before)
			log.Close()
		}
		b.ReportMetric(1000*slowest.Seconds(), writer+"-ms")
		b.ReportMetric(mostRead/1000, writer+"-read-KB")
	}
}

// millionHosts returns a folder of .out files.
func millionHosts(b *testing.B) string {
	out := b.TempDir()
	for file := range 100 {
		var lines []byte
		for i := file * 10_000; i < (file+1)*10_000; i++ {
			lines = fmt.Appendf(lines, "host%d.site%d.%s %d\n", i, i%20_000, []string{"com", "org", "co.uk"}[i%20_000%3], 1+i%7)
		}
		must(0, os.WriteFile(filepath.Join(out, fmt.Sprint(file, ".out")), lines, 0o666))
	}
	return out
}

// BenchmarkFinderDomains totals 1,000 domains over a million hosts. The peer looks up each suffix of each host too.
func BenchmarkFinderDomains(b *testing.B) {
	need(b, "mawk")
	finder, out := example(b, "finder"), millionHosts(b)
	var domains []string
	for i := range 1000 {
		domains = append(domains, fmt.Sprintf("site%d.com", 3*i))
	}
	const peer = `cat "$1"/*.out | mawk -v list="$2" 'BEGIN {n = split(list, d, " "); for (i = 1; i <= n; i++) sum[d[i]] = 0}
		{for (h = $1;; h = substr(h, i+1)) {if (h in sum) sum[h] += $2; if (!(i = index(h, "."))) break}}
		END {for (i = 1; i <= n; i++) print d[i], sum[d[i]]}'`
	best := race(3,
		func() cost { return run(b, append([]string{finder, "-o", out}, domains...)...) },
		func() cost { return shell(b, peer, out, strings.Join(domains, " ")) })
	if string(best[0].stdout) != string(best[1].stdout) {
		b.Fatalf("the finder says %.100q, and awk %.100q", best[0].stdout, best[1].stdout)
	}
	b.ReportMetric(best[0].wall.Seconds(), "s")
	b.ReportMetric(best[1].wall.Seconds()/best[0].wall.Seconds(), "x-peer")
	b.ReportMetric(best[1].cpu.Seconds()/best[0].cpu.Seconds(), "x-peer-cpu")
	b.ReportMetric(best[0].residentMB, "resident-MB")
}

// BenchmarkGrowingLog adds a line a second to a log of a million distinct hosts.
func BenchmarkGrowingLog(b *testing.B) {
	const lines = 30
	in := b.TempDir()
	var text []byte
	for i := range 1_000_000 {
		text = fmt.Appendf(text, "GET https://host%d.site%d.example.org/\n", i, i%20_000)
	}
	must(0, os.WriteFile(filepath.Join(in, "log"), text, 0o666))
	d := startDaemon(b, "Watching", example(b, "sniffer"), "-p", in, "-o", b.TempDir())
	d.await(b, 1)
	log := must(os.OpenFile(filepath.Join(in, "log"), os.O_WRONLY|os.O_APPEND, 0))
	defer log.Close()
	cpu, written, start := d.cpuSeconds(), d.procField("io", "wchar:", 0), time.Now()
	for i := range lines {
		must(fmt.Fprintf(log, "GET https://new%d.example.com/\n", i))
		d.await(b, 1)
		time.Sleep(time.Until(start.Add(time.Duration(i+1) * time.Second)))
	}
	b.ReportMetric(100*(d.cpuSeconds()-cpu)/time.Since(start).Seconds(), "%-of-a-core")
	b.ReportMetric((d.procField("io", "wchar:", 0)-written)/1e6, "written-MB")
}

// BenchmarkManyArrivals asks the finder about 160,000 files, of which all but the last 40,000 have left.
func BenchmarkManyArrivals(b *testing.B) {
	const rounds, files = 4, 40_000
	sniffer, finder, in, out := example(b, "sniffer"), example(b, "finder"), b.TempDir(), b.TempDir()
	for round := range rounds {
		for _, entry := range must(os.ReadDir(in)) {
			must(0, os.Remove(filepath.Join(in, entry.Name())))
		}
		dropFiles(in, round*files, (round+1)*files)
		run(b, sniffer, "-p", in, "-o", out, "-once", "-q")
	}
	best := race(3,
		func() cost { return run(b, finder, "-o", out, "com") },
		func() cost { return run(b, finder, "-o", out, "-files", "site7.example.org") },
		func() cost { return run(b, finder, "-o", out, "-html") })
	if want := fmt.Sprintln("com", rounds*files); string(best[0].stdout) != want {
		b.Fatalf("the finder says %q", best[0].stdout)
	}
	b.ReportMetric(best[0].wall.Seconds(), "finder-s")
	b.ReportMetric(best[1].wall.Seconds(), "files-s")
	b.ReportMetric(best[2].wall.Seconds(), "html-s")
}

// writeList writes a list of 100,000 domains that differ as real ones do, and some more.
func writeList(b *testing.B, more ...string) string {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		name := make([]byte, 6+random.IntN(10))
		for i := range name {
			name[i] = byte('a' + random.IntN(26))
		}
		more = append(more, string(name)+[]string{".com", ".net", ".org", ".xyz"}[random.IntN(4)])
	}
	path := filepath.Join(b.TempDir(), "list")
	must(0, os.WriteFile(path, []byte(strings.Join(more, "\n")+"\n"), 0o666))
	return path
}

// BenchmarkWatchlist looks for 100,000 domains in a log of 400 MB, whose last line has one. Both must read it all to quote that.
func BenchmarkWatchlist(b *testing.B) {
	need(b, "rg")
	sniffer, in, out, list := example(b, "sniffer"), b.TempDir(), b.TempDir(), writeList(b, "evil.example")
	log := append(bytes.Repeat(accessLogBlock(), 400), "GET https://www.evil.example/last\n"...)
	must(0, os.WriteFile(filepath.Join(in, "log"), log, 0o666))
	notices := filepath.Join(b.TempDir(), "notices")
	best := race(2,
		func() cost {
			return run(b, sniffer, "-p", in, "-o", out, "-once", "-fresh", "-q", "-watchlist", list, "-notify-command", "cat > "+notices)
		},
		func() cost { return run(b, "rg", "-n", "-F", "-f", list, filepath.Join(in, "log")) })
	if !bytes.Contains(must(os.ReadFile(notices)), []byte("/last")) || !bytes.Contains(best[1].stdout, []byte("/last")) {
		b.Fatal("the listed host was missed")
	}
	b.ReportMetric(best[0].wall.Seconds(), "s")
	b.ReportMetric(best[1].wall.Seconds()/best[0].wall.Seconds(), "x-peer")
	b.ReportMetric(best[1].cpu.Seconds()/best[0].cpu.Seconds(), "x-peer-cpu")
}

// BenchmarkAlert returns the longest time from a file's close to the webhook's request, with 100,000 listed domains.
func BenchmarkAlert(b *testing.B) {
	heard := make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { heard <- struct{}{} }))
	defer receiver.Close()
	in := b.TempDir()
	startDaemon(b, "Watching", example(b, "sniffer"), "-p", in, "-o", b.TempDir(), "-watchlist", writeList(b, "example.com"), "-notify-url", receiver.URL)
	var slowest time.Duration
	for i := range 10 {
		dropFiles(in, i, i+1)
		closed := time.Now()
		<-heard
		slowest = max(slowest, time.Since(closed))
	}
	b.ReportMetric(1000*slowest.Seconds(), "ms")
}

// BenchmarkFinderList looks for 100,000 domains among a million hosts, and makes a page of those.
func BenchmarkFinderList(b *testing.B) {
	need(b, "mawk")
	finder, out, list := example(b, "finder"), millionHosts(b), writeList(b, "site3.com")
	const peer = `cat "$1"/*.out | mawk 'NR == FNR {sum[$1] = 0; next}
		{for (h = $1;; h = substr(h, i+1)) {if (h in sum) sum[h] += $2; if (!(i = index(h, "."))) break}}
		END {for (d in sum) if (sum[d]) print d, sum[d]}' "$2" -`
	best := race(3,
		func() cost { return shell(b, `"$1" -o "$2" -f "$3"; [ $? = 3 ]`, finder, out, list) },
		func() cost { return shell(b, peer, out, list) },
		func() cost { return run(b, finder, "-o", out, "-html") })
	if string(best[0].stdout) != string(best[1].stdout) {
		b.Fatalf("the finder says %.100q, and awk %.100q", best[0].stdout, best[1].stdout)
	}
	b.ReportMetric(best[0].wall.Seconds(), "s")
	b.ReportMetric(best[1].wall.Seconds()/best[0].wall.Seconds(), "x-peer")
	b.ReportMetric(best[2].wall.Seconds(), "html-s")
	b.ReportMetric(float64(len(best[2].stdout))/1000, "html-KB")
}

// BenchmarkUnpackingMemory counts 64 small PDFs, and 64 spreadsheets, that each unpack to tens of megabytes.
func BenchmarkUnpackingMemory(b *testing.B) {
	var stream, sheet bytes.Buffer
	text := zlib.NewWriter(&stream)
	must(io.WriteString(text, strings.Repeat("BT (see https://example.com/a and more text) Tj ET\n", 27<<20/51)))
	must(0, text.Close())
	pdf := fmt.Appendf(nil, "%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"+
		"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R>>endobj\n4 0 obj<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream endobj\n"+
		"trailer<</Root 1 0 R>>\n%%%%EOF\n", stream.Len(), &stream)

	archive := zip.NewWriter(&sheet)
	must(io.WriteString(must(archive.Create("[Content_Types].xml")), "<Types/>"))
	must(io.WriteString(must(archive.Create("xl/workbook.xml")), "<workbook/>"))
	shared := must(archive.Create("xl/sharedStrings.xml"))
	must(io.WriteString(shared, "<sst>"))
	for i := range 250_000 {
		must(fmt.Fprintf(shared, "<si><t>Row %d says that it is all at https://example.com/ and that there is no more to say</t></si>", i))
	}
	must(io.WriteString(shared, "</sst>"))
	must(io.WriteString(must(archive.Create("xl/worksheets/sheet1.xml")), `<worksheet><sheetData><row><c t="s"><v>7</v></c></row></sheetData></worksheet>`))
	must(0, archive.Close())

	sniffer := example(b, "sniffer")
	for kind, content := range map[string][]byte{"pdf": pdf, "xlsx": sheet.Bytes()} {
		in := b.TempDir()
		for i := range 64 {
			must(0, os.WriteFile(filepath.Join(in, fmt.Sprint(i, ".", kind)), content, 0o666))
		}
		b.ReportMetric(run(b, sniffer, "-p", in, "-o", b.TempDir(), "-once", "-q").residentMB, kind+"-resident-MB")
	}
}
