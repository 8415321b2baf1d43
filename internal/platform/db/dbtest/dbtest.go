// Package dbtest opens a fresh database for a test: MySQL if the run has one, else SQLite.
package dbtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/db"
	"orderd/internal/platform/testenv"
)

// Options locates a new, empty database.
func Options(t testing.TB) db.Options {
	t.Helper()
	if testenv.HasMySQL() {
		return db.Options{MySQL: testenv.MySQL(t), Migrate: true}
	}
	return db.Options{Dir: t.TempDir(), Migrate: true}
}

// Open connects until the end of the test. Opening the same options twice gives two instances.
func Open(t testing.TB, o db.Options) *db.DB {
	t.Helper()
	d, err := db.Open(t.Context(), o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return d
}
