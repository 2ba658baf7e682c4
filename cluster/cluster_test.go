package cluster_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

func TestMain(m *testing.M) {
	testdb.Programs, _ = os.MkdirTemp("", "programs")
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		os.RemoveAll(testdb.Programs)
		os.Exit(status)
	}))
}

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

// Each dump holds a crawl from / whose worker was killed as it requested /b and was
// redirected from /old to /new, with a cookie and some deferred queries; a crawl from
// /n/0 that a cap of 3 cut; and a schedule whose second batch is half done.
func TestVersion1IsMigrated(t *testing.T) {
	const url = "http://127.0.0.1:18765"
	members := func(w http.ResponseWriter, r *http.Request) {
		if len(r.Cookies()) > 0 {
			web.Links()(w, r)
		}
	}
	pages := web.Pages{
		"/":  web.With("Set-Cookie", "member=1", web.Links(append([]string{"a", "old", "b"}, numbered("p?", 105)...)...)),
		"/a": web.Links("c"), "/old": web.Redirect("new"), "/new": members, "/b": members, "*": web.Links(),
	}
	for n := range 7 {
		pages[fmt.Sprint("/n/", n)] = web.Links(fmt.Sprint(2*n+1), fmt.Sprint(2*n+2))
		pages[fmt.Sprint("/s/", n)] = web.HTML("jazz jazz")
	}
	testdb.Each(t, func(t *testing.T, dsn string) {
		dump, err := os.ReadFile("testdata/version1-" + path.Base(t.Name()) + ".sql")
		if err != nil {
			t.Fatal(err)
		}
		execute(t, dsn, string(dump))
		db := open(t, dsn)
		for _, c := range []struct {
			start              string
			maxPages, requests int
		}{{"/", 0, 109}, {"/n/0", 3, 0}, {"/n/0", 0, 12}} {
			site := web.Serve(t, pages)
			rules := urltrack.Crawler{Client: &urltrack.Client{Transport: site.Transport()}, MaxPages: c.maxPages}
			got, err := (&cluster.Crawler{DB: db, Crawler: rules}).Crawl(t.Context(), url+c.start)
			if err != nil || len(site.Targets()) != c.requests {
				t.Fatalf("%+v gave %v after requests for %s", c, err, site.Targets())
			}
			if want, _ := rules.Crawl(t.Context(), url+c.start); c.maxPages == 0 && asJSON(got) != asJSON(want) || len(paths(got)) != len(paths(want)) {
				t.Errorf("%+v:\n got %s\nwant %s", c, asJSON(got), asJSON(want))
			}
		}

		site := web.Serve(t, pages)
		f := &cluster.Fetcher{
			DB: db, Name: "conf", Client: &urltrack.Client{Transport: site.Transport()},
			Sites: numbered(url+"/s/", 6), Terms: []string{"jazz"}, Period: time.Millisecond,
		}
		runBatches(t, f, 2)
		var got []string
		for b, err := range f.Batches(t.Context(), time.Time{}) {
			if err != nil {
				t.Fatal(err)
			}
			var counts string
			for _, r := range b.Results {
				counts += fmt.Sprint(r.Previous["jazz"], ">", r.Counts["jazz"], " ")
			}
			got = append(got, counts)
		}
		if want := []string{"0>1 0>1 0>1 0>1 0>1 0>1 ", "1>1 1>1 1>1 1>2 1>2 1>2 ", "1>2 1>2 1>2 2>2 2>2 2>2 "}; !slices.Equal(got, want) {
			t.Errorf("the batches are %q, want %q", got, want)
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
