//go:build linux

package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/fetch/diff"
	"github.com/urltrack/urltrack/notify"
)

// BenchmarkStatus checks 2,000 pages with a new connection for each, in CPU time,
// beside blackbox_exporter. Ours is the whole command, with its reports.
func BenchmarkStatus(b *testing.B) {
	const peer, checks = "prometheus-blackbox-exporter", 2000
	need(b, peer)
	dir, fetcher := b.TempDir(), example(b, "fetcher")
	base := serve(b, dir, "keepalive_timeout 0;")
	var urls []string
	for i := range checks {
		urls = append(urls, fmt.Sprint(base, "/health.txt?", i))
	}
	for name, text := range map[string]string{
		"health.txt": "ok", "conf": "WATCH=status\nNUM_FETCH=8", "Sites.txt": strings.Join(urls, "\n"),
		"blackbox.yml": "modules: {http_2xx: {prober: http, http: {preferred_ip_protocol: ip4}}}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	best := race(3,
		func() cost {
			return run(b, fetcher, "-batches", "1", "-o", filepath.Join(dir, "out"), filepath.Join(dir, "conf"))
		},
		func() cost { return probeAll(b, peer, filepath.Join(dir, "blackbox.yml"), urls) })
	if csv := must(os.ReadFile(filepath.Join(dir, "out", "3.csv"))); bytes.Count(csv, []byte(",0,\r\n")) != checks {
		b.Fatalf("not all are up: %.300s", csv)
	}
	b.ReportMetric(best[0].cpu.Seconds()*1e6/checks, "cpu-µs/check")
	b.ReportMetric(float64(best[1].cpu)/float64(best[0].cpu), "x-blackbox")
}

// probeAll returns what blackbox_exporter takes to start and to probe the URLs, 8 at a time.
func probeAll(b *testing.B, program, config string, urls []string) cost {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().String()
	listener.Close()
	cmd := exec.CommandContext(b.Context(), program, "--config.file", config, "--web.listen-address", address, "--log.level", "error")
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8, DisableCompression: true}}
	isUp := func(target string) bool {
		resp, err := client.Get("http://" + address + "/probe?module=http_2xx&target=" + url.QueryEscape(target))
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		return bytes.Contains(must(io.ReadAll(resp.Body)), []byte("probe_success 1"))
	}
	for start := time.Now(); !isUp(urls[0]) && time.Since(start) < 10*time.Second; {
		time.Sleep(10 * time.Millisecond)
	}
	var probes sync.WaitGroup
	for some := range slices.Chunk(urls, len(urls)/8) {
		probes.Go(func() {
			if slices.ContainsFunc(some, func(target string) bool { return !isUp(target) }) {
				b.Error("a probe failed")
			}
		})
	}
	probes.Wait()
	_ = cmd.Process.Kill() // Wait tells of it
	_ = cmd.Wait()
	return cost{cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}

// BenchmarkDiff reads the blocks of a page of about 750 KB, and compares them with a version that has 300 edits.
func BenchmarkDiff(b *testing.B) {
	page := manualPage(b, "library/os.html")
	edited := page.Blocks()
	for i := range 300 {
		edited[i*len(edited)/300] += " (edited)"
	}
	var edits []diff.Edit
	best := race(50, func() cost { return inProcess(func() { edits = diff.Blocks(page.Blocks(), edited) }) })[0]
	if len(edits) != 300 || slices.ContainsFunc(edits, func(e diff.Edit) bool { return e.After != e.Before+" (edited)" }) {
		b.Fatalf("got %d edits, or wrong ones", len(edits))
	}
	b.ReportMetric(best.wall.Seconds()*1000, "ms")
}

type senderFunc func([]notify.Event) error

func (f senderFunc) Send(_ context.Context, events []notify.Event) error { return f(events) }

// BenchmarkOutbox queues 100,000 events for a receiver that is down, and sends them after a restart.
func BenchmarkOutbox(b *testing.B) {
	const events = 100_000
	sent, err := 0, error(&urltrack.StatusError{Status: http.StatusBadGateway})
	receiver := senderFunc(func(events []notify.Event) error {
		if err == nil {
			sent += len(events)
		}
		return err
	})
	n := &notify.Notifier{File: filepath.Join(b.TempDir(), "outbox.json"), Senders: map[string]notify.Sender{"": receiver}}
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	box, before, batch := must(n.Start(b.Context())), heap(), make([]notify.Event, 1000)
	for i := range events {
		e := notify.Sample()[0]
		e.Batch, e.URL = 1+i/len(batch), fmt.Sprint(e.URL, i)
		if batch[i%len(batch)] = e; (i+1)%len(batch) == 0 {
			box.Add(batch...)
		}
	}
	b.ReportMetric(heap()-before, "held-MB")
	box.Close()
	b.ReportMetric(float64(must(os.Stat(n.File)).Size())/1e6, "file-MB")
	err = nil
	b.ReportMetric(inProcess(func() { must(n.Start(b.Context())).Close() }).wall.Seconds(), "drain-s")
	if sent != events {
		b.Fatalf("%d events were sent", sent)
	}
}
