package db_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
	"orderd/internal/platform/testenv"
)

// The two kinds take turns, since a proxy such as Vitess serves both from the same connections to MySQL.
func TestASnapshotSeesOneMomentAndAWriterSeesEveryCommit(t *testing.T) {
	if !testenv.HasMySQL() {
		t.Skip("SQLite has one writer")
	}
	ctx, d := t.Context(), dbtest.Open(t, dbtest.Options(t))
	write := func(statement string) {
		require.NoError(t, d.Tx(ctx, func(tx *db.Tx) error { return tx.Exec(statement).Error }))
	}
	write("CREATE TABLE marks (id BIGINT AUTO_INCREMENT PRIMARY KEY)")
	seesACommit := func(q *gorm.DB) bool {
		var before, after int64
		require.NoError(t, q.Table("marks").Count(&before).Error)
		write("INSERT INTO marks VALUES (NULL)")
		require.NoError(t, q.Table("marks").Count(&after).Error)
		return after > before
	}
	asWriter := func(tx *db.Tx) error {
		require.True(t, seesACommit(tx.DB))
		return nil
	}

	for range 10 {
		require.NoError(t, d.Snapshot(ctx, func(q *gorm.DB) error {
			require.False(t, seesACommit(q))
			return nil
		}))
		require.NoError(t, d.Tx(ctx, asWriter))
		require.NoError(t, d.BriefTx(ctx, asWriter))
	}
}
