package order

// A refund may be for units of its order. This file decides which units those are, and moves them.

import (
	"slices"

	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/stock"
)

// claim is what the order's refunds come to for one line.
type claim struct {
	// These count the refunds that are pending or have succeeded.
	units, unshipped, restocked, shares, tax int64
	// refunded counts those that have succeeded.
	refunded int64
	// These count failed refunds too, as far as their goods have stayed in stock.
	setAside, arrived int64
	// keptCredit is what the line's latest refund left with the customer, if it failed after giving store credit.
	keptCredit int64
}

func (cl claim) plus(item payment.RefundedItem, r payment.Refund) claim {
	cl.arrived += item.Arrived
	if r.Status != payment.RefundFailed || r.SucceededAt != nil {
		cl.setAside += item.Reserved
	}
	if r.Status == payment.RefundFailed {
		cl.keptCredit = r.Credited()
		return cl
	}
	cl.keptCredit = 0
	cl.units += item.Quantity
	cl.unshipped += item.Unshipped
	cl.restocked += item.Restocked
	cl.shares += item.Share
	cl.tax += item.Tax
	if r.Status == payment.RefundSucceeded {
		cl.refunded += item.Quantity
	}
	return cl
}

// claims adds the refunds up by line. So a refund that fails frees its units just by failing.
func (o Order) claims() map[int64]claim {
	claims := map[int64]claim{}
	for _, r := range o.Refunds {
		for _, item := range r.Goods.Items {
			claims[item.Line] = claims[item.Line].plus(item, r)
		}
	}
	return claims
}

// LeftToRefund returns the units that no refund has, unless it has failed.
func (o Order) LeftToRefund() []LineUnits {
	claims := o.claims()
	return o.unitsBy(func(l Line) int64 { return l.Sold() - claims[l.Number].units })
}

// ShippingRefunded reports whether the shipping is refunded, or being refunded.
func (o Order) ShippingRefunded() bool {
	return slices.ContainsFunc(o.Refunds, func(r payment.Refund) bool { return r.Goods.Shipping && r.Status != payment.RefundFailed })
}

// takeBack decides which goods a new refund is for. It reserves those that were waiting to ship, and puts
// those that came back in stock.
func (c *Change) takeBack(wanted []payment.RefundedItem, shipping bool) (payment.Goods, error) {
	goods := payment.Goods{Shipping: shipping}
	if shipping && wanted == nil && c.ShippingShare() == 0 {
		return goods, errs.Invalid("include_shipping: nothing was charged for this order's shipping")
	}
	if shipping && c.ShippingRefunded() && c.ShippingShare() > 0 {
		return goods, errs.New(errs.ExceedsOrder, "the shipping of %s has a refund already", money.Display(c.ShippingShare(), c.Currency))
	}
	claims, prices := c.claims(), c.Prices()
	for i, item := range wanted {
		if err := c.checkLine(i, item.Line); err != nil {
			return goods, err
		}
		item, err := c.chooseUnits(item, claims[item.Line])
		if err != nil {
			return goods, err
		}
		// The earlier shares are subtracted as they were, so the line still adds up if one of them has failed.
		earlier, removed := claims[item.Line], c.line(item.Line).Removed
		upToHere := prices.OfFirst(item.Line, removed+earlier.units+item.Quantity).Less(prices.OfFirst(item.Line, removed))
		item.Share = max(0, upToHere.Share-earlier.shares)
		item.Tax = max(0, upToHere.Tax-earlier.tax)

		c.progress(item.Line).Reserved += item.Reserved
		c.progress(item.Line).Returned += item.Arrived
		goods.Items = append(goods.Items, item)
		claims[item.Line] = earlier.plus(item, payment.Refund{}) // A line may be named again.
	}
	return goods, nil
}

// chooseUnits takes units that have not shipped first. Of either kind, it starts with those that a
// failed refund left in stock.
func (o Order) chooseUnits(item payment.RefundedItem, earlier claim) (payment.RefundedItem, error) {
	l := o.line(item.Line)
	unshippedLeft := l.Sold() - l.Shipped - earlier.unshipped - o.reservedBySKU(l.Number)
	if item.OnlyShipped {
		unshippedLeft = 0
	}
	shippedLeft := l.Shipped - (earlier.units - earlier.unshipped)
	if left := unshippedLeft + shippedLeft; item.Quantity > left {
		return item, errs.New(errs.ExceedsOrder, "line %d has %d left to refund, not %d", l.Number, left, item.Quantity)
	}

	item.Unshipped = min(item.Quantity, unshippedLeft)
	droppedAlready := max(0, earlier.setAside-earlier.unshipped)
	item.Reserved = min(l.Waiting(), max(0, item.Unshipped-droppedAlready))

	shipped := item.Quantity - item.Unshipped
	item.Restocked = min(shipped, earlier.arrived-earlier.restocked)
	item.Arrived = 0
	if item.Restock && l.SKU != "" {
		item.Arrived = min(shipped-item.Restocked, l.Shipped-l.Returned)
		item.Restocked += item.Arrived
	}
	return item, nil
}

// reservedBySKU counts the units of a line that pending refunds will drop without naming it.
func (o Order) reservedBySKU(line int64) (units int64) {
	for _, r := range o.Refunds {
		if r.Status == payment.RefundPending {
			units += r.Goods.Reserved[line]
		}
	}
	return units
}

// releaseUnits ends the reservations of a refund that was pending.
func (c *Change) releaseUnits(goods payment.Goods, end payment.RefundStatus) {
	release := func(line, units int64, writeOff bool) {
		p := c.progress(line)
		p.Reserved -= units
		if end == payment.RefundFailed {
			return
		}
		p.Dropped += units
		if writeOff {
			p.WrittenOff += units
		}
	}
	for _, item := range goods.Items {
		release(item.Line, item.Reserved, item.WriteOff)
	}
	for line, units := range goods.Reserved {
		release(line, units, false)
	}
}

// restock turns a new refund's restock by sku into lines. Units that had shipped count first, and are in
// stock at once. The others will never ship, and are in stock at once too unless the refund would end the
// order. Then they wait for it, so that they can still ship if it fails.
func (c *Change) restock(r *payment.Refund, bySKU stock.Units) error {
	unshipped := map[int64]int64{}
	for _, sku := range bySKU.SKUs() {
		if err := c.restockSKU(r.Goods, sku, bySKU[sku], unshipped); err != nil {
			return err
		}
	}
	f := c.Funds()
	leavesUnits := c.anyLine(func(l Line) bool { return l.Waiting() > unshipped[l.Number] })
	endsOrder := !leavesUnits || f.Gone()+r.Amount >= f.Received
	for line, units := range unshipped {
		if endsOrder {
			c.progress(line).Reserved += units
			r.Goods.Reserved = unshipped
		} else {
			c.progress(line).Dropped += units
		}
	}
	return nil
}

// restockSKU returns the shipped units among so many of a sku, and adds the others to unshipped.
func (c *Change) restockSKU(goods payment.Goods, sku string, units int64, unshipped map[int64]int64) error {
	lines := slices.DeleteFunc(c.Lines(), func(l Line) bool { return l.SKU != sku })
	left := units
	for _, l := range lines {
		arrived := min(left, l.Shipped-l.Returned)
		c.progress(l.Number).Returned += arrived
		left -= arrived
	}
	someHadShipped := left < units
	for _, item := range goods.Items {
		if c.line(item.Line).SKU != sku || item.Unshipped == 0 {
			continue
		}
		// The refund's own unshipped units return by themselves, so one refunded unit could put two in stock.
		if someHadShipped {
			return errs.Invalid("restock: line %d has shipped in part, so send restock on its item and not by sku", item.Line)
		}
		left -= min(left, item.Reserved)
	}
	for _, l := range lines {
		if waiting := min(left, l.Waiting()); waiting > 0 {
			unshipped[l.Number] = waiting
			left -= waiting
		}
	}
	if left > 0 {
		return errs.Invalid("restock.quantity must be no more than the %d of %.64q that the order has left to return", units-left, sku)
	}
	return nil
}
