package db

import (
	"slices"

	"gorm.io/gorm"
)

// Use adds a GORM plugin to every pool. It must be called before the DB is shared.
func (d *DB) Use(plugin gorm.Plugin) error {
	for _, pool := range slices.Compact([]*gorm.DB{d.read, d.write, d.batch}) {
		if err := pool.Use(plugin); err != nil {
			return err
		}
	}
	return nil
}
