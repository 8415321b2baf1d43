package order

// A unit's share is its price, less its part of the discount, plus its part of the tax. Rounding each
// share by itself would gain or lose minor units. So the order's units are put in one row, and only
// the running total along that row is rounded. A share is the difference of two running totals, and
// all shares together are the last of them, which is exact.

import (
	"math/bits"
	"slices"

	"orderd/internal/money"
	"orderd/internal/platform/errs"
)

// Total is what the order came to when it was made: its items and shipping, plus any tax that they do not
// include, minus the discount.
func (o Order) Total() (int64, error) {
	terms := []int64{o.ShippingAmount, o.added(o.TaxAmount)}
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

// added is how much of some tax comes on top of the prices.
func (o Order) added(tax int64) int64 {
	if o.TaxIncluded {
		return 0
	}
	return tax
}

// SumOfParts is the tax and the discount that the lines and the shipping state as their own.
func (o Order) SumOfParts() (tax, discount int64) {
	tax, discount = o.ShippingTaxAmount, o.ShippingDiscountAmount
	for _, item := range o.Items {
		tax += item.TaxAmount
		discount += item.DiscountAmount
	}
	return tax, discount
}

// checkParts refuses figures that cannot all be true.
func (o Order) checkParts() error {
	for i, item := range o.Items {
		price, err := money.Times(item.UnitAmount, item.Quantity)
		if err != nil {
			break // Total says what is wrong.
		}
		if item.DiscountAmount > price {
			return errs.Invalid("items[%d].discount_amount is more than the line's price of %d", i, price)
		}
		if o.TaxIncluded && item.TaxAmount > price-item.DiscountAmount {
			return errs.Invalid("items[%d].tax_amount is more than the %d that includes it", i, price-item.DiscountAmount)
		}
	}
	shipping := o.ShippingAmount - o.ShippingDiscountAmount
	tax, discount := o.SumOfParts()
	total, err := o.Total()
	switch {
	case shipping < 0:
		return errs.Invalid("shipping_discount_amount is more than the shipping_amount of %d", o.ShippingAmount)
	case o.TaxIncluded && o.ShippingTaxAmount > shipping:
		return errs.Invalid("shipping_tax_amount is more than the %d that includes it", shipping)
	case o.TaxAmount < tax:
		return errs.Invalid("tax_amount is less than the %d of the items and the shipping", tax)
	case o.DiscountAmount < discount:
		return errs.Invalid("discount_amount is less than the %d of the items and the shipping", discount)
	case err == nil && o.TaxIncluded && o.TaxAmount > total:
		return errs.Invalid("tax_amount is more than the total of %d that includes it", total)
	default:
		return err
	}
}

// ShippingShare is what the shipping cost. A discount of the whole order reaches it only once the goods are free.
func (o Order) ShippingShare() int64 {
	return min(o.ShippingAmount-o.ShippingDiscountAmount+o.added(o.ShippingTaxAmount), o.Amount)
}

// TaxAndDiscount are those in Amount: the order's totals, less what belonged to removed units.
func (o Order) TaxAndDiscount() (tax, discount int64) {
	tax, discount = o.TaxAmount, o.DiscountAmount
	if !slices.ContainsFunc(o.Progress, func(p Progress) bool { return p.Removed > 0 }) {
		return tax, discount
	}
	prices := o.Prices()
	for _, l := range o.Lines() {
		removed := prices.OfFirst(l.Number, l.Removed)
		tax -= removed.Tax
		discount -= l.UnitAmount*l.Removed + o.added(removed.Tax) - removed.Share
	}
	return tax, max(0, discount)
}

// Cost is what some units cost the customer, and the tax in that.
type Cost struct{ Share, Tax int64 }

// Less is the cost of the units that other leaves out.
func (c Cost) Less(other Cost) Cost { return Cost{c.Share - other.Share, c.Tax - other.Tax} }

// Prices says what any units of an order cost. The removed units of a line are its first.
type Prices struct {
	items         []Item
	shares, taxes spread
}

// Prices gives each line its own tax and discount, and spreads the rest of the order's in proportion to price.
func (o Order) Prices() Prices {
	total, _ := o.Total() // It was checked when the order was made.
	goods := total - o.ShippingShare()
	listed := make([]int64, len(o.Items))
	ownTaxes := make([]int64, len(o.Items))
	ownChanges := make([]int64, len(o.Items))
	for i, item := range o.Items {
		listed[i] = item.UnitAmount * item.Quantity
		ownTaxes[i] = item.TaxAmount
		ownChanges[i] = o.added(item.TaxAmount) - item.DiscountAmount
	}
	return Prices{o.Items, o.spreadOver(listed, goods, ownChanges), o.spreadOver(listed, o.TaxAmount-o.ShippingTaxAmount, ownTaxes)}
}

// OfFirst is the cost of the first so many units of a line.
func (p Prices) OfFirst(line, units int64) Cost {
	quantity := p.items[line-1].Quantity
	return Cost{p.shares.ofFirst(line, units, quantity), p.taxes.ofFirst(line, units, quantity)}
}

// spread is an amount that lines share in proportion to their weights.
type spread struct {
	amount int64
	// ends are the running totals of the weights, from 0.
	ends []int64
}

// spreadOver shares out an amount: to each line what is its own, and the rest by list price.
func (o Order) spreadOver(listed []int64, amount int64, own []int64) spread {
	if !slices.ContainsFunc(own, func(part int64) bool { return part != 0 }) {
		return o.newSpread(amount, listed)
	}
	rest := amount
	for _, part := range own {
		rest -= part
	}
	byPrice := o.newSpread(max(0, rest), listed)
	weights := make([]int64, len(own))
	for i := range weights {
		// Two discounts may together be more than a line costs. It is then free, and the others bear the difference.
		weights[i] = max(0, own[i]+byPrice.ofFirst(int64(i+1), 1, 1))
	}
	return o.newSpread(amount, weights)
}

// newSpread goes by units if nothing has any weight.
func (o Order) newSpread(amount int64, weights []int64) spread {
	weightless := slices.Max(weights) == 0
	s := spread{amount: amount, ends: make([]int64, len(weights)+1)}
	for i, weight := range weights {
		if weightless {
			weight = o.Items[i].Quantity
		}
		s.ends[i+1] = s.ends[i] + weight
	}
	return s
}

func (s spread) ofFirst(line, units, quantity int64) int64 {
	start, end, all := s.ends[line-1], s.ends[line], s.ends[len(s.ends)-1]
	return partOf(s.amount, start+partOf(end-start, units, quantity), all) - partOf(s.amount, start, all)
}

// partOf is amount × part ÷ whole, rounded down. The product can need 128 bits. The result cannot,
// since part is at most whole.
func partOf(amount, part, whole int64) int64 {
	high, low := bits.Mul64(uint64(amount), uint64(part))
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return int64(quotient)
}
