package order

import (
	"maps"
	"slices"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/stock"
)

// Units return to stock in two ways. Those that never shipped return by themselves, once they are dropped.
// Those that shipped return only when a refund says that they came back, by line or by sku. Both ways
// count the order's stock movements first, so no mix of them returns more than the order took.
//
// The caller has locked the order.

// Restock puts the goods that came back with a new refund in stock, and notes them in goods.CameBack.
// If that refund is ending the order, unshipped units wait for it: should it fail, they can still ship.
func Restock(tx *db.Tx, o Order, goods *Goods, bySKU []api.Units, earlier Returns, lastRefund bool) error {
	byLine := slices.ContainsFunc(goods.Items, func(item ReturnedItem) bool { return item.Restock })
	if byLine && len(bySKU) > 0 {
		return errs.Invalid("send restock on the items or by sku, not both: they could mean the same units")
	}
	if !byLine && len(bySKU) == 0 {
		return nil
	}
	out, err := unreturned(tx, o)
	if err != nil {
		return err
	}
	units, err := checkRestock(bySKU, out)
	if err != nil {
		return err
	}
	for _, item := range goods.Items {
		if item.Arrived > 0 {
			units[o.Items[item.Line-1].SKU] += item.Arrived
		}
	}

	shipped := countBySKU(o.Lines(), func(l Line) int64 { return l.Shipped })
	if err := checkUnambiguous(o, *goods, bySKU, shipped); err != nil {
		return err
	}
	back := earlier.cameBack()
	goods.CameBack = stock.Units{}
	for sku := range units {
		goods.CameBack[sku] = min(units[sku], shipped[sku]-back[sku], out[sku])
	}
	maps.DeleteFunc(goods.CameBack, func(_ string, count int64) bool { return count <= 0 })

	// A restock by sku may also name units that have not shipped.
	if byLine || lastRefund && o.Status == Paid {
		units = goods.CameBack
	}
	return tx.Apply(db.Write{stock.Return(o.OrderNo, units, "restocked", tx.Now)})
}

// checkRestock adds up a restock by sku, and refuses more than the order still has out.
func checkRestock(bySKU []api.Units, out stock.Units) (stock.Units, error) {
	if len(bySKU) > itemsMax {
		return nil, errs.Invalid("restock has more than %d entries", itemsMax)
	}
	units := stock.Units{}
	for i, r := range bySKU {
		most := out[r.SKU] - units[r.SKU]
		if r.Quantity < 1 || r.Quantity > most {
			return nil, errs.Invalid("restock[%d].quantity must be at least 1, and the order has %d of %.64q left to return", i, most, r.SKU)
		}
		units[r.SKU] += r.Quantity
	}
	return units, nil
}

// checkUnambiguous refuses a restock by sku that would count a shipped unit, while the refund's items take
// an unshipped one that returns by itself. One refunded unit would then put two in stock.
func checkUnambiguous(o Order, goods Goods, bySKU []api.Units, shipped stock.Units) error {
	for _, item := range goods.Items {
		sku := o.Items[item.Line-1].SKU
		restocked := slices.ContainsFunc(bySKU, func(u api.Units) bool { return u.SKU == sku })
		if restocked && item.Unshipped > 0 && shipped[sku] > 0 {
			return errs.Invalid("restock: line %d has shipped in part, so send restock on its item and not by sku", item.Line)
		}
	}
	return nil
}

// droppedStillOut counts the dropped units of these lines that are not in stock yet. It is what the order
// has out, less what its customer holds and what is still to ship.
func droppedStillOut(tx *db.Tx, o Order, lines []Line, returns Returns) (stock.Units, error) {
	out, err := stock.Unreturned(tx, o.OrderNo, o.units())
	if err != nil {
		return nil, err
	}
	kept := countBySKU(lines, func(l Line) int64 { return l.Quantity - l.Dropped })
	back := returns.cameBack()
	due := stock.Units{}
	for sku := range out {
		if units := out[sku] - (kept[sku] - back[sku]); units > 0 {
			due[sku] = units
		}
	}
	return due, nil
}

// cameBack counts the shipped units that are in stock again. They stay there if their refund fails.
func (returns Returns) cameBack() stock.Units {
	back := stock.Units{}
	for _, r := range returns {
		for sku, units := range r.CameBack {
			back[sku] += units
		}
	}
	return back
}

// RestockParcel returns the shipped goods of an order that is cancelled, or is about to be in this
// transaction. It reports whether any were still out.
func RestockParcel(tx *db.Tx, o Order) (returned bool, err error) {
	if !o.HasShipped() {
		return false, nil // Its cancel returns everything.
	}
	units := o.units()
	if o.Status != Cancelled {
		// The cancel will return those that have not shipped.
		units = countBySKU(o.Lines(), func(l Line) int64 { return l.Shipped })
	}
	left, err := stock.Unreturned(tx, o.OrderNo, units)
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
