//go:build unix

package workload

import (
	"fmt"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/test/rig"
)

// These plots are of money that goes back in other ways than by a refund that simply succeeds.

func (s *story) refundFails() {
	s.place(s.draft())
	s.d.Provider.DeclineRefund(s.payAndWait())
	refund, _ := s.askRefund(api.NewRefund{Amount: new(s.order.Amount / 2)})
	s.retryOrDismiss(refund)
}

// refundBounces has the customer's bank send a refund back.
func (s *story) refundBounces() {
	s.place(s.draft())
	s.payAndWait()
	refund, _ := s.askRefund(api.NewRefund{Amount: new(s.order.Amount / int64(1+s.roll(2)))})
	s.awaitEnd(refund)
	s.pass(gatewaytest.Must(s.d.Provider.EndRefund(refund.RefundNo, payment.RefundFailed)))
	s.retryOrDismiss(refund)
}

// retryOrDismiss has two people decide the case of a failed refund at once, in different ways.
func (s *story) retryOrDismiss(failed api.Refund) {
	c := s.awaitCase("refund_failed")
	retry := func() replies { return s.resolve(c, api.CaseActionRetry) }
	dismiss := func() replies { return s.resolve(c, api.CaseActionDismiss) }
	var refunded int64
	if s.onlyOne("a retry and a dismissal", retry, dismiss) == 0 {
		s.count("failed refund retried")
		s.expect(refundEffect(s.order.OrderNo, failed.Reason), bounds{1, 1})
		refunded = failed.Amount
	}
	s.mustEndRefunded(refunded)
}

func (s *story) mustEndRefunded(amount int64) {
	s.mustEnd(fmt.Sprint("with ", amount, " refunded"), func(final api.Order) bool { return final.AmountRefunded == amount })
}

// refundInDashboard races a refund made at the provider with its own payment's callback, or with a
// refund made here. Each of those two is for most of the payment, so the provider makes only one.
func (s *story) refundInDashboard() {
	s.place(s.draft())
	most := s.order.Amount * 2 / 3
	inDashboard := func(payNo string) {
		if callback, err := s.d.Provider.RefundInDashboard(payNo, most); err == nil {
			s.pass(callback)
		}
	}
	s.mustEndRefunded(most)
	if s.oneIn(2) {
		payNo, paid := s.d.Provider.PayOutside(s.order.OrderNo, s.order.Amount, rig.Currency)
		together(func() { s.pass(paid) }, func() { inDashboard(payNo) })
		return
	}
	payNo := s.payAndWait()
	together(func() { inDashboard(payNo) }, func() {
		if refund, all := s.askRefund(api.NewRefund{Amount: &most}, "refund_exceeds_payment"); all.succeeded() {
			s.awaitEnd(refund)
		}
	})
	s.dismissCases("refund_failed", "refund_overlap")
}

// dispute races the opening with a refund, or with the verdict.
func (s *story) dispute() {
	s.place(s.draft())
	payNo, lost := s.payAndWait(), s.oneIn(2)
	open := func() { s.pass(s.d.Provider.Dispute(payNo, "opened")) }
	if s.oneIn(2) {
		together(open, func() { s.askRefund(api.NewRefund{Amount: new(s.order.Amount / 2)}, "refund_exceeds_payment") })
	}
	if lost {
		together(open, func() { s.pass(s.d.Provider.Dispute(payNo, "lost")) })
		s.loseDispute(payNo, s.order.Amount)
		s.mustEndAs(api.OrderStatusREFUNDED)
		if len(s.refunds) > 0 { // More has gone back than came in.
			s.resolve(s.awaitCase("refund_overlap"), api.CaseActionDismiss)
		}
	} else {
		together(open, func() { s.pass(s.d.Provider.Dispute(payNo, "won")) })
		s.mustEndAs(api.OrderStatusPAID)
	}
	s.dismissCases("dispute")
}

func (w *Workload) loseDispute(payNo string, amount int64) {
	w.count("dispute lost")
	w.mu.Lock()
	defer w.mu.Unlock()
	w.disputed[payNo] = amount
}

// payWrongAmount has two people give back the same stray payment at once.
func (s *story) payWrongAmount() {
	s.place(s.draft())
	s.deliver(s.bookOutside(s.order.OrderNo, s.order.Amount+1))
	c := s.awaitCase("mismatch")
	refund := func() { s.resolve(c, api.CaseActionRefund) }
	together(refund, refund)
	s.expect(refundEffect(s.order.OrderNo, "mismatch payment"), bounds{1, 1})
	s.mustEndAs(api.OrderStatusINIT)
}

func (s *story) awaitEnd(refund api.Refund) {
	s.until("the end of its refund", func() bool {
		return rig.Decode[api.Refund](s.get("/api/refunds/"+refund.RefundNo)).Status != api.RefundStatusPending
	})
}
