package behaviour

import (
	"context"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

// resend sends everything twice, as go-redis does when a reply is lost.
type resend struct{}

func (resend) DialHook(next redis.DialHook) redis.DialHook { return next }

func (resend) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() == "eval" || cmd.Name() == "evalsha" {
			_ = next(ctx, cmd)
		}
		return next(ctx, cmd)
	}
}

func (resend) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if cmds[0].Name() == "set" || strings.HasPrefix(cmds[0].Name(), "eval") {
			_ = next(ctx, cmds)
		}
		return next(ctx, cmds)
	}
}

func TestEveryScriptMayRunTwice(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.App().Redis.AddHook(resend{})
	d.Stock("cup", 3)
	token := Decode[api.Token](d.Get("/api/order/token")).Token
	d.Post("/api/order/create", NewOrder(items("cup", 4)), "Idempotent-Token", token).Refused(errs.OutOfStock)
	require.False(t, d.Post("/api/order/create", NewOrder(items("cup", 1)), "Idempotent-Token", token).Is(201).Replayed())

	d.Do("PUT", "/api/sales/s", saleOf("cup", 2)).Is(200)
	buy(d, "a").Is(201)
	buy(d, "b").Is(201)
	buy(d, "c").Refused(errs.SoldOut)

	customer := d.Customer("c")
	require.Equal(t, map[int]int{404: 120, 429: 1}, Statuses(Race(121, func(int) Reply { return customer.Post("/api/orders/x/cancel", nil) })))
}
