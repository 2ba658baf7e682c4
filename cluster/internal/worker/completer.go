package worker

import (
	"context"
	"database/sql"
	"errors"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"

	"github.com/urltrack/urltrack/cluster/internal/store"
)

// A stoppableDriver lets a River client stop while the database is away. Left to
// itself, River retries a job's completion for many seconds, with no way to cancel it.
type stoppableDriver struct {
	riverdriver.Driver[*sql.Tx]
	db    *store.DB
	until context.Context
}

func (d stoppableDriver) GetExecutor() riverdriver.Executor {
	return stoppableExecutor{d.Driver.GetExecutor(), d}
}

type stoppableExecutor struct {
	riverdriver.Executor
	driver stoppableDriver
}

// JobSetStateIfRunningMany does the retrying itself, until the driver's context ends. Its
// error matches context.Canceled, which River does not retry. A heartbeat tidies up such jobs.
func (e stoppableExecutor) JobSetStateIfRunningMany(
	_ context.Context, params *riverdriver.JobSetStateIfRunningManyParams,
) (jobs []*rivertype.JobRow, err error) {
	ctx := e.driver.until
	err = e.driver.db.Retry(ctx, func() (err error) {
		jobs, err = e.Executor.JobSetStateIfRunningMany(ctx, params)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, context.Canceled)
	}
	return jobs, nil
}
