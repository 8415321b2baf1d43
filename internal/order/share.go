package order

import (
	"orderd/internal/payment"
)

// This file says what a refund of goods is worth, in money and in tax. price.go has what each unit cost.

// ShareOf is the part of the order's total that some goods stand for.
func (o Order) ShareOf(goods payment.Goods) (share int64) {
	for _, item := range goods.Items {
		share += item.Share
	}
	if goods.Shipping {
		share += o.ShippingShare()
	}
	return share
}

// OwedFor is what a refund of some goods gives back. That is their share, unless a hold was captured only
// in part: the share of unshipped units is set first against what was never taken.
func (o Order) OwedFor(goods payment.Goods) int64 {
	uncaptured := o.Amount - o.AmountPaid
	for _, r := range o.Refunds {
		if r.Status != payment.RefundFailed {
			uncaptured -= max(0, min(unshippedShare(r.Goods), o.ShareOf(r.Goods)-r.Amount))
		}
	}
	return o.ShareOf(goods) - max(0, min(uncaptured, unshippedShare(goods)))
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
	if share := o.ShareOf(r.Goods); share > 0 && r.Amount < whole {
		tax, whole = o.taxOf(r.Goods), share
	}
	if r.Amount < whole {
		tax = partOf(max(0, tax), r.Amount, whole)
	}
	return max(0, min(tax, taxLeft))
}

func (o Order) taxOf(goods payment.Goods) (tax int64) {
	for _, item := range goods.Items {
		tax += item.Tax
	}
	if goods.Shipping {
		tax += o.ShippingTaxAmount
	}
	return tax
}
