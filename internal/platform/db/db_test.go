package db_test

import (
	"errors"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
	"orderd/internal/platform/testenv"
)

func TestInstancesThatStartTogetherAgreeOnWhoTheyAre(t *testing.T) {
	options, ids := dbtest.Options(t), make([]string, 4)
	var starts sync.WaitGroup
	for i := range ids {
		starts.Go(func() {
			if d, err := db.Open(t.Context(), options); assert.NoError(t, err) {
				ids[i] = d.ID
				assert.NoError(t, d.Close())
			}
		})
	}
	starts.Wait()
	require.Equal(t, []string{ids[0], ids[0], ids[0], ids[0]}, ids)
}

func TestTheDataFolderMayHaveAnyName(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my shop #1 100%")
	dbtest.Open(t, db.Options{Dir: dir, Migrate: true})
	require.FileExists(t, filepath.Join(dir, db.FileName))
}

func TestTheEmbeddedDatabaseAsksForAFullFlush(t *testing.T) {
	d := dbtest.Open(t, db.Options{Dir: t.TempDir(), Migrate: true})
	var full bool
	require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error { return tx.Raw("PRAGMA fullfsync").Scan(&full).Error }))
	require.True(t, full)
}

func TestAMigrationThatWaitsForATableLetsOthersUseIt(t *testing.T) {
	if !testenv.HasMySQL() {
		t.Skip("SQLite has no such lock")
	}
	options := dbtest.Options(t)
	running := dbtest.Open(t, options)
	require.NoError(t, running.Tx(t.Context(), func(tx *db.Tx) error {
		return errors.Join(
			tx.Exec("ALTER TABLE orders DROP COLUMN return_url").Error,
			tx.Exec("DELETE FROM goose_db_version WHERE version_id > 4").Error)
	}))

	var upgrade sync.WaitGroup
	err := running.Snapshot(t.Context(), func(backup *gorm.DB) error {
		require.NoError(t, backup.Exec("SELECT COUNT(*) FROM orders").Error)
		upgrade.Go(func() { dbtest.Open(t, options) })
		require.Eventually(t, func() bool {
			var waiting int64
			running.Read(t.Context()).Table("information_schema.processlist").
				Where("db = DATABASE() AND state LIKE '%metadata lock'").Count(&waiting)
			return waiting > 0
		}, time.Minute, 10*time.Millisecond)
		return running.Read(t.Context()).Exec("SELECT COUNT(*) FROM orders").Error
	})
	require.NoError(t, err)
	upgrade.Wait()
	require.NoError(t, running.Read(t.Context()).Exec("SELECT return_url FROM orders").Error)
}
