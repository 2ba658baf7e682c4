package cluster_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	"github.com/urltrack/urltrack/cluster/internal/testpg"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

func TestConnectionsGoSilent(t *testing.T) {
	t.Parallel()
	for name, openDB := range map[string]func(*testing.T, string) *cluster.DB{"Open": open, "OpenPool": openPool} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy, pages := testpg.NewProxy(t, testpg.Database(t)), chain(10)
			pages["/4"] = func(w http.ResponseWriter, r *http.Request) { proxy.Silence(); web.Links("5")(w, r) }
			crawlsChain(t, openDB(t, proxy.URL), web.Serve(t, pages), 10, 0)
		})
	}
}

func openPool(t *testing.T, dsn string) *cluster.DB {
	t.Helper()
	pool, err := pgxpool.New(t.Context(), dsn+"&pool_max_conns=8")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	db, err := cluster.OpenPool(t.Context(), pool)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// The first worker can do everything but save one page.
func TestStalledWorkerLosesItsWork(t *testing.T) {
	t.Parallel()
	dsn := testpg.Database(t)
	proxy := testpg.NewProxy(t, dsn)
	proxy.SilenceOn("unsavable")
	site := web.Serve(t, web.Pages{"/": web.Links("a"), "/a": web.HTML("<title>unsavable</title>")})
	stalled, sound := cluster.Crawler{DB: open(t, proxy.URL)}, cluster.Crawler{DB: open(t, dsn)}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var first sync.WaitGroup
	defer first.Wait()
	defer cancel()
	first.Go(func() { _ = stalled.Work(ctx, site.URL) })
	testdb.Await(t, "the first worker to have the page", func() bool { return len(site.Targets()) == 2 })
	if root, err := sound.Crawl(ctx, site.URL); err != nil || root.Nodes[0].Title != "unsavable" {
		t.Errorf("got %s, %v", asJSON(root), err)
	}
}

func TestWorkerThatIsStuckInAHookLosesItsWork(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		t.Parallel()
		site := web.Serve(t, web.Pages{"/": web.Links("a", "b", "c", "d"), "/a": web.Links(), "/b": web.Links(), "/c": web.Links(), "/d": web.Links()})
		entered, released := make(chan struct{}, 4), make(chan struct{})
		stuck := cluster.Crawler{DB: open(t, dsn), Fetchers: 2, Patience: time.Millisecond}
		stuck.OnPage = func(p *urltrack.Page) error {
			if p.Depth > 0 {
				entered <- struct{}{}
				<-released
			}
			return nil
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		ended := make(chan error)
		go func() { ended <- stuck.Work(ctx, site.URL) }()
		<-entered
		root, err := (&cluster.Crawler{DB: open(t, dsn)}).Crawl(ctx, site.URL)
		if err != nil || len(root.Nodes) != 4 || strings.Contains(asJSON(root), "error") {
			t.Errorf("got %s, %v", asJSON(root), err)
		}
		close(released)
		if err := <-ended; err != nil {
			t.Errorf("once its hook returned, the first worker ended with %v", err)
		}
	})
}

func TestLoneWorkerGoesOnAfterASlowHook(t *testing.T) {
	t.Parallel()
	warned := make(chan struct{})
	crawler := cluster.Crawler{DB: open(t, testdb.File(t)), Patience: time.Millisecond}
	crawler.Logger = slog.New(slog.NewTextHandler(onWrite(sync.OnceFunc(func() { close(warned) })), nil))
	crawler.OnPage = func(*urltrack.Page) error { <-warned; return nil }
	site := web.Serve(t, chain(3))
	if root, err := crawler.Crawl(t.Context(), site.URL); err != nil || len(slices.Collect(root.All())) != len(site.Targets()) {
		t.Errorf("got %s, %v after %q", asJSON(root), err, site.Targets())
	}
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) { f(); return len(p), nil }

// Each time it is tried, the statement takes longer than the first deadline.
func TestSlowStatementPasses(t *testing.T) {
	t.Parallel()
	dsn := testpg.Database(t)
	db := open(t, dsn)
	onEach(t, dsn, "INSERT ON urltrack_crawls", "PERFORM pg_sleep(5.5)")
	crawlsChain(t, db, web.Serve(t, chain(1)), 1, 0)
}

// onEach has PostgreSQL run a command before each statement of a kind.
func onEach(t *testing.T, dsn, statement, command string) {
	execute(t, dsn, fmt.Sprintf(`CREATE FUNCTION hook() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NULL; END $$;
		CREATE TRIGGER hook BEFORE %s EXECUTE FUNCTION hook()`, command, statement))
}

func TestErrorsThatCannotPassEndTheCommand(t *testing.T) {
	t.Parallel()
	site := web.Serve(t, chain(1))
	fails := func(dsn, want string, flags ...string) {
		t.Helper()
		args := append(flags, "-db", dsn, site.URL)
		if _, stderr := testdb.Start(t, t.TempDir(), "crawl", args...).Ends(1); !strings.Contains(stderr, want) {
			t.Errorf("crawl %s said %q, want %q", args, stderr, want)
		}
	}
	dsn := testpg.Database(t)
	readOnly := dsn + "&default_transaction_read_only=on"
	fails(readOnly, "the database is read-only") // before there are tables
	testdb.Start(t, t.TempDir(), "crawl", "-db", dsn, site.URL).Ends(0)
	fails(readOnly, "the database is read-only", "-depth", "1")
	onEach(t, dsn, "DELETE ON urltrack_pages", "PERFORM pg_sleep(60)")
	fails(dsn+"&statement_timeout=2000", "raise statement_timeout", "-fresh")

	dsn = testpg.Database(t)
	open(t, dsn)
	onEach(t, dsn, "UPDATE ON river_job", "RAISE 'no jobs today'")
	fails(dsn, "no jobs today") // only River meets this one
}

func TestDatabaseTurnsReadOnly(t *testing.T) {
	t.Parallel()
	// The sequence counts the refusals, as it is not rolled back with them.
	refuses := func(t *testing.T, times int) error {
		dsn, pages := testpg.Database(t), chain(3)
		c := cluster.Crawler{DB: open(t, dsn)}
		execute(t, dsn, `CREATE SEQUENCE saves`)
		onEach(t, dsn, "INSERT ON urltrack_pages",
			fmt.Sprintf("IF nextval('saves') BETWEEN 2 AND %d THEN RAISE read_only_sql_transaction; END IF", 1+times))
		return c.Work(t.Context(), web.Serve(t, pages).URL)
	}
	t.Run("in a failover", func(t *testing.T) {
		t.Parallel()
		if err := refuses(t, 3); err != nil {
			t.Error(err)
		}
	})
	t.Run("for good", func(t *testing.T) {
		t.Parallel()
		if err := refuses(t, 1e6); err == nil || !strings.Contains(err.Error(), "the database is read-only") {
			t.Errorf("got %v", err)
		}
	})
}

// Every place in which a site can put bytes of its choice has some that are not text.
func TestAnyBytesFromASite(t *testing.T) {
	t.Parallel()
	const cookie = "city=Z\xfcrich%zz%00"
	var withoutCookie atomic.Int64
	pages := web.Pages{
		"/": web.Redirect("/h\xfcme?\xfc"),
		"/h\xfcme": web.With("Set-Cookie", cookie, web.HTML(
			"<meta charset=utf-8><a href='a\xfc\x00?\xfc\x00#\xfc'>a</a><a href=old>old</a><a href=odd>odd</a><img src='\xfc\x00.png'>")),
		"/old": web.Redirect("/n\xfcw?\xfc"), "/odd": web.With("Content-Encoding", "\xfc", web.Links()),
		"/robots.txt": web.HTML("Sitemap: /m\xfcp\x00.xml"),
		"*": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Cookie") != cookie {
				withoutCookie.Add(1)
			}
			web.HTML("<title>page</title>")(w, r)
		},
	}
	testdb.Each(t, func(t *testing.T, dsn string) {
		site, rules := web.Serve(t, pages), urltrack.Crawler{Check: true, Sitemaps: true}
		want, err := rules.Crawl(t.Context(), site.URL)
		if err != nil {
			t.Fatal(err)
		}
		if got := together(t, cluster.Crawler{DB: open(t, dsn), Crawler: rules}, site.URL); asJSON(got) != asJSON(want) {
			t.Errorf("\n got %s\nwant %s", asJSON(got), asJSON(want))
		}
		if withoutCookie.Load() > 0 {
			t.Errorf("%d requests lacked the cookie", withoutCookie.Load())
		}
	})
}
