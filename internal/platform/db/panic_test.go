package db_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/coalesce"
	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
	"orderd/internal/platform/job"
)

func TestBackgroundWorkSurvivesAPanicAndLogsIt(t *testing.T) {
	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer logFile.Close()
	log := slog.New(slog.NewTextHandler(logFile, nil))
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(log)

	// Each kind of work panics the first time, and must be run again.
	runs := map[string]*atomic.Int64{"job": {}, "task": {}, "sweep": {}, "listener": {}, "read": {}}
	work := func(kind string) error {
		if runs[kind].Add(1) == 1 {
			panic("a bug in a " + kind)
		}
		return nil
	}
	d := dbtest.Open(t, dbtest.Options(t))
	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()

	queue := job.Queue{Name: "q", Lanes: []string{"l"}, Work: func(context.Context, job.Job) error { return work("job") }}
	workers.Go(func() {
		(&job.Runner{DB: d, Log: log, RetryBase: time.Millisecond, Queues: []job.Queue{queue}}).Run(ctx)
	})
	require.NoError(t, d.Tx(ctx, func(tx *db.Tx) error { return job.Add(tx, "q", "l", 0, "subject") }))
	for _, do := range []func(context.Context) error{
		func(context.Context) error { return work("task") },
		func(ctx context.Context) error {
			return job.Sweep(ctx, []string{"sweep"}, 2, func(_ context.Context, kind string) error { return work(kind) })
		},
	} {
		workers.Go(func() { job.Task{Every: time.Millisecond, Do: do}.Run(ctx, log) })
	}
	d.Listen("topic", func(context.Context, db.Subject) { _ = work("listener") })
	for range 2 {
		require.NoError(t, d.Tx(ctx, func(tx *db.Tx) error {
			tx.Signal("topic", db.Subject{})
			return nil
		}))
	}
	reader := coalesce.NewReader(func(context.Context, []string) (map[string]int, error) { return nil, work("read") })
	_, err = reader.Get(ctx, "key")
	require.ErrorContains(t, err, "a bug in a read")
	_, err = reader.Get(ctx, "key")
	require.NoError(t, err)

	for kind, count := range runs {
		require.Eventually(t, func() bool {
			logged, _ := os.ReadFile(logFile.Name())
			return count.Load() > 1 && strings.Contains(string(logged), "a bug in a "+kind+`" stack=`)
		}, time.Minute, 10*time.Millisecond, kind)
	}
}
