package payment

// An order on the terms "authorize" has its money held first and captured later. The hold lives on the
// attempt that made it. An AUTHORIZED order has exactly one hold that is not being released, and that
// hold changes only while the order is locked, so a capture, a cancel and a lapse cannot cross.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

const (
	// usualHoldLife is assumed of a hold whose gateway does not say when it lapses.
	usualHoldLife = 7 * 24 * time.Hour
	// expiryQueryTimeout leaves a callback time to be answered.
	expiryQueryTimeout = 2 * time.Second

	holdGone = "the hold lapsed, or was released at the gateway"
)

// Holds reports whether the gateway is holding the attempt's money, as far as orderd knows.
func (a Attempt) Holds() bool { return a.Status == AttemptAuthorized || a.Status == AttemptCapturing }

// Holders names the gateways that can hold money, in order.
func (s *Service) Holders() []string {
	return slices.DeleteFunc(s.Callable(), func(name string) bool {
		_, canHold := s.Gateways[name].(Holder)
		return !canHold
	})
}

// checkCanHold says why a new attempt on a gateway cannot give an order the hold that its terms ask for.
func (s *Service) checkCanHold(o order.Order, gateway string) error {
	if o.PaymentTerms != order.Authorize {
		return nil
	}
	if o.Status == order.Authorized {
		return errs.New(errs.InvalidTransition, "the order's money is held already; capture it, or cancel the order").By(errs.LayerState)
	}
	holders := s.Holders()
	if !slices.Contains(holders, gateway) {
		return errs.Invalid("gateway %s cannot hold money, which the payment_terms authorize need; those that can: %s",
			gateway, cmp.Or(strings.Join(holders, ", "), "none is configured"))
	}
	return nil
}

// HoldOf returns the attempt that holds the money of an AUTHORIZED order.
func HoldOf(q *gorm.DB, orderNo string) (a Attempt, found bool, err error) {
	holding := []AttemptStatus{AttemptAuthorized, AttemptCapturing}
	return db.Find[Attempt](q.Where("order_no = ? AND status IN ? AND closing_at IS NULL", orderNo, holding))
}

// lockHold locks an attempt's order and then the attempt, and returns both as they are now.
func lockHold(tx *db.Tx, a Attempt) (order.Order, Attempt, error) {
	o, err := order.Lock(tx, a.OrderNo)
	if err != nil {
		return o, a, err
	}
	a, err = lockAttempt(tx, a.AttemptNo)
	return o, a, err
}

// takeHoldNotice enters a callback that tells of a hold.
func (s *Service) takeHoldNotice(ctx context.Context, n Notice, a Attempt) (Outcome, error) {
	if !a.Hold {
		return Ignored, nil // A provider may report this step of an ordinary payment too.
	}
	if n.HoldExpiresAt.IsZero() && a.HoldNo == "" && s.canCall(a.Gateway) {
		// Stripe's event does not say when the hold lapses. If this query fails, a later poll corrects the time.
		if report, err := s.queryBriefly(ctx, a); err == nil {
			n.HoldExpiresAt = report.HoldExpiresAt
		}
	}
	return s.recordHold(ctx, n, a)
}

func (s *Service) queryBriefly(ctx context.Context, a Attempt) (AttemptReport, error) {
	leave, err := s.Admit(a.Gateway)
	if err != nil {
		return AttemptReport{}, err
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, expiryQueryTimeout)
	defer cancel()
	return s.Gateways[a.Gateway].Query(ctx, s.requestOf(a))
}

// recordHold enters a hold, once. One that the order cannot use is released unasked.
func (s *Service) recordHold(ctx context.Context, n Notice, attempt Attempt) (outcome Outcome, err error) {
	err = s.DB.Tx(ctx, func(tx *db.Tx) error {
		o, a, err := lockHold(tx, attempt)
		if err != nil {
			return err
		}
		if a.HoldNo != "" || !a.Status.canBecome(AttemptAuthorized) {
			outcome = repeatStoppedBy(errs.LayerState)
			return checkSameHold(tx, n, a)
		}
		outcome = Fresh
		expiresAt := db.Stamp(cmp.Or(n.HoldExpiresAt, n.OccurredAt.Add(usualHoldLife)))

		a.LastError = whyUnwanted(n, a, o)
		a.ClosingAt = &tx.Now
		if a.LastError == "" {
			_, write, err := s.Orders.Authorize(o, expiresAt, gatewayActor(a.Gateway), tx.Now)
			if err != nil {
				return err
			}
			if err := tx.Apply(append(write, CloseAttempts(o.OrderNo))); err != nil {
				return err
			}
			a.ClosingAt = nil // Of all the order's attempts, this one stays open.
		}
		a.Status = AttemptAuthorized
		a.HoldNo = n.PayNo
		a.HoldExpiresAt = &expiresAt
		if err := tx.Select("status", "hold_no", "hold_expires_at", "closing_at", "last_error").Updates(&a).Error; err != nil {
			return err
		}
		return a.wake(tx)
	})
	return outcome, err
}

// checkSameHold opens a case if a notice tells of another hold than the one that its attempt has.
// orderd releases a hold by its attempt, so it cannot release that one.
func checkSameHold(tx *db.Tx, n Notice, a Attempt) error {
	if a.HoldNo == "" || a.HoldNo == n.PayNo {
		return nil
	}
	detail := fmt.Sprintf("Attempt %s is on record with the hold %s. The gateway has since reported the hold %s for it. "+
		"Look both up there: the customer's money may be held twice.", a.AttemptNo, a.HoldNo, n.PayNo)
	return cases.Open(tx, a.newCase(CaseContradiction, detail), a.AttemptNo, n.PayNo)
}

// whyUnwanted returns "" for a hold that is to become the order's own.
func whyUnwanted(n Notice, a Attempt, o order.Order) string {
	switch {
	case !o.Can(order.ActionAuthorize):
		return fmt.Sprintf("the hold came when the order was %s, so orderd releases it", o.Status)
	case a.Status != AttemptPending:
		return "the hold came after its attempt had ended, so orderd releases it"
	case n.Amount != a.Amount || n.Currency != a.Currency:
		return fmt.Sprintf("the hold is of %s and not of %s, so orderd releases it",
			money.Display(n.Amount, n.Currency), money.Display(a.Amount, a.Currency))
	default:
		return ""
	}
}

// recordLapse enters a gateway's word that an attempt which asked for a hold has ended, with or without one.
func (s *Service) recordLapse(ctx context.Context, n Notice, attempt Attempt) (outcome Outcome, err error) {
	err = s.DB.Tx(ctx, func(tx *db.Tx) error {
		_, a, err := lockHold(tx, attempt)
		if err != nil {
			return err
		}
		if !a.Holds() {
			outcome, err = recordFailure(tx, n)
			return err
		}
		outcome = Fresh
		if err := s.closeHold(tx, a, cmp.Or(n.Reason, holdGone)); err != nil {
			return err
		}
		// The worker closes it at the gateway, to make sure that nothing is held after all.
		return a.wake(tx)
	})
	return outcome, err
}

// closeHold enters that the gateway holds nothing for an attempt. If that was the order's hold, the order ends.
func (s *Service) closeHold(tx *db.Tx, attempt Attempt, reason string) error {
	_, a, err := lockHold(tx, attempt)
	if err != nil {
		return err
	}
	if !a.Status.canBecome(AttemptClosed) {
		return nil
	}
	if a.Holds() && a.ClosingAt == nil {
		a.LastError = reason
	}
	a.Status = AttemptClosed
	a.CaptureAmount = 0
	if err := tx.Select("status", "capture_amount", "last_error").Updates(&a).Error; err != nil {
		return err
	}
	return s.cancelIfUnheld(tx, a.OrderNo)
}

// cancelIfUnheld ends an AUTHORIZED order whose hold is gone.
func (s *Service) cancelIfUnheld(tx *db.Tx, orderNo string) error {
	o, err := order.Lock(tx, orderNo)
	if err != nil {
		return err
	}
	_, held, err := HoldOf(tx.DB, orderNo)
	if err != nil {
		return err
	}
	if held || o.Status != order.Authorized {
		return nil
	}
	_, write, err := s.Orders.Cancel(o, order.Expired, event.System, tx.Now)
	if err != nil {
		return err
	}
	return tx.Apply(append(write, CloseAttempts(orderNo), clearHoldCases(orderNo, "The hold has ended, and the order is cancelled.")))
}

// clearHoldCases is the step that closes the cases about an order's hold, once they are no longer true.
func clearHoldCases(orderNo, why string) db.Step {
	return db.NewStep("clear hold cases", clearOpenCases,
		outdatedCases{orderNo: orderNo, kind: CaseAuthorizationExpiring, why: why},
		outdatedCases{orderNo: orderNo, kind: CaseCaptureFailed, why: why},
	)
}

// outdatedCases stands for an order's open cases of one kind.
type outdatedCases struct {
	orderNo string
	kind    cases.Kind
	why     string
}

func clearOpenCases(tx *db.Tx, outdated []outdatedCases) error {
	for _, o := range outdated {
		var caseNos []string
		open := cases.Case{OrderNo: o.orderNo, Kind: o.kind, Status: cases.StatusOpen}
		if err := tx.Model(&open).Where(&open).Pluck("case_no", &caseNos).Error; err != nil {
			return err
		}
		for _, caseNo := range caseNos {
			if _, err := cases.Clear(tx, caseNo, o.why); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a Attempt) newCase(kind cases.Kind, detail string) cases.Case {
	return cases.Case{Kind: kind, Detail: detail, OrderNo: a.OrderNo, Gateway: a.Gateway}
}
