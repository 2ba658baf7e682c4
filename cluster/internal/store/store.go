// Package store is the database: it opens SQLite or PostgreSQL, keeps the tables
// up to date, and runs one set of SQL on either, waiting out any outage.
package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river/riverdriver"
)

// A DB is an open database. It is safe for concurrent use.
type DB struct {
	Driver riverdriver.Driver[*sql.Tx] // to pass to River
	Logger *slog.Logger

	pool     *sql.DB
	timed    *sql.DB // the same as pool, if that is ours to close
	dialect  *strings.Replacer
	settings string        // begins each transaction, if the connections lack them
	down     *atomic.Bool  // an outage has been logged
	written  *atomic.Bool  // the database has taken a transaction
	retrying *atomic.Int64 // calls on this view
}

// Connect returns a pool for a postgres:// URL or a SQLite file, and its name for messages.
func Connect(ctx context.Context, dsn string) (pool *sql.DB, name string, err error) {
	if strings.HasPrefix(dsn, "postgres://") || strings.HasPrefix(dsn, "postgresql://") {
		return connectPostgres(ctx, dsn)
	}
	pool, err = connectSQLite(dsn)
	return pool, dsn, err
}

// New creates or migrates the tables in a pool, which may be from Connect or the user's.
func New(ctx context.Context, pool *sql.DB) (*DB, error) {
	db := &DB{Logger: slog.New(slog.DiscardHandler), pool: pool}
	db.down, db.written, db.retrying = new(atomic.Bool), new(atomic.Bool), new(atomic.Int64)
	use := db.usePostgres
	if strings.Contains(strings.ToLower(fmt.Sprintf("%T", pool.Driver())), "sqlite") {
		use = db.useSQLite
	}
	err := use(ctx)
	if err == nil {
		err = db.migrate(Bulk(ctx))
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// Close releases what New took. It leaves the pool open.
func (db *DB) Close() {
	if db.timed != nil {
		_ = db.timed.Close() // it holds no connection
	}
}

// Logging returns a view of db that tells logger, which may be nil, of outages.
// Each worker has a view of its own.
func (db *DB) Logging(logger *slog.Logger) *DB {
	view := *db
	view.Logger, view.retrying = cmp.Or(logger, db.Logger), new(atomic.Int64)
	return &view
}

// Write runs f in a transaction. It runs f again after an outage, even one that
// hid a successful commit, so f must be safe to repeat.
func (db *DB) Write(ctx context.Context, f func(*Tx)) error {
	return db.Retry(ctx, func(ctx context.Context) error {
		sqlTx, err := db.pool.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = sqlTx.Rollback() }() // fails only if committed, or the connection is gone
		tx := &Tx{SQL: sqlTx, ctx: ctx, db: db, conn: sqlTx}
		if db.settings != "" {
			tx.Exec(db.settings)
		}
		if f(tx); tx.err != nil {
			return tx.err
		}
		db.written.Store(true)
		return sqlTx.Commit()
	})
}

// Do is Write without a transaction: each statement sees the latest data, and commits by itself.
func (db *DB) Do(ctx context.Context, f func(*Tx)) error {
	return db.Retry(ctx, func(ctx context.Context) error {
		tx := &Tx{ctx: ctx, db: db, conn: db.pool}
		f(tx)
		return tx.err
	})
}

// Key returns a short stand-in for text of any length, fit for an index or a queue's name.
func Key(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}

// Time converts a value of now_ms(), of which 0 is the zero time.
func Time(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}

// Sleep waits for d or for a signal, which may be nil. It fails if ctx ends.
func Sleep(ctx context.Context, d time.Duration, wake Signal) error {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// A Signal ends a Sleep, now or the next. Its capacity must be 1.
type Signal chan struct{}

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}
