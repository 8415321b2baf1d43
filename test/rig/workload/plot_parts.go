//go:build unix

package workload

import (
	"fmt"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
	"orderd/test/rig"
)

// In these plots, what an order is waiting for changes while money is on its way.

// payDeposit has the rest of an order's money race a cancel, which must give both parts back.
func (s *story) payDeposit() {
	s.place(s.draft())
	deposit := s.order.Amount / 3
	s.passOrDrop(s.payAttempt(api.NewAttempt{Gateway: gateway, Amount: &deposit}))
	s.until("its deposit", func() bool { return s.read().AmountPaid == deposit })

	rest := s.bookOutside(s.order.OrderNo, s.order.Amount-deposit)
	var cancelled bool
	together(func() { s.deliver(rest) }, func() {
		cancelled = s.write(rig.Post(orderPath(s.order)+"/cancel", struct{}{}), "invalid_transition").succeeded()
	})
	if !cancelled {
		s.mustEndPaid(s.order.Amount)
		return
	}
	s.count("deposit given back")
	s.mustEndAs(api.OrderStatusCANCELLED)
	s.mustEndRefunded(deposit)
}

// payAttempt starts an attempt and pays it, and returns the callback that is still to be sent.
func (s *story) payAttempt(wanted api.NewAttempt) gatewaytest.Callback {
	started, _ := s.write(rig.Post(orderPath(s.order)+"/attempts", wanted)).success()
	_, callback, err := s.d.Provider.Pay(rig.Decode[api.Attempt](started.Answer).AttemptNo)
	if err != nil {
		s.found("order %s has an attempt that cannot be paid: %v", s.order.OrderNo, err)
	}
	return callback
}

// dropUnits has two clerks drop the same units while the old total is being paid. The order then ends, so
// that its units are in stock again, unless the clerks wrote them off.
func (s *story) dropUnits() {
	draft := s.draft()
	draft.Items = []api.NewItem{{SKU: returnable, Quantity: 3}}
	s.place(draft)
	callback := s.payAttempt(api.NewAttempt{Gateway: gateway})

	dropped, restock := &s.units.dropped, s.oneIn(2)
	drop := func() {
		units := api.NewDrop{Items: []api.NewDropItem{{Line: 1, Quantity: 2, Restock: &restock}}}
		if s.writeOnce(rig.Post(orderPath(s.order)+"/drops", units).Keyed(s.newKey()), "exceeds_order", "invalid_transition").succeeded() {
			dropped.Add(2)
		}
	}
	together(drop, drop, func() { s.pass(callback) })
	s.mustEnd(fmt.Sprint("with ", dropped.Load(), " dropped"), func(final api.Order) bool {
		return final.Items[0].QuantityDropped == dropped.Load()
	})
	if dropped.Load() == 0 {
		s.takeBack(3, api.NewRefund{})
		s.mustEndRefunded(s.order.Amount)
		return
	}
	s.count("units dropped")
	if restock {
		s.units.returned.Add(2)
	}
	s.order.Amount /= 3
	s.write(rig.Post(orderPath(s.order)+"/cancel", struct{}{}))
	s.units.returned.Add(1)
	s.mustEndAs(api.OrderStatusCANCELLED)
}

// voidPayment has one clerk void a transfer that another is paying back. After a void the customer pays by card.
func (s *story) voidPayment() {
	s.place(s.draft())
	transfer := api.NewPayment{Amount: s.order.Amount, Method: "transfer", Reference: s.name}
	s.promise(offlineEffect(s.order.OrderNo, s.name), s.writeOnce(rig.Post(orderPath(s.order)+"/payments", transfer).Keyed(s.newKey())))

	void := func() replies {
		return s.write(rig.Post("/api/payments/offline/"+s.name+"/void", api.NewVoid{}), "invalid_transition")
	}
	refund := func() replies {
		_, all := s.askRefund(api.NewRefund{PayNo: s.name}, "invalid_transition")
		return all
	}
	if s.onlyOne("a void and a refund", void, refund) == 1 {
		s.mustEndAs(api.OrderStatusREFUNDED)
		return
	}
	s.count("payment voided")
	s.pay()
	s.mustEndPaid(s.order.Amount)
}
