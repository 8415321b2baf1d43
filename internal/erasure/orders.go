package erasure

import (
	"context"

	"orderd/internal/order"
	"orderd/internal/platform/db"
)

// erased is what a pass did to its orders and their attempts.
type erased struct {
	changed    []order.Order // These were erased just now.
	orderNos   []string      // These are erased, now or from before.
	attemptNos []string      // These are all the attempts of orderNos.
	someLeft   bool          // An attempt cannot be erased until its gateway has answered.
}

// eraseOrders is all that changes the orders' own rows and their attempts. It erases those that are due,
// and runs rest in the same transaction. After a conflict with another writer, all of it runs again.
func (s *Service) eraseOrders(ctx context.Context, p pass, rest func(*db.Tx, erased) error) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		orders, err := order.LockAll(tx, p.orderNos)
		if err != nil {
			return err
		}
		var e erased
		var all []order.Order
		for _, o := range orders {
			if p.due(o) {
				_, write := s.Orders.Erase(o, p.actor, tx.Now)
				if err := tx.Apply(write); err != nil {
					return err
				}
				e.changed = append(e.changed, o)
			} else if !o.IsErased() {
				continue
			}
			all = append(all, o)
			e.orderNos = append(e.orderNos, o.OrderNo)
		}
		if e.attemptNos, e.someLeft, err = s.Payments.EraseAttempts(tx, all); err != nil {
			return err
		}
		return rest(tx, e)
	})
}
