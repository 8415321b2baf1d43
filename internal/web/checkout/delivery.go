package checkout

import (
	"orderd/internal/order"
	"orderd/internal/web"
)

// deliveryText is what the page says about an unpaid order on delivery, in one language.
type deliveryText struct{ Confirmed, Shipped, AsAgreed, OrNow string }

// creditText is what it says about store credit.
type creditText struct{ Used, Rest, Returned, RefundedTo string }

// paysLater reports whether an order is going ahead unpaid. It has no deadline, and may be paid at any time.
func paysLater(o order.Order) bool {
	return o.PaymentTerms == order.OnDelivery && o.Can(order.ActionPay)
}

// PaysLater is for the template.
func (p *page) PaysLater() bool { return paysLater(p.Order) }

// Progress says how far an order has come that did not wait for its payment.
func (p *page) Progress() string {
	if p.Order.Status == order.Shipped {
		return p.Text.Delivery.Shipped
	}
	return p.Text.Delivery.Confirmed
}

// CreditLines says what store credit covered, and what that leaves.
func (p *page) CreditLines() []line {
	o, words := p.Order, p.Text.Credit
	if o.CreditAmount == 0 {
		return nil
	}
	used := web.Money(o.CreditAmount, o.Currency)
	if o.Status == order.Cancelled {
		return []line{{Label: words.Returned, Amount: used}}
	}
	return []line{
		{Label: words.Used, Amount: "−" + used},
		{Label: words.Rest, Amount: web.Money(o.AmountDue(), o.Currency)},
	}
}
