package order

import (
	"math/bits"

	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// A unit's share is its price, less its part of the discount, plus its part of the tax. Rounding each
// share by itself would gain or lose minor units. So the order's units are put in one row, and only
// the running total along that row is rounded. A share is the difference of two running totals, and
// all shares together are the last of them, which is exact.

// Total is the items, plus shipping and tax, minus the discount.
func (o Order) Total() (int64, error) {
	terms := []int64{o.ShippingAmount, o.TaxAmount}
	for i, item := range o.Items {
		line, err := money.Times(item.UnitAmount, item.Quantity)
		if err != nil {
			return 0, errs.Invalid("the total of items[%d], unit_amount times quantity, %v", i, err)
		}
		terms = append(terms, line)
	}
	total, err := money.Sum(terms...)
	if err != nil {
		return 0, errs.Invalid("the order's total amount %v", err)
	}
	if o.DiscountAmount > total {
		return 0, errs.Invalid("discount_amount is more than the order's total of %d", total)
	}
	return total - o.DiscountAmount, nil
}

// ShippingShare is what the shipping cost. A discount reaches it only once the goods are free.
func (o Order) ShippingShare() int64 { return min(o.ShippingAmount, o.Amount) }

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

// shareOfFirst is the share of the first so many units of a line.
func (o Order) shareOfFirst(line, units int64) int64 {
	weights := o.unitWeights()
	var before, all int64
	for i, item := range o.Items {
		if int64(i+1) == line {
			before = all
		}
		all += weights[i] * item.Quantity
	}
	goods := o.Amount - o.ShippingShare()
	return partOf(goods, before+weights[line-1]*units, all) - partOf(goods, before, all)
}

// unitWeights are the prices. If everything is free, any tax is split evenly.
func (o Order) unitWeights() []int64 {
	prices := make([]int64, len(o.Items))
	even := make([]int64, len(o.Items))
	var sum int64
	for i, item := range o.Items {
		prices[i] = item.UnitAmount
		even[i] = 1
		sum += item.UnitAmount
	}
	if sum == 0 {
		return even
	}
	return prices
}

// partOf is amount × part ÷ whole, rounded down. The product can need 128 bits. The result cannot,
// since part is at most whole.
func partOf(amount, part, whole int64) int64 {
	high, low := bits.Mul64(uint64(amount), uint64(part))
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return int64(quotient)
}
