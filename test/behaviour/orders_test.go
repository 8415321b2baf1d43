// Package behaviour tests whole instances over HTTP, as a shop meets them.
package behaviour

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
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

func TestOneOfTwoEditorsWins(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	path := "/api/orders/" + d.Create().OrderNo
	edit := func(text, version string) Reply {
		return d.Do(http.MethodPatch, path, Object{"metadata": Object{"by": text}}, "If-Match", version)
	}
	edit("first", `W/"1"`).Is(200)
	require.Equal(t, `"3"`, edit("second", "2").Is(200).Header.Get("ETag"))

	texts := []string{"editor-a", "editor-b"}
	replies := Race(2, func(i int) Reply { return edit(texts[i], `"3"`) })
	require.Equal(t, map[int]int{200: 1, 412: 1}, Statuses(replies))
	for i, r := range replies {
		seen := strings.Contains(string(d.Get(path).Body)+string(d.Get("/api/events").Body), texts[i])
		require.Equal(t, r.Status == 200, seen)
		require.Equal(t, r.Status == 412, r.Layer() == errs.LayerVersion)
	}
	d.Do(http.MethodPatch, path, Object{"metadata": Object{}}).Refused(errs.VersionRequired)
	require.Empty(t, Decode[api.Order](d.Do(http.MethodPatch, path, Object{"metadata": Object{}}, "If-Match", "4").Is(200)).Metadata)
}

func TestTransitionsRepeatButDoNotCheat(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create()
	path := "/api/orders/" + o.OrderNo
	require.Equal(t, errs.LayerState, d.Post(path+"/ship", nil).Is(409).Layer())
	d.Pay(o)
	d.Post(path+"/cancel", nil).Refused(errs.InvalidTransition)
	d.Post(path+"/complete", nil).Refused(errs.InvalidTransition)
	d.Post(path+"/ship", Object{"tracking_no": "1"}).Is(200)
	d.Post(path+"/ship", Object{"tracking_no": "2"}).Refused(errs.InvalidTransition)
	d.Do(http.MethodPatch, path, Object{"shipping": Object{"name": "x"}}, "If-Match", "3").Refused(errs.InvalidTransition)
	d.Post(path+"/complete", nil).Is(200)
	require.True(t, d.Post(path+"/ship", Object{"tracking_no": "1"}).Is(200).Replayed())
	require.EqualValues(t, 4, d.Order(o.OrderNo).Version)
}

func TestAFreeOrderIsPaidAtOnceAndARefundEndsIt(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 1)
	o := d.Create(items("cup", 1), Object{"discount_amount": 900})
	require.Equal(t, api.OrderStatusPAID, o.Status)
	refunds := "/api/orders/" + o.OrderNo + "/refunds"
	d.Keyed(refunds, Object{"amount": 1}).Refused(errs.RefundExceedsPayment)
	d.Keyed(refunds, nil).Is(201)
	d.Keyed(refunds, nil).Refused(errs.RefundExceedsPayment)
	require.Equal(t, api.OrderStatusREFUNDED, d.Order(o.OrderNo).Status)
	require.EqualValues(t, 1, stockOf(d, "cup"))
}

func TestListsPageAndFilter(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_ORDER_TTL": "100h"})
	first := d.Create(Object{"customer_id": "early"})
	d.Advance(time.Hour)
	Race(20, func(int) Reply { return d.Keyed("/api/orders", NewOrder()) })
	d.Post("/api/orders/"+first.OrderNo+"/cancel", nil).Is(200)

	seen, last := map[string]bool{}, time.Now().Add(2*time.Hour)
	for cursor := new(string); cursor != nil; {
		page := Decode[api.OrderList](d.Get("/api/orders?limit=7&cursor=" + *cursor).Is(200))
		for _, o := range page.Data {
			require.False(t, seen[o.OrderNo] || o.CreatedAt.After(last))
			seen[o.OrderNo], last = true, o.CreatedAt
		}
		cursor = page.NextCursor
	}
	require.Len(t, seen, 21)
	at := first.CreatedAt.Format(time.RFC3339Nano)
	for query, want := range map[string]int{
		"created_to=9999-12-31T23:59:59-05:00": 21, "created_from=0001-01-01T00:00:00%2B08:00": 21,
		"customer_id=early": 1, "customer_id=Early": 0, "status=CANCELLED": 1, "status=INIT&customer_id=early": 0,
		"created_from=" + at: 21, "created_to=" + at: 0, "created_to=" + first.CreatedAt.Add(time.Minute).Format(time.RFC3339): 1,
	} {
		require.Len(t, List[api.Order](d.Client, "/api/orders?"+query), want, query)
	}
	for _, query := range []string{"limit=0", "limit=1001", "limit=x", "cursor=x", "status=LOST", "created_to=yesterday"} {
		name, _, _ := strings.Cut(query, "=")
		require.Contains(t, d.Get("/api/orders?"+query).Refused(errs.InvalidRequest), name)
	}
}

func TestBadInputNamesItsCauseAndSpendsNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	token := Decode[api.Token](d.Get("/api/order/token")).Token
	item := func(amount, quantity any) Object {
		return NewOrder(Object{"items": []Object{{"name": "x", "unit_amount": amount, "quantity": quantity}}})
	}
	for _, bad := range []struct {
		body  any
		cause string
	}{
		{`{"currency": `, "not valid JSON"},
		{`{"currency": "CNY", "currency": "USD"}`, "duplicate"},
		{`{} {}`, "not valid JSON"},
		{"{\"customer_id\": \"\xff\"}", "UTF-8"},
		{`{"metadata": ` + strings.Repeat("[", 100_000), "metadata"},
		{`[]`, "JSON object"},
		{``, "customer_id"},
		{NewOrder(Object{"colour": "red"}), "unknown field colour"},
		{NewOrder(Object{"Currency": "USD"}), "unknown field Currency"},
		{item(12.5, 1), "items[0].unit_amount"},
		{item("1250", 1), "items[0].unit_amount"},
		{item(nil, 1), "items[0].unit_amount"},
		{item(-1, 1), "items[0].unit_amount"},
		{item(1, 0), "items[0].quantity"},
		{item(int64(1e15), int64(1e15)), "total"},
		{NewOrder(Object{"tax_amount": int64(1e15)}), "total"},
		{NewOrder(Object{"discount_amount": 10_001}), "discount_amount"},
		{NewOrder(Object{"currency": "XYZ"}), "currency"},
		{NewOrder(Object{"items": []Object{}}), "items"},
		{NewOrder(items("nothing", 1)), "items[0].sku"},
		{NewOrder(Object{"order_no": "a b"}), "order_no"},
		{NewOrder(Object{"expires_in": 0}), "expires_in"},
		{NewOrder(Object{"metadata": Object{"n": 1}}), "metadata.n"},
		{NewOrder(Object{"metadata": Object{"n": nil}}), "metadata.n"},
	} {
		require.Contains(t, d.Post("/api/orders", bad.body, KeyHeader, "k").Refused(errs.InvalidRequest), bad.cause)
		d.Post("/api/order/create", bad.body, "Idempotent-Token", token).Refused(errs.InvalidRequest)
	}
	d.Post("/api/orders", strings.Repeat(" ", 1<<20+1), KeyHeader, "k").Refused(errs.TooLarge)
	d.Post("/api/orders", NewOrder()).Refused(errs.KeyMissing)
	d.Post("/api/orders", NewOrder(), KeyHeader, strings.Repeat("k", 256)).Refused(errs.InvalidRequest)
	d.Get("/api/nothing").Refused(errs.NotFound)
	require.Zero(t, d.Count("orders")+d.Count("events")+d.Count("idempotent_record"))

	d.Post("/api/orders", "\ufeff"+string(gatewaytest.JSON(NewOrder())), KeyHeader, "k").Is(201)
	d.Post("/api/order/create", NewOrder(), "Idempotent-Token", token).Is(201)
}

func TestUsersTextComesBackAsItWent(t *testing.T) {
	t.Parallel()
	d := Start(t)
	text := "乌龙 🍵 '; DROP TABLE orders; -- ? \\ <script> @x \x00"
	o := d.Create(Object{"customer_id": "o'? @x", "metadata": Object{text: text}, "shipping": Object{"name": text}})
	d.Keyed("/api/orders/"+o.OrderNo+"/notes", Object{"text": text}).Is(201)
	stored := List[api.Order](d.Client, "/api/orders?customer_id="+url.QueryEscape("o'? @x"))[0]
	require.Equal(t, o, stored)
	require.Equal(t, text, stored.Metadata[text])
	require.Equal(t, text, List[api.Note](d.Client, "/api/orders/"+o.OrderNo+"/notes")[0].Text)
}
