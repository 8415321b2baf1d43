package order

import (
	"cmp"
	"fmt"
	"slices"

	"orderd/internal/cases"
	"orderd/internal/credit"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/stock"
)

// RefundRequest is what a shop asks for.
type RefundRequest struct {
	Key    string // This is the request's idempotency key.
	PayNo  string // Without it the refund is from the newest payment that can cover it.
	Amount *int64 // Without it the refund is the share of its goods or, without those, all that is left.
	// Items has each one's line, its quantity and what is asked of its units.
	Items    []payment.RefundedItem
	Shipping bool
	Restock  stock.Units
	Offline  bool
	ToCredit bool
	Reason   string
}

// refundNoOf derives the number from the cause, so that even a database restored from backup asks the
// gateway for the same refund again, not for a second one.
func refundNoOf(p payment.Payment, cause ...string) string {
	return ident.Derive("ref_", append([]string{p.Gateway, p.PayNo, p.OrderNo}, cause...)...)
}

// Refund gives back what was paid for the order: to a payment first, and then to store credit. It reports
// a repeat if the key's refund exists, as it does after the key's record has been purged.
func (c *Change) Refund(request RefundRequest) (_ payment.Refund, repeat bool, err error) {
	r := payment.Refund{Origin: payment.OriginShop, Offline: request.Offline, Reason: request.Reason}
	for _, p := range append([]payment.Payment{c.storeCredit()}, c.Payments...) {
		if known := c.RefundNumbered(refundNoOf(p, "key", request.Key)); known != nil {
			return *known, true, request.checkMade(*known, p)
		}
	}
	if !c.IsPaid() && (c.appliedPayments() == nil || request.Items != nil || request.Shipping || len(request.Restock) > 0) {
		return r, false, Refuse("cannot refund an order that is %s and not paid, but for an amount that was paid towards it", c.Status)
	}

	if r.Goods, err = c.takeBack(request.Items, request.Shipping); err != nil {
		return r, false, err
	}
	if r.Amount, err = c.amountOf(request.Amount, r.Goods); err != nil {
		return r, false, err
	}
	p, err := c.chooseSource(request, &r)
	if err != nil {
		return r, false, err
	}
	r.RefundNo = refundNoOf(p, "key", request.Key)
	if err := c.restock(&r, request.Restock); err != nil {
		return r, false, err
	}
	if p.PayNo == "" && r.PaymentPart() > 0 {
		p.Gateway = payment.GatewayOffline
	}
	if p.PayNo == "" || r.PaymentPart() == 0 {
		return c.endRefund(c.addRefund(p, r), payment.RefundReport{Status: payment.RefundSucceeded}), false, nil
	}
	r, err = c.beginRefund(p, r)
	return r, false, err
}

// Preview works out which goods a refund would be for. It changes nothing.
func (o Order) Preview(items []payment.RefundedItem, shipping bool) (payment.Goods, error) {
	return o.Change("", o.UpdatedAt, Policy{}).takeBack(items, shipping)
}

// checkMade refuses a request unless it is the one that made a refund of a payment.
func (request RefundRequest) checkMade(known payment.Refund, p payment.Payment) error {
	sameUnits := func(a, b payment.RefundedItem) bool {
		return a.Line == b.Line && a.Quantity == b.Quantity && a.Restock == b.Restock && a.OnlyShipped == b.OnlyShipped
	}
	// A refund goes to credit unasked if nothing is left of the payment, and is offline unasked if the payment was.
	allCredit := known.PaymentPart() == 0
	sameCredit := request.ToCredit == allCredit || allCredit && (known.Amount == 0 || p.Refundable() == 0)
	sameOffline := request.Offline == known.Offline || known.Gateway == payment.GatewayOffline
	// A refund that a restore lost comes back from the gateway, which never knew its reason.
	sameReason := request.Reason == known.Reason || known.Origin == payment.OriginGateway
	switch {
	case request.Amount != nil && *request.Amount != known.Amount:
		return keyReused("refund " + known.RefundNo + ", of another amount")
	case request.Shipping != known.Goods.Shipping || !slices.EqualFunc(request.Items, known.Goods.Items, sameUnits):
		return keyReused("refund " + known.RefundNo + ", of other items")
	case !sameCredit || !sameOffline || cmp.Or(request.PayNo, p.PayNo) != p.PayNo || !sameReason:
		return keyReused("refund " + known.RefundNo + ", by other means or for another reason")
	default:
		return nil
	}
}

// amountOf is the amount of a new refund, once it is known that so much is left.
func (o Order) amountOf(wanted *int64, goods payment.Goods) (int64, error) {
	left := o.Funds().Refundable()
	switch {
	case wanted != nil && *wanted == 0:
		return 0, nil // The units come back for no money.
	case len(goods.Items) > 0 && o.AllRefunded():
		return 0, errs.New(errs.ExceedsOrder, "every unit of this order has been refunded")
	case wanted != nil:
		return *wanted, checkRefundable(*wanted, left, o.Currency)
	case goods.Named():
		return o.owedFor(goods, left)
	case o.Amount == 0 && o.Status != Refunded:
		return 0, nil // This ends an order that cost nothing.
	default:
		return left, checkRefundable(left, left, o.Currency)
	}
}

// owedFor does not settle for less than is owed, because only the shop knows what a refund by amount or a dispute was for.
func (o Order) owedFor(goods payment.Goods, left int64) (int64, error) {
	claims := o.claims()
	for _, item := range goods.Items {
		if kept := claims[item.Line].keptCredit; kept > 0 {
			return 0, errs.Invalid("amount is required: a failed refund of line %d left the customer %s of store credit",
				item.Line, money.Display(kept, o.Currency))
		}
	}
	owed := o.OwedFor(goods)
	if owed > left {
		return 0, errs.New(errs.RefundExceedsPayment, "the share is %s, but %s is left to refund: send that or less as amount",
			money.Display(owed, o.Currency), money.Display(left, o.Currency))
	}
	return owed, nil
}

// beginRefund starts a refund of a payment. Its amount is reserved from now on.
func (c *Change) beginRefund(p payment.Payment, r payment.Refund) (payment.Refund, error) {
	if err := checkRefundable(r.PaymentPart(), p.Refundable(), p.Currency); err != nil {
		return r, err
	}
	r.MerchantNo = r.RefundNo
	r.Offline = r.Offline || p.Gateway == payment.GatewayOffline
	if r.Offline {
		return c.endRefund(c.addRefund(p, r), payment.RefundReport{Status: payment.RefundSucceeded}), nil
	}
	if !c.policy.CanCall(p.Gateway) {
		return r, errs.Invalid("orderd cannot call the %s gateway: refund it there, or by other means and record that with offline", p.Gateway)
	}
	r = *c.addRefund(p, r)
	c.Recount()
	c.schedule(RefundQueue, p.Gateway, r.RefundNo, 0)
	return r, nil
}

// addRefund is where every refund begins.
func (c *Change) addRefund(p payment.Payment, r payment.Refund) *payment.Refund {
	r.OrderNo = p.OrderNo
	r.Gateway = p.Gateway
	r.PayNo = p.PayNo
	r.Currency = p.Currency
	r.Status = payment.RefundPending
	r.Actor = c.Actor
	r.CreatedAt = c.Now
	r.Position = int64(len(c.Refunds) + 1)
	if p.Disposition == payment.Applied {
		r.TaxAmount = c.TaxIn(r)
	}
	c.Events = append(c.Events, Event{Type: event.RefundCreated, Actor: c.Actor, Refund: new(r)})
	return add(&c.Refunds, r)
}

// endRefund is where every refund succeeds or fails. It carries that to the goods, the totals and the cases.
func (c *Change) endRefund(r *payment.Refund, report payment.RefundReport) payment.Refund {
	if r.Status == payment.RefundPending {
		c.releaseUnits(r.Goods, report.Status)
	}
	at := cmp.Or(report.OccurredAt, c.Now)
	r.Status = report.Status
	r.GatewayRefundNo = cmp.Or(r.GatewayRefundNo, report.GatewayRefundNo)

	what := event.RefundSucceeded
	if r.Status == payment.RefundSucceeded {
		r.SucceededAt = &at
		r.LastError = ""
		c.moveCredit(credit.Movement{Kind: credit.Refunded, Amount: r.CreditAmount, Reason: r.Reason, RefundNo: r.RefundNo, Actor: r.Actor})
	} else {
		what = event.RefundFailed
		r.FailedAt = &at
		r.LastError = cmp.Or(report.Reason, "the gateway gave no reason")
		r.RefundsAtFailure = int64(len(c.Refunds))
	}
	c.Events = append(c.Events, Event{Type: what, Actor: c.Actor, Refund: new(*r)})
	c.Recount()
	c.clearCases("The refund "+string(r.Status)+".", stuckCasesOf(*r))

	if r.Status == payment.RefundFailed {
		detail := fmt.Sprintf("The refund of %s failed: %s", money.Display(r.Amount-r.Credited(), r.Currency), r.LastError)
		if r.Credited() > 0 {
			detail += fmt.Sprintf(" (Another %s went to store credit, and stays there.)", money.Display(r.Credited(), r.Currency))
		}
		c.openCase(refundCase(*r, CaseRefundFailed, detail, cases.Retry), r.RefundNo)
	}
	return *r
}
