package job

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
)

func TestAJobIsClaimedOnce(t *testing.T) {
	d := dbtest.Open(t, dbtest.Options(t))
	runner := &Runner{DB: d}
	for n := range 20 {
		subject := fmt.Sprint(n)
		require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error { return Add(tx, "queue", "lane", 0, subject) }))
		j, err := db.One[Job](d.Read(t.Context()), "job", "subject", subject)
		require.NoError(t, err)

		var claims atomic.Int64
		var rivals sync.WaitGroup
		for range 8 {
			rivals.Go(func() {
				jobs, err := runner.claim(t.Context(), []int64{j.ID})
				assert.NoError(t, err)
				claims.Add(int64(len(jobs)))
			})
		}
		rivals.Wait()
		require.EqualValues(t, 1, claims.Load())
	}
}
