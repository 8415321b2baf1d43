package order

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// enterRefund enters a gateway's notice of a refund. One that orderd does not know was made in the gateway's dashboard.
func (c *Change) enterRefund(p *payment.Payment, n payment.Notice) (_ payment.Outcome, err error) {
	report := payment.RefundReport{Status: payment.RefundSucceeded, GatewayRefundNo: n.GatewayRefundNo, Reason: n.Reason}
	if n.Type == payment.RefundRefused {
		report.Status = payment.RefundFailed
	}
	if !n.Undated {
		report.OccurredAt = n.OccurredAt
	}
	isNamed := func(r payment.Refund) bool {
		byOurs := n.RefundNo != "" && n.RefundNo == r.MerchantNo
		byTheirs := n.GatewayRefundNo != "" && n.GatewayRefundNo == r.GatewayRefundNo
		return p.Is(r.Gateway, r.PayNo) && (byOurs || byTheirs)
	}
	if r := find(c.Refunds, isNamed); r != nil {
		c.checkRefundAmount(*r, n)
		return c.enterReport(r, report), nil
	}

	if c.mayBeRelease(*p, n) {
		return payment.NoNews, nil
	}
	if n.RunningTotal {
		if n.Amount, err = c.unexplained(*p, n); err != nil || n.Amount <= 0 {
			return payment.NoNews, err
		}
	}
	if n.Amount == 0 {
		c.contradict(*p, "The gateway reported a refund that orderd does not know, without an amount.", n.RefundNo, n.GatewayRefundNo)
		return payment.NoNews, nil
	}
	c.enterDashboardRefund(p, n, report)
	return payment.Fresh, nil
}

// mayBeRelease catches a notice that came before orderd knew of its hold, so that the gateway was never
// asked whether it tells of a release. If it is for just what was not captured, it is dropped. Should it
// be a true refund, the settlement finds it.
func (c *Change) mayBeRelease(p payment.Payment, n payment.Notice) bool {
	if !c.policy.Gateways[p.Gateway].ReleasesAsRefunds || n.RefundNo != "" || n.TrueRefund {
		return false
	}
	a := c.Attempt(p.AttemptNo)
	return a != nil && a.Hold && n.Amount == a.Amount-p.Amount
}

// unexplained is the part of a running total that the refunds on record do not explain.
func (o Order) unexplained(p payment.Payment, n payment.Notice) (int64, error) {
	amount := n.Amount
	for _, r := range o.refundsOf(p) {
		if r.Status == payment.RefundPending {
			return 0, ErrTooEarly // The total may or may not include it.
		}
		// A notice that was delayed knows nothing of the refunds that orderd has made since.
		later := r.Origin != payment.OriginGateway && r.SucceededAt != nil && r.SucceededAt.After(n.OccurredAt.Add(time.Second))
		if !r.Offline && !later {
			amount -= r.Returned()
		}
	}
	return amount, nil
}

// checkRefundAmount opens a case if the gateway reports a success of another amount than was asked for.
func (c *Change) checkRefundAmount(r payment.Refund, n payment.Notice) {
	statesAmount := n.Type == payment.RefundDone && !n.RunningTotal && n.Amount != 0
	if statesAmount && n.Amount != r.PaymentPart() {
		detail := fmt.Sprintf("The refund is on record as %s, but the gateway reported %s.",
			money.Display(r.PaymentPart(), r.Currency), money.Display(n.Amount, r.Currency))
		c.openCase(refundCase(r, CaseContradiction, detail), r.RefundNo, strconv.FormatInt(n.Amount, 10))
	}
}

// enterReport enters the end that the gateway reports of a known refund.
func (c *Change) enterReport(r *payment.Refund, report payment.RefundReport) payment.Outcome {
	switch r.Status.To(report.Status) {
	case payment.Legal:
		c.endRefund(r, report)
		return payment.Fresh
	case payment.Illegal:
		c.contradictFailure(*r, report)
	case payment.Repeat:
	}
	return payment.RepeatStoppedBy(errs.LayerState)
}

// contradictFailure has a person look at a failed refund that the gateway reports as succeeded or
// pending. The refund stays failed, since the report may only be a stale one.
func (c *Change) contradictFailure(failed payment.Refund, report payment.RefundReport) {
	if other := c.refundSince(failed); other != nil {
		detail := fmt.Sprintf("The refund is on record as failed, and refund %s was made since. The gateway has now reported the first as %s. "+
			"Look both up there: the customer may have been paid twice.", other.RefundNo, report.Status)
		c.openCase(refundCase(failed, CaseContradiction, detail), failed.RefundNo, other.RefundNo)
		return
	}
	if failed.SucceededAt != nil && !report.OccurredAt.After(*failed.FailedAt) {
		return // This is the success that came before the failure, delivered again.
	}
	detail := fmt.Sprintf("The refund is on record as failed, but the gateway has reported it as %s. "+
		"It stays failed here: look it up there before a retry.", report.Status)
	c.openCase(refundCase(failed, CaseContradiction, detail), failed.RefundNo)
}

func (c *Change) enterDashboardRefund(p *payment.Payment, n payment.Notice, report payment.RefundReport) {
	// Staff will quote the gateway's number, so it is kept unless it is unfit or taken.
	refundNo := cmp.Or(n.RefundNo, n.GatewayRefundNo)
	if n.NumberTaken || c.RefundNumbered(refundNo) != nil || valid.Name("", refundNo, "_-") != nil {
		refundNo = refundNoOf(*p, "external", refundNo)
	}
	r := c.endRefund(c.addRefund(*p, payment.Refund{
		RefundNo:        refundNo,
		MerchantNo:      n.RefundNo,
		GatewayRefundNo: n.GatewayRefundNo,
		Amount:          n.Amount,
		Origin:          payment.OriginGateway,
	}), report)
	if r.Status == payment.RefundSucceeded && c.Overpaid(*p) {
		c.openCase(refundCase(r, CaseRefundOverlap, "This refund was made at the gateway. "+c.Overlap(*p)), r.RefundNo)
	}
}
