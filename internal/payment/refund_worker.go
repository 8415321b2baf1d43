package payment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"orderd/internal/db"
	"orderd/internal/job"
	"orderd/internal/valid"
)

// refundPatience is how long a gateway may fail to give an answer before a person is told.
const refundPatience = 24 * time.Hour

// sendRefund asks the gateway for a pending refund, always under the same number, until the
// gateway says that it succeeded or failed.
func (s *Service) sendRefund(ctx context.Context, j job.Job) error {
	r, err := GetRefund(ctx, s.DB, j.Subject)
	if err != nil || r.Status != RefundPending {
		return err
	}
	p, err := db.One[Payment](s.DB.Read(ctx).Where("gateway = ?", r.Gateway), "payment", "pay_no", r.PayNo)
	if err != nil {
		return err
	}
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	report, callErr := s.Gateways[r.Gateway].Refund(call, RefundRequest{
		RefundNo: r.RefundNo, PayNo: r.PayNo, AttemptNo: p.AttemptNo, Amount: r.Amount, PaymentAmount: p.Amount, Currency: r.Currency,
		Reason: r.Reason, CallbackURL: s.callbackURL(r.Gateway), CreatedAt: r.CreatedAt, Resend: j.Tries > 1,
	})
	if callErr != nil {
		report = RefundReport{Status: RefundPending, Reason: callErr.Error(), Stuck: s.DB.Now().Sub(r.CreatedAt) > refundPatience}
	}
	report.Reason = valid.Clip(report.Reason)

	err = s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, _, err := lockPayment(tx, r.Gateway, r.PayNo); err != nil {
			return err
		}
		if report.Status == RefundPending {
			return notePending(tx, r.RefundNo, report)
		}
		if now, err := refunds.Need(tx, "refund", db.Key{r.RefundNo}); err != nil || now.Status == RefundSucceeded {
			return err // its callback came during the call, and outranks a failure that a client inferred
		}
		_, err := s.applyReport(tx, r.RefundNo, report)
		return err
	})
	if report.Status == RefundPending {
		return cmp.Or(err, callErr, job.ErrNotYet)
	}
	return err
}

func notePending(tx *db.Tx, refundNo string, report RefundReport) error {
	r, err := refunds.Update(tx, db.Key{refundNo}, func(r *Refund) {
		if r.Status == RefundPending { // its callback may have beaten this answer
			r.LastError, r.GatewayRefundNo = report.Reason, cmp.Or(r.GatewayRefundNo, report.GatewayRefundNo)
		}
	})
	if err != nil || r.Status != RefundPending || !report.Stuck {
		return err
	}
	return r.openCase(tx, CaseRefundStuck, fmt.Sprintf("The refund stays pending, and its amount reserved: %s", report.Reason))
}
