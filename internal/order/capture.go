package order

// A capture is a refund's twin. The intent commits first, a job calls the gateway under orderd's own
// number, and the answer commits after it. Only the gateway's definite "no" fails a capture, so a
// time-out can never let the order be cancelled while its money is being taken.

import (
	"cmp"
	"fmt"
	"strconv"

	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// Capture asks for the order's hold to be taken: all that is due, if wanted is nil. It reports a repeat if
// that very amount has been captured, or is being captured.
func (c *Change) Capture(wanted *int64) (repeat bool, err error) {
	amount := *cmp.Or(wanted, new(c.AmountDue()))
	if c.Passed(ActionPay) {
		return true, c.checkPaidByCapture(amount)
	}
	a := c.Hold()
	if a == nil {
		return false, Refuse("cannot capture an order that is %s: no money is held for it", c.Status)
	}
	if a.Status.To(payment.AttemptCapturing) == payment.Repeat {
		if a.CaptureAmount != amount {
			return false, Refuse("a capture of %s is under way, and a hold is captured once", money.Display(a.CaptureAmount, a.Currency))
		}
		return true, nil
	}
	if amount > a.Amount {
		return false, errs.Invalid("amount is %s, but only %s is held", money.Display(amount, a.Currency), money.Display(a.Amount, a.Currency))
	}
	if amount > c.AmountDue() {
		return false, errs.Invalid("amount is %s, but only %s is due", money.Display(amount, a.Currency), money.Display(c.AmountDue(), a.Currency))
	}
	if !c.policy.CanCall(a.Gateway) {
		return false, errs.Invalid("the money is held by gateway %s, which this orderd is not configured to call", a.Gateway)
	}

	a.Status = payment.AttemptCapturing
	a.CaptureAmount = amount
	a.CaptureActor = c.Actor
	a.CapturesAsked++
	a.LastError = ""
	c.clearCases("The capture was asked for again.", ofKind(CaseCaptureFailed))
	c.watch(*a)
	return false, nil
}

// checkNoCapture refuses what cannot be done while money is being taken.
func (o Order) checkNoCapture(wanted string) error {
	if a := o.Hold(); a != nil && a.Status == payment.AttemptCapturing {
		return Refuse("cannot %s: a capture of %s is under way; refund it once it is paid", wanted, money.Display(a.CaptureAmount, a.Currency))
	}
	return nil
}

// checkPaidByCapture refuses a capture of a paid order, unless a capture of that amount is what paid it.
func (o Order) checkPaidByCapture(amount int64) error {
	for _, p := range o.appliedPayments() {
		isItsHold := func(a payment.Attempt) bool {
			return a.Hold && a.Gateway == p.Gateway && (a.AttemptNo == p.AttemptNo || a.HoldNo == p.PayNo)
		}
		if find(o.Attempts, isItsHold) == nil {
			continue
		}
		if p.Amount != amount {
			return Refuse("%s was captured and the rest released, and a hold is captured once", money.Display(p.Amount, p.Currency))
		}
		return nil
	}
	return Refuse("cannot capture an order that is %s: it was paid without a capture", o.Status)
}

// EnterCaptureError enters that the capture which was sent has not succeeded. If the gateway has refused
// it, the money stays held, so the order can be captured again or cancelled.
func (c *Change) EnterCaptureError(sent payment.Attempt, reason string, refused bool) {
	a := c.Attempt(sent.AttemptNo)
	if a.Status != payment.AttemptCapturing || a.CapturesAsked != sent.CapturesAsked {
		return // Another worker has entered the end of this capture.
	}
	a.LastError = valid.Clip(reason)
	if !refused {
		return
	}
	a.Status = payment.AttemptAuthorized
	a.CaptureAmount = 0
	a.LastError = "the capture failed: " + a.LastError
	if a.ClosingAt != nil {
		return // The order was paid some other way meanwhile.
	}
	detail := fmt.Sprintf("The gateway refused to capture %s. Capture again, or cancel the order. It said: %s",
		money.Display(sent.CaptureAmount, a.Currency), reason)
	c.openCase(attemptCase(*a, CaseCaptureFailed, detail), a.AttemptNo, strconv.FormatInt(a.CapturesAsked, 10))
}

// checkCaptured opens a case if a payment is a capture of another amount than orderd asked for.
func (c *Change) checkCaptured(p payment.Payment, a *payment.Attempt) {
	if a == nil || a.CaptureAmount == 0 || a.CaptureAmount == p.Amount {
		return
	}
	detail := fmt.Sprintf("orderd asked to capture %s, but the gateway captured %s. The order is paid with that amount.",
		money.Display(a.CaptureAmount, a.Currency), money.Display(p.Amount, p.Currency))
	c.contradict(p, detail, a.AttemptNo)
}
