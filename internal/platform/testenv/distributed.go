package testenv

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"
)

// These make a migrated MySQL database behave in some ways as a distributed engine does.

// highestID is far more than the rows that a run of the tests inserts.
const highestID = 1_000_000

// ReverseIDs gives every new row a lower id than all that came before it, or skips the test. That is the
// worst that can come of servers which each hand out ids from a range of their own.
func ReverseIDs(t testing.TB, q *gorm.DB) {
	t.Helper()
	needMySQL(t)
	var tables []string
	err := q.Raw("SELECT table_name FROM information_schema.columns WHERE table_schema = DATABASE() AND extra = 'auto_increment'").
		Scan(&tables).Error
	require.NoError(t, err)
	require.NotEmpty(t, tables)

	// UUID_SHORT is a counter that takes no lock, so transactions overlap as they did.
	var start uint64
	var database string
	require.NoError(t, q.Raw("SELECT UUID_SHORT(), DATABASE()").Row().Scan(&start, &database))
	for _, table := range tables {
		const trigger = "CREATE TRIGGER reverse_%[1]s BEFORE INSERT ON %[1]s FOR EACH ROW SET NEW.id = %d - (UUID_SHORT() - %d)"
		execDirectly(t, database, fmt.Sprintf(trigger, table, highestID, start)) // Vitess refuses CREATE TRIGGER.
	}
}

// DropChecks removes every CHECK constraint, or skips the test.
func DropChecks(t testing.TB, q *gorm.DB) {
	t.Helper()
	needMySQL(t)
	var statements []string
	err := q.Raw(`SELECT CONCAT('ALTER TABLE ', table_name, ' DROP CONSTRAINT ', constraint_name) FROM information_schema.table_constraints
		WHERE table_schema = DATABASE() AND constraint_type = 'CHECK'`).Scan(&statements).Error
	require.NoError(t, err)
	require.NotEmpty(t, statements)
	for _, statement := range statements {
		require.NoError(t, q.Exec(statement).Error)
	}
}
