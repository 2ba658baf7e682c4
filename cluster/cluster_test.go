package cluster_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	web "github.com/urltrack/urltrack/internal/testweb"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t *testing.T, dsn string) *cluster.DB {
	t.Helper()
	db, err := cluster.Open(t.Context(), dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func execute(t *testing.T, dsn, statements string) {
	t.Helper()
	driver := "sqlite"
	if strings.HasPrefix(dsn, "postgres:") {
		driver = "pgx"
	}
	db, err := sql.Open(driver, dsn)
	if err == nil {
		defer db.Close()
		_, err = db.Exec(statements)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestMigration(t *testing.T) {
	testdb.Each(t, func(t *testing.T, dsn string) {
		var atOnce sync.WaitGroup
		for range 4 {
			atOnce.Go(func() {
				if db, err := cluster.Open(t.Context(), dsn); err != nil {
					t.Error(err)
				} else {
					db.Close()
				}
			})
		}
		atOnce.Wait()
		execute(t, dsn, `INSERT INTO urltrack_versions VALUES (99)`)
		if _, err := cluster.Open(t.Context(), dsn); !errors.Is(err, cluster.ErrNewerDatabase) || !strings.Contains(err.Error(), "version 99") {
			t.Errorf("a newer database gave %v", err)
		}
	})
}

// The dump holds a batch, and a crawl whose worker was killed as it requested /b.
func TestVersion1StaysReadable(t *testing.T) {
	dump, err := os.ReadFile("testdata/version1.sql")
	if err != nil {
		t.Fatal(err)
	}
	file := testdb.File(t)
	execute(t, file, string(dump))
	site, transport := web.InMemory(t, web.Pages{"/b": web.Links("c"), "/c": web.Links(), "/news": web.HTML("jazz jazz")})
	db, client := open(t, file), &urltrack.Client{Transport: transport}

	c := cluster.Crawler{DB: db, Crawler: urltrack.Crawler{Client: client}}
	root, err := c.Crawl(t.Context(), site.URL)
	if got := strings.Join(paths(root), " "); err != nil || got != "/ /a /b /c" || strings.Join(site.Targets(), " ") != "/b /c" {
		t.Errorf("the crawl gave %s, %v after requests for %s", got, err, site.Targets())
	}
	f := &cluster.Fetcher{DB: db, Client: client, Sites: []string{site.URL + "/news"}, Terms: []string{"jazz"}, Period: time.Millisecond}
	if b := runBatches(t, f, 1)[0]; b.Number != 2 || b.Results[0].Previous["jazz"] != 1 || b.Results[0].Counts["jazz"] != 2 {
		t.Errorf("the next batch is %+v", b)
	}
}

func TestOpenNamesTheCauseAndNoPassword(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("notes.txt", []byte(strings.Repeat("not a database\n", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	for dsn, want := range map[string]string{
		"":                                       "must be a file name",
		"notes.txt":                              "opening notes.txt: file is not a database",
		filepath.Join("missing", "urltrack.db"):  "missing",
		"mysql://me:secret@127.0.0.1/db":         "must be a file name",
		"postgres:/me:secret@127.0.0.1/db":       "must be a file name",
		"postgres//me:secret@127.0.0.1/db":       "must be a file name",
		"my_user:secret@127.0.0.1":               "must be a file name",
		"127.0.0.1:5432":                         "must be a file name",
		":memory:":                               "must be a file name",
		".":                                      "its folder must be writable",
		"host=127.0.0.1 password=secret":         "must be a file name",
		"postgres://me:secret%@127.0.0.1/db":     "percent-encode",
		"postgres://127.0.0.1:1/secret@host/db":  "percent-encode",
		"postgres://me:secret@127.0.0.1:port/db": "percent-encode",
	} {
		if _, err := cluster.Open(t.Context(), dsn); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v, want %q", dsn, err, want)
		}
	}
	open(t, "odd name 100%?#.db")
	if _, err := os.Stat("odd name 100%?#.db"); err != nil {
		t.Error(err)
	}
}

func TestPasswordsAreSentButNotStored(t *testing.T) {
	site := web.Serve(t, web.Pages{"*": web.Links("a")})
	url, file := strings.Replace(site.URL, "//", "//me:secret@", 1), testdb.File(t)
	db := open(t, file)
	if err := (&cluster.Crawler{DB: db}).Work(t.Context(), url); err != nil {
		t.Fatal(err)
	}
	runBatches(t, &cluster.Fetcher{DB: db, Sites: []string{url, "ftp://me:secret@127.0.0.1"}, Terms: []string{"link"}}, 1)
	for _, r := range site.Requests() {
		if r.Header.Get("Authorization") == "" {
			t.Errorf("%s was requested without the password", r.Target)
		}
	}
	for _, name := range []string{file, file + "-wal"} {
		if data, err := os.ReadFile(name); err != nil || strings.Contains(string(data), "secret") {
			t.Errorf("%s holds the password, or cannot be read: %v", name, err)
		}
	}
}
