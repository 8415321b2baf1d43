package payment

import (
	"fmt"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// LockForCase takes the rows that come before a case in the order of locks.
func LockForCase(tx *db.Tx, c cases.Case) error {
	_, _, err := lockPayment(tx, c.Gateway, c.PayNo)
	return err
}

// refundOf names the refund that a case is about.
func refundOf(c cases.Case) Refund {
	return Refund{Gateway: c.Gateway, PayNo: c.PayNo, RefundNo: c.RefundNo}
}

// RefundForCase follows LockForCase. It gives back what is left of a case's payment or, if the case is about a failed
// refund, tries that amount again under a new number.
func (s *Service) RefundForCase(tx *db.Tx, c cases.Case, actor string) error {
	p, err := read(tx.DB, c.Gateway, c.PayNo)
	if err != nil {
		return err
	}
	r := Refund{
		RefundNo: refundNoOf(p, "case", c.CaseNo),
		Amount:   p.Refundable(),
		Origin:   OriginShop,
		Reason:   string(p.Disposition) + " payment",
		Actor:    actor,
	}
	var goods order.Goods
	if c.Kind == CaseRefundFailed {
		failed, err := refundToRetry(tx, c)
		if err != nil {
			return err
		}
		r.Amount = failed.Amount - failed.Credited()
		r.CreditAmount = failed.CreditAmount - failed.Credited()
		r.Reason = failed.Reason
		goods = failed.goods()
	}
	if p.Disposition == Applied {
		// What has gone back as store credit cannot go back to the payment too.
		f, err := lockFunds(tx, p.OrderNo)
		if err != nil {
			return err
		}
		if c.Kind == CaseDisputeReversed {
			r.Amount = min(r.Amount, f.Refundable())
			r.Reason = "the order had ended"
		}
		if err := f.checkRefundable(r.Amount); err != nil {
			return err
		}
		if goods.Named() {
			if r.Goods, err = f.goodsToRetry(tx, goods); err != nil {
				return err
			}
		}
	}
	_, err = s.beginRefund(tx, &p, r)
	return err
}

// refundToRetry returns a failed refund, unless someone may have made up for it already.
func refundToRetry(tx *db.Tx, c cases.Case) (Refund, error) {
	_, failed, err := lockRefund(tx, refundOf(c))
	if err != nil {
		return failed, err
	}
	other, found, err := refundSinceFailure(tx, failed)
	if err != nil {
		return failed, err
	}
	if found {
		return failed, errs.New(errs.InvalidTransition,
			"the payment has had refund %s, of %s, since this one failed: dismiss the case, and make a new refund if more is owed",
			other.RefundNo, money.Display(other.Amount, other.Currency)).By(errs.LayerState)
	}
	return failed, nil
}

// refundSinceFailure finds a pending or succeeded refund of the same payment that was made after one failed.
func refundSinceFailure(tx *db.Tx, failed Refund) (other Refund, found bool, err error) {
	all, err := refundsOf(tx, failed.Gateway, failed.PayNo)
	if err != nil {
		return other, false, err
	}
	madeSince, err := refundsMadeSinceFailure(tx, failed, all)
	if err != nil {
		return other, false, err
	}
	for _, r := range all {
		if r.Status == RefundFailed {
			continue
		}
		if madeSince[r.RefundNo] {
			return r, true, nil
		}
		// The notice of a refund made at the gateway may have overtaken that of the failure.
		if r.Origin == OriginGateway && api.OrZero(r.SucceededAt).After(api.OrZero(failed.FailedAt)) {
			return r, true, nil
		}
	}
	return other, false, nil
}

// contradictFailure has a person look at a failed refund that the gateway reports as succeeded or
// pending. The refund stays failed, since the report may only be a stale one.
func contradictFailure(tx *db.Tx, failed Refund, report RefundReport) error {
	other, found, err := refundSinceFailure(tx, failed)
	if err != nil {
		return err
	}
	if found {
		detail := fmt.Sprintf("The refund is on record as failed, and refund %s was made since. The gateway has now reported the first as %s. "+
			"Look both up there: the customer may have been paid twice.", other.RefundNo, report.Status)
		return cases.Open(tx, failed.newCase(CaseContradiction, detail), failed.RefundNo, other.RefundNo)
	}
	datedAfterFailure := report.OccurredAt.After(api.OrZero(failed.FailedAt))
	if failed.SucceededAt != nil && !datedAfterFailure {
		return nil // This is the success that came before the failure, delivered again.
	}
	detail := fmt.Sprintf("The refund is on record as failed, but the gateway has reported it as %s. "+
		"It stays failed here: look it up there before a retry.", report.Status)
	return failed.openCase(tx, CaseContradiction, detail)
}
