package coalesce_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/coalesce"
)

func TestASecondWorkerTakesOnlyACrowdAndAStallIsPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, finish := make(chan []int, 10), make(chan struct{})
		q := coalesce.Queue[string, int]{Max: 4, Stall: time.Second, Crowd: 3, Run: func(_ string, items []int) {
			started <- items
			<-finish
		}}
		add := func(items ...int) {
			for _, item := range items {
				q.Add("one key", item)
				synctest.Wait()
			}
		}
		add(1, 2, 3)
		require.Equal(t, []int{1}, <-started)
		require.Empty(t, started)
		add(4, 5, 6, 7, 8, 9)
		require.Equal(t, []int{2, 3, 4}, <-started)
		require.Empty(t, started)

		time.Sleep(time.Second)
		require.Equal(t, []int{5, 6, 7, 8}, <-started)
		close(finish)
		require.Equal(t, []int{9}, <-started)
	})
}
