package payment

// A capture is a refund's twin. The intent commits first, a job calls the gateway under orderd's own
// number, and the answer commits after it. Only the gateway's definite "no" fails a capture, so a
// time-out can never let the order be cancelled while its money is being taken.

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"orderd/internal/cases"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// RequestCapture commits the intent to capture an order's hold: all of it, if wanted is nil. The caller has
// locked the order. It reports a repeat if that very amount has been captured, or is being captured.
func (s *Service) RequestCapture(tx *db.Tx, o order.Order, wanted *int64, actor string) (repeat bool, err error) {
	amount := o.AmountDue()
	if wanted != nil {
		amount = *wanted
		if err := valid.Between("amount", amount, 1, money.Max); err != nil {
			return false, err
		}
	}
	if o.IsPaid() {
		return true, checkCaptured(tx, o, amount)
	}
	a, held, err := HoldOf(tx.DB, o.OrderNo)
	switch {
	case err != nil:
		return false, err
	case !held:
		return false, outOfTurn("cannot capture an order that is %s: no money is held for it", o.Status)
	case a.Status == AttemptCapturing && a.CaptureAmount == amount:
		return true, nil
	case !a.Status.canBecome(AttemptCapturing):
		return false, outOfTurn("a capture of %s is under way, and a hold is captured once", money.Display(a.CaptureAmount, a.Currency))
	}
	if err := s.checkCapturable(a, amount); err != nil {
		return false, err
	}

	a.Status = AttemptCapturing
	a.CaptureAmount = amount
	a.CaptureActor = actor
	a.CapturesAsked++
	a.LastError = ""
	if err := tx.Select("status", "capture_amount", "capture_actor", "captures_asked", "last_error").Updates(&a).Error; err != nil {
		return false, err
	}
	failure := outdatedCases{orderNo: o.OrderNo, kind: CaseCaptureFailed, why: "The capture was asked for again."}
	if err := clearOpenCases(tx, []outdatedCases{failure}); err != nil {
		return false, err
	}
	return false, a.wake(tx)
}

func (s *Service) checkCapturable(a Attempt, amount int64) error {
	if amount > a.Amount {
		return errs.Invalid("amount is %s, but only %s is held", money.Display(amount, a.Currency), money.Display(a.Amount, a.Currency))
	}
	if !s.canCall(a.Gateway) {
		return errs.Invalid("the money is held by gateway %s, which this orderd is not configured to call", a.Gateway)
	}
	// A gateway that takes only round amounts of some currency captures only those too.
	request := s.requestOf(a)
	request.Amount = amount
	return s.Gateways[a.Gateway].Accepts(request)
}

// checkCaptured refuses a capture of a paid order, unless a capture of that amount is what paid it.
func checkCaptured(tx *db.Tx, o order.Order, amount int64) error {
	p, _, err := findApplied(tx.DB, o)
	if err != nil {
		return err
	}
	_, captured, err := db.Find[Attempt](tx.
		Where("order_no = ? AND gateway = ? AND hold", o.OrderNo, p.Gateway).
		Where("attempt_no = ? OR hold_no = ?", p.AttemptNo, p.PayNo))
	switch {
	case err != nil:
		return err
	case !captured:
		return outOfTurn("cannot capture an order that is %s: it was paid without a capture", o.Status)
	case p.Amount != amount:
		return outOfTurn("%s was captured and the rest released, and a hold is captured once", money.Display(p.Amount, p.Currency))
	default:
		return nil
	}
}

// CancelHold is the part of a cancel that an AUTHORIZED order adds. It follows the update of the order,
// whose row lock it shares with RequestCapture, and comes before CloseAttempts, which releases the hold.
func CancelHold(orderNo string) db.Write {
	return db.Write{
		db.NewStep("refuse if capturing", refuseIfCapturing, orderNo),
		clearHoldCases(orderNo, "The order was cancelled."),
	}
}

func refuseIfCapturing(tx *db.Tx, orderNos []string) error {
	a, capturing, err := db.Find[Attempt](tx.Where("order_no IN ? AND status = ?", orderNos, AttemptCapturing))
	if err != nil {
		return err
	}
	if capturing {
		return outOfTurn("cannot cancel the order: a capture of %s is under way; refund it once it is paid",
			money.Display(a.CaptureAmount, a.Currency))
	}
	return nil
}

func outOfTurn(format string, args ...any) error {
	return errs.New(errs.InvalidTransition, format, args...).By(errs.LayerState)
}

// sendCapture asks the gateway for the capture that was committed, and enters what comes of it.
func (s *Service) sendCapture(ctx context.Context, a Attempt) error {
	holder, canHold := s.Gateways[a.Gateway].(Holder)
	if !canHold {
		return fmt.Errorf("gateway %s cannot capture", a.Gateway)
	}
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	report, callErr := holder.Capture(call, CaptureRequest{
		Attempt:   s.requestOf(a),
		CaptureNo: a.AttemptNo + "_capture_" + strconv.FormatInt(a.CapturesAsked, 10),
		Amount:    a.CaptureAmount,
	})
	if callErr == nil {
		return s.enterReport(ctx, a, report, false)
	}

	// The answer may have been lost. Even a refusal may only mean that the hold is captured or has lapsed.
	state, queryErr := s.inquire(ctx, a, false)
	if queryErr == nil && (state == RemotePaid || state == RemoteClosed) {
		return nil
	}
	rejection, rejected := errors.AsType[*Rejection](callErr)
	if queryErr == nil && rejected && state != RemotePending {
		return s.DB.Tx(ctx, func(tx *db.Tx) error { return failCapture(tx, a, valid.Clip(rejection.Reason)) })
	}
	err := s.DB.Tx(ctx, func(tx *db.Tx) error {
		return tx.Exec("UPDATE attempts SET last_error = ? WHERE attempt_no = ? AND status = ?",
			valid.Clip(callErr.Error()), a.AttemptNo, AttemptCapturing).Error
	})
	if err != nil {
		return err
	}
	return gatewayError(a.Gateway, callErr)
}

// failCapture leaves the money held, so the order can be captured again or cancelled.
func failCapture(tx *db.Tx, sent Attempt, reason string) error {
	_, a, err := lockHold(tx, sent)
	if err != nil {
		return err
	}
	if a.Status != AttemptCapturing || a.CapturesAsked != sent.CapturesAsked {
		return nil // Another worker has entered the end of this capture.
	}
	a.Status = AttemptAuthorized
	a.CaptureAmount = 0
	a.LastError = "the capture failed: " + reason
	if err := tx.Select("status", "capture_amount", "last_error").Updates(&a).Error; err != nil {
		return err
	}
	if a.ClosingAt != nil {
		return nil // The order was paid some other way meanwhile.
	}
	detail := fmt.Sprintf("The gateway refused to capture %s. Capture again, or cancel the order. It said: %s",
		money.Display(sent.CaptureAmount, a.Currency), reason)
	return cases.Open(tx, a.newCase(CaseCaptureFailed, detail), a.AttemptNo, strconv.FormatInt(a.CapturesAsked, 10))
}
