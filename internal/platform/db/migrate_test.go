package db_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
	"orderd/internal/platform/testenv"
)

// otherProgram connects to the database without orderd, and runs statements there.
func otherProgram(t *testing.T, o db.Options, statements ...string) *sql.DB {
	driver, source := "mysql", o.MySQL
	if source == "" {
		driver, source = "sqlite", filepath.Join(o.Dir, db.FileName)
	}
	conns, err := sql.Open(driver, source)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conns.Close() })
	for _, statement := range statements {
		_, err := conns.Exec(statement)
		require.NoError(t, err)
	}
	return conns
}

func TestAnotherProgramsTablesAreLeftAlone(t *testing.T) {
	const gooseTable = "CREATE TABLE goose_db_version (id INT, version_id BIGINT, is_applied BOOL)"
	for taken, statements := range map[string][]string{
		"orders":           {"CREATE TABLE orders (id INT)"},
		"facts":            {"CREATE TABLE facts (id INT)"},
		"refunds":          {"CREATE TABLE refunds (id INT)", gooseTable},
		"goose_db_version": {gooseTable, "INSERT INTO goose_db_version VALUES (1, 3, true)"},
	} {
		options := dbtest.Options(t)
		other := otherProgram(t, options, statements...)
		file := filepath.Join(options.Dir, db.FileName)
		before, _ := os.ReadFile(file) // There is none on MySQL.

		_, err := db.Open(t.Context(), options)
		require.ErrorContains(t, err, "the table "+taken+" here is another program's")
		after, _ := os.ReadFile(file)
		require.Equal(t, before, after)
		_, err = other.Exec("SELECT 1 FROM api_keys")
		require.Error(t, err)
	}
}

func TestTablesOfOtherNamesAreNoObstacle(t *testing.T) {
	options := dbtest.Options(t)
	otherProgram(t, options, "CREATE TABLE posts (id INT)")
	dbtest.Open(t, options)
}

func TestOnlyAMigrationWritesToAnEmptyDatabase(t *testing.T) {
	options := dbtest.Options(t)
	other := otherProgram(t, options, "CREATE TABLE posts (id INT)")
	options.Migrate = false
	_, err := db.Open(t.Context(), options)
	require.ErrorContains(t, err, "there is no database")
	_, err = other.Exec("SELECT 1 FROM goose_db_version")
	require.Error(t, err)
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	options := dbtest.Options(t)
	running := dbtest.Open(t, options)
	require.NoError(t, running.CheckWritable(t.Context()))
	otherProgram(t, options, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")

	require.ErrorContains(t, running.CheckWritable(t.Context()), "a newer orderd")
	for _, options.Migrate = range []bool{true, false} {
		_, err := db.Open(t.Context(), options)
		require.ErrorContains(t, err, "a newer orderd")
	}
}

func TestTheEmbeddedDatabaseIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	options := db.Options{Dir: t.TempDir(), Migrate: true}
	for range 2 { // The second start finds files that anyone may read.
		dbtest.Open(t, options)
		files, err := filepath.Glob(filepath.Join(options.Dir, "*"))
		require.NoError(t, err)
		require.Len(t, files, 3)
		for _, file := range files {
			info, err := os.Stat(file)
			require.NoError(t, err)
			require.Equal(t, "-rw-------", info.Mode().String(), file)
			require.NoError(t, os.Chmod(file, 0o644))
		}
	}
}

func TestScrubbingTheLogWaitsForALongRead(t *testing.T) {
	dir := t.TempDir()
	d := dbtest.Open(t, db.Options{Dir: dir, Migrate: true})
	write := func(statement string) {
		require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error { return tx.Exec(statement).Error }))
	}
	log := func() string {
		content, err := os.ReadFile(filepath.Join(dir, db.FileName+"-wal"))
		require.NoError(t, err)
		return string(content)
	}
	write("INSERT INTO facts VALUES ('email', 'ada@example.com')")
	require.NoError(t, d.Snapshot(t.Context(), func(backup *gorm.DB) error {
		require.NoError(t, backup.Exec("SELECT COUNT(*) FROM facts").Error)
		write("DELETE FROM facts WHERE name = 'email'")
		require.Error(t, d.ScrubLog(t.Context()))
		return nil
	}))
	require.Contains(t, log(), "ada@example.com")
	require.NoError(t, d.ScrubLog(t.Context()))
	require.Empty(t, log())
}

func TestSafeUpdatesOnTheServerMakeNoDifference(t *testing.T) {
	// The driver sets this first on each connection, as a server's default would be.
	d := dbtest.Open(t, db.Options{MySQL: testenv.MySQL(t) + "?sql_safe_updates=1", Migrate: true})
	require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error { return tx.Exec("UPDATE facts SET value = value").Error }))
}
