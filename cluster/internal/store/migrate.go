package store

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed version1.sql
var version1 string

//go:embed version2.sql
var version2 string

//go:embed version3.sql
var version3 string

// migrations[n] takes the tables from version n to n+1. A released one is never changed.
var migrations = []string{version1, version2, version3}

// ErrNewer marks tables that a later release has migrated.
var ErrNewer = errors.New("made by a later release: upgrade, or choose another database")

// migrate brings River's tables and ours up to date, and only reads if they are.
// Of several processes that take the same step at once, all but one fail, and
// find it done on their next try.
func (db *DB) migrate(ctx context.Context) error {
	migrator, err := rivermigrate.New(db.Driver, &rivermigrate.Config{Logger: db.Logger})
	if err != nil {
		return err
	}
	_, err = backoff.Retry(ctx, func() (done struct{}, err error) {
		var version int // stays 0 if the table is missing
		_ = db.Do(ctx, func(tx *Tx) { tx.Query(`SELECT coalesce(max(version), 0) FROM urltrack_versions`).Row(&version) })
		if version > len(migrations) {
			return done, backoff.Permanent(fmt.Errorf("its tables are at version %d, %w", version, ErrNewer))
		}
		err = db.Retry(ctx, func(ctx context.Context) error {
			_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
			return err
		})
		if err == nil && version < len(migrations) {
			err = db.Write(ctx, func(tx *Tx) { migrateFrom(tx, version) })
		}
		if isRefusal(err) {
			err = backoff.Permanent(err)
		}
		return done, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxTries(20))
	return err
}

func migrateFrom(tx *Tx, version int) {
	tx.Exec(`CREATE TABLE IF NOT EXISTS urltrack_versions (version INTEGER PRIMARY KEY)`)
	for step := version; step < len(migrations); step++ {
		tx.Exec(`INSERT INTO urltrack_versions VALUES ($1)`, step+1)
		tx.Exec(migrations[step])
	}
}
