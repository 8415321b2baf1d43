package db_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
	"orderd/internal/platform/testenv"
)

// On Vitess, goose alone misses that table if the keyspace and its database have different names.
func TestALaterMigrationFindsTheTableOfVersions(t *testing.T) {
	if !testenv.HasMySQL() {
		t.Skip("only MySQL's migrations are safe to repeat")
	}
	options := dbtest.Options(t)
	require.NoError(t, dbtest.Open(t, options).Tx(t.Context(), func(tx *db.Tx) error {
		return tx.Exec("DELETE FROM goose_db_version ORDER BY version_id DESC LIMIT 1").Error
	}))
	require.NoError(t, dbtest.Open(t, options).CheckWritable(t.Context()))
}
