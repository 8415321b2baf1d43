package order

import "math/bits"

// A unit's share is its price, less its part of the discount, plus its part of the tax. Rounding each
// share by itself would gain or lose minor units. So the order's units are put in one row, and only
// the running total along that row is rounded. A share is the difference of two running totals, and
// all shares together are the last of them, which is exact.

// ShippingShare is what the shipping cost. A discount reaches it only once the goods are free.
func (o Order) ShippingShare() int64 { return min(o.ShippingAmount, o.Amount) }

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
