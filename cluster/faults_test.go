package cluster_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	"github.com/urltrack/urltrack/cluster/internal/testpg"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

// chain is a site of pages in a row, so that a worker always has free slots.
func chain(pages int) web.Pages {
	site := web.Pages{"/": web.Links("0"), "*": web.Links()}
	for n := range pages {
		site[fmt.Sprint("/", n)] = web.Links(fmt.Sprint(n + 1))
	}
	return site
}

// crawlsChain checks that a crawl of chain(pages) gets to its end, and takes under a minute of its own.
func crawlsChain(t *testing.T, db *cluster.DB, site *web.Site, pages int, outage time.Duration) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), outage+time.Minute)
	defer cancel()
	c := cluster.Crawler{DB: db, Name: site.URL, Crawler: urltrack.Crawler{MaxDepth: urltrack.NoLimit}}
	if root, err := c.Crawl(ctx, site.URL); err != nil || len(paths(root)) != pages+2 || len(site.Targets()) != pages+2 {
		t.Errorf("got %s, %v after requests for %s", paths(root), err, site.Targets())
	}
}

func TestPostgresIsDownForLong(t *testing.T) {
	t.Parallel()
	for _, outage := range []time.Duration{12 * time.Second, 2 * time.Minute} {
		t.Run(outage.String(), func(t *testing.T) {
			if outage > time.Minute && os.Getenv("URLTRACK_LONG_TESTS") == "" {
				t.Skip("skipped: URLTRACK_LONG_TESTS is not set")
			}
			server, pages := testpg.Start(t), chain(10)
			pages["/4"] = func(w http.ResponseWriter, r *http.Request) {
				server.Crash()
				time.AfterFunc(outage, server.Resume)
				web.Links("5")(w, r)
			}
			crawlsChain(t, open(t, server.URL), web.Serve(t, pages), 10, outage)
		})
	}
}

func TestSQLiteIsLockedForLong(t *testing.T) {
	t.Parallel()
	const held = 15 * time.Second
	lock := func(t *testing.T, file string) {
		other := connect(t, file)
		other.SetMaxOpenConns(1)
		if _, err := other.Exec(`BEGIN IMMEDIATE`); err != nil {
			t.Error(err)
		}
		time.AfterFunc(held, func() { other.Close() })
	}
	t.Run("at the start", func(t *testing.T) {
		t.Parallel()
		file := testdb.File(t)
		open(t, file)
		lock(t, file)
		crawlsChain(t, open(t, file), web.Serve(t, chain(10)), 10, held)
	})
	t.Run("midway", func(t *testing.T) {
		t.Parallel()
		file, pages := testdb.File(t), chain(10)
		pages["/4"] = func(w http.ResponseWriter, r *http.Request) { lock(t, file); web.Links("5")(w, r) }
		crawlsChain(t, open(t, file), web.Serve(t, pages), 10, held)
	})
}

// withClock starts PostgreSQL with functions of ours in place of its clock.
func withClock(t *testing.T) (dsn string, setBack func(time.Duration)) {
	dsn = testpg.Database(t)
	execute(t, dsn, `CREATE TABLE lag AS SELECT interval '0' AS lag;
		CREATE FUNCTION public.now() RETURNS timestamptz STABLE RETURN pg_catalog.now() - (SELECT lag FROM lag);
		CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz RETURN pg_catalog.clock_timestamp() - (SELECT lag FROM lag)`)
	return dsn + "&search_path=public,pg_catalog", func(d time.Duration) { execute(t, dsn, fmt.Sprintf(`UPDATE lag SET lag = '%f seconds'`, d.Seconds())) }
}

// If each page had to wait for the database's clock, the crawl would run out of time.
func TestWorkersClockDiffers(t *testing.T) {
	t.Parallel()
	dsn, setBack := withClock(t)
	db := open(t, dsn)
	for _, ahead := range []time.Duration{5 * time.Second, 2 * time.Minute, -2 * time.Minute} {
		setBack(ahead)
		crawlsChain(t, db, web.Serve(t, chain(20)), 20, 0)
	}
}

func TestDatabaseClockIsSetBack(t *testing.T) {
	t.Parallel()
	dsn, setBack := withClock(t)
	during := func(w http.ResponseWriter, r *http.Request) { setBack(2 * time.Hour); web.HTML("jazz")(w, r) }
	site := web.Serve(t, web.Pages{"/0": web.InTurn(web.HTML("jazz"), web.HTML("jazz"), during, web.HTML("jazz")), "*": web.HTML("jazz")})
	f := &cluster.Fetcher{
		DB: open(t, dsn), Client: &urltrack.Client{Delay: time.Millisecond},
		Sites: numbered(site.URL+"/", 20), Terms: []string{"jazz"}, Period: 300 * time.Millisecond, Fetchers: 1,
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var last urltrack.Batch
	err := f.Run(ctx, func(_ context.Context, b urltrack.Batch) error {
		if !b.Start.After(last.Start) {
			t.Errorf("batch %d is not later than the one before", b.Number)
		}
		switch last = b; b.Number {
		case 1:
			setBack(time.Hour)
		case 5:
			return errEnough
		}
		return nil
	})
	if last.Number != 5 {
		t.Errorf("the schedule ended at batch %d: %v", last.Number, err)
	}
}

// The site kills whichever worker asks for one of its pages.
func TestPageThatKillsWorkers(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"crawl", "fetch"} {
		t.Run(command, func(t *testing.T) {
			testdb.Each(t, func(t *testing.T, dsn string) {
				var current atomic.Pointer[testdb.Process]
				site := web.Serve(t, web.Pages{
					"/": web.Links(numbered("p", 20)...), "*": web.After(20*time.Millisecond, web.Links()),
					"/p7": web.Hang(func() { _ = current.Load().Process.Kill() }),
				})
				machine, args := t.TempDir(), []string{"-db", dsn, site.URL}
				if command == "fetch" {
					args = []string{"-db", dsn, "-batches", "1", "-fetchers", "8", "-json"}
					_ = os.WriteFile(filepath.Join(machine, "Sites.txt"), []byte(strings.Join(numbered(site.URL+"/p", 20), "\n")), 0o600)
					_ = os.WriteFile(filepath.Join(machine, "Search.txt"), []byte("link"), 0o600)
				}
				for range 5 {
					current.Store(testdb.Start(t, machine, command, args...))
					current.Load().Ends(-1)
				}
				current.Store(testdb.Start(t, machine, command, args...))
				if out, _ := current.Load().Ends(0); strings.Count(out, `"error"`) != 1 || !strings.Contains(out, "5 workers died") || !strings.Contains(out, "/p19") {
					t.Errorf("the sixth worker printed %s", out)
				}
			})
		})
	}
}

func TestPageThatPanics(t *testing.T) {
	t.Parallel()
	site := web.Serve(t, web.Pages{"/": web.Links("a", "b", "c"), "*": web.Links()})
	c := cluster.Crawler{DB: open(t, testdb.File(t))}
	c.OnPage = func(p *urltrack.Page) error {
		if p.Title() == "/b" {
			panic("a bug")
		}
		return nil
	}
	for range 5 {
		if err := c.Work(t.Context(), site.URL); err == nil || !strings.Contains(err.Error(), "panic: a bug") {
			t.Fatalf("got %v", err)
		}
	}
	if root, err := c.Crawl(t.Context(), site.URL); err != nil || strings.Count(asJSON(root), `"error"`) != 1 || !root.Nodes[1].Failed() {
		t.Errorf("got %s, %v", asJSON(root), err)
	}
}

func TestRoleWithoutCreate(t *testing.T) {
	t.Parallel()
	dsn := testpg.Start(t).URL // a role is the whole server's
	open(t, dsn)
	execute(t, dsn, `CREATE ROLE worker LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
		GRANT ALL ON ALL TABLES IN SCHEMA public TO worker; GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO worker`)
	db, site := open(t, strings.Replace(dsn, "test@", "worker@", 1)), web.Serve(t, chain(3))
	crawlsChain(t, db, site, 3, 0)
	runBatches(t, &cluster.Fetcher{DB: db, Sites: []string{site.URL}, Terms: []string{"link"}}, 1)
}

// An outage can cut off the answer in which a worker is given a job.
func TestJobLostOnItsWay(t *testing.T) {
	t.Parallel()
	file := testdb.File(t)
	lose := func(http.ResponseWriter, *http.Request) {
		execute(t, file, `BEGIN IMMEDIATE;
			INSERT INTO river_job (id, kind, queue, state, attempted_by) SELECT 99, kind, queue, state, attempted_by FROM river_job WHERE state = 'running' LIMIT 1;
			INSERT INTO urltrack_tasks (queue, job, stage, target, place) SELECT queue, 99, '', replace(target, '/a', '/b'), 1 FROM urltrack_tasks; COMMIT`)
	}
	site := web.Serve(t, web.Pages{"/": web.Links("a"), "/a": lose, "/b": web.Links()})
	c := cluster.Crawler{DB: open(t, file)}
	if err := c.Work(t.Context(), site.URL); err != nil || strings.Join(site.Targets(), " ") != "/ /a /b" {
		t.Errorf("got %v after requests for %s", err, site.Targets())
	}
}
