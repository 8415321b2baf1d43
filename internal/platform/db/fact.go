package db

import (
	"context"
	"crypto/rand"
	"fmt"

	"gorm.io/gorm/clause"
)

// fact is something that holds for the whole database, and so for every instance.
type fact struct{ Name, Value string }

// loadIdentity reads ID and Secret. The first instance to miss them makes them for all.
func (d *DB) loadIdentity(ctx context.Context) (err error) {
	if d.ID, err = d.EnsureFact(ctx, "id", rand.Text()); err != nil {
		return err
	}
	d.Secret, err = d.EnsureFact(ctx, "secret", rand.Text())
	return err
}

// EnsureFact sets a name unless it has a value, and returns the value that holds.
func (d *DB) EnsureFact(ctx context.Context, name, proposed string) (string, error) {
	value, err := d.readFact(ctx, name)
	if err != nil || value != "" {
		return value, err
	}
	if err := d.insertFact(ctx, fact{name, proposed}, "name"); err != nil {
		return "", err
	}
	return d.readFact(ctx, name)
}

// SetFact gives a name a value. It writes only if that is new, so a start needs no writable server.
func (d *DB) SetFact(ctx context.Context, name, value string) error {
	stored, err := d.readFact(ctx, name)
	if err != nil || stored == value {
		return err
	}
	return d.insertFact(ctx, fact{name, value}, "value")
}

// insertFact overwrites one column if the name is taken. Overwriting the name changes nothing.
func (d *DB) insertFact(ctx context.Context, f fact, overwrite string) error {
	conflict := clause.OnConflict{Columns: []clause.Column{{Name: "name"}}, DoUpdates: clause.AssignmentColumns([]string{overwrite})}
	if err := d.write.WithContext(ctx).Clauses(conflict).Create(f).Error; err != nil {
		return fmt.Errorf("set the database's %s: %w", f.Name, err)
	}
	return nil
}

// readFact returns "" for a name that has no value.
func (d *DB) readFact(ctx context.Context, name string) (string, error) {
	var f fact
	if err := d.Read(ctx).Where("name = ?", name).Find(&f).Error; err != nil {
		return "", fmt.Errorf("read the database's %s: %w", name, err)
	}
	return f.Value, nil
}
