package shop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"orderd/api"
	"orderd/internal/gateway"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/job"
	"orderd/internal/platform/valid"
)

// CaptureOrder asks for all or part of an order's hold to be taken. The order is paid when the gateway confirms.
func (s *Shop) CaptureOrder(ctx context.Context, r Request, orderNo string, wanted api.NewCapture) (Answer, error) {
	if wanted.Amount != nil {
		if err := valid.Between("amount", *wanted.Amount, 1, money.Max); err != nil {
			return Answer{}, err
		}
	}
	return s.do(ctx, r, orderNo, func(c *order.Change) (reply, error) {
		repeat, err := c.Capture(wanted.Amount)
		if repeat || err != nil {
			return theOrder.repeatIf(repeat), err
		}
		// A gateway that takes only round amounts of some currency captures only those too.
		capture := *c.Hold()
		capture.Amount = capture.CaptureAmount
		return theOrder, s.Gateways[capture.Gateway].Accepts(s.attemptCall(capture))
	})
}

// watchHold follows a hold until it is captured or gone. It sends the capture or the release that was
// committed, and otherwise polls, so that no lost callback hides a lapse or a capture in the dashboard.
func (s *Shop) watchHold(ctx context.Context, a payment.Attempt) error {
	if a.ClosingAt != nil || !a.Holds() {
		return s.sendRelease(ctx, a)
	}

	askedAt := s.DB.Now()
	var callErr error
	if a.Status == payment.AttemptCapturing {
		callErr = s.sendCapture(ctx, a)
	} else {
		_, callErr = s.inquire(ctx, a, false)
	}

	var next time.Time
	err := s.updateAttempt(ctx, a, func(c *order.Change) (err error) {
		next, err = c.KeepHoldDeadlines(a.AttemptNo, askedAt, callErr == nil)
		return err
	})
	if err != nil || next.IsZero() {
		return cmp.Or(err, callErr)
	}
	return job.AgainBy(next, cmp.Or(callErr, job.ErrNotYet))
}

// sendRelease asks the gateway to let a hold go, until it says that the hold is gone or was captured first.
func (s *Shop) sendRelease(ctx context.Context, a payment.Attempt) error {
	state, err := s.inquire(ctx, a, true)
	if err == nil && (state == gateway.RemoteAuthorized || state == gateway.RemotePending) {
		return job.ErrNotYet
	}
	return err
}

// sendCapture asks the gateway for the capture that was committed, and enters what comes of it.
func (s *Shop) sendCapture(ctx context.Context, a payment.Attempt) error {
	holder, canHold := s.Gateways[a.Gateway].(gateway.Holder)
	if !canHold {
		return fmt.Errorf("gateway %s cannot capture", a.Gateway)
	}
	call, cancel := context.WithTimeout(ctx, payment.CallTimeout)
	defer cancel()
	report, callErr := holder.Capture(call, gateway.CaptureRequest{
		Attempt:   s.attemptCall(a),
		CaptureNo: a.AttemptNo + "_capture_" + strconv.FormatInt(a.CapturesAsked, 10),
		Amount:    a.CaptureAmount,
	})
	if callErr == nil {
		return s.enterReport(ctx, a, report, false)
	}

	// The answer may have been lost. Even a refusal may only mean that the hold is captured or has lapsed.
	state, queryErr := s.inquire(ctx, a, false)
	if queryErr == nil && (state == gateway.RemotePaid || state == gateway.RemoteClosed) {
		return nil
	}
	reason := callErr.Error()
	rejection, refused := errors.AsType[*payment.Rejection](callErr)
	if refused = refused && queryErr == nil && state != gateway.RemotePending; refused {
		reason = rejection.Reason
	}
	err := s.updateAttempt(ctx, a, func(c *order.Change) error {
		c.EnterCaptureError(a, reason, refused)
		return nil
	})
	if err != nil || refused {
		return err
	}
	return gatewayError(a.Gateway, callErr)
}

// CountHolds counts the holds that have not ended, by state. Each has a job, which spares a scan of all attempts.
func (s *Shop) CountHolds(ctx context.Context) (map[string]int64, error) {
	var rows []struct {
		State string
		Total int64
	}
	err := s.DB.Read(ctx).Raw(`SELECT COUNT(*) AS total,
		CASE WHEN a.closing_at IS NOT NULL THEN 'releasing' WHEN a.status = 'capturing' THEN 'capturing' ELSE 'held' END AS state
		FROM jobs j JOIN attempts a ON a.attempt_no = j.subject
		WHERE j.queue = ? AND a.status IN ('authorized', 'capturing') GROUP BY state`, order.AttemptQueue).Scan(&rows).Error
	counts := map[string]int64{"held": 0, "capturing": 0, "releasing": 0}
	for _, row := range rows {
		counts[row.State] = row.Total
	}
	return counts, err
}
