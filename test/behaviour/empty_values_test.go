package behaviour

import (
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

func TestAnEmptyFilterIsRefusedOnEveryList(t *testing.T) {
	t.Parallel()
	d := Start(t)
	// A new parameter is refused when it is empty, unless it is added here.
	nameNothing := []string{
		"limit", "cursor", "format", "by", "status", "disposition", "type",
		"from", "to", "created_from", "created_to", "paid_from", "paid_to",
	}
	var refused []string
	for path, item := range Spec().Paths.Map() {
		if item.Get == nil {
			continue
		}
		for _, p := range item.Get.Parameters {
			if p.Value.In != "query" {
				continue
			}
			name := p.Value.Name
			address := pathParameter.ReplaceAllString(path, "x") + "?" + name
			if slices.Contains(nameNothing, name) {
				require.NotContains(t, string(d.Get(address+"=").Body), "is empty", address)
				continue
			}
			for _, empty := range []string{"", "=", "=%20", "=x&" + name + "="} {
				require.Contains(t, d.Get(address+empty).Refused(errs.InvalidRequest), name+" is empty", address)
			}
			refused = append(refused, name)
		}
	}
	require.Subset(t, refused, []string{"customer_id", "email", "q", "order_no", "pay_no", "attempt_no", "gateway"})
}

func TestNoNullOrEmptyValueWidensARequest(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create()
	d.Pay(o)
	path := "/api/orders/" + o.OrderNo
	for _, body := range []string{
		`{"items": null}`, `{"items": [ ]}`, `{"amount": null}`, `{"include_shipping": false}`, `{"include_shipping": null}`,
		`{"items": null, "include_shipping": false, "reason": "x"}`, `{"amount": null, "items": [{"line": 1, "quantity": 1}]}`,
		`{"pay_no": ""}`, `{"pay_no": null}`,
	} {
		d.Keyed(path+"/refunds", body).Refused(errs.InvalidRequest)
	}
	for _, body := range []string{`{"items": null}`, `{"items": []}`, `{"items": null, "carrier": "SF"}`, `{"replaces": ""}`} {
		d.Keyed(path+"/shipments", body).Refused(errs.InvalidRequest)
		d.Keyed(path+"/ship", body).Refused(errs.InvalidRequest)
	}
	d.Post("/api/customer-tokens", `{"customer_id": "c-7", "scopes": null}`).Refused(errs.InvalidRequest)
	require.Zero(t, d.Count("refunds"))
	require.Equal(t, api.OrderStatusPAID, d.Order(o.OrderNo).Status)

	// Many libraries write every field. That is harmless once one of them says how much.
	byAmount := d.Keyed(path+"/refunds", `{"amount": 100, "items": null, "include_shipping": false}`).Is(201)
	require.EqualValues(t, 100, Decode[api.Refund](byAmount).Amount)
	byLine := d.Keyed(path+"/refunds", `{"items": [{"line": 1, "quantity": 1}], "include_shipping": false}`).Is(201)
	require.EqualValues(t, 5000, Decode[api.Refund](byLine).Amount)
}

func TestTheGoClientTellsUnsetFromEmpty(t *testing.T) {
	t.Parallel()
	d, ctx := Start(t), t.Context()
	o := d.Create()
	d.Pay(o)
	orderd, err := api.Connect(api.Config{BaseURL: d.App().URL(), Bearer: AdminKey})
	require.NoError(t, err)

	all, err := api.OK(orderd.ListOrdersWithResponse(ctx, &api.ListOrdersParams{}))
	require.NoError(t, err)
	require.Len(t, all.Data, 1)
	_, err = orderd.ListOrdersWithResponse(ctx, &api.ListOrdersParams{CustomerID: new("")})
	require.ErrorContains(t, err, "customer_id is empty")
	_, err = orderd.CreateRefundWithResponse(ctx, o.OrderNo, nil, api.NewRefund{Items: []api.NewRefundItem{}})
	require.ErrorContains(t, err, "items must not be null or empty")
	_, err = orderd.CreateShipmentWithResponse(ctx, o.OrderNo, nil, api.NewParcel{Items: []api.LineUnits{}})
	require.ErrorContains(t, err, "items must not be null or empty")
}

func TestAnEditThatClearsAFieldIsAnotherRequest(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create(Object{"metadata": Object{"a": "b"}, "shipping": Object{"name": "Ada"}})
	edit := func(body string) Reply {
		return d.Do("PATCH", "/api/orders/"+o.OrderNo, body, "If-Match", "1", KeyHeader, "k")
	}
	edit(`{"email": "a@example.com"}`).Is(200)
	edit(`{"email": "a@example.com", "metadata": {}}`).Refused(errs.KeyReused)
	edit(`{"email": "a@example.com", "shipping": {}}`).Refused(errs.KeyReused)
	require.True(t, edit(`{"email": "a@example.com", "metadata": null}`).Is(200).Replayed())
}

func TestACustomerIDWithSpacesAroundItIsRefused(t *testing.T) {
	t.Parallel()
	d := Start(t)
	grant(d, "c-7", 500).Is(201)
	for _, id := range []string{"c-7 ", " c-7", "c-7\u00a0", "\ufeffc-7", "c-7\u200b"} {
		for _, reply := range []Reply{
			grant(d, id, 100),
			d.Get(creditPath(id)),
			d.Get(creditPath(id) + "/movements"),
			d.Keyed("/api/credit-transfers", Object{"from": "c-7", "to": id, "amount": 1, "currency": "CNY"}),
			d.Keyed("/api/orders", NewOrder(Object{"customer_id": id})),
			d.Post("/api/order/create", NewOrder(Object{"customer_id": id}), tokenHeader, formToken(d)),
			d.Post("/api/sales/s/orders", Object{"customer_id": id}),
			d.Post("/api/customer-tokens", Object{"customer_id": id}),
			d.Post("/api/customers/"+url.PathEscape(id)+"/erase", nil),
			d.Get("/api/orders?customer_id=" + url.QueryEscape(id)),
		} {
			require.Contains(t, reply.Refused(errs.InvalidRequest), "begins or ends with a space")
		}
	}
	require.Equal(t, 1, d.Count("credit_accounts"))
}

func TestAStoredIDWithSpacesStaysReachable(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const stored = "c-7 "
	grant(d, "c-7", 500).Is(201)
	d.Exec("UPDATE credit_accounts SET customer_id = ?", stored)
	d.Exec("UPDATE credit_movements SET customer_id = ?", stored)

	require.Len(t, List[api.CreditBalance](d.Customer(stored), creditPath(stored)), 1)
	moved := d.Keyed("/api/credit-transfers", Object{"from": stored, "to": "c-7", "amount": 500, "currency": "CNY"}).Is(201)
	require.EqualValues(t, 500, Decode[api.CreditTransfer](moved).ToBalance)
	d.Post("/api/customers/"+url.PathEscape(stored)+"/erase", nil).Is(200)
}
