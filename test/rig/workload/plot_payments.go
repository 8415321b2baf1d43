//go:build unix

package workload

import (
	"fmt"
	"sync/atomic"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
	"orderd/test/rig"
)

// These plots are of the other ways to pay.

func (s *story) hold() {
	draft := s.draft()
	draft.PaymentTerms = api.PaymentTermsAuthorize
	s.place(draft)
	started, _ := s.write(rig.Post(orderPath(s.order)+"/attempts", api.NewAttempt{Gateway: gateway})).success()
	attemptNo := rig.Decode[api.Attempt](started.Answer).AttemptNo
	s.passOrDrop(gatewaytest.Must(s.d.Provider.Authorize(attemptNo, gatewaytest.HoldLife)))
	s.until("its hold", func() bool { return s.read().Status == api.OrderStatusAUTHORIZED })

	switch s.roll(5) {
	case 0:
		s.pass(gatewaytest.Must(s.d.Provider.Lapse(attemptNo)))
		s.mustEndAs(api.OrderStatusCANCELLED)
	case 1:
		s.pass(gatewaytest.Must(s.d.Provider.CaptureInDashboard(attemptNo, s.order.Amount-1)))
		s.mustEndPaid(s.order.Amount - 1)
	default:
		s.captureOrRelease()
	}
}

// captureOrRelease has three people end one hold at once, each in another way.
func (s *story) captureOrRelease() {
	amounts := []int64{s.order.Amount, s.order.Amount / 2}
	capture := func(amount int64) func() replies {
		return func() replies {
			return s.write(rig.Post(orderPath(s.order)+"/capture", api.NewCapture{Amount: &amount}), "invalid_transition")
		}
	}
	cancel := func() replies {
		return s.write(rig.Post(orderPath(s.order)+"/cancel", struct{}{}), "invalid_transition")
	}
	winner := s.onlyOne("two captures and a cancel", capture(amounts[0]), capture(amounts[1]), cancel)
	if winner == len(amounts) {
		s.count("hold released")
		s.mustEndAs(api.OrderStatusCANCELLED)
		return
	}
	s.count("hold captured")
	s.mustEndPaid(amounts[winner])
}

func (s *story) mustEndPaid(amount int64) {
	s.mustEnd(fmt.Sprint("paid with ", amount), func(final api.Order) bool { return final.PaidAt != nil && final.AmountPaid == amount })
}

// passOrDrop loses some callbacks, since orderd polls.
func (s *story) passOrDrop(callback gatewaytest.Callback) {
	if !s.oneIn(8) {
		s.pass(callback)
	}
}

// payOffline has two clerks record a payment while the customer may be paying by card.
func (s *story) payOffline() {
	draft := s.draft()
	if s.oneIn(2) {
		draft.PaymentTerms = api.PaymentTermsOnDelivery
	}
	s.place(draft)
	var recorded atomic.Int64
	record := func() {
		money := api.NewPayment{Amount: s.order.Amount, Method: "cash", Reference: s.newKey()}
		all := s.writeOnce(rig.Post(orderPath(s.order)+"/payments", money).Keyed(money.Reference), "invalid_transition")
		s.promise(offlineEffect(s.order.OrderNo, money.Reference), all)
		if all.succeeded() && recorded.Add(1) > 1 {
			s.found("order %s took two offline payments", s.order.OrderNo)
		}
	}
	if s.oneIn(2) {
		together(record, record, s.payOutside)
	} else {
		together(record, record)
	}
	s.mustEndPaid(s.order.Amount)
	if s.oneIn(2) {
		s.askRefund(api.NewRefund{})
		s.mustEndAs(api.OrderStatusREFUNDED)
		return
	}
	s.keptOffline = recorded.Load() * s.order.Amount
}
