package main

// A step is one call to the database or to Redis. The service prints each, and can kill itself after any.
// It sees them from inside the driver and the Redis client, so the code under test has no part in this.

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"

	_ "github.com/glebarez/go-sqlite"
	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
)

var (
	serving atomic.Bool
	drivers = map[string]string{"mysql": "mysql", "postgres": "pgx", "sqlite": "sqlite"}
	tables  = regexp.MustCompile("bookings|idempotent_record")
)

func done(step string) {
	if !serving.Load() {
		return
	}
	fmt.Println(step)
	if step == *dieAfter {
		self, err := os.FindProcess(os.Getpid())
		check(err)
		check(self.Kill()) // This is SIGKILL.
		select {}
	}
}

type steppedConnector struct{}

func (steppedConnector) Driver() driver.Driver {
	unused, err := sql.Open(drivers[*dialect], *dsn)
	check(err)
	defer unused.Close()
	return unused.Driver()
}

func (c steppedConnector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.Driver().Open(*dsn)
	return steppedConn{conn}, err
}

type steppedConn struct{ driver.Conn }

func (c steppedConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	defer done("BEGIN")
	tx, err := c.Conn.(driver.ConnBeginTx).BeginTx(ctx, options)
	return steppedTx{tx}, err
}

func (c steppedConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	defer done(strings.Fields(query)[0] + " " + tables.FindString(query))
	return c.Conn.(driver.ExecerContext).ExecContext(ctx, query, args)
}

func (c steppedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	defer done("SELECT")
	return c.Conn.(driver.QueryerContext).QueryContext(ctx, query, args)
}

type steppedTx struct{ driver.Tx }

func (t steppedTx) Commit() error {
	defer done("COMMIT")
	return t.Tx.Commit()
}

type steppedRedis struct{}

func (steppedRedis) DialHook(next redis.DialHook) redis.DialHook { return next }

func (steppedRedis) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		defer doneInRedis(command)
		return next(ctx, command)
	}
}

func (steppedRedis) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		defer doneInRedis(commands...)
		return next(ctx, commands)
	}
}

func doneInRedis(commands ...redis.Cmder) {
	for _, command := range commands {
		switch name := command.Name(); {
		case name == "hello" || name == "client" || name == "auth": // These set up a connection.
		case name == "get" || strings.Contains(command.String(), " doing "):
			done("look in Redis")
		default:
			done("write to Redis")
		}
	}
}
