package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"time"
)

// A connection can go silent without being closed, so each statement on a server has a deadline.
// A statement that is merely slow passes in the end, since Retry doubles the time at each miss.
const (
	usualAllowance = 5 * time.Second
	bulkAllowance  = 10 * time.Minute
)

// errNoAnswer marks a statement that missed its deadline.
var errNoAnswer = errors.New("no answer from the database")

type allowanceKey struct{}

// Bulk returns a context for statements that go through a whole crawl or table, and so may be slow.
func Bulk(ctx context.Context) context.Context { return allowing(ctx, bulkAllowance) }

func allowing(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(ctx, allowanceKey{}, d)
}

// allowance returns how long a statement may take. One of River's that has a deadline keeps that.
func allowance(ctx context.Context) time.Duration {
	if d, ok := ctx.Value(allowanceKey{}).(time.Duration); ok {
		return d
	}
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return usualAllowance
}

// A timedCall is a statement or a transaction that is cancelled if one of its steps takes too long.
type timedCall struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	limit  time.Duration
}

func newTimedCall(ctx context.Context) timedCall {
	call := timedCall{limit: allowance(ctx)}
	call.ctx, call.cancel = context.WithCancelCause(ctx)
	return call
}

// start begins a step, which lasts until the timer is stopped.
func (c timedCall) start() *time.Timer {
	return time.AfterFunc(c.limit, func() { c.cancel(errNoAnswer) })
}

// explain returns err, or errNoAnswer if that is what caused it.
func (c timedCall) explain(err error) error {
	if err != nil && errors.Is(context.Cause(c.ctx), errNoAnswer) {
		return fmt.Errorf("%w in %v", errNoAnswer, c.limit)
	}
	return err
}

// withDeadlines returns a pool that passes each statement on to another, with a deadline.
// It is a database/sql driver, since River takes nothing but a pool. It holds no connection itself.
func withDeadlines(pool *sql.DB) *sql.DB { return sql.OpenDB(timedConnector{pool}) }

type timedConnector struct{ pool *sql.DB }

func (c timedConnector) Driver() driver.Driver { return c.pool.Driver() }

func (c timedConnector) Connect(context.Context) (driver.Conn, error) {
	return &timedConn{pool: c.pool, target: c.pool}, nil
}

// A timedConn is a driver.Conn, and the driver.Tx that is open on it.
type timedConn struct {
	pool   *sql.DB
	target executor // pool or tx
	tx     *sql.Tx
	txCall timedCall
}

func (*timedConn) Prepare(string) (driver.Stmt, error)      { return nil, errors.ErrUnsupported }
func (*timedConn) Begin() (driver.Tx, error)                { return nil, errors.ErrUnsupported }
func (*timedConn) Close() error                             { return nil }
func (*timedConn) CheckNamedValue(*driver.NamedValue) error { return nil } // the pool converts them

func (c *timedConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	call := newTimedCall(ctx)
	defer call.start().Stop()
	tx, err := c.pool.BeginTx(call.ctx, &sql.TxOptions{Isolation: sql.IsolationLevel(options.Isolation), ReadOnly: options.ReadOnly})
	if err != nil {
		call.cancel(nil)
		return nil, call.explain(err)
	}
	c.target, c.tx, c.txCall = tx, tx, call
	return c, nil
}

func (c *timedConn) Commit() error   { return c.endTx(c.tx.Commit) }
func (c *timedConn) Rollback() error { return c.endTx(c.tx.Rollback) }

func (c *timedConn) endTx(end func() error) error {
	c.target = c.pool
	defer c.txCall.cancel(nil)
	defer c.txCall.start().Stop()
	return c.txCall.explain(end())
}

func (c *timedConn) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	call := newTimedCall(ctx)
	defer call.cancel(nil)
	defer call.start().Stop()
	result, err := c.target.ExecContext(call.ctx, statement, valuesOf(args)...)
	return result, call.explain(err)
}

func (c *timedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (_ driver.Rows, err error) {
	r := &timedRows{call: newTimedCall(ctx)}
	r.timer = r.call.start()
	if r.rows, err = c.target.QueryContext(r.call.ctx, query, valuesOf(args)...); err != nil { //nolint:rowserrcheck // Next does
		return nil, r.end(err)
	}
	return r, nil
}

func valuesOf(args []driver.NamedValue) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	return values
}

// timedRows are a query's answer, all of which must come within its deadline.
type timedRows struct {
	call  timedCall
	timer *time.Timer
	rows  *sql.Rows
}

func (r *timedRows) Columns() []string {
	names, _ := r.rows.Columns() // if the rows have failed, Next says so
	return names
}

func (r *timedRows) Next(row []driver.Value) error {
	if !r.rows.Next() {
		if err := r.rows.Err(); err != nil {
			return r.call.explain(err)
		}
		return io.EOF
	}
	values, targets := make([]any, len(row)), make([]any, len(row))
	for i := range values {
		targets[i] = &values[i]
	}
	err := r.rows.Scan(targets...)
	for i, value := range values {
		row[i] = value
	}
	return r.call.explain(err)
}

func (r *timedRows) Close() error { return r.end(r.rows.Close()) }

func (r *timedRows) end(err error) error {
	r.timer.Stop()
	r.call.cancel(nil)
	return r.call.explain(err)
}
