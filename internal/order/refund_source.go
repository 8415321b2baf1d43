package order

// A refund is from one payment, because a gateway refunds one payment at a time.

import (
	"slices"
	"strings"

	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// storeCredit stands in for a payment, where a refund is of what credit paid.
func (o Order) storeCredit() payment.Payment {
	return payment.Payment{OrderNo: o.OrderNo, Currency: o.Currency, Disposition: payment.Applied}
}

// chooseSource returns the payment that a new refund is from, and sets the part that goes to store credit.
// Unless the request says so, nothing goes there while a payment has anything left.
func (o Order) chooseSource(request RefundRequest, r *payment.Refund) (payment.Payment, error) {
	candidates := o.appliedPayments()
	if request.PayNo != "" {
		candidates = slices.DeleteFunc(candidates, func(p *payment.Payment) bool { return p.PayNo != request.PayNo })
		if len(candidates) == 0 {
			return payment.Payment{}, errs.Invalid("pay_no %.80q is not a payment of this order", request.PayNo)
		}
		if asksForAll := request.Amount == nil && !r.Goods.Named(); asksForAll && candidates[0].Refundable() > 0 {
			r.Amount = min(r.Amount, candidates[0].Refundable())
		}
	}

	// The newest that covers it wins. If none does, the one that has most left.
	source := o.storeCredit()
	for _, p := range candidates {
		if min(p.Refundable(), r.Amount) >= min(source.Refundable(), r.Amount) {
			source = *p
		}
	}
	r.CreditAmount = max(0, r.Amount-source.Refundable())

	switch {
	case request.ToCredit:
		r.CreditAmount = r.Amount
	case r.CreditAmount > 0 && o.othersHaveMoney(source):
		return source, errs.New(errs.RefundExceedsPayment, "a refund is from one payment, and what is left of each is %s", o.leftOfEach())
	case r.CreditAmount > 0 && r.PaymentPart() == 0 && request.Offline:
		r.CreditAmount = 0
		return o.storeCredit(), nil
	case r.CreditAmount > 0 && request.Offline:
		// Whoever has handed all of it over would otherwise pay the rest twice.
		return source, errs.Invalid("offline: only %s of this is from a payment; record that first, and the part that store credit paid as a refund of its own",
			money.Display(r.PaymentPart(), o.Currency))
	}
	return source, nil
}

func (o Order) othersHaveMoney(source payment.Payment) bool {
	return slices.ContainsFunc(o.appliedPayments(), func(p *payment.Payment) bool {
		return !p.Is(source.Gateway, source.PayNo) && p.Refundable() > 0
	})
}

func (o Order) leftOfEach() string {
	var parts []string
	for _, p := range o.appliedPayments() {
		parts = append(parts, money.Display(p.Refundable(), p.Currency)+" of "+p.PayNo)
	}
	return strings.Join(parts, ", ")
}
