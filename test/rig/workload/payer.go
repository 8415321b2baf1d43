//go:build unix

package workload

import (
	"time"

	"orderd/api"
	"orderd/internal/gateway/custom/customtest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/test/rig"
)

const (
	gateway = "custom"
	// outside starts the number of a payment that the shop's own checkout took.
	outside = "outside-"
)

// pay starts an attempt and pays it. Its callback may be dropped, since orderd polls.
func (s *story) pay() {
	all := s.write(rig.Post(orderPath(s.order)+"/attempts", api.NewAttempt{Gateway: gateway}), "invalid_transition")
	first, ok := all.success()
	if !ok {
		return
	}
	attemptNo, paying := rig.Decode[api.Attempt](first.Answer).AttemptNo, s.now()
	for _, r := range all {
		if r.OK() && rig.Decode[api.Attempt](r.Answer).AttemptNo != attemptNo {
			s.found("order %s gave its customer two attempts: %s and %s", s.order.OrderNo, first.Body, r.Body)
		}
	}
	p, err := s.d.Provider.BookPayment(attemptNo)
	if err != nil {
		return // closed meanwhile
	}
	applied := s.notePending(step{kind: paid}, paying)
	notice := noticeOf("payment.succeeded", p)
	notice["attempt_no"] = attemptNo
	deliver := func() {
		applied(s.deliver(notice))
		if s.oneIn(5) { // overtaken by the success
			s.deliver(gatewaytest.Object{"type": "payment.failed", "attempt_no": attemptNo, "order_no": p.OrderNo})
		}
	}
	switch s.roll(8) {
	case 0: // dropped
	case 1:
		s.later(deliver)
	case 2:
		together(deliver, func() { s.write(rig.Post(orderPath(s.order)+"/sync", struct{}{})) })
	default:
		deliver()
	}
}

// payOutside pays without an attempt, perhaps a second time.
func (s *story) payOutside() {
	applied := s.notePending(step{kind: paid}, s.now())
	applied(s.deliver(s.bookOutside(s.order.OrderNo, s.order.Amount)))
}

// payBeforeCreating races a callback with the creation of its order.
func (s *story) payBeforeCreating() {
	draft := s.draft()
	draft.OrderNo = &s.name
	s.notePending(step{kind: paid}, s.now())
	notice := s.bookOutside(s.name, *draft.Items[0].UnitAmount)
	together(func() { s.deliver(notice) }, func() { s.created(draft, s.write(rig.Post("/api/orders", draft))) })
}

func (s *story) bookOutside(orderNo string, amount int64) gatewaytest.Object {
	a := gatewaytest.Attempt{AttemptNo: outside + s.newKey(), OrderNo: orderNo, Amount: amount, Currency: rig.Currency}
	if err := s.d.Provider.BookAttempt(a); err != nil {
		panic(err)
	}
	return noticeOf("payment.succeeded", gatewaytest.Must(s.d.Provider.BookPayment(a.AttemptNo)))
}

// reportRefund sends a refund's callback if the provider has it by then, early or late.
func (s *story) reportRefund(refund api.Refund) {
	s.later(func() {
		if r, booked := s.d.Provider.Books().Refund(refund.RefundNo); booked {
			s.deliver(gatewaytest.Object{
				"type": "refund.succeeded", "refund_no": r.RefundNo, "pay_no": r.PayNo, "amount": r.Amount, "currency": r.Currency, "occurred_at": r.At,
			})
		}
	})
}

func noticeOf(kind string, p gatewaytest.Payment) gatewaytest.Object {
	return gatewaytest.Object{"type": kind, "pay_no": p.PayNo, "order_no": p.OrderNo, "amount": p.Amount, "currency": p.Currency, "occurred_at": p.At}
}

// deliver sends copies of a callback, and returns when the first was acknowledged.
func (s *story) deliver(notice gatewaytest.Object) int64 {
	return s.pass(customtest.Sign(gatewaytest.JSON(notice), customtest.Secret, time.Now()))
}

// pass is deliver for a callback that the provider has signed.
func (s *story) pass(callback gatewaytest.Callback) int64 {
	first, _ := s.write(rig.Callback(callback)).success()
	return first.answered
}

func (s *story) later(do func()) {
	delay := time.Millisecond << s.roll(12)
	s.clients.Go(func() {
		time.Sleep(delay)
		do()
	})
}
