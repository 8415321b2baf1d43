package db

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"

	schema "orderd/sql"
)

// mark is a table of every version of orderd's schema, and of few others. Many programs have goose's.
const mark = "idempotent_record"

// beforeMark are the tables that the first migration leaves on MySQL if it is cut off before the mark.
var beforeMark = []string{"meta", "api_keys"}

// ownVersion is the version of orderd's schema, or 0 if it has yet to be made. It refuses a database in
// which another program has a table of the same name, since the migrations would take that table over.
func ownVersion(db *gorm.DB) (int64, error) {
	tables, err := listTables(db)
	if err != nil {
		return 0, err
	}
	own := ownTables(db)
	if slices.Contains(tables, goose.DefaultTablename) {
		version, err := storedVersion(db)
		if err != nil {
			return 0, err
		}
		// The list is read again, since an orderd that starts at the same moment may be migrating.
		if tables, err = listTables(db); err != nil {
			return 0, err
		}
		if slices.Contains(tables, mark) {
			return version, nil
		}
		if version > 0 {
			return 0, errTaken(goose.DefaultTablename)
		}
		own = slices.DeleteFunc(own, func(table string) bool { return slices.Contains(beforeMark, table) })
	}
	for _, table := range tables {
		if slices.Contains(own, strings.ToLower(table)) {
			return 0, errTaken(table)
		}
	}
	return 0, nil
}

func errTaken(table string) error {
	return fmt.Errorf("the table %s here is another program's; give orderd a database of its own", table)
}

func listTables(db *gorm.DB) (tables []string, err error) {
	query := "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
	if db.Name() == "mysql" {
		query = "SHOW TABLES"
	}
	err = db.Raw(query).Scan(&tables).Error
	return tables, err
}

var newTable = regexp.MustCompile(`(?:CREATE TABLE(?: IF NOT EXISTS)?|RENAME(?: TABLE \w+)? TO) (\w+)`)

// ownTables are all that any migration makes.
func ownTables(db *gorm.DB) (tables []string) {
	for _, file := range migrationFiles(db) {
		statements, _ := schema.Migrations.ReadFile(file) // It is compiled in.
		for _, match := range newTable.FindAllSubmatch(statements, -1) {
			tables = append(tables, string(match[1]))
		}
	}
	return tables
}
