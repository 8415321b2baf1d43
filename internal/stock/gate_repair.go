package stock

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/platform/job"
	"orderd/lock"
)

const (
	rebuildWait  = time.Second
	rebuildLease = 3 * time.Second
	// admissionGrace is how long a customer may hold a unit in the gate without one in the database.
	admissionGrace = 2 * time.Second
	repairSalesMax = 1000
)

// Repair rebuilds the gates that a crash, a flush or a Redis restored from old data left wrong.
func (g *Gate) Repair(ctx context.Context) error {
	var live []Sale
	err := g.db.Read(ctx).Where("closed = ? AND starts_at <= ?", false, g.db.Now().Add(time.Minute)).
		Order("ends_at").Limit(repairSalesMax).Find(&live).Error
	if err != nil {
		return err
	}
	// A rebuild reads every buyer, so it waits for a lull. A gate that wrongly refuses brings one about.
	revisions := map[string]int64{}
	for _, s := range live {
		revisions[s.SaleID] = s.Revision
	}
	if before := g.revisions.Swap(&revisions); before != nil {
		live = slices.DeleteFunc(live, func(s Sale) bool { return (*before)[s.SaleID] != s.Revision })
	}
	return job.Sweep(ctx, live, repairSalesMax+1, func(ctx context.Context, s Sale) error {
		if err := g.mend(ctx, s, 0); !errors.Is(err, lock.ErrBusy) {
			return err
		}
		return nil
	})
}

// mend rebuilds a sale's gate, unless that agrees with the sale already. The gate is then trusted.
func (g *Gate) mend(ctx context.Context, s Sale, wait time.Duration) error {
	t := g.newTrust()
	keys := g.keys(s.SaleID)
	holders, err := g.redis.ZCard(ctx, keys[1]).Result()
	if err != nil {
		return err
	}
	revision := g.redis.HGet(ctx, keys[0], "revision").Val()
	if holders != s.Sold || revision != strconv.FormatInt(s.Revision, 10) {
		if err := g.rebuild(ctx, s.SaleID, wait); err != nil {
			return err
		}
	}
	g.trusted.Store(s.SaleID, t)
	return nil
}

// rebuild copies a sale from the database to its gate. The lock keeps an older copy from
// overwriting a newer one.
func (g *Gate) rebuild(ctx context.Context, saleID string, wait time.Duration) error {
	request := lock.Request{Names: []string{"sale:" + saleID}, Wait: wait, Lease: rebuildLease}
	return g.locker.Do(ctx, request, func(ctx context.Context, _ lock.Grant) error {
		now := g.db.Now()
		s, err := GetSale(ctx, g.db, saleID)
		if err != nil {
			return err
		}
		var all []Buyer
		if err := g.db.Read(ctx).Where("sale_id = ?", saleID).Find(&all).Error; err != nil {
			return err
		}
		terms := map[string]string{}
		for name, value := range map[string]int64{
			"quantity": s.Quantity, "starts": s.StartsAt.UnixMilli(), "ends": s.EndsAt.UnixMilli(), "revision": s.Revision,
		} {
			terms[name] = strconv.FormatInt(value, 10)
		}
		var holders []redis.Z
		for _, b := range all {
			terms["seen:"+b.CustomerID] = "1"
			if b.OrderNo != "" {
				holders = append(holders, redis.Z{Member: b.CustomerID, Score: float64(now.UnixMilli())})
			}
		}
		keys := g.keys(saleID)
		_, err = g.redis.TxPipelined(ctx, func(p redis.Pipeliner) error {
			if len(holders) > 0 {
				p.ZAdd(ctx, keys[1], holders...)
			}
			p.ZRemRangeByScore(ctx, keys[1], "-inf", strconv.FormatInt(now.Add(-admissionGrace).UnixMilli(), 10))
			p.HSet(ctx, keys[0], terms)
			p.Expire(ctx, keys[0], gateTTL)
			p.Expire(ctx, keys[1], gateTTL)
			return nil
		})
		return err
	})
}
