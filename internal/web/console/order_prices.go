package console

import (
	"strconv"

	"orderd/internal/order"
)

// pricedLine is a line, with the tax and the discount of its units that are sold.
type pricedLine struct {
	order.Line
	Tax, Discount int64
}

// PricedLines leaves a line's tax or discount at 0 where the shop stated it only for the whole order.
func (s story) PricedLines() (lines []pricedLine) {
	prices := s.Prices()
	statedTax, statedDiscount := s.SumOfParts()
	for _, l := range s.Lines() {
		sold := prices.OfFirst(l.Number, l.Quantity).Less(prices.OfFirst(l.Number, l.Removed))
		priced := pricedLine{Line: l}
		if statedTax > 0 {
			priced.Tax = sold.Tax
		}
		if statedDiscount > 0 {
			priced.Discount = l.UnitAmount*l.Sold() - sold.Share
			if !s.TaxIncluded {
				priced.Discount += sold.Tax
			}
		}
		lines = append(lines, priced)
	}
	return lines
}

// Rate is the shop's label, with a per cent sign if it is a number.
func (l pricedLine) Rate() string {
	if _, err := strconv.ParseFloat(l.TaxRate, 64); err == nil {
		return l.TaxRate + "%"
	}
	return l.TaxRate
}

// Tax is that in the order's total.
func (s story) Tax() int64 {
	tax, _ := s.TaxAndDiscount()
	return tax
}

// Discount is that in the order's total.
func (s story) Discount() int64 {
	_, discount := s.TaxAndDiscount()
	return discount
}
