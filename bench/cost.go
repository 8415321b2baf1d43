package main

import (
	"context"
	"errors"
	"time"
)

// quietSpan is longer than the pause between two rounds of any of orderd's followers.
const quietSpan = 1200 * time.Millisecond

// cost is what MySQL was asked to do, by requests and by the workers behind them.
type cost struct{ statements, commits float64 }

// costSoFar counts the commits that wrote something, since only those wait for the disk.
func (r *rig) costSoFar(ctx context.Context) (cost, error) {
	statements, statementsErr := r.status(ctx, "Questions")
	commits, commitsErr := r.status(ctx, "Binlog_cache_use")
	return cost{statements, commits}, errors.Join(statementsErr, commitsErr)
}

// driveLives also counts the work that a life leaves for later, such as the job that polls its attempt.
func (t *trial) driveLives(ctx context.Context, load traffic) (sample, error) {
	before, err := t.costSoFar(ctx)
	if err != nil {
		return sample{}, err
	}
	s, err := t.driveUntilDelivered(ctx, load)
	if err != nil {
		return s, err
	}
	if !t.contender.isPeer() {
		err := await(ctx, "the jobs", func() (bool, error) {
			jobs, err := t.count(ctx, jobRows)
			return jobs == 0, err
		})
		if err != nil {
			return s, err
		}
	}
	after, err := t.costSoFar(ctx)
	s.costOfEach = cost{
		statements: (after.statements - before.statements) / t.answered,
		commits:    (after.commits - before.commits) / t.answered,
	}
	return s, err
}

// awaitFollowers waits until the feed, the search index and the console's counts have caught up. It looks
// only at whether rows are still being inserted, so it suits the tables of any build.
func (r *rig) awaitFollowers(ctx context.Context) error {
	var inserted float64
	changedAt := time.Now()
	return await(ctx, "the followers", func() (bool, error) {
		now, err := r.status(ctx, "Innodb_rows_inserted")
		if now != inserted {
			inserted, changedAt = now, time.Now()
		}
		return time.Since(changedAt) > quietSpan, err
	})
}

func costTable(chosen []workload, all results) *table {
	return tableOf(chosen, all, []string{"SQL statements for each", "Commits for each"}, func(these runs) []string {
		if these[0].costOfEach == (cost{}) {
			return nil
		}
		return []string{
			decimals(1, these.median(func(s sample) float64 { return s.costOfEach.statements })),
			decimals(2, these.median(func(s sample) float64 { return s.costOfEach.commits })),
		}
	})
}
