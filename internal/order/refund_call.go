package order

// One instance at a time calls the gateway about a refund, under a claim that commits first. A worker
// claims it to send it. A person who abandons it claims it to ask for it, since a worker could otherwise
// send the refund just after the gateway has said that it has none.

import (
	"cmp"
	"slices"
	"time"

	"orderd/internal/cases"
	"orderd/internal/payment"
	"orderd/internal/platform/valid"
)

const (
	// refundPatience is how long a gateway may fail to give an answer before a person is told.
	refundPatience = 24 * time.Hour
	// abandonWindow is how long sending stays paused for a person who was told to wait.
	abandonWindow = time.Minute
)

// ClaimSend claims a pending refund in order to send it, or says until when that must wait.
func (c *Change) ClaimSend(r *payment.Refund) (waitUntil time.Time) {
	waits := []time.Time{c.Now, orZero(r.ClaimedUntil), orZero(r.PausedUntil)}
	if gap := c.policy.Gateways[r.Gateway].RefundGap; r.SentAt == nil && gap > 0 {
		for _, other := range c.refundsOf(*c.Payment(r.Gateway, r.PayNo)) {
			waits = append(waits, orZero(other.SentAt).Add(gap))
		}
	}
	if latest := slices.MaxFunc(waits, time.Time.Compare); latest.After(c.Now) {
		return latest
	}
	r.SentAt = &c.Now
	r.ClaimedUntil = new(c.Now.Add(claimLife))
	return time.Time{}
}

// ClaimLookUp claims a pending refund in order to ask its gateway for it, or says until when that must wait.
// A gateway may not show a refund that it has only just got, so the question waits for its lag.
func (c *Change) ClaimLookUp(r *payment.Refund) (waitUntil time.Time, lagging bool) {
	lag := c.policy.Gateways[r.Gateway].RefundLag
	if believable := orZero(r.SentAt).Add(lag); lag > 0 && believable.After(c.Now) {
		r.PausedUntil = new(believable.Add(abandonWindow))
		return believable, true
	}
	if orZero(r.ClaimedUntil).After(c.Now) {
		return *r.ClaimedUntil, false
	}
	r.ClaimedUntil = new(c.Now.Add(claimLife))
	return time.Time{}, false
}

// Release ends the claim that was made on a refund, and reports whether that still stood.
func (c *Change) Release(claimed payment.Refund) bool {
	r := c.RefundNumbered(claimed.RefundNo)
	if !orZero(r.ClaimedUntil).Equal(orZero(claimed.ClaimedUntil)) {
		return false
	}
	r.ClaimedUntil = nil
	return true
}

// EnterRefundAnswer enters what came of a call about a claimed refund, and ends the claim.
func (c *Change) EnterRefundAnswer(claimed payment.Refund, report payment.RefundReport, callErr error) {
	claimStood := c.Release(claimed)
	r := c.RefundNumbered(claimed.RefundNo)
	if callErr != nil {
		report = payment.RefundReport{Status: payment.RefundPending, Reason: callErr.Error(), Stuck: c.Now.Sub(r.CreatedAt) > refundPatience}
	}
	report.Reason = valid.Clip(report.Reason)
	report.OccurredAt = report.OccurredAt.UTC().Truncate(time.Microsecond)

	switch {
	case r.Status == payment.RefundSucceeded:
		// Its callback came during the call, and outranks a failure that a client inferred.
	case report.Status != payment.RefundPending:
		c.enterReport(r, report)
	case r.Status == payment.RefundPending:
		r.LastError = report.Reason
		r.GatewayRefundNo = cmp.Or(r.GatewayRefundNo, report.GatewayRefundNo)
		if report.Stuck {
			c.reportStuck(*r)
		}
	case callErr == nil && !claimStood:
		// This worker froze past its claim, and sent the refund after it had been abandoned.
		c.contradictFailure(*r, report)
	}
}

// reportStuck opens a stuck refund's case, or keeps the open one true. A dismissed case is followed
// by another a day later, because only a case offers a way to free the amount.
func (c *Change) reportStuck(r payment.Refund) {
	detail := "The refund stays pending, and its amount reserved: " + r.LastError

	// Each of a refund's cases is numbered after the one before it.
	cause := []string{r.RefundNo}
	for k := c.Case(cases.No(CaseRefundStuck, cause...)); k != nil; k = c.Case(cases.No(CaseRefundStuck, cause...)) {
		if k.Status == cases.StatusOpen || c.Now.Sub(*k.ResolvedAt) <= refundPatience {
			c.amendCase(k.CaseNo, detail)
			return
		}
		cause = []string{r.RefundNo, k.CaseNo}
	}
	c.openCase(refundCase(r, CaseRefundStuck, detail, cases.Abandon), cause...)
}

func stuckCasesOf(r payment.Refund) func(cases.Case) bool {
	return func(k cases.Case) bool { return k.Kind == CaseRefundStuck && k.RefundNo == r.RefundNo }
}

// abandonRefund fails a refund, and so frees its amount. The gateway has just said that it has no such refund.
func (c *Change) abandonRefund(refundNo string) error {
	r := c.RefundNumbered(refundNo)
	if r.Status != payment.RefundPending {
		return Refuse("the refund has %s already", r.Status)
	}
	c.endRefund(r, payment.RefundReport{Status: payment.RefundFailed, Reason: "the gateway has no such refund, so it was abandoned"})
	return nil
}

func orZero(t *time.Time) time.Time { return *cmp.Or(t, &time.Time{}) }
