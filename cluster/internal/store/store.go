// Package store is the database: it opens SQLite or PostgreSQL, keeps the tables
// up to date, and runs one set of SQL on either, waiting out any outage.
package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

// A DB is an open database. It is safe for concurrent use.
type DB struct {
	Driver riverdriver.Driver[*sql.Tx]
	Logger *slog.Logger

	name      string // for messages, so without a password
	pool      *sql.DB
	dialect   *strings.Replacer
	transient func(error) bool // whether trying again can help
	vacuum    string           // what clears deleted jobs away, if anything must
	inserter  *river.Client[*sql.Tx]
	down      *atomic.Bool
}

// Open opens a postgres:// URL or a SQLite file, and creates or migrates the tables.
func Open(ctx context.Context, dsn string) (*DB, error) {
	open := openSQLite
	if strings.HasPrefix(dsn, "postgres://") || strings.HasPrefix(dsn, "postgresql://") {
		open = openPostgres
	}
	db, err := open(ctx, dsn)
	if err != nil {
		return nil, err
	}
	db.Driver, db.Logger, db.down = silentDriver{db.Driver}, slog.New(slog.DiscardHandler), new(atomic.Bool)
	if err = db.migrate(ctx); err == nil {
		db.inserter, err = river.NewClient(db.Driver, &river.Config{Logger: db.Logger})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", db.name, explain(err)), db.Close())
	}
	return db, nil
}

// A silentDriver sends no notice of new jobs. Workers poll, and on SQLite the
// notices would pile up in a table.
type silentDriver struct{ riverdriver.Driver[*sql.Tx] }

func (silentDriver) SupportsListenNotify() bool { return false }

// Close closes the connections.
func (db *DB) Close() error { return db.pool.Close() }

// Logging returns a view of db that tells logger, which may be nil, of outages.
func (db *DB) Logging(logger *slog.Logger) *DB {
	view := *db
	view.Logger = cmp.Or(logger, db.Logger)
	return &view
}

// Retry calls try until it no longer fails for want of the database, or ctx ends.
func (db *DB) Retry(ctx context.Context, try func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 20 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second}
	for tries := 1; ; tries++ {
		err := try()
		switch {
		case err == nil:
			if tries > 1 && db.down.Swap(false) {
				db.Logger.InfoContext(ctx, "the database is back")
			}
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !db.transient(err):
			return err
		case tries == 3 && !db.down.Swap(true):
			db.Logger.WarnContext(ctx, "waiting for the database", "error", err)
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Write runs f in a transaction. It runs f again after an outage, even one that
// hid a successful commit, so f must be safe to repeat.
func (db *DB) Write(ctx context.Context, f func(*Tx)) error {
	return db.Retry(ctx, func() error { return db.writeOnce(ctx, f) })
}

func (db *DB) writeOnce(ctx context.Context, f func(*Tx)) error {
	sqlTx, err := db.pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = sqlTx.Rollback() }() // fails only if committed, or the connection is gone
	tx := &Tx{ctx: ctx, db: db, conn: sqlTx}
	if f(tx); tx.err != nil {
		return tx.err
	}
	return sqlTx.Commit()
}

// Read is Write for queries alone. It takes no lock, and each sees the latest data.
func (db *DB) Read(ctx context.Context, f func(*Tx)) error {
	return db.Retry(ctx, func() error {
		tx := &Tx{ctx: ctx, db: db, conn: db.pool}
		f(tx)
		return tx.err
	})
}

// Vacuum clears deleted jobs out of the way of those that are fetched next.
// PostgreSQL does so itself only once a minute, and later still in a long queue.
func (db *DB) Vacuum(ctx context.Context) {
	if db.vacuum != "" {
		_, _ = db.pool.ExecContext(ctx, db.vacuum) // only speed depends on it
	}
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
