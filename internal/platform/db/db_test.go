package db_test

import (
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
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
