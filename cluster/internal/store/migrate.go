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

// migrations[n] takes the tables from version n to n+1. A released one is never changed.
var migrations = []string{version1}

// ErrNewer marks tables that a later release has migrated.
var ErrNewer = errors.New("made by a later release: upgrade, or choose another database")

// migrate brings our tables and River's up to date. Of several processes that
// take the same step at once, all but one fail, and find it done on their next try.
func (db *DB) migrate(ctx context.Context) error {
	migrator, err := rivermigrate.New(db.Driver, &rivermigrate.Config{Logger: db.Logger})
	if err != nil {
		return err
	}
	_, err = backoff.Retry(ctx, func() (done struct{}, err error) {
		if err := db.Write(ctx, migrateTables); errors.Is(err, ErrNewer) {
			return done, backoff.Permanent(err)
		} else if err != nil {
			return done, err
		}
		return done, db.Retry(ctx, func() error {
			_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
			return err
		})
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxTries(20))
	return err
}

func migrateTables(tx *Tx) {
	var version int
	tx.Exec(`CREATE TABLE IF NOT EXISTS urltrack_versions (version INTEGER PRIMARY KEY)`)
	tx.Query(`SELECT coalesce(max(version), 0) FROM urltrack_versions`).Row(&version)
	if version > len(migrations) {
		tx.Fail(fmt.Errorf("its tables are at version %d, %w", version, ErrNewer))
	}
	for ; version < len(migrations); version++ {
		tx.Exec(`INSERT INTO urltrack_versions VALUES ($1)`, version+1)
		tx.Exec(migrations[version])
	}
}
