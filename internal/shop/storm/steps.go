package storm

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/idempotent"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
)

const price = 1250

var stormer = auth.Caller{Role: auth.Admin, Actor: "key:storm"}

func (t trial) newOrder() api.NewOrder {
	return api.NewOrder{
		CustomerID: t.id,
		Currency:   "USD",
		Items:      []api.NewItem{{Name: "Playground tea", UnitAmount: new(int64(price)), Quantity: 1}},
	}
}

// unkeyed is a request that has neither a key nor a token.
func (t trial) unkeyed() shop.Request { return shop.Request{By: stormer} }

func (t trial) keyed() shop.Request {
	return shop.Request{By: stormer, Key: idempotent.Key{Scope: "playground", Name: t.id, Hash: t.id}}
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

// reportPayment sends the signed callback of an order's one payment.
func (t trial) reportPayment(orderNo string) (errs.Layer, error) {
	const paid = `{"type": "payment.succeeded", "pay_no": %q, "order_no": %q, "amount": %d, "currency": "USD"}`
	body := fmt.Sprintf(paid, t.id, orderNo, price)
	callback, err := http.NewRequestWithContext(t.ctx, http.MethodPost, t.URL+"/api/callbacks/custom", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	t.GatewayKeys.Sign(callback.Header, t.id, time.Now(), []byte(body))
	response, err := t.Client.Do(callback)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errs.New(errs.Internal, "the callback was answered %s", response.Status)
	}
	return errs.Layer(response.Header.Get("Idempotency-Layer")), nil
}
