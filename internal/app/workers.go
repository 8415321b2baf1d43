package app

import (
	"context"
	"errors"
	"sync"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/search"
	"orderd/internal/stock"
	"orderd/internal/web/console"
	"orderd/internal/web/console/tally"
	"orderd/internal/webhook"
	"orderd/lock"
)

// sweepEvery keeps the promise that due work is picked up within a second.
const sweepEvery = 400 * time.Millisecond

// formLifeMargin allows for clocks that differ, and for a form that is sent in its token's last moment.
const formLifeMargin = time.Hour

func (a *App) queues() []job.Queue {
	return append(a.Shop.Queues(), a.Webhooks.Queue(), a.Settlement.Queue(), a.Shop.Erasure().Queue())
}

func (a *App) tasks() []job.Task {
	eventsAdded := job.NewWakeup()
	a.DB.Listen(event.TopicAdded, func(context.Context, db.Subject) {
		if a.Webhooks.HasReceivers() { // Readers of the feed number for themselves, so only webhooks would wait.
			eventsAdded.Send()
		}
	})
	return append(a.Settlement.Tasks(),
		job.Task{
			Name:   "number events",
			Every:  sweepEvery,
			Wakeup: eventsAdded,
			Do:     func(ctx context.Context) error { return event.Number(ctx, a.DB) },
		},
		job.Task{Name: "expire orders", Every: sweepEvery, Do: a.Shop.ExpireDue},
		job.Task{Name: "apply early payments", Every: sweepEvery, Do: a.Shop.SweepWaitingPayments},
		job.Task{Name: "apply early notices", Every: sweepEvery, Do: a.Shop.SweepEarlyNotices},
		job.Task{Name: "end sales", Every: sweepEvery, Do: func(ctx context.Context) error { return stock.CloseEnded(ctx, a.DB) }},
		job.Task{Name: "repair sale gates", Every: sweepEvery, Do: a.Gate.Repair},
		job.Task{Name: "remember keys", Every: 10 * time.Second, Do: a.Auth.RememberKeys},
		job.Task{Name: "check redis", Every: time.Second, Do: a.checkRedis},
		search.Backlog(a.DB),
		tally.Duplicates(a.DB, a.Metrics),
		job.Task{Name: "purge", Every: min(time.Minute, a.Settings.KeyRetention/2), Timeout: time.Hour, Do: a.purge},
	)
}

// followers are asked for again and again, since receivers come and go.
func (a *App) followers(ctx context.Context) ([]event.Follower, error) {
	followers, err := a.Webhooks.Followers(ctx)
	followers = append(followers, tally.Orders(a.DB), search.Follower(), a.Settlement.Latecomers())
	if a.Settings.EraseAfter > 0 {
		followers = append(followers, a.Shop.Erasure().Old(a.Settings.EraseAfter))
	}
	return followers, err
}

func (a *App) checkRedis(ctx context.Context) error {
	a.Redis.Check(ctx)
	if !a.Redis.Up() {
		return nil
	}
	return a.verifyCache(ctx)
}

func (a *App) verifyCache(ctx context.Context) error {
	forgot, err := a.Keys.Verify(ctx)
	if forgot {
		a.Log.Warn("the database has lost commits, as after a restore or a failover; the cache starts afresh")
	}
	return err
}

// startWorkers returns a function that stops them and waits.
func (a *App) startWorkers(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	runner := &job.Runner{DB: a.DB, Log: a.Log, RetryBase: a.Settings.RetryBase, Queues: a.paced(a.queues())}
	workers.Go(func() { runner.Run(ctx) })
	workers.Go(func() { event.Follow(ctx, a.DB, a.Log, a.followers) })
	for _, task := range a.tasks() {
		workers.Go(func() { task.Run(ctx, a.Log) })
	}
	return func() {
		cancel()
		workers.Wait()
	}
}

// purge runs on one instance while the others skip. The lock only saves work, so without Redis all run it.
func (a *App) purge(ctx context.Context) error {
	work := func(ctx context.Context, _ lock.Grant) error {
		retention := a.Settings.KeyRetention
		formLife := max(a.Settings.TokenTTL, console.FormTTL) + formLifeMargin
		return errors.Join(a.Shop.PurgeKeys(ctx, retention, formLife), webhook.Purge(ctx, a.DB), a.Shop.ReviewEarlyNotices(ctx))
	}
	switch err := a.Locker.Do(ctx, lock.Request{Names: []string{"job:purge"}}, work); {
	case errors.Is(err, lock.ErrBusy):
		return nil
	case errors.Is(err, lock.ErrUnavailable):
		return work(ctx, lock.Grant{})
	default:
		return err
	}
}
