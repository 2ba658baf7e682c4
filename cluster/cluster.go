// Package cluster runs urltrack's crawls and scheduled fetches from a database,
// so that they survive a restart and can be shared among many processes.
//
// [Open] a SQLite file for one machine, or a PostgreSQL database for many. Then
// each process that runs the same [Crawler] or [Fetcher] on it is one more worker.
// A Client's PerHost and Delay, a site's Crawl-delay and its Retry-After hold
// across all the workers of a database together.
//
// A worker may be killed at any moment: only the requests whose answers it had
// not yet saved are made again. While the database is away, workers wait for it.
// An error that cannot pass, as from a read-only database, ends their work.
package cluster

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/store"
)

// ErrNewerDatabase is Open's error, for [errors.Is], when a later release has
// migrated the tables.
var ErrNewerDatabase = store.ErrNewer

// A DB holds any number of crawls and schedules. It is safe for concurrent use.
type DB struct {
	store *store.DB
	own   *sql.DB // nil if it is the caller's
}

// Open opens a postgres:// URL, or else a SQLite file, which it creates if need
// be. It creates or migrates the tables, and needs the right to create only if
// they are not up to date. No error shows the URL's password.
func Open(ctx context.Context, dsn string) (*DB, error) {
	pool, name, err := store.Connect(ctx, dsn)
	if err != nil {
		return nil, err
	}
	return openOwn(ctx, pool, name)
}

// OpenPool is Open for a pool of the caller's, which Close leaves open.
func OpenPool(ctx context.Context, pool *pgxpool.Pool) (*DB, error) {
	return openOwn(ctx, stdlib.OpenDBFromPool(pool), "database "+pool.Config().ConnConfig.Database)
}

// OpenDB is Open for a PostgreSQL or SQLite handle of the caller's, which Close
// leaves open. SQLite is quickest in WAL mode, with SetMaxOpenConns(1).
func OpenDB(ctx context.Context, db *sql.DB) (*DB, error) {
	tables, err := store.New(ctx, db)
	if err != nil {
		return nil, err
	}
	return &DB{store: tables}, nil
}

func openOwn(ctx context.Context, pool *sql.DB, name string) (*DB, error) {
	db, err := OpenDB(ctx, pool)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", name, err), pool.Close())
	}
	db.own = pool
	return db, nil
}

// Close closes what Open opened. Call it once the workers have returned.
func (db *DB) Close() error {
	db.store.Close()
	if db.own == nil {
		return nil
	}
	return db.own.Close()
}

// checkWorker checks the fields that a Crawler and a Fetcher share.
func checkWorker(db *DB, fetchers int) error {
	if db == nil {
		return errors.New("no DB is set")
	}
	if fetchers < 0 || fetchers > river.QueueNumWorkersMax {
		return fmt.Errorf("the number of fetchers must be from 1 to %d, not %d", river.QueueNumWorkersMax, fetchers)
	}
	return nil
}

// limitedBy returns a copy of client with a limiter, unless it has one of its own.
func limitedBy(limiter urltrack.Limiter, client *urltrack.Client) *urltrack.Client {
	if client = client.Clone(); client.Limiter == nil {
		client.Limiter = limiter
	}
	return client
}

func termsOf(counter urltrack.Counter) []string {
	if counter, ok := counter.(urltrack.TermLister); ok {
		return counter.Terms()
	}
	return nil
}
