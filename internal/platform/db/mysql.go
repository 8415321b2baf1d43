package db

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"
)

const (
	defaultPoolSize = 24
	sharedPoolSize  = 8
	dialTimeout     = 5 * time.Second
	// replyTimeout bounds a COMMIT, which no context can interrupt.
	replyTimeout = 15 * time.Second
	// MySQL drops a writer that has been silent for 10 s, which frees the locks of a frozen instance.
	writerSession = "SET SESSION wait_timeout = 10, innodb_lock_wait_timeout = %d"
	writerIdleMax = 5 * time.Second
)

func openMySQL(ctx context.Context, o Options) (pools, error) {
	config, err := mysql.ParseDSN(o.MySQL)
	if err != nil {
		return pools{}, errors.New("the MySQL DSN is not of the form user:password@tcp(host:3306)/database")
	}
	if config.DBName == "" {
		return pools{}, errors.New("the MySQL DSN names no database; end it with /orderd")
	}
	config.ParseTime, config.Loc, config.InterpolateParams = true, time.UTC, true
	config.ClientFoundRows, config.MultiStatements, config.RejectReadOnly = true, false, true
	config.Timeout = cmp.Or(config.Timeout, dialTimeout)
	config.Logger = &mysql.NopLogger{}
	if err := config.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return pools{}, err
	}
	if err := prepareMySQL(ctx, config, o.Migrate); err != nil {
		return pools{}, fmt.Errorf("MySQL at %s: %w", config.Addr, err)
	}

	writer := config.Clone()
	writer.ReadTimeout, writer.WriteTimeout = cmp.Or(writer.ReadTimeout, replyTimeout), cmp.Or(writer.WriteTimeout, replyTimeout)
	size := cmp.Or(o.PoolSize, defaultPoolSize)
	read, readErr := mysqlPool(config, size, time.Minute)
	write, writeErr := mysqlPool(writer, size, writerIdleMax, fmt.Sprintf(writerSession, 5))
	shared, sharedErr := mysqlPool(writer, sharedPoolSize, writerIdleMax, fmt.Sprintf(writerSession, 1))
	return pools{read: read, write: write, shared: shared, mysql: true}, errors.Join(readErr, writeErr, sharedErr)
}

func mysqlPool(config *mysql.Config, size int, idleMax time.Duration, setup ...string) (*gorm.DB, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conns := sql.OpenDB(sessionConnector{connector, append(setup,
		"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
		// Without strict mode a value that is too long would be cut, and two keys could become one.
		"SET SESSION autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'")})
	conns.SetMaxOpenConns(size)
	conns.SetMaxIdleConns(size)
	conns.SetConnMaxIdleTime(idleMax)
	return gorm.Open(gormmysql.New(gormmysql.Config{Conn: conns, SkipInitializeWithVersion: true}), gormConfig())
}

// sessionConnector sets up each connection once, which saves a round trip per transaction.
type sessionConnector struct {
	driver.Connector
	setup []string
}

func (c sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, statement := range c.setup {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, nil
}

// prepareMySQL migrates under a server-side lock, so that instances may start together.
func prepareMySQL(ctx context.Context, config *mysql.Config, apply bool) error {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	conns := sql.OpenDB(connector)
	defer conns.Close() // also frees the lock
	holder, err := conns.Conn(ctx)
	if err != nil {
		return err
	}
	defer holder.Close()
	var locked bool
	err = holder.QueryRowContext(ctx, "SELECT GET_LOCK(?, 600)", fmt.Sprintf("orderd-migrate-%.48s", config.DBName)).Scan(&locked)
	if err != nil {
		return err
	}
	if !locked {
		return errors.New("another instance has been migrating for ten minutes")
	}
	return migrate(ctx, conns, goose.DialectMySQL, "mysql", apply)
}
