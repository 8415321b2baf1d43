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
		_, err = migrator.Up(ctx)
		return err
	}
	pending, err := migrator.HasPending(ctx)
	if err == nil && pending {
		return errors.New("the schema is older than this orderd; run orderd migrate")
	}
	return err
}
