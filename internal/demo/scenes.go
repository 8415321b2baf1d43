package demo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"orderd/api"
	"orderd/internal/lock"
	"orderd/internal/platform/errs"
)

type scene = func() (row, error)

type act struct {
	title  string
	scenes []scene
}

func (s *stage) acts() []act {
	return []act{
		{"Orders", []scene{s.form, s.idempotencyKey, s.orderNo, s.edit}},
		{"Money", []scene{s.callback("One payment's callback, repeated"), s.ship, s.refund, s.latePayment, s.lostCallback}},
		{"Crowds", []scene{s.job, s.sale}},
		{"Redis is flushed", []scene{s.flushed}},
		{"Redis is stopped", []scene{s.stopped, s.callback("The same callback again")}},
	}
}

// orderOf is an order of 25.00 USD. Each scene has its own customer, by which its orders are counted.
func orderOf(customer, more string) string {
	return fmt.Sprintf(`{"customer_id": %q, "currency": "USD", "items": [{"name": "Oolong", "unit_amount": 1250, "quantity": 2}]%s}`, customer, more)
}

func numbered(orderNo string) request {
	return post("/api/orders", orderOf(orderNo, fmt.Sprintf(`, "order_no": %q`, orderNo)))
}

func (s *stage) keyedCreate(what, key string) (row, error) {
	r := s.repeat(what, post("/api/orders", orderOf(key, ""), "Idempotency-Key", key))
	return s.count(r, 1, "order", "orders WHERE customer_id = '"+key+"'")
}

func (s *stage) form() (row, error) {
	token, err := setUp[api.Token](s, post("/api/order/token", "").as(http.MethodGet))
	if err != nil {
		return row{}, err
	}
	r := storm("One form token, different contents", copies, func(i int) outcome {
		return s.send(post("/api/order/create", orderOf("form", fmt.Sprintf(`, "tax_amount": %d`, i)), "Idempotent-Token", token.Token))
	})
	return s.count(r, 1, "order", "orders WHERE customer_id = 'form'")
}

func (s *stage) idempotencyKey() (row, error) { return s.keyedCreate("One idempotency key", "first") }

func (s *stage) orderNo() (row, error) {
	return s.count(s.repeat("One order number, no key", numbered("A")), 1, "order", "orders WHERE customer_id = 'A'")
}

func (s *stage) edit() (row, error) {
	r := storm("Different edits of one version", copies, func(i int) outcome {
		return s.send(post("/api/orders/A", fmt.Sprintf(`{"metadata": {"editor": "%d"}}`, i), "If-Match", `"1"`).as(http.MethodPatch))
	})
	return s.count(r, 1, "edit", "events WHERE order_no = 'A' AND type = 'order.updated'")
}

func (s *stage) callback(what string) scene {
	return func() (row, error) {
		paid := post("/api/callbacks/custom", `{"type": "payment.succeeded", "pay_no": "P-1", "order_no": "A", "amount": 2500, "currency": "USD"}`)
		s.gateway.Sign(paid.header, "msg_1", time.Now(), []byte(paid.body))
		return s.count(s.repeat(what, paid), 1, "payment", "payment_record WHERE order_no = 'A'")
	}
}

func (s *stage) ship() (row, error) {
	r := s.repeat("Ship it, no key", post("/api/orders/A/ship", ""))
	return s.count(r, 1, "shipment", "events WHERE order_no = 'A' AND type = 'order.shipped'")
}

func (s *stage) refund() (row, error) {
	r := storm("Different refunds of 15.00 from its 25.00", copies, func(i int) outcome {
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
	s.skipped.Add(int64(firstPoll))
	r := storm("A callback is lost; polling finds it", 1, func(int) outcome { return paid })
	return s.count(r, 1, "payment", "payment_record WHERE order_no = 'C' AND disposition = 'applied'")
}

// job has many schedulers start one job, which adds a note. It lasts until all have tried.
func (s *stage) job() (row, error) {
	var tried sync.WaitGroup
	tried.Add(copies)
	r := storm("One job, started by many schedulers", copies, func(i int) (o outcome) {
		done := sync.OnceFunc(tried.Done)
		defer done()
		err := s.Locker.Do(s.ctx, lock.Request{Names: []string{"job:demo"}}, func(context.Context, lock.Grant) error {
			o = s.send(post("/api/orders/A/notes", `{"text": "The job ran."}`, "Idempotency-Key", fmt.Sprint(i)))
			done()
			tried.Wait()
			return nil
		})
		if errors.Is(err, lock.ErrBusy) {
			o.stoppedBy = string(errs.LayerLock)
		}
		return o
	})
	return s.count(r, 1, "run", "order_notes")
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
	r := storm(fmt.Sprintf("%d buyers, twice each, for %d units", copies, units), 2*copies, func(i int) outcome {
		return s.send(post("/api/sales/noon/orders", fmt.Sprintf(`{"customer_id": "buyer-%d"}`, i/2)))
	})
	return s.count(r, units, "orders", "orders WHERE sale_id = 'noon'")
}

func (s *stage) flushed() (row, error) {
	if err := s.Redis.FlushAll(s.ctx).Err(); err != nil {
		return row{}, err
	}
	return s.keyedCreate("The same idempotency key again", "first")
}

func (s *stage) stopped() (row, error) {
	s.stopRedis()
	return s.keyedCreate("A new idempotency key", "second")
}
