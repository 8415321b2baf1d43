// Package behaviour tests whole instances over HTTP, as a shop meets them.
package behaviour

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
)

func TestAnOrdersWholeLife(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 5)
	token := Decode[api.Token](d.Get("/api/order/token").Is(200)).Token
	form := NewOrder(Object{"currency": "cny", "shipping_amount": 600, "discount_amount": 100,
		"items": []Object{{"name": "Oolong", "unit_amount": 1250, "quantity": 2}, {"sku": "cup", "quantity": 1}}})
	o := Decode[api.Order](d.Post("/api/order/create", form, "Idempotent-Token", token).Is(201))
	require.Equal(t, []any{int64(3900), "CNY", api.OrderStatusINIT}, []any{o.Amount, o.Currency, o.Status})
	path := "/api/orders/" + o.OrderNo

	d.Do(http.MethodPatch, path, Object{"shipping": Object{"address": "1 Tea Street"}}, "If-Match", `"1"`).Is(200)
	_, callback, err := d.Provider.Pay(d.Attempt(o.OrderNo).AttemptNo)
	require.NoError(t, err)
	d.Callback(callback).Is(200)
	d.Post(path+"/ship", Object{"carrier": "SF", "tracking_no": "1"}).Is(200)
	d.Post(path+"/complete", nil).Is(200)
	d.Keyed(path+"/refunds", Object{"amount": 900, "restock": []Object{{"sku": "cup", "quantity": 1}}}).Is(201)
	d.Await("it is refunded", func() bool { return d.Order(o.OrderNo).AmountRefunded == 900 })

	var types []api.EventType
	for _, e := range List[api.Event](d.Client, "/api/events?order_no="+o.OrderNo) {
		types = append(types, e.Type)
	}
	require.Equal(t, []api.EventType{"order.created", "order.updated", "order.paid", "order.shipped", "order.completed",
		"refund.created", "refund.succeeded", "order.updated"}, types)
	require.Equal(t, api.OrderStatusCOMPLETED, d.Order(o.OrderNo).Status)
	require.EqualValues(t, 5, Decode[api.Product](d.Get("/api/products/cup")).Stock)
	require.Contains(t, string(d.Get("/metrics").Is(200).Body), `orderd_queue_depth{queue="expiry"} 0`)
}
