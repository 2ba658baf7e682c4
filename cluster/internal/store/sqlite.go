package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// A commit survives a kill at once, and a power cut from the next checkpoint on.
// Transactions take the write lock as they begin, as waiting for it later fails.
const sqliteOptions = "_txlock=immediate&_pragma=busy_timeout(1000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)" +
	"&_pragma=wal_autocheckpoint(10000)&_pragma=cache_size(-16000)&_pragma=temp_store(MEMORY)"

var sqliteDialect = strings.NewReplacer(
	"now_ms()", "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
	"json_array_elements_text(", "json_each(",
	"jsonb_array_elements(", "json_each(",
	"json_each_text(", "json_each(",
	"json_agg(", "json_group_array(",
	` COLLATE "C"`, "",
	"BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT",
	"WITH (autovacuum", "; -- (autovacuum",
	"/* WITHOUT ROWID */", "WITHOUT ROWID",
)

// connectionString matches what was surely meant for a server, and may hold a password.
var connectionString = regexp.MustCompile(`(?i)^\s*[\w.+]*:|://|:.*@|\b(host|dbname|password)\s*=`)

func connectSQLite(name string) (*sql.DB, error) {
	if name == "" || connectionString.MatchString(strings.TrimPrefix(name, filepath.VolumeName(name))) {
		return nil, errors.New("the database must be a file name, or a URL that starts with postgres://")
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil { // SQLite would not say why
		return nil, fmt.Errorf("opening %s: %w", name, err)
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: sqliteOptions}
	pool, err := sql.Open("sqlite", file.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1) // SQLite has one writer, and queueing here is cheaper than polling its lock
	return pool, nil
}

func (db *DB) useSQLite(ctx context.Context) error {
	db.Driver, db.dialect = riversqlite.New(db.pool), sqliteDialect
	return db.Retry(ctx, db.pool.PingContext)
}

// isBusy goes by SQLite's own words, which every driver passes on.
func isBusy(err error) bool { return strings.Contains(err.Error(), "database is locked") }

// explainSQLite adds the cause that SQLite leaves out.
func explainSQLite(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if ok && (failure.Code()&0xff == sqlite3.SQLITE_CANTOPEN || failure.Code()&0xff == sqlite3.SQLITE_READONLY) {
		return fmt.Errorf("%w: it must be a file, and both it and its folder must be writable", err)
	}
	return err
}
