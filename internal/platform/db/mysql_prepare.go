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

// prepareMySQL refuses a server that orderd cannot work on, sees to the schema, and returns its version.
func prepareMySQL(ctx context.Context, config *mysql.Config, o Options) (version int64, err error) {
	// While an ALTER TABLE waits for a table, every other query of that table waits behind it.
	db, err := connectMySQL(config, everySession, readsCommitted, "SET SESSION lock_wait_timeout = 1")
	if err != nil {
		return 0, err
	}
	conns, _ := db.DB()
	defer conns.Close() // This also frees the lock.

	// A server that is read-only may be in the middle of a switchover, and commands that only read can use it.
	if err := checkWritable(ctx, conns); err != nil && !errors.Is(err, errReadOnly) {
		return 0, err
	}
	m, err := newMigrator(db, goose.DialectMySQL)
	if err != nil {
		return 0, err
	}
	pending, err := m.pending(ctx, o.Migrate)
	if pending {
		err = migrateInTurn(ctx, conns, m, config.DBName)
	}
	return m.latest(), err
}

// migrateInTurn takes a lock on the server, since instances may start together.
func migrateInTurn(ctx context.Context, conns *sql.DB, m *migrator, database string) error {
	holder, err := conns.Conn(ctx)
	if err != nil {
		return err
	}
	defer holder.Close()
	var locked bool
	err = holder.QueryRowContext(ctx, "SELECT GET_LOCK(?, 600)", fmt.Sprintf("orderd-migrate-%.48s", database)).Scan(&locked)
	if err != nil {
		return err
	}
	if !locked {
		return errors.New("another instance has been migrating for ten minutes")
	}
	if pending, err := m.pending(ctx, true); !pending {
		return err // The instance whose turn it was has done the work, and may be a newer one.
	}
	return migrateInGaps(ctx, m)
}

// migrateInGaps tries again while a long transaction, such as a backup, has a table in use. The pauses
// let the running instances work. Every statement of a migration is safe to repeat.
func migrateInGaps(ctx context.Context, m *migrator) error {
	deadline := time.Now().Add(migrationPatience)
	for {
		err := m.up(ctx)
		if !isMySQL(err, mysqlLockWaitTimeout) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("a long transaction, such as a backup, keeps a table from being migrated: %w", err)
		}
		time.Sleep(migrationPause) // The next try notices if ctx has ended.
	}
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
