package payment

import (
	"cmp"
	"context"
	"time"

	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/platform/valid"
)

// refundPatience is how long a gateway may fail to give an answer before a person is told.
const refundPatience = 24 * time.Hour

// sendRefund asks the gateway for a pending refund, always under the same number, until the
// gateway says that it succeeded or failed.
func (s *Service) sendRefund(ctx context.Context, j job.Job) error {
	r, err := GetRefund(ctx, s.DB, j.Subject)
	if err != nil {
		return err
	}
	if r.Status != RefundPending {
		return nil
	}
	request, err := s.refundRequestOf(ctx, r)
	if err != nil {
		return err
	}
	request.Resend = j.Tries > 1
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	report, callErr := s.Gateways[r.Gateway].Refund(call, request)
	if callErr != nil {
		report = RefundReport{Status: RefundPending, Reason: callErr.Error(), Stuck: s.DB.Now().Sub(r.CreatedAt) > refundPatience}
	}
	report.Reason = valid.Clip(report.Reason)

	if report.Status != RefundPending {
		return s.DB.Tx(ctx, func(tx *db.Tx) error { return s.enterAnswer(tx, r, report) })
	}
	err = s.DB.Tx(ctx, func(tx *db.Tx) error {
		return notePending(tx, r, report, callErr == nil)
	})
	return cmp.Or(err, callErr, job.ErrNotYet)
}

// enterAnswer enters the end of a refund that a call to its gateway has reported.
func (s *Service) enterAnswer(tx *db.Tx, r Refund, report RefundReport) error {
	p, r, err := lockRefund(tx, r)
	if err != nil {
		return err
	}
	if r.Status == RefundSucceeded {
		return nil // Its callback came during the call, and outranks a failure that a client inferred.
	}
	_, err = s.applyReport(tx, &p, r, report)
	return err
}

func (s *Service) refundRequestOf(ctx context.Context, r Refund) (RefundRequest, error) {
	p, err := Get(ctx, s.DB, r.Gateway, r.PayNo)
	if err != nil {
		return RefundRequest{}, err
	}
	return RefundRequest{
		RefundNo:      r.RefundNo,
		PayNo:         r.PayNo,
		AttemptNo:     p.AttemptNo,
		Amount:        r.paymentPart(),
		PaymentAmount: p.Amount,
		Currency:      r.Currency,
		Reason:        r.Reason,
		CallbackURL:   s.callbackURL(r.Gateway),
		CreatedAt:     r.CreatedAt,
	}, nil
}

// notePending enters a call that did not end the refund. answered says that the gateway has it.
func notePending(tx *db.Tx, r Refund, report RefundReport, answered bool) error {
	_, r, err := lockRefund(tx, r)
	if err != nil {
		return err
	}
	if answered && r.Status == RefundFailed && r.LastError == abandonedReason {
		// This worker froze past its lease, and sent the refund after it had been abandoned.
		return contradictFailure(tx, r, report)
	}
	if r.Status != RefundPending {
		return nil // Its callback has beaten this answer.
	}
	r.LastError = report.Reason
	r.GatewayRefundNo = cmp.Or(r.GatewayRefundNo, report.GatewayRefundNo)
	if err := tx.Select("last_error", "gateway_refund_no").Updates(&r).Error; err != nil {
		return err
	}
	if !report.Stuck {
		return nil
	}
	return reportStuck(tx, r, report.Reason)
}
