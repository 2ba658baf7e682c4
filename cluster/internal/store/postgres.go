package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"golang.org/x/time/rate"
)

const postgresConnections = 6

// A worker that freezes in a transaction must not keep its locks. And the tables
// grow faster than their statistics, so a plan made while they were small is
// kept from doing anything but look rows up by their index.
const postgresSettings = `SET idle_in_transaction_session_timeout = '10s'; SET jit = off;
	SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off`

var postgresDialect = strings.NewReplacer("instr(", "strpos(", "now_ms()", "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)")

// strayAt matches a URL in which part of a password would be taken for the host
// or the database, and so be quoted in errors.
var strayAt = regexp.MustCompile(`://[^/?#@]*(@[^?]*|[/#][^?]*|\?[^=]*)@`)

func connectPostgres(ctx context.Context, dsn string) (pool *sql.DB, name string, err error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil || strayAt.MatchString(dsn) { // err would quote the URL
		return nil, "", errors.New("the database's URL is not postgres://USER:PASSWORD@HOST:PORT/NAME?OPTIONS: " +
			"check the options and the files they name, and percent-encode any of @/?#% in the password")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	attempts := rate.NewLimiter(10, postgresConnections) // River goes on polling during an outage
	pool = stdlib.OpenDB(*config,
		stdlib.OptionBeforeConnect(func(ctx context.Context, _ *pgx.ConnConfig) error {
			return Sleep(ctx, attempts.Reserve().Delay(), nil)
		}),
		stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout)
			defer cancel()
			_, err := conn.Exec(ctx, postgresSettings)
			return err
		}))
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	pool.SetConnMaxIdleTime(usualAllowance / 2) // when one has proved silent, the idle ones are gone too
	first, err := pool.Conn(ctx)
	if err == nil {
		err = first.Close()
	}
	if err != nil { // a mistyped address is not worth waiting for
		return nil, "", errors.Join(err, pool.Close())
	}
	return pool, fmt.Sprintf("database %s on %s", cmp.Or(config.Database, config.User), config.Host), nil
}

// usePostgres leaves the settings of a user's connections as they are, outside our transactions.
func (db *DB) usePostgres(ctx context.Context) error {
	db.timed = withDeadlines(db.pool)
	db.pool, db.Driver, db.dialect = db.timed, riverdatabasesql.New(db.timed), postgresDialect
	var seqscan string
	err := db.pool.QueryRowContext(allowing(ctx, time.Minute), `SHOW enable_seqscan`).Scan(&seqscan)
	if seqscan != "off" {
		db.settings = strings.ReplaceAll(postgresSettings, "SET ", "SET LOCAL ")
	}
	return err
}

// outageCodes start the SQLSTATEs of a lost connection, a deadlock, too many
// connections, a restart, and a transaction left idle.
var outageCodes = []string{"08", "40", "53300", "57P", "25P03"}

// refusals are the SQLSTATEs that a setting causes for good, but a failover or a lock only briefly.
var refusals = map[string]string{
	"25006": "the database is read-only; use the primary server, and a role that may write",
	"57014": "raise statement_timeout, as with statement_timeout=0 in the database's URL",
	"55P03": "raise lock_timeout, as with lock_timeout=0 in the database's URL",
}

// sqlState returns the code of an error that the server sent, or else "".
func sqlState(err error) string {
	var answer interface{ SQLState() string }
	if errors.As(err, &answer) {
		return answer.SQLState()
	}
	return ""
}

func isRefusal(err error) bool { return refusals[sqlState(err)] != "" }

func isOutage(err error) bool {
	if state := sqlState(err); state != "" {
		return slices.ContainsFunc(outageCodes, func(code string) bool { return strings.HasPrefix(state, code) })
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	closed := []error{io.EOF, io.ErrUnexpectedEOF, pgconn.ErrConnClosed, driver.ErrBadConn, sql.ErrConnDone}
	return network || connecting || pgconn.SafeToRetry(err) || slices.ContainsFunc(closed, func(e error) bool { return errors.Is(err, e) })
}
