package db

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"
	"gorm.io/gorm"

	schema "orderd/sql"
)

var (
	errNoSchema    = errors.New("there is no database of orderd's here; check the setting, or make one with orderd migrate")
	errOlderSchema = errors.New("the schema is older than this orderd; stop every instance, and run orderd migrate")
	errNewerSchema = errors.New("a newer orderd has migrated this database; run that release, or restore a backup from before it")
)

// migrationFiles are the paths of the migrations for a database's engine.
func migrationFiles(db *gorm.DB) []string {
	files, _ := fs.Glob(schema.Migrations, db.Name()+"/*.sql") // They are compiled in.
	return files
}

// checkVersion says how a schema differs from the one that this binary's migrations make.
func checkVersion(db *gorm.DB, version int64) error {
	latest, _ := goose.NumericComponent(slices.Max(migrationFiles(db)))
	switch {
	case version == 0:
		return errNoSchema
	case version < latest:
		return errOlderSchema
	case version > latest:
		return errNewerSchema
	default:
		return nil
	}
}

// needsMigration refuses a database that this binary must not use, or that it would have to migrate
// against the caller's will. It writes nothing.
func needsMigration(db *gorm.DB, mayMigrate bool) (bool, error) {
	version, err := ownVersion(db)
	if err != nil {
		return false, err
	}
	err = checkVersion(db, version)
	if mayMigrate && (errors.Is(err, errNoSchema) || errors.Is(err, errOlderSchema)) {
		return true, nil
	}
	return false, err
}

// migrate goes on if a migration failed because another process had just applied it. SQLite has no
// named lock to take turns under, and rolls the loser back.
func migrate(ctx context.Context, db *gorm.DB, dialect goose.Dialect) error {
	files, err := fs.Sub(schema.Migrations, db.Name())
	if err != nil {
		return err
	}
	store, err := database.NewStore(dialect, goose.DefaultTablename)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectCustom, connsOf(db), files,
		goose.WithStore(versionStore{store, db}), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	for {
		_, failure := provider.Up(ctx)
		partial, ok := errors.AsType[*goose.PartialError](failure)
		if !ok {
			return failure
		}
		reached, err := provider.GetDBVersion(ctx)
		if err != nil || reached < partial.Failed.Source.Version {
			return failure
		}
	}
}

// versionStore finds goose's table in the list of tables. Goose's own query misses it on Vitess,
// where a keyspace's database usually has another name.
type versionStore struct {
	database.Store
	db *gorm.DB
}

func (s versionStore) TableExists(ctx context.Context, conn database.DBTxConn) (bool, error) {
	q := s.db.WithContext(ctx)
	q.Statement.ConnPool = conn.(gorm.ConnPool) // Goose may be holding the pool's only connection.
	tables, err := listTables(q)
	return slices.Contains(tables, s.Tablename()), err
}

// storedVersion is the number of the last migration that the database has had.
func storedVersion(db *gorm.DB) (version int64, err error) {
	err = db.Table(goose.DefaultTablename).Select("COALESCE(MAX(version_id), 0)").Scan(&version).Error
	if err != nil {
		return 0, fmt.Errorf("read the schema's version: %w", err)
	}
	return version, nil
}
