package checkout

import (
	"context"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"orderd/internal/platform/limit"
	"orderd/internal/shop"
)

const (
	askWindow  = 10 * time.Second
	askTimeout = 3 * time.Second
)

// occasion is a reason to ask the gateways about an order, with its own limit.
type occasion struct {
	name         string
	turns        int  // It may ask this often in askWindow.
	withoutRedis bool // It may ask even when its turns cannot be counted.
}

var (
	onVisit = occasion{name: "checkout visit", turns: 5, withoutRedis: true}
	onPoll  = occasion{name: "checkout", turns: 1}
)

// askGateways finds a payment whose callback is late or lost, and brings the page up to date. If a
// gateway does not answer, the page goes on saying that a payment may be under way.
func (c *Checkout) askGateways(ctx context.Context, ec echo.Context, p *page, why occasion) error {
	if p.Order.PaidAt != nil || !slices.ContainsFunc(p.attempts, mayBePaid) {
		return nil
	}
	if !c.mayAsk(ctx, p.Order.OrderNo, why) {
		return nil
	}
	brief, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	_, unanswered := c.SyncOrder(brief, shop.Request{}, p.Order.OrderNo)
	p.JustAsked = unanswered == nil
	return c.load(ctx, ec, p)
}

func (c *Checkout) mayAsk(ctx context.Context, orderNo string, why occasion) bool {
	window := limit.Window{Redis: c.Redis, Name: c.DB.ID + " " + why.name, Turns: why.turns, Length: askWindow}
	turn, err := window.Take(ctx, orderNo)
	if err != nil {
		return why.withoutRedis
	}
	return turn.Wait == 0
}
