package stock

import (
	"context"
	"fmt"
	"time"
)

// A Redis that was restored from old data may have a sale's old terms, and not know its buyers. Its gate
// would then turn away a winner who retries. A restart or a failover means new connections, so after any
// new connection the gate is compared with the database before its refusals are believed.

const (
	// trustSpan covers a proxy that keeps its connections while the Redis behind it is replaced.
	trustSpan     = 10 * time.Second
	verifyTimeout = 2 * time.Second
)

// trust records that a gate agreed with the database.
type trust struct {
	connections int64 // So many had been made to Redis by then.
	until       time.Time
}

func (g *Gate) newTrust() trust {
	return trust{connections: g.redis.Connections(), until: time.Now().Add(trustSpan)}
}

func (g *Gate) trusts(saleID string) bool {
	stored, _ := g.trusted.Load(saleID)
	t, _ := stored.(trust)
	return t.connections == g.redis.Connections() && time.Now().Before(t.until)
}

// verify brings a gate up to date. The crowd that waits for it shares one reading of the sale.
func (g *Gate) verify(ctx context.Context, saleID string) error {
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	// Nobody may share a verification that began before their connection was made.
	_, err, _ := g.rebuilds.Do(fmt.Sprint(saleID, " ", g.redis.Connections()), func() (any, error) {
		s, err := GetSale(ctx, g.db, saleID)
		if err != nil {
			return nil, err
		}
		return nil, g.mend(ctx, s, rebuildWait)
	})
	return err
}
