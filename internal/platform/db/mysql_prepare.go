package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
)

const (
	migrationPatience = 5 * time.Minute
	migrationPause    = 3 * time.Second
)

var errReadOnly = errors.New("MySQL is read-only")

// prepareMySQL refuses a server that orderd cannot work on, and sees to the schema.
func prepareMySQL(ctx context.Context, config *mysql.Config, mayMigrate bool) error {
	// While an ALTER TABLE waits for a table, every other query of that table waits behind it.
	db, err := mysqlPool(config, defaultPoolSize, everySession, readsCommitted, "SET SESSION lock_wait_timeout = 1")
	if err != nil {
		return err
	}
	defer connsOf(db).Close() // This also frees the lock.

	// A server that is read-only may be in the middle of a switchover, and commands that only read can use it.
	if err := checkWritable(ctx, connsOf(db)); err != nil && !errors.Is(err, errReadOnly) {
		return err
	}
	if pending, err := needsMigration(db.WithContext(ctx), mayMigrate); !pending {
		return err
	}
	return migrateInTurn(ctx, db, config.DBName)
}

// migrateInTurn takes a lock on the server, since instances may start together.
func migrateInTurn(ctx context.Context, db *gorm.DB, database string) error {
	holder, err := connsOf(db).Conn(ctx)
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
	if pending, err := needsMigration(db.WithContext(ctx), true); !pending {
		return err // The instance whose turn it was has done the work, and may be a newer one.
	}
	return migrateInGaps(ctx, db)
}

// migrateInGaps tries again while a long transaction, such as a backup, has a table in use. The pauses
// let the running instances work. Every statement of a migration is safe to repeat.
func migrateInGaps(ctx context.Context, db *gorm.DB) error {
	deadline := time.Now().Add(migrationPatience)
	for {
		err := migrate(ctx, db, goose.DialectMySQL)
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
