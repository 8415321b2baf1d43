package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"
)

const (
	migrationPatience = 5 * time.Minute
	migrationPause    = 3 * time.Second
)

var errReadOnly = errors.New("MySQL is read-only")

// prepareMySQL refuses a server that orderd cannot work on, and sees to the schema.
func prepareMySQL(ctx context.Context, config *mysql.Config, apply bool) error {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	// While an ALTER TABLE waits for a table, every other query of that table waits behind it.
	conns := sql.OpenDB(sessionConnector{connector, []string{"SET SESSION lock_wait_timeout = 1"}, 2 * config.Timeout})
	defer conns.Close() // This also frees the lock.

	// A server that is read-only may be in the middle of a switchover, and commands that only read can use it.
	if err := checkWritable(ctx, conns); err != nil && !errors.Is(err, errReadOnly) {
		return err
	}
	if schemaIsCurrent(ctx, conns) {
		return nil
	}

	// Instances may start together, so they take turns under a lock on the server.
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
	return migrateInGaps(ctx, conns, apply)
}

// migrateInGaps tries again while a long transaction, such as a backup, has a table in use. The pauses
// let the running instances work. Every statement of a migration is safe to repeat.
func migrateInGaps(ctx context.Context, conns *sql.DB, apply bool) error {
	deadline := time.Now().Add(migrationPatience)
	for {
		err := migrate(ctx, conns, goose.DialectMySQL, "mysql", apply)
		if !isMySQL(err, mysqlLockWaitTimeout) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("a long transaction, such as a backup, keeps a table from being migrated: %w", err)
		}
		time.Sleep(migrationPause) // The next try notices if ctx has ended.
	}
}

// schemaIsCurrent is false after any error, which then comes again under the lock.
func schemaIsCurrent(ctx context.Context, conns *sql.DB) bool {
	// goose would create its table if that were missing, and that needs the lock.
	if _, err := conns.ExecContext(ctx, "SELECT 1 FROM "+goose.DefaultTablename+" LIMIT 1"); err != nil {
		return false
	}
	return migrate(ctx, conns, goose.DialectMySQL, "mysql", false) == nil
}

// checkWritable says why a server that answers would still refuse every write.
func checkWritable(ctx context.Context, conns *sql.DB) error {
	const query = `SELECT @@log_bin AND @@sql_log_bin AND @@binlog_format = 'STATEMENT', @@read_only OR @@innodb_read_only`
	var logsStatements, readOnly bool
	if err := conns.QueryRowContext(ctx, query).Scan(&logsStatements, &readOnly); err != nil {
		return err
	}
	if logsStatements {
		return errors.New("binlog_format is STATEMENT, with which MySQL refuses every write at READ COMMITTED; set it to ROW")
	}
	if readOnly {
		return errReadOnly
	}
	return nil
}
