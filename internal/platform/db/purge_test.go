package db_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
)

func TestOldRowsArePurgedBehindAnyNumberOfYoungOnes(t *testing.T) {
	t.Parallel()
	d := dbtest.Open(t, dbtest.Options(t))
	now := d.Now()
	const rows, old = 60_000, 4
	require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error {
		require.NoError(t, tx.Exec("CREATE TABLE things (id BIGINT PRIMARY KEY, at DATETIME NOT NULL)").Error)
		require.NoError(t, tx.Exec(`INSERT INTO things WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 599)
			SELECT a.i * 600 + b.i + 1, ? FROM n a, n b WHERE a.i < 100`, now).Error)
		return tx.Exec("UPDATE things SET at = ? WHERE id IN (1, 700, 55000, 60000)", now.Add(-48*time.Hour)).Error
	}))
	for _, want := range []int64{rows - 2, rows - old} {
		require.NoError(t, d.Purge(t.Context(), "things", "at", now.Add(-time.Hour), ""))
		var left int64
		require.NoError(t, d.Read(t.Context()).Table("things").Count(&left).Error)
		require.Equal(t, want, left)
	}
}
