package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// refusalsLast is how long a database that has taken our writes may refuse them. It covers a
// failover to a standby that is promoted a little later, and a lock that a frozen worker holds.
const refusalsLast = 15 * time.Second

// Retry calls try until it succeeds, fails in a way that cannot pass, or ctx ends.
// It waits out an outage however long that takes.
func (db *DB) Retry(ctx context.Context, try func(context.Context) error) error {
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 20 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second,
	}
	allowed, ok := ctx.Value(allowanceKey{}).(time.Duration)
	if !ok {
		allowed = usualAllowance
	}
	var refusedSince time.Time
	for tries := 1; ; tries++ {
		err := try(allowing(ctx, allowed))
		switch {
		case err == nil:
			if tries > 1 && db.down.Swap(false) {
				db.Logger.InfoContext(ctx, "the database is back")
			}
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errNoAnswer):
			allowed *= 2
		case isRefusal(err):
			if refusedSince.IsZero() {
				refusedSince = time.Now()
			}
			if !db.written.Load() || time.Since(refusedSince) > refusalsLast {
				return explain(err)
			}
		case !isBusy(err) && !isOutage(err) && !errors.Is(err, context.DeadlineExceeded): // River sets deadlines of its own
			return explain(err)
		}
		if tries == 1 {
			db.retrying.Add(1)
			defer db.retrying.Add(-1)
		}
		if (tries == 3 || errors.Is(err, errNoAnswer)) && !db.down.Swap(true) {
			db.Logger.WarnContext(ctx, "waiting for the database", "error", err)
		}
		if err := Sleep(ctx, pauses.NextBackOff(), nil); err != nil {
			return err
		}
	}
}

// Stalled reports whether a call on this view of the database has failed, and is still trying.
func (db *DB) Stalled() bool { return db.retrying.Load() > 0 }

// explain adds to an error that ends the work what the user can do about it.
func explain(err error) error {
	if advice, refused := refusals[sqlState(err)]; refused {
		return fmt.Errorf("%w: %s", err, advice)
	}
	return explainSQLite(err)
}
