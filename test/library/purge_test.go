package library_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/once"
)

// Ids are out of the order of time after an import, or after an instance's clock was ahead.
func TestPurgeFindsOldKeysBehindYoungOnes(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		guard := newGuard(t, db, once.Config{})
		var rows []string
		for i := range 1000 {
			year := 2100
			if i == 600 || i == 999 {
				year = 2020
			}
			rows = append(rows, fmt.Sprintf("('do mail', '%d', '', '', 200, '', '@%[1]d', '%d-01-01 00:00:00')", i, year))
		}
		db.exec(t, "INSERT INTO idempotent_record (biz_type, biz_key, request_hash, effect, status, etag, response, created_at) VALUES "+strings.Join(rows, ","))

		purged, err := guard.Purge(t.Context(), time.Hour)
		require.NoError(t, err)
		require.Equal(t, 2, purged)
		require.Equal(t, 998, db.count(t, "idempotent_record"))
		require.False(t, consume(t, guard, "mail", "600"))
	})
}
