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

// migrator knows the migrations, and the database that they are for.
type migrator struct {
	db    *gorm.DB
	goose *goose.Provider
}

func newMigrator(db *gorm.DB, dialect goose.Dialect) (*migrator, error) {
	conns, err := db.DB()
	if err != nil {
		return nil, err
	}
	files, err := fs.Sub(schema.Migrations, db.Name())
	if err != nil {
		return nil, err
	}
	store, err := database.NewStore(dialect, goose.DefaultTablename)
	if err != nil {
		return nil, err
	}
	provider, err := goose.NewProvider(goose.DialectCustom, conns, files,
		goose.WithStore(versionStore{store, db}), goose.WithDisableGlobalRegistry(true))
	return &migrator{db: db, goose: provider}, err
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

// latest is the number of the last migration that this binary has.
func (m *migrator) latest() int64 {
	sources := m.goose.ListSources()
	return sources[len(sources)-1].Version
}

// pending reports whether there are migrations to apply. It refuses a database that this binary must
// not use, or that it would have to migrate against the caller's will. It writes nothing.
func (m *migrator) pending(ctx context.Context, mayMigrate bool) (bool, error) {
	version, err := ownVersion(m.db.WithContext(ctx))
	switch {
	case err != nil:
		return false, err
	case version > m.latest():
		return false, errNewerSchema
	case version == m.latest():
		return false, nil
	case mayMigrate:
		return true, nil
	case version == 0:
		return false, errNoSchema
	default:
		return false, errOlderSchema
	}
}

// up goes on if a migration failed because another process had just applied it. SQLite has no
// named lock to take turns under, and rolls the loser back.
func (m *migrator) up(ctx context.Context) error {
	for {
		_, failure := m.goose.Up(ctx)
		partial, ok := errors.AsType[*goose.PartialError](failure)
		if !ok {
			return failure
		}
		reached, err := m.goose.GetDBVersion(ctx)
		if err != nil || reached < partial.Failed.Source.Version {
			return failure
		}
	}
}

// storedVersion is the number of the last migration that the database has had.
func storedVersion(db *gorm.DB) (version int64, err error) {
	err = db.Table(goose.DefaultTablename).Select("COALESCE(MAX(version_id), 0)").Scan(&version).Error
	if err != nil {
		return 0, fmt.Errorf("read the schema's version: %w", err)
	}
	return version, nil
}
