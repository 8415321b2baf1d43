package payment

import (
	"cmp"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/valid"
)

// RefundOrder refunds the payment that paid an order. key is the request's idempotency key. It
// reports false if that key's refund exists, as it does after the key's record has been purged.
func (s *Service) RefundOrder(tx *db.Tx, orderNo string, request api.NewRefund, key, actor string) (r Refund, created bool, err error) {
	if request.Amount != nil {
		err = valid.Between("amount", *request.Amount, 1, money.Max)
	}
	if err := cmp.Or(err, valid.Text("reason", request.Reason, 1000)); err != nil {
		return r, false, err
	}
	o, err := order.Lock(tx, orderNo)
	if err != nil {
		return r, false, err
	}
	if !order.Made(o.Status, order.ActionPay) {
		return r, false, errs.New(errs.InvalidTransition, "cannot refund an order that is %s", o.Status).By(errs.LayerState)
	}
	p, hasPayment, err := appliedTo(tx, o)
	if err != nil {
		return r, false, err
	}
	if !hasPayment {
		p = Payment{OrderNo: o.OrderNo, Currency: o.Currency}
	}
	r = Refund{
		RefundNo: refundNoOf(p, "key", key), Amount: cmp.Or(api.OrZero(request.Amount), p.Refundable()),
		Origin: api.RefundOriginShop, Offline: request.Offline, Reason: request.Reason, Actor: actor,
	}
	if known, found, err := refunds.Get(tx, db.Key{r.RefundNo}); err != nil || found {
		if err == nil && request.Amount != nil && r.Amount != known.Amount {
			err = errs.New(errs.KeyReused, "this Idempotency-Key made refund %s, of another amount", known.RefundNo).By(errs.LayerUniqueIndex)
		}
		return known, false, err
	}
	free := !hasPayment && r.Amount == 0 && o.Status != order.Refunded
	if free || r.Amount > 0 && r.Amount <= p.Refundable() {
		if err := order.Restock(tx, o, request.Restock, p.AmountReserved+p.AmountExternal+r.Amount >= p.Amount); err != nil {
			return r, false, err
		}
	}
	if free {
		r, err = s.refundFreeOrder(tx, o, p, r)
	} else {
		r, err = s.beginRefund(tx, p, r)
	}
	return r, true, err
}

// refundFreeOrder ends an order whose total is 0, and which therefore has no payment.
func (s *Service) refundFreeOrder(tx *db.Tx, o order.Order, none Payment, r Refund) (Refund, error) {
	r, err := insertRefund(tx, none, r)
	if err != nil {
		return r, err
	}
	if r, err = s.endRefund(tx, r, RefundReport{Status: RefundSucceeded}, r.Actor); err != nil {
		return r, err
	}
	_, err = s.Orders.SetRefunded(tx, o, 0, r.Actor)
	return r, err
}

// CheckShippable refuses an order, which the caller holds, whose money is all on its way back.
func CheckShippable(tx *db.Tx, o order.Order) error {
	p, found, err := appliedTo(tx, o)
	if found && p.AmountReserved+p.AmountExternal >= p.Amount {
		return errs.New(errs.InvalidTransition, "cannot ship an order that is being refunded in full").By(errs.LayerState)
	}
	return err
}

// LockForCase takes the rows that come before a case in the order of locks.
func LockForCase(tx *db.Tx, c cases.Case) error {
	_, _, err := lockPayment(tx, c.Gateway, c.PayNo)
	return err
}

// RefundForCase gives back what is left of a case's payment or, if the case is about a failed
// refund, tries that amount again under a new number.
func (s *Service) RefundForCase(tx *db.Tx, c cases.Case, actor string) error {
	p, err := payments.Need(tx, "payment on", db.Key{c.Gateway, c.PayNo})
	if err != nil {
		return err
	}
	r := Refund{
		RefundNo: refundNoOf(p, "case", c.CaseNo), Amount: p.Refundable(), Origin: api.RefundOriginShop,
		Reason: string(p.Disposition) + " payment", Actor: actor,
	}
	if c.Kind == CaseRefundFailed {
		failed, err := refunds.Need(tx, "refund", db.Key{c.RefundNo})
		if err != nil {
			return err
		}
		r.Amount, r.Reason = failed.Amount, failed.Reason
	}
	_, err = s.beginRefund(tx, p, r)
	return err
}
