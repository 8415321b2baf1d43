package erasure

import (
	"cmp"
	"context"
	"errors"

	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/store"
)

// erased is what a pass did to its orders and their attempts.
type erased struct {
	changed    []order.Order // These were erased just now.
	orderNos   []string      // These are erased, now or from before.
	attemptNos []string      // These are all the attempts of orderNos.
	someLeft   bool          // An attempt cannot be erased until its gateway has answered.
}

// eraseOrders erases those of the orders that are due, and runs rest in the same transaction. If another
// writer is first, the orders are loaded again.
func (s *Service) eraseOrders(ctx context.Context, p pass, rest func(*db.Tx, erased) error) (err error) {
	for try := 1; try <= triesMax; try++ {
		if err = s.tryToErase(ctx, p, rest); !errors.Is(err, db.ErrStale) {
			return err
		}
		db.Pause(try)
	}
	return errs.New(errs.Unavailable, "the orders kept changing, so some were not erased; send it again").Because(err)
}

const triesMax = 8

func (s *Service) tryToErase(ctx context.Context, p pass, rest func(*db.Tx, erased) error) error {
	orders, err := s.Store.LoadAll(ctx, p.orderNos)
	if err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		var e erased
		var batch store.Batch
		for _, orderNo := range p.orderNos {
			o := orders[orderNo]
			if !o.Exists() || !p.due(o) && !o.IsErased() {
				continue
			}
			c, events, someLeft := s.Decide(o, cmp.Or(p.actor, event.System))
			batch.Add(c, event.Pack(events), nil)
			if len(events) > 0 {
				e.changed = append(e.changed, o)
			}
			e.orderNos = append(e.orderNos, orderNo)
			for _, a := range o.Attempts {
				e.attemptNos = append(e.attemptNos, a.AttemptNo)
			}
			e.someLeft = e.someLeft || someLeft
		}
		if err := batch.Write(tx); err != nil {
			return err
		}
		return rest(tx, e)
	})
}
