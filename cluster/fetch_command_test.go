package cluster_test

import (
	"errors"
	"math"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	"github.com/urltrack/urltrack/cluster/internal/testpg"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

const siteCount = 60

// A fetchTrial is a folder with a config, of whose sites only ten answer at first.
type fetchTrial struct {
	*web.Site
	t        *testing.T
	dir, dsn string
	meter    testdb.Meter
	valve    testdb.Valve
}

func newFetchTrial(t *testing.T, dsn string) *fetchTrial {
	tr := &fetchTrial{t: t, dir: t.TempDir(), dsn: dsn}
	tr.valve.Allow(10)
	tr.Site = web.Serve(t, web.Pages{"*": tr.valve.Before(tr.meter.Hold(10*time.Millisecond, web.HTML("jazz")))})
	var list strings.Builder
	for i := range siteCount {
		list.WriteString(tr.URL + "/" + strconv.Itoa(i) + "\r\n")
	}
	for name, text := range map[string]string{"Sites.txt": list.String(), "Search.txt": "jazz", "conf": "PERIOD_FETCH=1h\nNUM_FETCH=2"} {
		if err := os.WriteFile(filepath.Join(tr.dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return tr
}

// startThree starts workers that share a folder of reports, and returns when each has its hands full.
func (tr *fetchTrial) startThree() (workers []*testdb.Process) {
	for range 3 {
		workers = append(workers, testdb.Start(tr.t, tr.dir, "fetch", "-db", tr.dsn, "-batches", "1", "-json", "-per-host", "6", "conf"))
	}
	testdb.Await(tr.t, "requests", func() bool { return len(tr.Targets()) == 10+6 })
	return workers
}

// finish allows for the requests that a killed worker had not saved: those it had
// open, and up to twice as many that had been answered.
func (tr *fetchTrial) finish(lost int, workers []*testdb.Process) {
	tr.t.Helper()
	for _, w := range workers {
		if stdout, stderr := w.Ends(0); strings.Count(stdout, `"counts":{"jazz":1}`) != siteCount {
			tr.t.Errorf("got %s%s", stdout, stderr)
		}
	}
	if repeats := len(tr.Targets()) - siteCount; repeats < lost || repeats > 3*lost || tr.meter.Most() > 6 {
		tr.t.Errorf("%d requests for %d sites, %d at once", len(tr.Targets()), siteCount, tr.meter.Most())
	}
	tr.checkReports("reports")
}

func (tr *fetchTrial) checkReports(folder string) {
	tr.t.Helper()
	reports, _ := filepath.Glob(filepath.Join(tr.dir, folder, "*.csv"))
	if csv, _ := os.ReadFile(filepath.Join(tr.dir, folder, "1.csv")); len(reports) != 1 || strings.Count(string(csv), ",1,") != siteCount {
		tr.t.Errorf("the reports are %s, and 1.csv is %s", reports, csv)
	}
}

func TestThreeWorkersAndAKill(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		tr := newFetchTrial(t, dsn)
		workers := tr.startThree()
		workers[0].Kill()
		tr.valve.Allow(math.MaxInt)
		tr.finish(2, workers[1:])

		// One that comes later in the period fetches nothing, but writes the stored reports.
		requests := len(tr.Targets())
		late := testdb.Start(t, tr.dir, "fetch", "-db", dsn, "-o", "late", "conf")
		testdb.Await(t, "the worker", late.Working)
		tr.checkReports("late")
		if late.Kill(); len(tr.Targets()) != requests {
			t.Errorf("%d requests in one period", len(tr.Targets()))
		}
	})
}

func TestDatabaseRestartsDuringBatch(t *testing.T) {
	t.Parallel()
	server := testpg.Start(t)
	tr := newFetchTrial(t, server.URL)
	workers := tr.startThree()
	server.Crash()
	tr.valve.Allow(math.MaxInt)
	server.Resume()
	tr.finish(0, workers)
}

func TestListenServesReportsAndMetrics(t *testing.T) {
	t.Parallel()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer free.Close()
	tr, address := newFetchTrial(t, testdb.File(t)), free.Addr().String()
	tr.valve.Allow(math.MaxInt)
	if err := os.WriteFile(filepath.Join(tr.dir, "conf"), []byte("PERIOD_FETCH=1h\nLISTEN="+address), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, stderr := testdb.Start(t, tr.dir, "fetch", "-db", tr.dsn, "conf").Ends(1); !strings.Contains(stderr, "LISTEN") {
		t.Errorf("with its port taken, fetch said %q", stderr)
	}

	free.Close()
	defer testdb.Start(t, tr.dir, "fetch", "-db", tr.dsn, "conf").Kill()
	client := new(urltrack.Client)
	defer client.CloseIdleConnections()
	for path, want := range map[string]string{"/healthz": "ok", "/metrics": `term="jazz"} 1`, "/1.csv": ",jazz,", "/": tr.URL + "/0"} {
		testdb.Await(t, path, func() bool {
			page, err := client.Get(t.Context(), "http://"+address+path)
			return err == nil && strings.Contains(string(page.Body), want)
		})
	}
	if err := os.WriteFile(filepath.Join(tr.dir, "reports", ".private"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = client.Get(t.Context(), "http://"+address+"/.private")
	if refusal, ok := errors.AsType[*urltrack.StatusError](err); !ok || refusal.Status != http.StatusNotFound {
		t.Errorf("a dotfile gave %v", err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for args, want := range map[string]string{"missing.conf": "missing.conf", "": "SEARCH_FILE"} {
		if _, stderr := testdb.Start(t, dir, "fetch", strings.Fields(args)...).Ends(1); !strings.Contains(stderr, want) {
			t.Errorf("fetch %s said %q, want %q", args, stderr, want)
		}
	}
	testdb.Start(t, dir, "fetch", "conf", "-json").Ends(2)
}
