package checkout

import "orderd/internal/web"

// Charges are what makes the total beside the items, less the share of the units that were taken off the order.
func (p *page) Charges() (lines []line) {
	tax, discount := p.Order.TaxAndDiscount()
	lines = append(lines, p.lineIfAny(p.Text.Shipping, "", p.Order.ShippingAmount)...)
	if !p.Order.TaxIncluded {
		lines = append(lines, p.lineIfAny(p.Text.Tax, "", tax)...)
	}
	return append(lines, p.lineIfAny(p.Text.Discount, "−", discount)...)
}

// IncludedTax follows the total, since it adds nothing to it.
func (p *page) IncludedTax() []line {
	if !p.Order.TaxIncluded {
		return nil
	}
	tax, _ := p.Order.TaxAndDiscount()
	return p.lineIfAny(p.Text.TaxIncluded, "", tax)
}

// Parts says what has come for an order that is not paid in full.
func (p *page) Parts() []line {
	if p.Order.IsPaid() {
		return nil
	}
	return p.lineIfAny(p.Text.PaidSoFar, "", p.Account.Applied.Charged)
}

func (p *page) lineIfAny(label, sign string, amount int64) []line {
	if amount == 0 {
		return nil
	}
	return []line{{Label: label, Amount: sign + web.Money(amount, p.Order.Currency)}}
}
