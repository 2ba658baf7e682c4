//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"
)

// unreliable is a site of 20 pages that fails a third of its requests, in every way it can.
func unreliable(w http.ResponseWriter, r *http.Request) {
	switch dice := rand.IntN(300); {
	case r.URL.Path == "/robots.txt":
		http.NotFound(w, r)
	case dice == 0:
		<-r.Context().Done()
	case dice < 25:
		w.WriteHeader(http.StatusInternalServerError)
	case dice < 50:
		w.WriteHeader(http.StatusServiceUnavailable)
	case dice < 75:
		w.Header().Set("Content-Length", "9999")
	case dice < 100:
		panic(http.ErrAbortHandler)
	default:
		fmt.Fprintf(w, `<html><a href="/%d">tickets</a> <a href="/%d">%*s</a>`, rand.IntN(20), rand.IntN(20), 50_000, "sold out")
	}
}

// soak runs the pipeline command, dropping two files a second, and returns its resident
// megabytes and open files for each minute, and its goroutines at the end.
func soak(b *testing.B, minutes int) (megabytes, files []float64, goroutines int) {
	closed := httptest.NewServer(nil)
	closed.Close()
	sites := []string{closed.URL}
	for range 5 {
		site := httptest.NewServer(http.HandlerFunc(unreliable))
		b.Cleanup(site.Close)
		sites = append(sites, site.URL)
	}
	in, errorLog := b.TempDir(), filepath.Join(b.TempDir(), "stderr")
	d := startDaemon(b, "", "bash", "-c", `echo >&2; exec "$1" -p "$2" -allow-private -period 2s tickets &>"$3"`,
		"bash", example(b, "pipeline"), in, errorLog)

	const dropsAMinute = 120
	megabytes, files = make([]float64, minutes), make([]float64, minutes)
	for i := range minutes * dropsAMinute {
		must(0, os.WriteFile(filepath.Join(in, fmt.Sprint(i)), fmt.Appendf(nil, "%s/%d", sites[i%len(sites)], i%20), 0o666))
		_ = os.Remove(filepath.Join(in, fmt.Sprint(i-10))) // the first ten have no forerunner
		time.Sleep(time.Minute / dropsAMinute)
		megabytes[i/dropsAMinute] += d.procField("status", "VmRSS:", 0) / 1024 / dropsAMinute
		files[i/dropsAMinute] += float64(len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", d.Process.Pid))))) / dropsAMinute
	}
	must(0, d.Process.Signal(syscall.SIGQUIT)) // which lists the goroutines
	_ = d.Wait()
	return megabytes, files, len(regexp.MustCompile(`(?m)^goroutine [1-9]`).FindAll(must(os.ReadFile(errorLog)), -1))
}

// BenchmarkSoak takes eight minutes. The sites' 503s slow the crawls, so memory
// rises until every worker of the watcher has a file, and must then stay level.
func BenchmarkSoak(b *testing.B) {
	megabytes, files, goroutines := soak(b, 8)
	b.Logf("mean for each minute: %.1f MB resident, %.0f open files", megabytes, files)
	b.ReportMetric(float64(goroutines), "goroutines")
}
