package payment

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/platform/valid"
)

const (
	// linkOverhang covers gateways that keep a link payable a little past the time they were given.
	linkOverhang = 5 * time.Minute
	syncCallsMax = 10
)

// watchAttempt follows an attempt until it is paid or can no longer be, so that a lost callback
// never loses a payment.
func (s *Service) watchAttempt(ctx context.Context, j job.Job) error {
	a, err := s.getAttempt(ctx, j.Subject)
	if err != nil {
		return err
	}
	if a.Status == AttemptPaid {
		return nil
	}
	if a.HoldNo != "" {
		return s.watchHold(ctx, a)
	}
	live := a.Live(s.DB.Now())
	if live && a.Checkout == nil {
		if _, err := s.open(ctx, a.AttemptNo); err != nil {
			return err
		}
		return job.ErrNotYet
	}
	if !live && s.turnsOutHeld(ctx, a) {
		return job.ErrNotYet
	}
	state, err := s.inquire(ctx, a, !live)
	switch {
	case err != nil:
		return err
	case state == RemotePaid, state == RemoteClosed:
		return nil
	case state == RemoteUnknown && !live && (a.Checkout == nil || s.DB.Now().After(a.ExpiresAt.Add(linkOverhang))):
		return nil // Nobody has a link that could still bring it into being.
	default:
		return job.ErrNotYet
	}
}

func queryAttempt(ctx context.Context, g Gateway, a AttemptRequest) (AttemptReport, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return g.Query(ctx, a)
}

// QueryAttempt asks a gateway about one of its attempts, and records nothing.
func (s *Service) QueryAttempt(ctx context.Context, gateway, attemptNo string) (AttemptReport, error) {
	a, err := db.One[Attempt](s.DB.Read(ctx).Where("gateway = ?", gateway), "attempt", "attempt_no", attemptNo)
	if err != nil {
		return AttemptReport{}, err
	}
	return queryAttempt(ctx, s.Gateways[gateway], s.requestOf(a))
}

// CloseAttempt closes an attempt at its gateway, or finds out that it is paid, closed or unknown there.
func CloseAttempt(ctx context.Context, g Gateway, a AttemptRequest) (AttemptReport, error) {
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	report, closeErr := g.Close(call, a)
	if closeErr != nil {
		if report, err := queryAttempt(ctx, g, a); err == nil && report.State != RemotePending && report.State != RemoteAuthorized {
			return report, nil
		}
	}
	return report, closeErr
}

// inquire asks the gateway about an attempt, or to close it, and enters the answer.
func (s *Service) inquire(ctx context.Context, a Attempt, closeIt bool) (RemoteState, error) {
	ask := queryAttempt
	if closeIt {
		ask = CloseAttempt
	}
	report, callErr := ask(ctx, s.Gateways[a.Gateway], s.requestOf(a))
	if callErr != nil {
		if err := s.noteAnswer(ctx, a, AttemptPending, valid.Clip(callErr.Error())); err != nil {
			return "", err
		}
		return "", gatewayError(a.Gateway, callErr)
	}
	return report.State, s.enterReport(ctx, a, report, closeIt)
}

// enterReport enters what a call to the gateway has found of an attempt.
func (s *Service) enterReport(ctx context.Context, a Attempt, report AttemptReport, closing bool) error {
	closed := report.State == RemoteClosed || report.State == RemoteUnknown && closing
	switch {
	case report.State == RemotePaid:
		_, err := s.Record(ctx, Notice{
			Type:       PaymentSucceeded,
			Gateway:    a.Gateway,
			AttemptNo:  a.AttemptNo,
			PayNo:      report.PayNo,
			Amount:     report.Amount,
			Currency:   report.Currency,
			OccurredAt: report.PaidAt,
		})
		return err
	case a.Hold && report.State == RemoteAuthorized:
		return s.enterHoldReport(ctx, a, report)
	case a.Hold && closed:
		return s.DB.Tx(ctx, func(tx *db.Tx) error { return s.closeHold(tx, a, holdGone) })
	case closed:
		return s.noteAnswer(ctx, a, AttemptClosed, "")
	default:
		return s.noteAnswer(ctx, a, AttemptPending, "")
	}
}

// noteAnswer stores what a poll found of an attempt that is not paid, if that is news.
func (s *Service) noteAnswer(ctx context.Context, a Attempt, status AttemptStatus, lastError string) error {
	newError := a.Status == AttemptPending && lastError != a.LastError
	if !newError && !a.Status.canBecome(status) {
		return nil
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		// A callback may have ended the attempt during the call.
		return tx.Exec("UPDATE attempts SET status = ?, last_error = ? WHERE attempt_no = ? AND status = ?",
			status, lastError, a.AttemptNo, a.Status).Error
	})
}

// Sync asks the gateways about an order's unpaid attempts now, and returns the order. A gateway
// that does not answer is an error only while the order's fate depends on it.
func (s *Service) Sync(ctx context.Context, orderNo string) (order.Order, error) {
	var unpaid []Attempt
	if err := s.DB.Read(ctx).Where("order_no = ? AND status <> ?", orderNo, AttemptPaid).Order("id DESC").Find(&unpaid).Error; err != nil {
		return order.Order{}, err
	}
	var calls errgroup.Group
	calls.SetLimit(syncCallsMax)
	for _, a := range unpaid {
		if a.Checkout != nil && s.canCall(a.Gateway) {
			calls.Go(func() error {
				err := errs.CatchPanic(func() error { return s.syncAttempt(ctx, a) })
				if a.Status == AttemptPending || a.Holds() {
					return err
				}
				return nil
			})
		}
	}
	failure := calls.Wait()
	o, err := order.Get(ctx, s.DB, orderNo)
	if err != nil {
		return o, err
	}
	if o.Can(order.ActionPay) {
		return o, failure
	}
	return o, nil
}

func (s *Service) syncAttempt(ctx context.Context, a Attempt) error {
	leave, err := s.Admit(a.Gateway)
	if err != nil {
		return err
	}
	defer leave()
	_, err = s.inquire(ctx, a, false)
	return err
}
