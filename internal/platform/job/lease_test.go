package job

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
)

// noLocks makes every locking read a plain one, as TiDB does with SKIP LOCKED.
type noLocks struct{}

func (noLocks) Name() string { return "no locks" }

func (noLocks) Initialize(pool *gorm.DB) error {
	return pool.Callback().Query().Before("gorm:query").Register("no locks", func(q *gorm.DB) { delete(q.Statement.Clauses, "FOR") })
}

func TestAJobIsClaimedOnceWhereSkipLockedTakesNoLock(t *testing.T) {
	d := dbtest.Open(t, dbtest.Options(t))
	require.NoError(t, d.Use(noLocks{}))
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
