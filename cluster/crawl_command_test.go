package cluster_test

import (
	"math"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	"github.com/urltrack/urltrack/cluster/internal/testpg"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
	"github.com/urltrack/urltrack/report"
)

const (
	pages    = 150
	depth    = 5
	perHost  = 5
	fetchers = 4
)

// A trial is a site, with what the in-memory crawler makes of it.
type trial struct {
	*web.Site
	t        *testing.T
	dsn      string
	meter    testdb.Meter
	valve    testdb.Valve
	started  atomic.Bool
	tree     string
	requests int // of one crawl
}

// newTrial serves a tree of pages with cross links, some of them through
// redirects, that goes deeper than the crawl.
func newTrial(t *testing.T, dsn string) *trial {
	tr := &trial{t: t, dsn: dsn}
	page := func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(strings.Trim(r.URL.Path, "/old"))
		if strings.HasPrefix(r.URL.Path, "/old") {
			web.Redirect("/"+strconv.Itoa(n))(w, r)
		} else {
			web.Links(strconv.Itoa((2*n+1)%pages), strconv.Itoa((2*n+2)%pages), "old"+strconv.Itoa(n*37%pages))(w, r)
		}
	}
	tr.Site = web.Serve(t, web.Pages{"*": func(w http.ResponseWriter, r *http.Request) {
		if tr.started.Load() {
			tr.valve.Before(tr.meter.Hold(20*time.Millisecond, page))(w, r)
		} else {
			page(w, r)
		}
	}})
	root, err := (&urltrack.Crawler{MaxDepth: depth}).Crawl(t.Context(), tr.URL)
	var tree strings.Builder
	if err != nil || report.CrawlJSON(&tree, root) != nil {
		t.Fatal(err)
	}
	tr.tree, tr.requests = tree.String(), len(tr.Targets())
	tr.started.Store(true)
	return tr
}

func (tr *trial) start(machine string, flags ...string) *testdb.Process {
	return testdb.Start(tr.t, machine, "crawl", append(flags, "-db", tr.dsn, "-depth", strconv.Itoa(depth),
		"-per-host", strconv.Itoa(perHost), "-fetchers", strconv.Itoa(fetchers), tr.URL)...)
}

// reach waits until the crawl has made a part of its requests. It can go only a little further.
func (tr *trial) reach(part float64) {
	tr.valve.Allow(int((part + 0.2) * float64(tr.requests)))
	testdb.Await(tr.t, "requests", func() bool { return float64(len(tr.Targets())-tr.requests) >= part*float64(tr.requests) })
}

// finish checks the workers' trees, and that no more than the pages in flight or
// unsaved at some mishaps were requested again, each with its redirect.
func (tr *trial) finish(mishaps int, workers ...*testdb.Process) (stderr string) {
	tr.t.Helper()
	tr.valve.Allow(math.MaxInt)
	for _, w := range workers {
		tree, messages := w.Ends(0)
		if stderr += messages; tree != tr.tree {
			tr.t.Errorf("the tree differs from that in memory:\n%s\n%s", tree, messages)
		}
	}
	if repeats := len(tr.Targets()) - 2*tr.requests; repeats < 0 || repeats > mishaps*6*fetchers*2 {
		tr.t.Errorf("%d requests were repeated", repeats)
	}
	if tr.meter.Most() > perHost {
		tr.t.Errorf("the site had %d requests at once", tr.meter.Most())
	}
	return stderr
}

func TestThreeWorkers(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		tr := newTrial(t, dsn)
		tr.finish(0, tr.start(t.TempDir()), tr.start(t.TempDir()), tr.start(t.TempDir()))
		if stderr := tr.finish(0, tr.start(t.TempDir())); !strings.Contains(stderr, "was finished at 2") {
			t.Errorf("a finished crawl said %q", stderr)
		}
	})
}

func TestKillOneWorkerThenAll(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		tr, machine := newTrial(t, dsn), t.TempDir()
		a, b, c := tr.start(machine), tr.start(machine), tr.start(machine)
		tr.reach(0.2)
		a.Kill()
		tr.reach(0.5)
		b.Kill()
		c.Kill()
		if stderr := tr.finish(3, tr.start(machine)); !strings.Contains(stderr, "joining") || !strings.Contains(stderr, "has died") {
			t.Errorf("going on said %q", stderr)
		}
	})
}

func TestKillOnAnotherMachine(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, testpg.Database(t))
	doomed := tr.start(t.TempDir())
	tr.reach(0.2)
	a, b := tr.start(t.TempDir()), tr.start(t.TempDir())
	doomed.Kill()
	tr.finish(1, a, b)
}

func TestDatabaseRestartsDuringCrawl(t *testing.T) {
	t.Parallel()
	server := testpg.Start(t)
	tr := newTrial(t, strings.Replace(server.URL, "@", ":secret@", 1))
	workers := []*testdb.Process{tr.start(t.TempDir()), tr.start(t.TempDir()), tr.start(t.TempDir())}
	for _, w := range workers { // one that starts during an outage gives up
		testdb.Await(t, "the workers", w.Working)
	}
	isWaiting := func(w *testdb.Process) bool {
		said := w.Messages()
		return strings.LastIndex(said, "waiting for the database") > strings.LastIndex(said, "the database is back")
	}
	for i, stop := range []func(){server.Crash, server.Stop} {
		tr.reach(0.2 + 0.3*float64(i))
		testdb.Await(t, "a worker to be at work", func() bool { return !isWaiting(workers[0]) })
		stop()
		testdb.Await(t, "a worker to miss the database", func() bool { return isWaiting(workers[0]) })
		if _, stderr := tr.start(t.TempDir()).Ends(1); !strings.Contains(stderr, "failed to connect") || strings.Contains(stderr, "secret") {
			t.Errorf("starting without the database said %q", stderr)
		}
		server.Resume()
	}
	if stderr := tr.finish(0, workers...); !strings.Contains(stderr, "waiting for the database") || strings.Contains(stderr, "secret") {
		t.Errorf("the workers said %q", stderr)
	}
}

func TestInterrupt(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	tr, machine := newTrial(t, testdb.File(t)), t.TempDir()
	worker := tr.start(machine)
	tr.reach(0.3)
	_ = worker.Process.Signal(os.Interrupt)
	if tree, stderr := worker.Ends(0); !strings.Contains(tree, `"stopped"`) || !strings.Contains(stderr, "run the same command") {
		t.Errorf("got %s%s", tree, stderr)
	}
	if left, _ := os.ReadDir(machine); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
	tr.finish(1, tr.start(t.TempDir()))
}

func TestCrawlFlags(t *testing.T) {
	t.Parallel()
	site := web.Serve(t, web.Pages{"/": web.Links("a", "b"), "/a": web.Links(), "/b": web.Links(), "/broken": web.HTML("<img src=gone.png>")})
	machine := t.TempDir()
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"", 2, "give one URL"},
		{"ftp://me:secret@127.0.0.1", 2, "me:xxxxx@"},
		{"URL -format yaml", 2, "the format must be"},
		{"URL -exclude (", 2, "missing closing )"},
		{"URL/missing", 1, "404"},
		{"URL -format tree -depth 0", 0, "truncated (depth)"},
		{"URL -format none -exclude b$", 0, "finished 2 pages"},
		{"URL -format sitemap", 0, "/b</loc>"},
		{"URL -format sitemap -o maps", 0, "was finished at"},
		{"URL -format pages -o pages", 2, "append a worker's pages"},
		{"URL -format pages -header X-Test:1", 0, `"depth":1`},
		{"URL/broken -check", 3, "gone.png: HTTP 404"},
		{"URL -fresh", 0, "finished 3 pages"},
	} {
		stdout, stderr := testdb.Start(t, machine, "crawl", strings.Fields(strings.Replace(c.args, "URL", site.URL, 1))...).Ends(c.status)
		if !strings.Contains(stdout+stderr, c.says) {
			t.Errorf("crawl %s said %s%s, want %q", c.args, stdout, stderr, c.says)
		}
	}
	entries, _ := os.ReadDir(machine)
	if !slices.EqualFunc(entries, []string{"maps", "urltrack.db"}, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		t.Errorf("the folder holds %v", entries)
	}
}
