package storm

import (
	"fmt"
	"net/http"
	"strings"

	"orderd/api"
	"orderd/internal/gateway/sandbox"
	"orderd/internal/gateway/wire"
	"orderd/internal/idempotent"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
)

func (t trial) newOrder() api.NewOrder {
	return api.NewOrder{
		CustomerID: t.id,
		Currency:   "USD",
		Metadata:   api.Metadata{"source": "playground"},
		Items:      []api.NewItem{{Name: "Playground tea", UnitAmount: new(int64(1250)), Quantity: 1}},
	}
}

// unkeyed is a request that has neither a key nor a token.
func (t trial) unkeyed() shop.Request { return shop.Request{By: t.By} }

func (t trial) keyed() shop.Request {
	return shop.Request{By: t.By, Key: idempotent.Key{Scope: "playground", Name: t.id, Hash: t.id}}
}

func (t trial) anOrder() (orderNo string, err error) {
	answer, err := t.Shop.CreateOrder(t.ctx, t.unkeyed(), t.newOrder())
	return strings.TrimPrefix(answer.Effect, "order:"), err
}

func layerOf(answer shop.Answer, err error) (errs.Layer, error) { return answer.Layer, err }

// creating is a target whose effects are orders.
func (t trial) creating(create func(n int) (shop.Answer, error)) target {
	return target{
		send:  func(n int) (errs.Layer, error) { return layerOf(create(n)) },
		count: t.rows("orders", "customer_id = ?", t.id),
	}
}

// changes counts the events of an order since its creation.
func (t trial) changes(orderNo string) func() (int64, error) {
	return t.rows("events", "order_no = ? AND order_version > 1", orderNo)
}

func (t trial) rows(table, condition, value string) func() (int64, error) {
	return func() (n int64, err error) {
		err = t.Shop.DB.Read(t.ctx).Table(table).Where(condition, value).Count(&n).Error
		return n, err
	}
}

// payQuietly pays at the sandbox without a callback, and returns what the callback would have said.
func (t trial) payQuietly(orderNo string) (payment.Notice, error) {
	payments := t.Shop.Payments
	a, _, err := payments.StartAttempt(t.ctx, orderNo, api.NewAttempt{Gateway: sandbox.Name}, false)
	if err != nil {
		return payment.Notice{}, err
	}
	pay, err := http.NewRequestWithContext(t.ctx, http.MethodPost, t.SandboxURL+"/sandbox/pay/"+a.AttemptNo, strings.NewReader("action=lose"))
	if err != nil {
		return payment.Notice{}, err
	}
	pay.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if _, _, _, err := wire.Fetch(t.Client, pay); err != nil {
		return payment.Notice{}, err
	}
	report, err := payments.Gateways[sandbox.Name].Query(t.ctx, payment.AttemptRequest{AttemptNo: a.AttemptNo})
	if err != nil {
		return payment.Notice{}, err
	}
	if report.State != payment.RemotePaid {
		return payment.Notice{}, fmt.Errorf("the sandbox has the attempt as %s", report.State)
	}
	return payment.Notice{
		Type:       payment.PaymentSucceeded,
		Gateway:    sandbox.Name,
		PayNo:      report.PayNo,
		AttemptNo:  a.AttemptNo,
		OrderNo:    orderNo,
		Amount:     report.Amount,
		Currency:   report.Currency,
		OccurredAt: report.PaidAt,
	}, nil
}
