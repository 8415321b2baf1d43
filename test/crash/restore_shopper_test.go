//go:build unix

package crash

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/test/rig"
)

// partRefunded is so small that the provider would make the refund twice, if it were asked under two numbers.
const partRefunded int64 = 300

// shopper orders a cup, starts an attempt, pays it and gets a part back. A backup is taken somewhere on the way.
type shopper struct {
	t    *testing.T
	d    *rig.Deployment
	name string
	// The backup has so many of the steps.
	stepsKept int
	// ownNumber says that the shop numbers the order, so that it has the same number when it is made again.
	ownNumber bool
	// retriesFirst says that the retries and the callback come before the settlement, and not only after it.
	retriesFirst bool

	create, callback, refund rig.Request
	created                  rig.Answer
	orderNo, attemptNo       string
	payNo, refundNo          string
}

// everyShopper returns one of each kind.
func everyShopper(t *testing.T, d *rig.Deployment) (all []*shopper) {
	for stepsKept := range len(new(shopper).steps()) + 1 {
		for _, ownNumber := range []bool{false, true} {
			for _, retriesFirst := range []bool{false, true} {
				name := fmt.Sprintf("kept-%d-own-%t-first-%t", stepsKept, ownNumber, retriesFirst)
				all = append(all, &shopper{t: t, d: d, name: name, stepsKept: stepsKept, ownNumber: ownNumber, retriesFirst: retriesFirst})
			}
		}
	}
	return all
}

func (s *shopper) steps() []func() { return []func(){s.order, s.attempt, s.pay, s.askRefund} }

func (s *shopper) take(steps []func()) {
	for _, step := range steps {
		step()
	}
}

// send insists on a request, which must succeed.
func (s *shopper) send(r rig.Request) rig.Answer {
	a := s.d.Insist(s.t.Context(), r)
	assert.True(s.t, a.OK(), "%s: %s was answered %s", s.name, r, a)
	return a
}

// sendTwice leaves the answer in the cache.
func (s *shopper) sendTwice(r rig.Request) rig.Answer {
	s.send(r)
	return s.send(r)
}

func (s *shopper) order() {
	draft := orderOfACup(s.name)
	if s.ownNumber {
		draft.OrderNo = &s.name
	}
	s.create = rig.Post("/api/orders", draft).Keyed(s.name)
	s.created = s.sendTwice(s.create)
	s.orderNo = rig.Decode[api.Order](s.created).OrderNo
}

func (s *shopper) attempt() {
	s.attemptNo = rig.Decode[api.Attempt](s.send(rig.Post("/api/orders/"+s.orderNo+"/attempts", api.NewAttempt{Gateway: "custom"}))).AttemptNo
}

func (s *shopper) pay() {
	payNo, callback, err := s.d.Provider.Pay(s.attemptNo)
	assert.NoError(s.t, err)
	s.payNo, s.callback = payNo, rig.Callback(callback)
	s.sendTwice(s.callback)
}

func (s *shopper) askRefund() {
	s.refund = rig.Post("/api/orders/"+s.orderNo+"/refunds", api.NewRefund{Amount: new(partRefunded), Reason: "chipped"}).Keyed(s.name + " refund")
	s.refundNo = rig.Decode[api.Refund](s.sendTwice(s.refund)).RefundNo
}

// retry repeats the shopper's keyed requests and the provider's callback. No answer may name what the restore lost.
func (s *shopper) retry() {
	again := s.send(s.create)
	if s.stepsKept > 0 {
		assert.Equal(s.t, string(s.created.Body), string(again.Body), s.name)
	}
	s.send(rig.Get("/api/orders/" + rig.Decode[api.Order](again).OrderNo))
	s.send(s.callback)
	if s.stepsKept == 0 && !s.ownNumber {
		assert.Equal(s.t, api.ProblemCodeNotFound, s.d.Insist(s.t.Context(), s.refund).Code, s.name)
		return
	}
	assert.Equal(s.t, s.refundNo, rig.Decode[api.Refund](s.send(s.refund)).RefundNo, s.name)
	s.send(rig.Get("/api/refunds/" + s.refundNo))
}

// losesItsOrder is true if the payment's order is not made again under its number before a part is known to have gone back.
func (s *shopper) losesItsOrder() bool { return s.stepsKept == 0 && (!s.ownNumber || !s.retriesFirst) }

// checkEnd finds one order, and the payment and its refund once: on that order, or in a case for a person.
func (s *shopper) checkEnd() {
	orders := rig.List[api.Order](s.t, s.d, "/api/orders?customer_id="+s.name)
	payments := rig.List[api.Payment](s.t, s.d, "/api/payments?order_no="+s.orderNo)
	cases := rig.List[api.Case](s.t, s.d, "/api/cases?status=open&order_no="+s.orderNo)
	require.Len(s.t, orders, 1, s.name)
	require.Len(s.t, payments, 1, s.name)
	assert.Equal(s.t, s.payNo, payments[0].PayNo, s.name)
	assert.Equal(s.t, partRefunded, payments[0].AmountRefunded, s.name)
	if s.losesItsOrder() {
		require.Len(s.t, cases, 1, s.name)
		assert.Equal(s.t, "unknown_order", cases[0].Kind, s.name)
		assert.Zero(s.t, orders[0].AmountPaid, s.name)
		return
	}
	assert.Empty(s.t, cases, s.name)
	assert.Equal(s.t, rig.Price, orders[0].AmountPaid, s.name)
	assert.Equal(s.t, partRefunded, orders[0].AmountRefunded, s.name)
}
