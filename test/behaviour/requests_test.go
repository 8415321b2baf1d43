package behaviour

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

func TestAQueryThatWouldBePartlyIgnoredIsRefused(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newPaidOrder(t, d)
	require.Contains(t, d.Keyed("/api/orders/"+p.orderNo+"/refunds?amount=100", nil).Refused(errs.InvalidRequest), `"amount"`)
	require.Empty(t, refundsOf(d, p.orderNo))
	require.Contains(t, d.Get("/api/orders?customerId=x").Refused(errs.InvalidRequest), "customer_id")
	for _, query := range []string{"customer_id=%zz", "customer_id=x;status=PAID", "Customer_ID=x", "customer_id[]=x", "customerId=", "=x"} {
		d.Get("/api/orders?" + query).Refused(errs.InvalidRequest)
	}
	d.As("").Get("/api/orders?customerId=x").Refused(errs.Unauthorized)

	pathParameter := regexp.MustCompile(`\{\w+\}`)
	for path, item := range Spec().Paths.Map() {
		if !strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/api/callbacks/") {
			continue
		}
		for method := range item.Operations() {
			reply := d.Do(method, pathParameter.ReplaceAllString(path, "x")+"?bogus=1", nil)
			require.Contains(t, reply.Refused(errs.InvalidRequest), `"bogus"`, "%s %s", method, path)
		}
	}
}

func TestEmptyAndUnderscoredParametersAreLeftOut(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create()
	d.Create(Object{"customer_id": "c-8"})
	for query, want := range map[string]int{
		"_=1735000000&_trace=x": 2, "status=&created_from=&created_to=&limit=&cursor=": 2,
		"customer_id=c-8&": 1,
	} {
		require.Len(t, List[api.Order](d.Client, "/api/orders?"+query), want, query)
	}

	_, callback := d.Provider.PayOutside(o.OrderNo, o.Amount, o.Currency)
	callback.URL += "?shop=1"
	require.NoError(t, callback.Deliver(t.Context()))
	require.Equal(t, api.OrderStatusPAID, d.Order(o.OrderNo).Status)
	d.Get("/healthz?probe=1").Is(200)
	d.Get(strings.TrimPrefix(o.CheckoutURL, d.App().URL()) + "?utm_source=mail").Is(200)
}

func TestAnEmptyArrayIsEmptyMetadata(t *testing.T) {
	t.Parallel()
	d := Start(t)
	asPHP := Object{"metadata": []string{}}
	first := d.Post("/api/orders", NewOrder(asPHP), KeyHeader, "k").Is(201)
	require.Contains(t, string(first.Body), `"metadata":{}`)
	require.Equal(t, first.Body, d.Post("/api/orders", NewOrder(Object{"metadata": Object{}}), KeyHeader, "k").Is(201).Body)
	d.Post("/api/order/create", NewOrder(asPHP), tokenHeader, formToken(d)).Is(201)

	o := d.Create(Object{"metadata": Object{"a": "b"}})
	require.Empty(t, Decode[api.Order](d.Do("PATCH", "/api/orders/"+o.OrderNo, `{"metadata": [ ]}`, "If-Match", "1").Is(200)).Metadata)
	for _, bad := range []any{[]string{"a"}, []any{nil}, [][]string{{}}, "", Object{"a": []string{}}} {
		require.Contains(t, d.Keyed("/api/orders", NewOrder(Object{"metadata": bad})).Refused(errs.InvalidRequest), "metadata")
	}
}
