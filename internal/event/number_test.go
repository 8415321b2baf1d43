package event_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
	"orderd/internal/platform/job"
)

func TestABacklogIsNumberedOnceAndInOrder(t *testing.T) {
	d, added := dbtest.Open(t, dbtest.Options(t)), 0
	for _, size := range []int{3, 1996, 2, 4100, 1} { // commits end before, at and after a round's limit
		require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error {
			for range size {
				added++
				require.NoError(t, event.Add(tx, event.Event{Type: event.OrderCreated, OrderNo: fmt.Sprint(added), Data: []byte("{}")}))
			}
			return nil
		}))
	}
	waiting := func() (count int64) {
		require.NoError(t, event.Unnumbered(d.Read(t.Context())).Count(&count).Error)
		return count
	}
	require.EqualValues(t, added, waiting())
	for range 3 {
		require.ErrorIs(t, event.Number(t.Context(), d), job.ErrMore)
	}
	require.NoError(t, event.Number(t.Context(), d))
	require.Zero(t, waiting())

	for seq, cursor := 1, ""; seq <= added; {
		page, err := event.Feed(t.Context(), d, event.Filter{}, db.Page{Limit: new(1000), Cursor: cursor})
		require.NoError(t, err)
		require.NotEmpty(t, page.Rows)
		for _, e := range page.Rows {
			require.Equal(t, fmt.Sprint(seq), e.OrderNo)
			seq++
		}
		cursor = page.Next
	}
	var marks int64
	require.NoError(t, d.Read(t.Context()).Table("event_marks").Count(&marks).Error)
	require.Zero(t, marks)
}
