package db_test

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// A cursor is refused, or the pages from it hold each row below that position once, newest first.
func FuzzCursor(f *testing.F) {
	f.Add("", 50, uint8(120))
	f.Add("7", 3, uint8(20))
	f.Add("-1", 1, uint8(1))
	f.Add("9223372036854775808", 1000, uint8(0))
	f.Fuzz(func(t *testing.T, cursor string, limit int, length uint8) {
		position, isNumber := new(big.Int).SetString(cursor, 10)
		if cursor == "" {
			position, isNumber = new(big.Int), true
		}
		legal := isNumber && position.Sign() >= 0 && position.IsInt64() && limit >= 1 && limit <= 1000
		page := db.Page{Limit: &limit, Cursor: cursor}
		if !legal {
			_, _, err := page.Bounds()
			require.Equal(t, errs.InvalidRequest, errs.CodeOf(err))
			return
		}

		var rows, want, got []int64
		for row := range int64(length) {
			rows = append(rows, row)
		}
		for row := int64(length) - 1; row >= 0; row-- {
			if position.Sign() == 0 || row < position.Int64() {
				want = append(want, row)
			}
		}
		for range len(rows) + 1 {
			list, err := db.NewestOf(rows, page)
			require.NoError(t, err)
			got = append(got, list.Rows...)
			if list.Next == "" {
				break
			}
			require.Len(t, list.Rows, limit)
			page.Cursor = list.Next
		}
		require.Equal(t, want, got)
	})
}
