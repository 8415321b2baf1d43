package payment

import (
	"cmp"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// RefundOrder refunds the payment that paid an order. key is the request's idempotency key. It
// reports false if that key's refund exists, as it does after the key's record has been purged.
func (s *Service) RefundOrder(tx *db.Tx, orderNo string, request api.NewRefund, key, actor string) (r Refund, created bool, err error) {
	if err := checkRefund(request.Amount, request.Reason); err != nil {
		return r, false, err
	}
	// The order is locked, because it must not ship between this look at its money and the commit.
	o, err := order.Lock(tx, orderNo)
	if err != nil {
		return r, false, err
	}
	if !o.Passed(order.ActionPay) {
		return r, false, errs.New(errs.InvalidTransition, "cannot refund an order that is %s and not paid", o.Status).By(errs.LayerState)
	}
	p, hasPayment, err := lockApplied(tx, o)
	if err != nil {
		return r, false, err
	}
	if !hasPayment {
		p = Payment{OrderNo: o.OrderNo, Currency: o.Currency}
	}
	r = Refund{
		RefundNo: refundNoOf(p, "key", key),
		Amount:   cmp.Or(api.OrZero(request.Amount), p.Refundable()),
		Origin:   OriginShop,
		Offline:  request.Offline,
		Reason:   request.Reason,
		Actor:    actor,
	}
	known, found, err := refundOfKey(tx, r.RefundNo, request.Amount)
	if err != nil {
		return r, false, err
	}
	if found {
		return known, false, nil
	}

	free := !hasPayment && r.Amount == 0 && o.Status != order.Refunded
	if !free {
		if err := p.checkRefundable(r.Amount); err != nil {
			return r, false, err
		}
	}
	lost, err := amountLost(tx, p)
	if err != nil {
		return r, false, err
	}
	lastRefund := p.AmountReserved+p.AmountExternal+lost+r.Amount >= p.Amount
	if err := order.Restock(tx, o, request.Restock, lastRefund); err != nil {
		return r, false, err
	}
	if free {
		r, err = s.refundFreeOrder(tx, o, p, r)
	} else {
		r, err = s.beginRefund(tx, &p, r)
	}
	return r, true, err
}

// RefundUnapplied refunds a payment that paid no order, whatever became of its case. Its key and
// results are those of RefundOrder.
func (s *Service) RefundUnapplied(tx *db.Tx, gateway, payNo string, request api.NewPaymentRefund, key, actor string) (r Refund, created bool, err error) {
	if err := checkRefund(request.Amount, request.Reason); err != nil {
		return r, false, err
	}
	p, found, err := lockPayment(tx, gateway, payNo)
	if err != nil {
		return r, false, err
	}
	if !found {
		return r, false, errs.New(errs.NotFound, "there is no payment %.80q on gateway %.40q", payNo, gateway)
	}
	if p.Disposition == Applied {
		return r, false, errs.New(errs.InvalidTransition, "this payment paid order %s: refund that order", p.OrderNo).By(errs.LayerState)
	}
	refundNo := refundNoOf(p, "payment key", key)
	known, found, err := refundOfKey(tx, refundNo, request.Amount)
	if err != nil {
		return r, false, err
	}
	if found {
		return known, false, nil
	}
	r, err = s.beginRefund(tx, &p, Refund{
		RefundNo: refundNo,
		Amount:   cmp.Or(api.OrZero(request.Amount), p.Refundable()),
		Origin:   OriginShop,
		Offline:  request.Offline,
		Reason:   request.Reason,
		Actor:    actor,
	})
	if err != nil {
		return r, false, err
	}
	if p.AmountReserved+p.AmountExternal < p.Amount {
		return r, true, nil
	}
	// Should the refund fail, that opens a case of its own.
	return r, true, clearCasesOfHeldMoney(tx, p, "Nothing of the payment is left to refund.")
}

func checkRefund(amount *int64, reason string) error {
	if amount != nil {
		if err := valid.Between("amount", *amount, 1, money.Max); err != nil {
			return err
		}
	}
	return valid.Text("reason", reason, 1000)
}

// refundOfKey finds the refund that a key made before, and refuses the key for another amount.
func refundOfKey(tx *db.Tx, refundNo string, amount *int64) (known Refund, found bool, err error) {
	known, found, err = db.Find[Refund](tx.Where("refund_no = ?", refundNo))
	if err != nil {
		return known, false, err
	}
	if found && amount != nil && *amount != known.Amount {
		return known, true, errs.New(errs.KeyReused, "this Idempotency-Key made refund %s, of another amount", refundNo).By(errs.LayerUniqueIndex)
	}
	return known, found, nil
}

// refundFreeOrder ends an order whose total is 0, and which therefore has no payment.
func (s *Service) refundFreeOrder(tx *db.Tx, o order.Order, none Payment, r Refund) (Refund, error) {
	r, err := insertRefund(tx, none, r)
	if err != nil {
		return r, err
	}
	if r, err = saveEnd(tx, r, RefundReport{Status: RefundSucceeded}, r.Actor); err != nil {
		return r, err
	}
	return r, s.Orders.SetRefunded(tx, o, 0, 0, r.Actor)
}

// CheckShippable refuses an order, which the caller has locked, whose money is all refunded, on its way
// back, or disputed.
func CheckShippable(tx *db.Tx, o order.Order) error {
	p, found, err := lockApplied(tx, o)
	switch {
	case err != nil:
		return err
	case !found || p.Refundable() > 0:
		return nil
	case p.AmountDisputed > 0:
		return errs.New(errs.InvalidTransition, "cannot ship an order whose whole payment is disputed or refunded").By(errs.LayerState)
	default:
		return errs.New(errs.InvalidTransition, "cannot ship an order that is being refunded in full").By(errs.LayerState)
	}
}
