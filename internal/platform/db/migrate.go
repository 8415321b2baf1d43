package db

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"

	"github.com/pressly/goose/v3"

	schema "orderd/sql"
)

func migrate(ctx context.Context, conns *sql.DB, dialect goose.Dialect, folder string, apply bool) error {
	files, err := fs.Sub(schema.Migrations, folder)
	if err != nil {
		return err
	}
	migrator, err := goose.NewProvider(dialect, conns, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	if apply {
		return migrateUp(ctx, migrator)
	}
	pending, err := migrator.HasPending(ctx)
	if err == nil && pending {
		return errors.New("the schema is older than this orderd; run orderd migrate")
	}
	return err
}

// migrateUp goes on if a migration failed because another process had just applied it. SQLite has no
// named lock to take turns under, and rolls the loser back.
func migrateUp(ctx context.Context, migrator *goose.Provider) error {
	for {
		_, failure := migrator.Up(ctx)
		partial, ok := errors.AsType[*goose.PartialError](failure)
		if !ok {
			return failure
		}
		reached, err := migrator.GetDBVersion(ctx)
		if err != nil || reached < partial.Failed.Source.Version {
			return failure
		}
	}
}
