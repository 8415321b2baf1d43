package demo

import (
	"fmt"
	"net/http"
	"time"

	"orderd/api"
)

// A scene sends one storm over HTTP, and counts its effects in the database.
type scene = func() (row, error)

type act struct {
	title  string
	scenes []scene
}

func (s *stage) acts() []act {
	return []act{
		{"One order, from its creation to a refund", []scene{s.create, s.callback("Its payment's signed callback"), s.ship, s.refund}},
		{"Callbacks that go astray", []scene{s.latePayment, s.lostCallback}},
		{"Crowds", []scene{s.sale, s.transfers}},
		{"Redis is flushed", []scene{s.flushed}},
		{"Redis is stopped", []scene{s.stopped, s.callback("The first callback again")}},
	}
}

// orderOf is an order of 25.00 USD. Each scene has its own customer, by which its orders are counted.
func orderOf(customer, more string) string {
	return fmt.Sprintf(`{"customer_id": %q, "currency": "USD", "items": [{"name": "Oolong", "unit_amount": 1250, "quantity": 2}]%s}`, customer, more)
}

func numbered(orderNo string) request {
	return post("/api/orders", orderOf(orderNo, fmt.Sprintf(`, "order_no": %q`, orderNo)))
}

// keyedA creates order A, which the scenes that follow pay, ship and refund.
func (s *stage) keyedA(what string) (row, error) {
	create := numbered("A")
	create.header.Set("Idempotency-Key", "first")
	return s.count(s.repeat(what, create), 1, "order", "orders WHERE customer_id = 'A'")
}

func (s *stage) create() (row, error) { return s.keyedA("Create it, under one key") }

func (s *stage) callback(what string) scene {
	return func() (row, error) {
		paid := post("/api/callbacks/custom", `{"type": "payment.succeeded", "pay_no": "P-1", "order_no": "A", "amount": 2500, "currency": "USD"}`)
		s.Site.GatewayKeys.Sign(paid.header, "msg_1", time.Now(), []byte(paid.body))
		return s.count(s.repeat(what, paid), 1, "payment", "payment_record WHERE order_no = 'A'")
	}
}

func (s *stage) ship() (row, error) {
	r := s.repeat("Ship it, no key", post("/api/orders/A/ship", ""))
	return s.count(r, 1, "shipment", "events WHERE order_no = 'A' AND type = 'order.shipped'")
}

func (s *stage) refund() (row, error) {
	r := race("Different refunds of 15.00 from its 25.00", copies, func(i int) outcome {
		return s.send(post("/api/orders/A/refunds", `{"amount": 1500, "offline": true}`, "Idempotency-Key", fmt.Sprint(i)))
	})
	return s.count(r, 1, "refund", "refunds WHERE order_no = 'A'")
}

// payUnheard has a customer pay in the sandbox, which then loses the callback.
func (s *stage) payUnheard(orderNo string) (outcome, error) {
	attempt, err := setUp[api.Attempt](s, numbered(orderNo), post("/api/orders/"+orderNo+"/attempts", `{"gateway": "sandbox"}`))
	if err != nil {
		return outcome{}, err
	}
	return s.send(post(attempt.PayURL, "action=lose", "Content-Type", "application/x-www-form-urlencoded")), nil
}

// latePayment cancels an order just before its payment is heard of. The refund is counted in the provider's books.
func (s *stage) latePayment() (row, error) {
	if _, err := s.payUnheard("B"); err != nil {
		return row{}, err
	}
	r := s.repeat("Cancel an order; its payment comes late", post("/api/orders/B/cancel", ""))
	return s.count(r, 1, "refund", "sandbox_refunds WHERE order_no = 'B' AND status = 'succeeded'")
}

func (s *stage) lostCallback() (row, error) {
	paid, err := s.payUnheard("C")
	if err != nil {
		return row{}, err
	}
	s.SkipToPoll()
	r := race("A callback is lost; polling finds it", 1, func(int) outcome { return paid })
	return s.count(r, 1, "payment", "payment_record WHERE order_no = 'C' AND disposition = 'applied'")
}

func (s *stage) sale() (row, error) {
	const units = 10
	now := s.DB.Now()
	_, err := setUp[api.Sale](s,
		post("/api/products/cup", `{"name": "Tea cup", "unit_amount": 900, "currency": "USD"}`).as(http.MethodPut),
		post("/api/products/cup/movements", `{"quantity": 100}`, "Idempotency-Key", "delivery"),
		post("/api/sales/noon", fmt.Sprintf(`{"sku": "cup", "unit_amount": 100, "quantity": %d, "starts_at": %q, "ends_at": %q}`,
			units, now.Format(time.RFC3339), now.Add(time.Hour).Format(time.RFC3339))).as(http.MethodPut))
	if err != nil {
		return row{}, err
	}
	r := race(fmt.Sprintf("%d buyers, twice each, for %d units", copies, units), 2*copies, func(i int) outcome {
		return s.send(post("/api/sales/noon/orders", fmt.Sprintf(`{"customer_id": "buyer-%d"}`, i/2)))
	})
	return s.count(r, units, "order", "orders WHERE sale_id = 'noon'")
}

func (s *stage) flushed() (row, error) {
	if err := s.Redis.FlushAll(s.ctx).Err(); err != nil {
		return row{}, err
	}
	return s.keyedA("The first create again")
}

func (s *stage) stopped() (row, error) {
	s.StopRedis()
	r := s.repeat("A create under a new key", post("/api/orders", orderOf("D", ""), "Idempotency-Key", "second"))
	return s.count(r, 1, "order", "orders WHERE customer_id = 'D'")
}
