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
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"
)

const (
	defaultPoolSize = 24
	sharedPoolSize  = 8
	dialTimeout     = 5 * time.Second
	// replyTimeout bounds a COMMIT, which no context can interrupt.
	replyTimeout = 15 * time.Second
	// connectionLife is how orderd follows a switchover. The old primary goes on answering reads
	// without any error, so only a new connection finds out that the address leads elsewhere.
	connectionLife = 5 * time.Second
)

const (
	// Without strict mode a value that is too long would be cut, and two keys could become one.
	// lock_wait_timeout ends a wait for a table, such as behind a backup. MySQL's default is a year.
	// sql_safe_updates would refuse any update that MySQL chooses to make by a scan, as it does in a small table.
	everySession = "SET SESSION autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', lock_wait_timeout = 5, sql_safe_updates = 0"
	// MySQL drops a writer that has been silent for 10 s, which frees the locks of a frozen instance.
	writerSession = everySession + ", wait_timeout = 10, innodb_lock_wait_timeout = %d"

	// A reader's only transactions are snapshots. A writer sees what others commit, and locks no gaps.
	readsOneMoment = "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"
	readsCommitted = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"
)

func openMySQL(ctx context.Context, o Options) (pools, error) {
	config, err := mysqlConfig(o)
	if err != nil {
		return pools{}, err
	}
	if err := prepareMySQL(ctx, config, o.Migrate); err != nil {
		return pools{}, fmt.Errorf("MySQL at %s: %w", config.Addr, err)
	}

	writer := config.Clone()
	writer.ReadTimeout = cmp.Or(writer.ReadTimeout, replyTimeout)
	writer.WriteTimeout = cmp.Or(writer.WriteTimeout, replyTimeout)
	size := cmp.Or(o.PoolSize, defaultPoolSize)
	read, readErr := mysqlPool(config, size, everySession, readsOneMoment)
	write, writeErr := mysqlPool(writer, size, fmt.Sprintf(writerSession, 5), readsCommitted)
	shared, sharedErr := mysqlPool(writer, sharedPoolSize, fmt.Sprintf(writerSession, 1), readsCommitted)
	return pools{read: read, write: write, shared: shared}, errors.Join(readErr, writeErr, sharedErr)
}

func mysqlConfig(o Options) (*mysql.Config, error) {
	config, err := mysql.ParseDSN(o.MySQL)
	if err != nil {
		return nil, errors.New("the MySQL DSN is not of the form user:password@tcp(host:3306)/database")
	}
	if config.DBName == "" {
		return nil, errors.New("the MySQL DSN names no database; end it with /orderd")
	}
	config.ParseTime = true
	config.Loc = time.UTC
	config.InterpolateParams = true
	config.ClientFoundRows = true
	config.MultiStatements = false
	config.RejectReadOnly = true
	config.Timeout = cmp.Or(config.Timeout, dialTimeout)
	config.Logger = &mysql.NopLogger{}
	o.Certificates.addTo(config)
	return config, config.Apply(mysql.Charset("utf8mb4", ""))
}

func mysqlPool(config *mysql.Config, size int, setup ...string) (*gorm.DB, error) {
	config = config.Clone()
	config.DialFunc = make(slots, size).dial
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conns := sql.OpenDB(sessionConnector{connector, setup, 2 * config.Timeout})
	conns.SetMaxOpenConns(size)
	conns.SetMaxIdleConns(size)
	conns.SetConnMaxLifetime(connectionLife)
	return gorm.Open(gormmysql.New(gormmysql.Config{Conn: conns, SkipInitializeWithVersion: true}), gormConfig())
}

// sessionConnector sets up each connection once, which saves a round trip per transaction.
type sessionConnector struct {
	driver.Connector
	setup   []string
	timeout time.Duration
}

func (c sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	// The pool opens replacements without a deadline, and a server may accept and then never greet.
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoConnection, err)
	}
	for _, statement := range c.setup {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(fmt.Errorf("%w: %w", errNoConnection, err), conn.Close())
		}
	}
	return conn, nil
}
