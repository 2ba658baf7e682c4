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

var postgresDialect = strings.NewReplacer("now_ms()", "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)")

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
			_, err := conn.Exec(ctx, postgresSettings)
			return err
		}))
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	if err := pool.PingContext(ctx); err != nil { // a mistyped address is not worth waiting for
		return nil, "", errors.Join(err, pool.Close())
	}
	return pool, fmt.Sprintf("database %s on %s", cmp.Or(config.Database, config.User), config.Host), nil
}

// usePostgres leaves the settings of a user's connections as they are, outside our transactions.
func (db *DB) usePostgres(ctx context.Context) error {
	db.Driver, db.dialect = riverdatabasesql.New(db.pool), postgresDialect
	var seqscan string
	err := db.pool.QueryRowContext(ctx, `SHOW enable_seqscan`).Scan(&seqscan)
	if seqscan != "off" {
		db.settings = strings.ReplaceAll(postgresSettings, "SET ", "SET LOCAL ")
	}
	return err
}

// outageCodes start the SQLSTATEs of a lost connection, a deadlock, too many
// connections, a restart, a transaction left idle, and a standby not yet promoted.
var outageCodes = []string{"08", "40", "53300", "57", "25P03", "25006"}

func isOutage(err error) bool {
	var answer interface{ SQLState() string }
	if errors.As(err, &answer) {
		return slices.ContainsFunc(outageCodes, func(code string) bool { return strings.HasPrefix(answer.SQLState(), code) })
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	closed := []error{io.EOF, io.ErrUnexpectedEOF, pgconn.ErrConnClosed, driver.ErrBadConn, sql.ErrConnDone}
	return network || connecting || pgconn.SafeToRetry(err) || slices.ContainsFunc(closed, func(e error) bool { return errors.Is(err, e) })
}
