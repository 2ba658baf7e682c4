package cluster_test

import (
	"context"
	"database/sql"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivertype"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	"github.com/urltrack/urltrack/cluster/internal/testpg"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

func TestCallersOwnDB(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		own := connect(t, dsn)
		own.SetMaxOpenConns(1)
		db, err := cluster.OpenDB(t.Context(), own)
		if err != nil {
			t.Fatal(err)
		}
		crawlsChain(t, db, web.Serve(t, chain(5)), 5, 0)
		if db.Close() != nil || own.Ping() != nil {
			t.Error("Close closed the caller's handle")
		}
	})
}

func TestCallersOwnPool(t *testing.T) {
	t.Parallel()
	pool, err := pgxpool.New(t.Context(), testpg.Database(t)+"&pool_max_conns=1")
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	db, err := cluster.OpenPool(t.Context(), pool)
	if err != nil {
		t.Fatal(err)
	}
	crawlsChain(t, db, web.Serve(t, chain(5)), 5, 0)
	db.Close()
	var setting string
	if err := pool.QueryRow(t.Context(), `SHOW enable_seqscan`).Scan(&setting); err != nil || setting != "on" {
		t.Errorf("the caller's connection has the setting %q, %v", setting, err)
	}
}

func riverClient(t *testing.T, dsn string, config river.Config) *river.Client[*sql.Tx] {
	t.Helper()
	config.Logger = slog.New(slog.DiscardHandler)
	client, err := river.NewClient(riverdatabasesql.New(connect(t, dsn)), &config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// What River's UI does to a job loses no page, and the others end as completed.
func TestJobCancelledByHand(t *testing.T) {
	t.Parallel()
	dsn := testpg.Database(t)
	db, ui := open(t, dsn), riverClient(t, dsn, river.Config{})
	jobs := func() []*rivertype.JobRow {
		list, err := ui.JobList(t.Context(), river.NewJobListParams())
		if err != nil {
			t.Fatal(err)
		}
		return list.Jobs
	}
	cancel := web.Hang(func() {
		if _, err := ui.JobCancel(t.Context(), jobs()[1].ID); err != nil {
			t.Error(err)
		}
	})
	site := web.Serve(t, web.Pages{"/": web.Links("a"), "/a": web.InTurn(cancel, web.Links())})
	root, err := (&cluster.Crawler{DB: db}).Crawl(t.Context(), site.URL)
	var states []rivertype.JobState
	for _, job := range jobs() {
		states = append(states, job.State)
	}
	if err != nil || root.Nodes[0].Title != "/a" || !slices.Equal(states, []rivertype.JobState{"completed", "cancelled", "completed"}) {
		t.Errorf("got %s, %v, with jobs that are %s", asJSON(root), err, states)
	}
}

func TestPausedQueueTakesNoPages(t *testing.T) {
	t.Parallel()
	dsn := testpg.Database(t)
	c, ui := cluster.Crawler{DB: open(t, dsn)}, riverClient(t, dsn, river.Config{})
	ctx, stop := context.WithCancel(t.Context())
	site := web.Serve(t, web.Pages{"/": web.InTurn(web.Hang(stop), web.Links())})
	_ = c.Work(ctx, site.URL) // so that the queue exists
	if err := ui.QueuePause(t.Context(), "*", nil); err != nil {
		t.Fatal(err)
	}
	resumed := make(chan int, 1)
	time.AfterFunc(500*time.Millisecond, func() { resumed <- len(site.Targets()); _ = ui.QueueResume(t.Context(), "*", nil) })
	if err := c.Work(t.Context(), site.URL); err != nil || <-resumed != 1 {
		t.Errorf("got %v after requests for %s", err, site.Targets())
	}
}

type chore struct{}

func (chore) Kind() string { return "chore" }

// Only River's leader runs its periodic jobs, so a worker that leads must step down.
func TestAnotherApplicationOnTheSameRiver(t *testing.T) {
	t.Parallel()
	dsn := testpg.Database(t)
	db, watcher := open(t, dsn), connect(t, dsn)
	var done atomic.Bool
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[chore]) error { done.Store(true); return nil }))
	app := riverClient(t, dsn, river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}},
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(time.Second),
			func() (river.JobArgs, *river.InsertOpts) { return chore{}, nil }, nil)},
	})
	site := web.Serve(t, web.Pages{"/": web.Links("a"), "/a": func(w http.ResponseWriter, r *http.Request) {
		for !done.Load() && r.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		web.Links()(w, r)
	}})
	crawled := make(chan *urltrack.PageNode, 1)
	go func() {
		c := cluster.Crawler{DB: db, Crawler: urltrack.Crawler{Client: &urltrack.Client{Timeout: urltrack.NoLimit}}}
		root, _ := c.Crawl(t.Context(), site.URL)
		crawled <- root
	}()
	testdb.Await(t, "our worker to lead", func() bool { return watcher.QueryRow(`SELECT 1 FROM river_leader`).Scan(new(int)) == nil })
	if err := app.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = app.Stop(context.Background()) }()
	testdb.Await(t, "the application's job", done.Load)
	if root := <-crawled; strings.Join(paths(root), " ") != "/ /a" || root.Nodes[0].Failed() {
		t.Errorf("got %s", asJSON(root))
	}
}
