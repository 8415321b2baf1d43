package db

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm/clause"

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

type metaRow struct{ Name, Value string }

func (metaRow) TableName() string { return "meta" }

// loadIdentity reads ID and Secret. The first instance to miss them makes them for all.
func (d *DB) loadIdentity(ctx context.Context) error {
	for name, value := range map[string]*string{"id": &d.ID, "secret": &d.Secret} {
		var row metaRow
		err := d.Read(ctx).Where("name = ?", name).Find(&row).Error
		if err == nil && row.Value == "" {
			keepFirst := clause.OnConflict{Columns: []clause.Column{{Name: "name"}}, DoUpdates: clause.AssignmentColumns([]string{"name"})}
			err = errors.Join(
				d.write.WithContext(ctx).Clauses(keepFirst).Create(metaRow{name, rand.Text()}).Error,
				d.Read(ctx).Where("name = ?", name).Take(&row).Error)
		}
		if err != nil {
			return fmt.Errorf("read the database's %s: %w", name, err)
		}
		*value = row.Value
	}
	return nil
}
