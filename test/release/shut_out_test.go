package release

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// releasedStatements are what 27815bb and 67fa70d run, with values in place of the placeholders. Each reads
// the database's id before it serves or runs a command, and inserts an event in the transaction of its change.
var releasedStatements = []struct{ purpose, text, renamed string }{
	{"start", "SELECT * FROM `meta` WHERE name = 'id'", "meta"},
	{"commit an event", "INSERT INTO `events` (`type`,`order_no`,`order_version`,`actor`,`data`,`created_at`) " +
		"VALUES ('order.created','A-1',1,'key:admin','{}','2026-01-01 00:00:00')", "data"},
}

// checkShutOut shows that a release's statements work on its database, and fail once upgrade has run.
func checkShutOut(t *testing.T, database *sql.DB, upgrade func()) {
	for _, s := range releasedStatements {
		require.NoError(t, tryOut(t, database, s.text), "the release cannot %s on its own database", s.purpose)
	}
	upgrade()
	for _, s := range releasedStatements {
		assert.ErrorContains(t, tryOut(t, database, s.text), s.renamed, "the release can still %s", s.purpose)
	}
}

func tryOut(t *testing.T, database *sql.DB, statement string) error {
	tx, err := database.Begin()
	require.NoError(t, err)
	_, refusal := tx.Exec(statement)
	require.NoError(t, tx.Rollback())
	return refusal
}
