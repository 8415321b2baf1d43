package payment

// A capture is reported as a payment. It is the only one that can pay an order with less than is due,
// so it matters which hold it came from, and the first report does not always say.

import (
	"context"
	"fmt"

	"orderd/internal/cases"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/platform/db"
)

// capturedAttempt returns the attempt of a payment. A capture that names none is known by the number of its hold.
func (s *Service) capturedAttempt(ctx context.Context, p Payment, o order.Order, named Attempt) (Attempt, error) {
	if o.PaymentTerms != order.Authorize {
		return named, nil
	}
	if named.ID != 0 {
		return s.getAttempt(ctx, named.AttemptNo) // Its hold may have arrived since it was read.
	}
	held := Attempt{OrderNo: o.OrderNo, Gateway: p.Gateway, HoldNo: p.PayNo}
	a, _, err := db.Find[Attempt](s.DB.Read(ctx).Where(&held))
	return a, err
}

// isHoldOf reports whether the attempt has the order's own hold, or will have when the notice of it arrives.
func (a Attempt) isHoldOf(o order.Order) bool {
	if a.HoldNo != "" {
		return a.Holds() && a.ClosingAt == nil
	}
	return a.Hold && a.Status == AttemptPending && o.Can(order.ActionAuthorize)
}

// lockIfHeld is the step that locks an order which may have a hold. It goes before a change to the
// attempt, as in lockHold. For any other order it does nothing.
func lockIfHeld(o order.Order) db.Step {
	var orderNos []string
	if o.PaymentTerms == order.Authorize {
		orderNos = []string{o.OrderNo}
	}
	return db.NewStep("lock orders", lockOrders, orderNos...)
}

func lockOrders(tx *db.Tx, orderNos []string) error {
	for _, orderNo := range orderNos {
		if _, err := order.Lock(tx, orderNo); err != nil {
			return err
		}
	}
	return nil
}

// capture is a payment that came from an attempt's hold.
type capture struct {
	payment   Payment
	attemptNo string
}

// checkCapturedAmounts opens a case for a capture of another amount than orderd asked for. It follows the
// update of the order, whose row lock it shares with RequestCapture.
func checkCapturedAmounts(tx *db.Tx, captures []capture) error {
	for _, c := range captures {
		a, err := lockAttempt(tx, c.attemptNo)
		if err != nil {
			return err
		}
		if a.CaptureAmount == 0 || a.CaptureAmount == c.payment.Amount {
			continue
		}
		detail := fmt.Sprintf("orderd asked to capture %s, but the gateway captured %s. The order is paid with that amount.",
			money.Display(a.CaptureAmount, a.Currency), money.Display(c.payment.Amount, c.payment.Currency))
		if err := contradict(tx, c.payment, detail, a.AttemptNo); err != nil {
			return err
		}
	}
	return nil
}

// recogniseCapture enters that a payment on record, which named no attempt, was the capture of a hold.
// That hold is gone, so an order that relied on it is either paid by the payment or cancelled.
func (s *Service) recogniseCapture(tx *db.Tx, p Payment, attempt Attempt) error {
	o, a, err := lockHold(tx, attempt)
	if err != nil {
		return err
	}
	if p, _, err = lockPayment(tx, p.Gateway, p.PayNo); err != nil {
		return err
	}
	if p.AttemptNo != "" {
		return nil // Another report was first.
	}
	p.AttemptNo = a.AttemptNo
	if err := tx.Select("attempt_no").Updates(&p).Error; err != nil {
		return err
	}
	if err := tx.Apply(db.Write{markPaid(a)}); err != nil {
		return err
	}
	if p.Disposition == Applied {
		return checkCapturedAmounts(tx, []capture{{payment: p, attemptNo: a.AttemptNo}})
	}
	if err := s.applyMismatch(tx, p, o, a); err != nil {
		return err
	}
	return s.cancelIfUnheld(tx, o.OrderNo)
}

// applyMismatch pays an order with what looked like too little, and was a part of its hold. Like
// applyWaiting, it leaves a payment alone once a person has closed its case, or some of it has gone back.
func (s *Service) applyMismatch(tx *db.Tx, p Payment, o order.Order, a Attempt) error {
	untouched := p.Disposition == Mismatch && p.Refundable() == p.Amount
	if !untouched || dispositionOf(p, o, a) != Applied {
		return nil
	}
	wasOpen, err := cases.Clear(tx, cases.No(cases.Kind(Mismatch), p.Gateway, p.PayNo), "The payment was a capture of the order's hold.")
	if err != nil {
		return err
	}
	if !wasOpen {
		return nil
	}
	p.Disposition = Applied
	if err := tx.Select("disposition").Updates(&p).Error; err != nil {
		return err
	}
	write, err := s.payOrder(p, o, a, gatewayActor(p.Gateway), tx.Now)
	if err != nil {
		return err
	}
	return tx.Apply(write)
}
