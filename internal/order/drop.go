package order

import (
	"orderd/internal/credit"
	"orderd/internal/money"
	"orderd/internal/platform/errs"
)

// DroppedUnits are to be taken off an order.
type DroppedUnits struct {
	LineUnits
	WriteOff bool // They stay out of stock.
}

// Drop takes units that have not shipped off an order that is not paid, and their share off its amount.
func (c *Change) Drop(items []DroppedUnits) error {
	if !c.Can(ActionPay) {
		return refuse("cannot drop units of an order that is %s; once it is paid, they are refunded", c.describe())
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

	paid := c.covered()
	if paid > c.Amount {
		return refuse("%s has been paid, which is more than the new total of %s: refund some of it first",
			money.Display(paid, c.Currency), money.Display(c.Amount, c.Currency))
	}
	surplus := max(0, paid-c.AmountDue())
	c.CreditAmount -= surplus
	c.moveCredit(credit.Movement{Kind: credit.Returned, Amount: surplus, Actor: c.Actor})

	c.followOutstanding(c.Now)
	c.finishGoods()
	return nil
}
