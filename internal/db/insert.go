package db

import (
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
)

func insertRows[Row any](q *gorm.DB, rows []Row) error {
	for chunk := range slices.Chunk(rows, rowsPerStatement) {
		unused, err := unusedColumns(q, chunk)
		if err == nil {
			err = q.Omit(unused...).Create(&chunk).Error
		}
		if err != nil {
			return fmt.Errorf("insert %T: %w", chunk[0], err)
		}
	}
	return nil
}

// unusedColumns are those tagged `db:"sparse"`, whose default is Go's zero value, that no row sets.
// Leaving them out matters, because MySQL spends a fifth of a batch on parsing values.
func unusedColumns[Row any](q *gorm.DB, rows []Row) (columns []string, err error) {
	model, err := schemaOf[Row](q)
	if err != nil {
		return nil, err
	}
	all := reflect.ValueOf(rows)
	for _, field := range model.Fields {
		unused := field.Tag.Get("db") == "sparse"
		for i := 0; unused && i < len(rows); i++ {
			unused = all.Index(i).FieldByIndex(field.StructField.Index).IsZero()
		}
		if unused {
			columns = append(columns, field.DBName)
		}
	}
	return columns, nil
}
