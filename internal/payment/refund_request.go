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

// RefundOrder gives back what was paid for an order. key is the request's idempotency key. It
// reports false if that key's refund exists, as it does after the key's record has been purged.
func (s *Service) RefundOrder(tx *db.Tx, orderNo string, request api.NewRefund, key, actor string) (r Refund, created bool, err error) {
	if err := checkOrderRefund(request); err != nil {
		return r, false, err
	}
	// The order is locked, because it must not ship between this look at its money and the commit.
	f, err := lockFunds(tx, orderNo)
	if err != nil {
		return r, false, err
	}
	o, p := f.order, f.payment
	if !o.IsPaid() {
		return r, false, errs.New(errs.InvalidTransition, "cannot refund an order that is %s and not paid", o.Status).By(errs.LayerState)
	}
	refundNo := refundNoOf(p, "key", key)
	known, found, err := refundOfKey(tx, refundNo, request.Amount)
	if err != nil {
		return r, false, err
	}
	if found && !known.goods().Are(request.Items, request.IncludeShipping) {
		return r, false, errs.New(errs.KeyReused, "this Idempotency-Key made refund %s, of other items", refundNo).By(errs.LayerUniqueIndex)
	}
	if found {
		return known, false, nil
	}

	if r, err = f.prepareRefund(tx, request); err != nil {
		return r, false, err
	}
	r.RefundNo = refundNo
	r.Actor = actor
	if r.paymentPart() == 0 {
		r, err = s.refundAtOnce(tx, p, r)
	} else {
		r, err = s.beginRefund(tx, &p, r)
	}
	return r, true, err
}

// prepareRefund decides a request's goods and amounts, and puts what came back in stock.
func (f Funds) prepareRefund(tx *db.Tx, request api.NewRefund) (Refund, error) {
	r := Refund{Origin: OriginShop, Offline: request.Offline, Reason: request.Reason}
	earlier, err := f.returns(tx.DB)
	if err != nil {
		return r, err
	}
	goods, err := f.order.TakeBack(request.Items, request.IncludeShipping, earlier)
	if err != nil {
		return r, err
	}
	if r.Amount, err = f.amountOf(request, goods, earlier); err != nil {
		return r, err
	}
	r.CreditAmount = f.creditPart(r.Amount, request.ToCredit)
	if r.Offline && r.CreditAmount > 0 && r.paymentPart() == 0 {
		return r, errs.Invalid("offline: what is left of this order can go back only to store credit")
	}

	lost, err := amountLost(tx, f.payment)
	if err != nil {
		return r, err
	}
	lastRefund := f.Promised()+lost+r.Amount >= f.order.AmountPaid
	if err := order.Restock(tx, f.order, &goods, request.Restock, earlier, lastRefund); err != nil {
		return r, err
	}
	if goods.Named() || len(goods.CameBack) > 0 {
		r.Goods = &goods
	}
	return r, nil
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

func checkOrderRefund(request api.NewRefund) error {
	if request.Offline && request.ToCredit {
		return errs.Invalid("send offline or to_credit, not both")
	}
	if len(request.Items) > 0 && api.OrZero(request.Amount) == 0 {
		return checkRefund(nil, request.Reason) // Units may come back for no money.
	}
	return checkRefund(request.Amount, request.Reason)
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

// CheckShippable refuses an order, which the caller has locked, whose money is all refunded, on its way
// back, or disputed. Store credit does not make up for a disputed payment, or one cent of it would be enough.
func CheckShippable(tx *db.Tx, o order.Order) error {
	f, err := ReadFunds(tx.DB, o)
	switch {
	case err != nil:
		return err
	case f.Disputed() > 0 && (f.payment.Refundable() == 0 || f.Refundable() == 0):
		return errs.New(errs.InvalidTransition, "cannot ship an order whose whole payment is disputed or refunded").By(errs.LayerState)
	case o.AmountPaid == 0 || f.Refundable() > 0:
		return nil
	default:
		return errs.New(errs.InvalidTransition, "cannot ship an order that is being refunded in full").By(errs.LayerState)
	}
}
