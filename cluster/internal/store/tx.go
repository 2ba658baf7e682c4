package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"net/url"
)

// A Tx runs statements. Like a bufio.Writer it keeps its first error, after which
// statements do nothing and queries give no rows. Write or Do then returns it.
//
// The SQL is PostgreSQL's, as far as SQLite shares it. A list or a map is passed as
// [JSON], and read with json_each_text, json_array_elements_text or
// jsonb_array_elements. now_ms() is the database's clock, in milliseconds.
//
// PostgreSQL's text takes neither NUL nor invalid UTF-8. So what a site sent is stored
// in a JSON document, or as [Escaped]. A crawl's keys are ASCII already.
type Tx struct {
	SQL *sql.Tx // for River; nil in Do

	ctx  context.Context
	db   *DB
	err  error
	conn executor
}

// An executor is a *sql.DB or a *sql.Tx.
type executor interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

// Fail ends the transaction with err, unless that is nil or it has failed already.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// Try calls f, unless the transaction has failed, and fails with its error.
func (tx *Tx) Try(f func(context.Context) error) {
	if tx.err == nil {
		tx.err = f(tx.ctx)
	}
}

// Exec runs a statement, and reports whether it changed any row.
func (tx *Tx) Exec(statement string, args ...any) bool {
	if tx.err != nil {
		return false
	}
	result, err := tx.conn.ExecContext(tx.ctx, tx.db.dialect.Replace(statement), args...)
	if tx.err = err; err != nil {
		return false
	}
	rows, _ := result.RowsAffected() // both databases tell
	return rows > 0
}

// A Query runs when its rows are asked for.
type Query struct {
	tx   *Tx
	text string
	args []any
}

// Query returns a statement that gives rows.
func (tx *Tx) Query(text string, args ...any) Query { return Query{tx, text, args} }

// Rows is for ranging over, and scans each row into dest. The loop must run no other statement.
func (q Query) Rows(dest ...any) func(yield func() bool) {
	return func(yield func() bool) {
		if q.tx.err != nil {
			return
		}
		rows, err := q.tx.conn.QueryContext(q.tx.ctx, q.tx.db.dialect.Replace(q.text), q.args...)
		if q.tx.Fail(err); err != nil {
			return
		}
		defer rows.Close()
		for rows.Next() {
			if q.tx.Fail(rows.Scan(dest...)); q.tx.err != nil || !yield() {
				return
			}
		}
		q.tx.Fail(rows.Err())
	}
}

// Row scans the query's one row into dest, and reports whether there was one.
func (q Query) Row(dest ...any) (found bool) {
	for range q.Rows(dest...) {
		found = true
	}
	return found
}

// Column returns the rows of a query that has one column.
func Column[T any](q Query) (values []T) {
	var value T
	for range q.Rows(&value) {
		values = append(values, value)
	}
	return values
}

// JSONColumn is Column for a column of JSON.
func JSONColumn[T any](q Query) (values []T) {
	var value T
	for range q.Rows(JSON(&value)) {
		values = append(values, value)
	}
	return values
}

// JSON passes *v as JSON text, or scans such text into it.
// NULL gives the zero value.
func JSON[T any](v *T) JSONValue[T] { return JSONValue[T]{v} }

// A JSONValue is an argument or a destination.
type JSONValue[T any] struct{ v *T }

// Value implements [driver.Valuer].
func (j JSONValue[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.v)
	if string(text) == "null" { // an empty list
		return "[]", nil
	}
	return string(text), err
}

// Scan implements [sql.Scanner].
func (j JSONValue[T]) Scan(src any) error {
	var text sql.Null[[]byte]
	*j.v = *new(T)
	if err := text.Scan(src); err != nil || !text.Valid {
		return err
	}
	return json.Unmarshal(text.V, j.v)
}

// Escaped passes any bytes as percent-encoded text, or scans such text into *s.
func Escaped(s *string) EscapedValue { return EscapedValue{s} }

// An EscapedValue is an argument or a destination.
type EscapedValue struct{ s *string }

// Value implements [driver.Valuer].
func (e EscapedValue) Value() (driver.Value, error) { return url.PathEscape(*e.s), nil }

// Scan implements [sql.Scanner].
func (e EscapedValue) Scan(src any) (err error) {
	var text sql.NullString
	if err = text.Scan(src); err == nil {
		*e.s, err = url.PathUnescape(text.String)
	}
	return err
}
