package app

import (
	"context"

	"orderd/internal/gateway/wire"
	"orderd/internal/platform/job"
)

// paced has each job whose lane is a gateway wait for its turn at that gateway.
func (a *App) paced(queues []job.Queue) []job.Queue {
	pacers := map[string]*wire.Pacer{}
	for name, gateway := range a.Shop.Gateways {
		pacers[name] = gateway.(wire.Paced).Pacer()
		pacers[name].Share(a.Redis, a.DB.ID+" calls to "+name)
	}
	for i, queue := range queues {
		queues[i].Work = func(ctx context.Context, j job.Job) (err error) {
			if pacer, isGateway := pacers[j.Lane]; isGateway {
				if ctx, err = pacer.AwaitTurn(ctx); err != nil {
					return err
				}
			}
			return queue.Work(ctx, j)
		}
	}
	return queues
}
