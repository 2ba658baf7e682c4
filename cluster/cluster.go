// Package cluster runs urltrack's crawls and scheduled fetches from a database,
// so that they survive a restart and can be shared among many processes.
//
// [Open] a SQLite file for one machine, or a PostgreSQL database for many. Then
// each process that runs the same [Crawler] or [Fetcher] on it is one more worker.
// A Client's PerHost and Delay, a site's Crawl-delay and its Retry-After hold
// across all the workers of a database together.
//
// A worker may be killed at any moment: only the requests that it had in flight
// are made again. While the database is away, workers wait for it.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/urltrack/urltrack/cluster/internal/store"
)

// ErrNewerDatabase is Open's error, for [errors.Is], when a later release has
// migrated the tables.
var ErrNewerDatabase = store.ErrNewer

// A DB holds any number of crawls and schedules. It is safe for concurrent use.
type DB struct{ store *store.DB }

// Open opens a postgres:// URL, or else a SQLite file, which it creates if need
// be. It creates or migrates the tables. No error shows the URL's password.
func Open(ctx context.Context, dsn string) (*DB, error) {
	db, err := store.Open(ctx, dsn)
	if err != nil {
		return nil, err
	}
	return &DB{db}, nil
}

// Close closes the database. Call it once its workers have returned.
func (db *DB) Close() error { return db.store.Close() }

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

// sleep waits for d, unless ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
