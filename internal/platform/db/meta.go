package db

import (
	"context"
	"crypto/rand"
	"fmt"

	"gorm.io/gorm/clause"
)

// compactFormat is the format of stored data that the first release cannot read.
const compactFormat = "2"

// metaRow is a fact about the whole database. It is set once, and never changes.
type metaRow struct{ Name, Value string }

func (metaRow) TableName() string { return "meta" }

// loadMeta reads ID, Secret and Compact. The first instance to miss them makes them for all.
func (d *DB) loadMeta(ctx context.Context) error {
	id, err := d.readMeta(ctx, "id")
	if err != nil {
		return err
	}
	if id == "" {
		// The database is new, so no instance of the first release is using it.
		if err := d.SwitchToCompact(ctx); err != nil {
			return err
		}
	}
	if d.ID, err = d.ensureMeta(ctx, "id", rand.Text()); err != nil {
		return err
	}
	if d.Secret, err = d.ensureMeta(ctx, "secret", rand.Text()); err != nil {
		return err
	}
	format, err := d.readMeta(ctx, "format")
	d.Compact = format == compactFormat
	return err
}

// SwitchToCompact has every instance that starts from now on write the compact format. All of them read both.
func (d *DB) SwitchToCompact(ctx context.Context) error {
	_, err := d.ensureMeta(ctx, "format", compactFormat)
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
