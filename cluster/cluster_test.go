package cluster_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func open(t *testing.T, dsn string) *cluster.DB {
	t.Helper()
	db, err := cluster.Open(t.Context(), dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// connect opens the database as another program would.
func connect(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	driver := "pgx"
	if !strings.HasPrefix(dsn, "postgres:") {
		driver, dsn = "sqlite", dsn+"?_pragma=busy_timeout(30000)"
	}
	db, err := sql.Open(driver, dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func execute(t *testing.T, dsn, statements string) {
	t.Helper()
	db := connect(t, dsn)
	defer db.Close()
	if _, err := db.Exec(statements); err != nil {
		t.Error(err)
	}
}

func TestMigration(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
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
