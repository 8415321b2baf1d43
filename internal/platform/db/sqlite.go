package db

import (
	"context"
	"errors"
	"fmt"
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
	// On macOS a plain fsync leaves a commit in the drive's cache. Other systems ignore fullfsync.
	// secure_delete overwrites what is deleted, so that erased data does not linger in the file's free space.
	sqlitePragmas = "?_pragma=secure_delete(ON)&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"
	sqliteReaders = 8
)

func openSQLite(ctx context.Context, o Options) (p pools, err error) {
	path := filepath.Join(o.Dir, FileName)
	if o.Migrate {
		if err := os.MkdirAll(o.Dir, 0o700); err != nil {
			return p, fmt.Errorf("create the data folder: %w", err)
		}
	} else if _, err := os.Stat(path); err != nil {
		return p, fmt.Errorf("there is no database at %s; set ORDERD_DATA or ORDERD_MYSQL, or run orderd migrate", path)
	}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("%s: %w", path, err), p.Close())
		}
	}()
	dsn := "file:" + url.PathEscape(path) + sqlitePragmas
	// Writers queue for one connection: with several, some would fail as busy.
	if p.write, err = sqlitePool(dsn+"&_txlock=immediate", 1); err != nil {
		return p, err
	}
	p.shared = p.write
	conns, _ := p.write.DB()
	if err := migrate(ctx, conns, goose.DialectSQLite3, "sqlite", o.Migrate); err != nil {
		return p, err
	}
	p.read, err = sqlitePool(dsn, sqliteReaders)
	return p, err
}

func sqlitePool(dsn string, size int) (*gorm.DB, error) {
	pool, err := gorm.Open(sqlite.Open(dsn), gormConfig())
	if err != nil {
		return nil, err
	}
	conns, err := pool.DB()
	if err != nil {
		return nil, err
	}
	conns.SetMaxOpenConns(size)
	conns.SetMaxIdleConns(size)
	return pool, nil
}

// Backup writes a consistent copy of the embedded database to a new file, while writers carry on.
// The file appears whole or not at all.
func (d *DB) Backup(ctx context.Context, path string) error {
	if d.mysql {
		return errors.New("backup is for the embedded database; on MySQL use mysqldump --single-transaction")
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
