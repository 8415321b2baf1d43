package payment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"orderd/internal/cases"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/platform/valid"
)

// lapseWarning is how long before a hold lapses a person is told.
const lapseWarning = 24 * time.Hour

// watchHold follows a hold until it is captured or gone. It sends the capture or the release that was
// committed, and otherwise polls, so that no lost callback hides a lapse or a capture in the dashboard.
func (s *Service) watchHold(ctx context.Context, a Attempt) error {
	if a.ClosingAt != nil || !a.Holds() {
		return s.sendRelease(ctx, a)
	}

	now := s.DB.Now()
	var callErr error
	if a.Status == AttemptCapturing {
		callErr = s.sendCapture(ctx, a)
	} else {
		_, callErr = s.inquire(ctx, a, false)
	}

	var next time.Time
	err := s.DB.Tx(ctx, func(tx *db.Tx) (err error) {
		next, err = s.keepDeadlines(tx, a, now, callErr == nil)
		return err
	})
	if err != nil {
		return err
	}
	if next.IsZero() {
		return callErr
	}
	return job.AgainBy(next, cmp.Or(callErr, job.ErrNotYet))
}

// sendRelease asks the gateway to let a hold go, until it says that the hold is gone or was captured first.
func (s *Service) sendRelease(ctx context.Context, a Attempt) error {
	state, err := s.inquire(ctx, a, true)
	if err != nil {
		return err
	}
	if state == RemoteAuthorized || state == RemotePending {
		return job.ErrNotYet
	}
	return nil
}

// keepDeadlines warns of a hold that is about to lapse, and gives up one that has. askedAt is when the
// gateway was last asked. It returns when the hold must next be looked at, or zero if it has ended.
func (s *Service) keepDeadlines(tx *db.Tx, attempt Attempt, askedAt time.Time, answered bool) (next time.Time, err error) {
	_, a, err := lockHold(tx, attempt)
	if err != nil {
		return next, err
	}
	if !a.Holds() {
		return next, nil
	}
	if a.ClosingAt != nil {
		return tx.Now, nil
	}
	warnAt := a.HoldExpiresAt.Add(-lapseWarning)
	giveUpAt := *a.HoldExpiresAt
	if !answered {
		giveUpAt = giveUpAt.Add(s.ExpiryGrace) // It may have been captured in the dashboard.
	}

	switch {
	case askedAt.Before(warnAt):
		return warnAt, nil
	case askedAt.Before(giveUpAt):
		return giveUpAt, warnOfLapse(tx, a)
	case a.Status == AttemptCapturing:
		// The capture may have arrived in time, and only the gateway can say.
		return tx.Now.Add(lapseWarning), warnOfLapse(tx, a)
	default:
		return tx.Now, s.giveUpHold(tx, a)
	}
}

func warnOfLapse(tx *db.Tx, a Attempt) error {
	lapsesAt := a.HoldExpiresAt.UTC().Format(time.DateTime)
	detail := fmt.Sprintf("The hold of %s lasts until %s UTC. Unless the gateway has captured it by then, the order is cancelled.",
		money.Display(a.Amount, a.Currency), lapsesAt)
	return cases.Open(tx, a.newCase(CaseAuthorizationExpiring, detail), a.AttemptNo, lapsesAt)
}

// giveUpHold cancels the order of a hold whose time is up, and has the hold released in case it still stands.
func (s *Service) giveUpHold(tx *db.Tx, a Attempt) error {
	a.ClosingAt = &tx.Now
	a.LastError = "the hold lapsed"
	if err := tx.Select("closing_at", "last_error").Updates(&a).Error; err != nil {
		return err
	}
	return s.cancelIfUnheld(tx, a.OrderNo)
}

// turnsOutHeld asks once more about an attempt that is about to be closed. Closing would release a hold
// whose callback was lost, although its order may still want it. A failed query does not stop the close.
func (s *Service) turnsOutHeld(ctx context.Context, a Attempt) bool {
	if !a.Hold || a.Status != AttemptPending || a.Checkout == nil {
		return false
	}
	state, _ := s.inquire(ctx, a, false)
	return state == RemoteAuthorized
}

// enterHoldReport enters a hold that a poll has found, or the new time at which a known one lapses.
func (s *Service) enterHoldReport(ctx context.Context, a Attempt, report AttemptReport) error {
	if a.HoldNo == "" {
		_, err := s.Record(ctx, Notice{
			Type:          PaymentHeld,
			Gateway:       a.Gateway,
			AttemptNo:     a.AttemptNo,
			PayNo:         report.PayNo,
			Amount:        report.Amount,
			Currency:      report.Currency,
			HoldExpiresAt: report.HoldExpiresAt,
		})
		return err
	}
	if report.HoldExpiresAt.IsZero() || a.lapsesAt(report.HoldExpiresAt) {
		return nil
	}
	if err := valid.Time("expires_at", report.HoldExpiresAt); err != nil {
		return gatewayError(a.Gateway, err)
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error { return s.moveLapse(tx, a, db.Stamp(report.HoldExpiresAt)) })
}

// lapsesAt allows for a gateway that gives fractions of a second in one place and not in another.
func (a Attempt) lapsesAt(t time.Time) bool { return t.Sub(*a.HoldExpiresAt).Abs() < time.Second }

func (s *Service) moveLapse(tx *db.Tx, attempt Attempt, to time.Time) error {
	o, a, err := lockHold(tx, attempt)
	if err != nil {
		return err
	}
	if !a.Holds() || a.ClosingAt != nil || a.lapsesAt(to) {
		return nil
	}
	if err := tx.Model(&a).Update("hold_expires_at", to).Error; err != nil {
		return err
	}
	if err := tx.Apply(s.Orders.MoveLapse(o, to, gatewayActor(a.Gateway), tx.Now)); err != nil {
		return err
	}
	warning := outdatedCases{orderNo: o.OrderNo, kind: CaseAuthorizationExpiring, why: "The gateway has given the hold another time."}
	if err := clearOpenCases(tx, []outdatedCases{warning}); err != nil {
		return err
	}
	return a.wake(tx)
}

// CountHolds counts the holds that have not ended, by state. Each has a job, which spares a scan of all attempts.
func (s *Service) CountHolds(ctx context.Context) (map[string]int64, error) {
	var rows []struct {
		State string
		Total int64
	}
	err := s.DB.Read(ctx).Raw(`SELECT COUNT(*) AS total,
		CASE WHEN a.closing_at IS NOT NULL THEN 'releasing' WHEN a.status = 'capturing' THEN 'capturing' ELSE 'held' END AS state
		FROM jobs j JOIN attempts a ON a.attempt_no = j.subject
		WHERE j.queue = ? AND a.status IN ('authorized', 'capturing') GROUP BY state`, holdQueue).Scan(&rows).Error
	counts := map[string]int64{"held": 0, "capturing": 0, "releasing": 0}
	for _, row := range rows {
		counts[row.State] = row.Total
	}
	return counts, err
}
