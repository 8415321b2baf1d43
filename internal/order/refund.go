package order

import (
	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/stock"
)

// The caller of these has locked the order, because they depend on other rows: its refunds, and the
// units that have come back.

// SetRefunded records what refunds have given back. When that and what was lost in disputes
// reach all that was paid for an order that has not shipped, it ends and its stock returns.
func (s Service) SetRefunded(tx *db.Tx, o Order, refunded, lost int64, actor string) error {
	changed := refunded != o.AmountRefunded
	o.AmountRefunded = refunded
	set := columns{"amount_refunded": refunded}

	if refunded+lost < o.AmountPaid || !o.Can(ActionRefund) {
		if !changed {
			return nil
		}
		_, write := s.nextVersion(o, set, event.OrderUpdated, actor, tx.Now)
		return tx.Apply(write)
	}

	left, err := stock.Unreturned(tx, o.OrderNo, o.units())
	if err != nil {
		return err
	}
	o, write, err := s.move(o, ActionRefund, set, actor, tx.Now)
	if err != nil {
		return err
	}
	return tx.Apply(append(write, release(o, left, "refunded")))
}

// Restock returns goods that came back, up to what the order still has out. If the refund that
// names them is ending an unshipped order, they wait for that: should it fail, they can still ship.
func Restock(tx *db.Tx, o Order, returns []api.Units, lastRefund bool) error {
	if len(returns) == 0 {
		return nil
	}
	if len(returns) > itemsMax {
		return errs.Invalid("restock has more than %d entries", itemsMax)
	}
	left, err := unreturned(tx, o)
	if err != nil {
		return err
	}
	units := stock.Units{}
	for i, r := range returns {
		most := left[r.SKU] - units[r.SKU]
		if r.Quantity < 1 || r.Quantity > most {
			return errs.Invalid("restock[%d].quantity must be at least 1, and the order has %d of %.64q left to return", i, most, r.SKU)
		}
		units[r.SKU] += r.Quantity
	}
	if lastRefund && o.Status == Paid {
		return nil
	}
	return tx.Apply(db.Write{stock.Return(o.OrderNo, units, "restocked", tx.Now)})
}

// RestockParcel returns the goods of a cancelled order that had shipped, and reports whether any were still out.
func RestockParcel(tx *db.Tx, o Order) (returned bool, err error) {
	if o.PaymentTerms != OnDelivery {
		return false, nil // It cannot have shipped, so its cancel returned everything.
	}
	left, err := stock.Unreturned(tx, o.OrderNo, o.units())
	if err != nil {
		return false, err
	}
	return len(left) > 0, tx.Apply(db.Write{stock.Return(o.OrderNo, left, "restocked", tx.Now)})
}

func unreturned(tx *db.Tx, o Order) (stock.Units, error) {
	if o.Status == Refunded {
		return nil, nil // All came back. A sale's unit went to its sale, which leaves no movement to count.
	}
	return stock.Unreturned(tx, o.OrderNo, o.units())
}
