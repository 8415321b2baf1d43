package order

import (
	"slices"

	"orderd/internal/credit"
	"orderd/internal/money"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/render"
)

// dropsMax bounds an order's drops, which are loaded with it.
const dropsMax = 1000

// Drop is what an order remembers of a request that took units off it: hashes of its key and of its items.
type Drop struct {
	Key   string `json:"key"`
	Items string `json:"items"`
}

// DroppedUnits are to be taken off an order.
type DroppedUnits struct {
	LineUnits
	WriteOff bool // They stay out of stock.
}

// Drop takes units that have not shipped off an order that is not paid, and their share off its amount.
// It reports a repeat if the key has made a drop, even after the key's record has been purged.
func (c *Change) Drop(key string, items []DroppedUnits) (repeat bool, err error) {
	wanted := Drop{Key: ident.Derive("", key), Items: render.Hash(items)}
	var earlier []Drop
	for _, p := range c.Progress {
		earlier = append(earlier, p.Drops...)
	}
	switch {
	case slices.Contains(earlier, wanted):
		return true, nil
	case slices.ContainsFunc(earlier, func(d Drop) bool { return d.Key == wanted.Key }):
		return false, keyReused("a drop of other items")
	case len(earlier) >= dropsMax:
		return false, errs.Invalid("an order has at most %d drops", dropsMax)
	default:
		return false, c.removeUnits(wanted, items)
	}
}

func (c *Change) removeUnits(drop Drop, items []DroppedUnits) error {
	if !c.Can(ActionPay) {
		return Refuse("cannot drop units of an order that is %s; once it is paid, they are refunded", c.describe())
	}
	if err := c.checkNoCapture("drop units"); err != nil {
		return err
	}
	prices := c.Prices()
	for i, item := range items {
		if err := c.checkLine(i, item.Line); err != nil {
			return err
		}
		l := c.line(item.Line)
		if item.Quantity > l.Waiting() {
			return errs.New(errs.ExceedsOrder, "line %d has %d left to drop, not %d", l.Number, l.Waiting(), item.Quantity)
		}
		c.Amount -= prices.OfFirst(l.Number, l.Removed+item.Quantity).Share - prices.OfFirst(l.Number, l.Removed).Share

		progress := c.progress(l.Number)
		progress.Dropped += item.Quantity
		progress.Removed += item.Quantity
		if item.WriteOff {
			progress.WrittenOff += item.Quantity
		}
	}
	if !c.anyLine(func(l Line) bool { return l.Dropped < l.Quantity }) {
		return errs.Invalid("items has every unit that is left: cancel the order instead")
	}
	first := c.progress(items[0].Line)
	first.Drops = append(slices.Clip(first.Drops), drop) // The order that was loaded shares the list.

	paid := c.covered()
	if paid > c.Amount {
		return Refuse("%s has been paid, which is more than the new total of %s: refund some of it first",
			money.Display(paid, c.Currency), money.Display(c.Amount, c.Currency))
	}
	surplus := max(0, paid-c.AmountDue())
	c.CreditAmount -= surplus
	c.moveCredit(credit.Movement{Kind: credit.Returned, Amount: surplus, Actor: c.Actor})

	c.followOutstanding(c.Now)
	c.finishGoods()
	return nil
}
