package db

import (
	"context"
	"crypto/rand"
	"fmt"

	"gorm.io/gorm/clause"
)

// metaRow is a fact about the whole database. It is set once, and never changes.
type metaRow struct{ Name, Value string }

func (metaRow) TableName() string { return "facts" }

// loadMeta reads ID and Secret. The first instance to miss them makes them for all.
func (d *DB) loadMeta(ctx context.Context) (err error) {
	if d.ID, err = d.ensureMeta(ctx, "id", rand.Text()); err != nil {
		return err
	}
	d.Secret, err = d.ensureMeta(ctx, "secret", rand.Text())
	return err
}

// ensureMeta sets a name unless it has a value, and returns the value that holds.
func (d *DB) ensureMeta(ctx context.Context, name, proposed string) (string, error) {
	value, err := d.readMeta(ctx, name)
	if err != nil {
		return "", err
	}
	if value != "" {
		return value, nil
	}
	keepFirst := clause.OnConflict{Columns: []clause.Column{{Name: "name"}}, DoUpdates: clause.AssignmentColumns([]string{"name"})}
	if err := d.write.WithContext(ctx).Clauses(keepFirst).Create(metaRow{name, proposed}).Error; err != nil {
		return "", fmt.Errorf("set the database's %s: %w", name, err)
	}
	return d.readMeta(ctx, name)
}

// readMeta returns "" for a name that has no value.
func (d *DB) readMeta(ctx context.Context, name string) (string, error) {
	var row metaRow
	if err := d.Read(ctx).Where("name = ?", name).Find(&row).Error; err != nil {
		return "", fmt.Errorf("read the database's %s: %w", name, err)
	}
	return row.Value, nil
}
