package db

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/glebarez/sqlite"
	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
)

// FileName is the embedded database's name inside the data folder.
const FileName = "orderd.db"

const (
	sqliteBusyMillis = "5000"
	// On macOS a plain fsync leaves a commit in the drive's cache. Other systems ignore fullfsync.
	// secure_delete overwrites what is deleted, so that erased data does not linger in the file's free space.
	sqlitePragmas = "&_pragma=secure_delete(ON)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"
	sqliteWriter  = sqlitePragmas + "&_txlock=immediate"
	sqliteReaders = 8
)

func openSQLite(ctx context.Context, o Options) (p pools, err error) {
	path := filepath.Join(o.Dir, FileName)
	if o.Migrate {
		if err := createFile(path); err != nil {
			return p, err
		}
	} else if _, err := os.Stat(path); err != nil {
		return p, fmt.Errorf("there is no database at %s; set ORDERD_DATA or ORDERD_MYSQL, or run orderd migrate", path)
	}
	if err := prepareSQLite(ctx, path, o.Migrate); err != nil {
		return p, fmt.Errorf("%s: %w", path, err)
	}

	// Writers queue for one connection: with several, some would fail as busy.
	if p.write, err = sqlitePool(path, sqliteWriter, 1); err != nil {
		return p, fmt.Errorf("%s: %w", path, err)
	}
	p.shared = p.write
	if p.read, err = sqlitePool(path, sqlitePragmas, sqliteReaders); err != nil {
		return p, errors.Join(fmt.Errorf("%s: %w", path, err), connsOf(p.write).Close())
	}
	return p, nil
}

// prepareSQLite refuses a file that orderd must not use, and sees to the schema.
func prepareSQLite(ctx context.Context, path string, mayMigrate bool) error {
	// The first look is without the pragmas, which would change a file that is not orderd's.
	look, err := sqlitePool(path, "", 1)
	if err != nil {
		return err
	}
	pending, err := needsMigration(look.WithContext(ctx), mayMigrate)
	if err := errors.Join(err, connsOf(look).Close()); err != nil {
		return err
	}
	if err := makePrivate(path); err != nil || !pending {
		return err
	}
	writer, err := sqlitePool(path, sqliteWriter, 1)
	if err != nil {
		return err
	}
	defer connsOf(writer).Close()
	return migrate(ctx, writer, goose.DialectSQLite3)
}

// createFile makes an empty database unless there is one. SQLite's own would be readable by every user.
func createFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("create the data folder: %w", err)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// makePrivate is for a database that was copied here. Files that belong to another user are theirs to guard.
func makePrivate(path string) error {
	for _, file := range []string{path, path + "-wal", path + "-shm"} {
		err := os.Chmod(file, 0o600)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func sqlitePool(path, pragmas string, size int) (*gorm.DB, error) {
	dsn := "file:" + url.PathEscape(path) + "?_pragma=busy_timeout(" + sqliteBusyMillis + ")" + pragmas
	pool, err := gorm.Open(sqlite.Open(dsn), gormConfig())
	if err != nil {
		return nil, err
	}
	connsOf(pool).SetMaxOpenConns(size)
	connsOf(pool).SetMaxIdleConns(size)
	return pool, nil
}

// ScrubLog empties SQLite's write-ahead log, which keeps earlier versions of rows that have been erased.
// It fails while a long read, such as a backup, still needs them.
func (d *DB) ScrubLog(ctx context.Context) error {
	if !d.Embedded() {
		return nil
	}
	return d.write.WithContext(ctx).Connection(func(conn *gorm.DB) error {
		conn = conn.Session(&gorm.Session{})
		// Writers wait while this waits for readers, so it gives up sooner than they do.
		if err := conn.Exec("PRAGMA busy_timeout = 250").Error; err != nil {
			return err
		}
		defer conn.WithContext(context.WithoutCancel(ctx)).Exec("PRAGMA busy_timeout = " + sqliteBusyMillis)

		var result struct{ Busy bool }
		if err := conn.Raw("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&result).Error; err != nil {
			return err
		}
		if result.Busy {
			return errors.New("a long read still needs the write-ahead log")
		}
		return nil
	})
}

// Backup writes a consistent copy of the embedded database to a new file, while writers carry on.
// The file appears whole or not at all.
func (d *DB) Backup(ctx context.Context, path string) error {
	if !d.Embedded() {
		return errors.New("backup is for the embedded database; on MySQL use mysqldump, as docs/operating.md shows")
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".orderd-backup-*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	err = d.Read(ctx).Exec("VACUUM INTO ?", partial.Name()).Error
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
