package worker

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// A driver is River's own, but for two calls.
type driver struct {
	riverdriver.Driver[*sql.Tx]
	patiently func(try func() error) error
}

func (d driver) GetExecutor() riverdriver.Executor {
	return executor{d.Driver.GetExecutor(), d.patiently}
}

type executor struct {
	riverdriver.Executor
	patiently func(try func() error) error
}

// JobGetAvailable backs off during an outage, and ends the worker on any other
// error. River would only log it, and try again at every poll.
func (e executor) JobGetAvailable(ctx context.Context, params *riverdriver.JobGetAvailableParams) (jobs *riverdriver.JobGetAvailableResult, err error) {
	err = e.patiently(func() (err error) {
		jobs, err = e.Executor.JobGetAvailable(ctx, params)
		return err
	})
	return jobs, err
}

// JobSetStateIfRunningMany does nothing, as a job that has returned is either
// deleted or to be rescued. On SQLite, River would spend two statements on each.
func (executor) JobSetStateIfRunningMany(context.Context, *riverdriver.JobSetStateIfRunningManyParams) ([]*rivertype.JobRow, error) {
	return nil, nil
}
