package order

import "orderd/internal/payment"

// This file says what a refund of goods is worth, in money and in tax. price.go has what each unit cost.

// CostOf is the part of the order's total, and of its tax, that some goods stand for.
func (o Order) CostOf(goods payment.Goods) (cost Cost) {
	if goods.Shipping {
		cost = Cost{o.ShippingShare(), o.ShippingTaxAmount}
	}
	for _, item := range goods.Items {
		cost.Share += item.Share
		cost.Tax += item.Tax
	}
	return cost
}

// OwedFor is what a refund of some goods gives back. That is their share, unless a hold was captured only
// in part: the share of unshipped units is set first against what was never taken.
func (o Order) OwedFor(goods payment.Goods) int64 {
	uncaptured := o.Amount - o.AmountPaid
	for _, r := range o.Refunds {
		if r.Status != payment.RefundFailed {
			uncaptured -= max(0, min(unshippedShare(r.Goods), o.CostOf(r.Goods).Share-r.Amount))
		}
	}
	return o.CostOf(goods).Share - max(0, min(uncaptured, unshippedShare(goods)))
}

func unshippedShare(goods payment.Goods) (share int64) {
	for _, item := range goods.Items {
		share += partOf(item.Share, item.Unshipped, item.Quantity)
	}
	return share
}

// TaxIn is the tax in a refund that follows the order's others. One of goods has theirs, one by amount has its
// part of the tax that is left, and the last takes what remains, so that all of them add up.
func (o Order) TaxIn(r payment.Refund) int64 {
	if !o.IsPaid() || r.Amount == 0 {
		return 0 // A part that goes back before the order is paid has bought nothing.
	}
	taxLeft, _ := o.TaxAndDiscount()
	for _, earlier := range o.Refunds {
		if earlier.Status != payment.RefundFailed {
			taxLeft -= earlier.TaxAmount
		}
	}
	f := o.Funds()
	tax, whole := taxLeft, max(o.Amount, f.Received)-f.Promised()
	if cost := o.CostOf(r.Goods); cost.Share > 0 && r.Amount < whole {
		tax, whole = cost.Tax, cost.Share
	}
	if r.Amount < whole {
		tax = partOf(max(0, tax), r.Amount, whole)
	}
	return max(0, min(tax, taxLeft))
}
