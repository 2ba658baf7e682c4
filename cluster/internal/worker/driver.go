package worker

import (
	"context"
	"database/sql"
	"errors"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"

	"github.com/urltrack/urltrack/cluster/internal/store"
)

// A stoppableDriver makes River take and complete jobs by the rules of [store.DB.Retry].
// Left to itself, River cannot be stopped while it waits for the database, and only logs their errors.
type stoppableDriver struct {
	riverdriver.Driver[*sql.Tx]
	db    *store.DB
	until context.Context
	fail  func(error) // hears of errors that cannot pass
}

func (d stoppableDriver) GetExecutor() riverdriver.Executor {
	return stoppableExecutor{d.Driver.GetExecutor(), d}
}

type stoppableExecutor struct {
	riverdriver.Executor
	driver stoppableDriver
}

// JobGetAvailable takes jobs, unless the worker is stalled, and so about to lose those that it has.
func (e stoppableExecutor) JobGetAvailable(
	_ context.Context, params *riverdriver.JobGetAvailableParams,
) (result *riverdriver.JobGetAvailableResult, err error) {
	if e.driver.db.Stalled() {
		return new(riverdriver.JobGetAvailableResult), nil
	}
	err = e.driver.retry(func(ctx context.Context) (err error) {
		result, err = e.Executor.JobGetAvailable(ctx, params)
		return err
	})
	return result, err
}

// JobSetStateIfRunningMany completes jobs. A heartbeat tidies up those for which it fails.
func (e stoppableExecutor) JobSetStateIfRunningMany(
	_ context.Context, params *riverdriver.JobSetStateIfRunningManyParams,
) (jobs []*rivertype.JobRow, err error) {
	err = e.driver.retry(func(ctx context.Context) (err error) {
		jobs, err = e.Executor.JobSetStateIfRunningMany(ctx, params)
		return err
	})
	return jobs, err
}

// LeaderResign never fails, or River would go on trying. A lease that is not given up runs out.
func (e stoppableExecutor) LeaderResign(_ context.Context, params *riverdriver.LeaderResignParams) (resigned bool, _ error) {
	resigned, _ = e.Executor.LeaderResign(e.driver.until, params)
	return resigned, nil
}

// retry tries until the driver's context ends. Its error matches context.Canceled, which River does not retry.
func (d stoppableDriver) retry(try func(context.Context) error) error {
	err := d.db.Retry(d.until, try)
	if err == nil {
		return nil
	}
	if d.until.Err() == nil {
		d.fail(err)
	}
	return errors.Join(err, context.Canceled)
}
