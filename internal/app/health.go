package app

import (
	"context"
	"time"

	"gorm.io/gorm"

	"orderd/internal/cases"
	"orderd/internal/credit"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/platform/job"
	"orderd/internal/platform/metrics"
)

// recentAttempts reads a fixed number of rows, so that a scrape costs a large shop no more than a small one.
const recentAttempts = `SELECT gateway, status, COUNT(*) AS attempts
	FROM (SELECT gateway, status FROM attempts ORDER BY id DESC LIMIT 1000) newest GROUP BY gateway, status`

// Health measures the deployment's queues and cases.
func (a *App) Health(ctx context.Context) (metrics.Health, error) {
	h := metrics.Health{RedisUp: a.Redis.Up(), Pools: a.DB.PoolStats()}
	if err := a.DB.Read(ctx).Model(&cases.Case{}).Where("status = ?", cases.StatusOpen).Count(&h.OpenCases).Error; err != nil {
		return h, err
	}
	holds, err := a.Shop.CountHolds(ctx)
	if err != nil {
		return h, err
	}
	h.Holds = holds
	if err := a.DB.Read(ctx).Raw(recentAttempts).Scan(&h.RecentAttempts).Error; err != nil {
		return h, err
	}
	for _, queue := range a.queues() {
		backlog, err := job.Measure(ctx, a.DB, queue)
		if err != nil {
			return h, err
		}
		h.Queues = append(h.Queues, backlog)
	}
	if err := a.DB.Read(ctx).Model(&order.Order{}).Where("status = ?", order.Confirmed).Count(&h.ConfirmedOrders).Error; err != nil {
		return h, err
	}
	outstanding, err := credit.Outstanding(ctx, a.DB)
	if err != nil {
		return h, err
	}
	h.CreditOutstanding = outstanding
	overdue := a.DB.Read(ctx).Model(&order.Order{}).Where(order.OverdueAt, a.DB.Now())
	expiry, err := a.backlogOf("expiry", overdue, "expires_at", "expires_at")
	if err != nil {
		return h, err
	}
	events, err := a.backlogOf("events", event.Unnumbered(a.DB.Read(ctx)), "id", "created_at")
	h.Queues = append(h.Queues, expiry, events)
	return h, err
}

// backlogOf measures work that is found by a query, not kept in the jobs table.
func (a *App) backlogOf(name string, waiting *gorm.DB, oldestFirst, since string) (job.Backlog, error) {
	backlog, waiting := job.Backlog{Queue: name}, waiting.Session(&gorm.Session{})
	if err := waiting.Count(&backlog.Depth).Error; err != nil {
		return backlog, err
	}
	var oldest []time.Time
	err := waiting.Order(oldestFirst).Limit(1).Pluck(since, &oldest).Error
	if len(oldest) > 0 {
		backlog.OldestAge = a.DB.Now().Sub(oldest[0])
	}
	return backlog, err
}
