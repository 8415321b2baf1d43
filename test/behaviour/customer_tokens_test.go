package behaviour

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

func TestATokenReadsAndPaysUnlessItAsksForMore(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 1)
	o := d.Create()
	customer := d.As(Decode[api.Token](d.Post("/api/customer-tokens", Object{"customer_id": "c-7"}).Is(201)).Token)
	customer.Order(o.OrderNo)
	customer.Attempt(o.OrderNo)
	customer.Keyed("/api/orders", NewOrder(items("cup", 1))).Refused(errs.Forbidden)
	customer.Get("/api/order/token").Refused(errs.Forbidden)
	customer.Post("/api/sales/s/orders", nil).Refused(errs.Forbidden)
}

func TestATokenSeesMetadataOnlyWithThatScope(t *testing.T) {
	t.Parallel()
	d := Start(t)
	path := "/api/orders/" + d.Create(Object{"metadata": Object{"risk": "a secret }"}}).OrderNo
	answers := func(customer *Client) []Reply {
		return []Reply{
			customer.Get(path),
			customer.Get("/api/orders"),
			customer.Get("/api/orders?format=csv"),
			customer.Post(path+"/sync", nil),
			customer.Post(path+"/cancel", nil, KeyHeader, "k"),
			customer.Post(path+"/cancel", nil, KeyHeader, "k"),
		}
	}
	// The token that may see it goes first, so the other's cancel is a repeat of an answer that holds it.
	for _, reply := range answers(d.As(scopedToken(d, "read", "pay", "metadata"))) {
		require.Contains(t, string(reply.Is(200).Body), "a secret")
	}
	for _, reply := range answers(d.As(scopedToken(d, "read", "pay", "order"))) {
		require.Contains(t, string(reply.Is(200).Body), "Oolong")
		require.NotContains(t, string(reply.Body), "risk")
	}
}

func TestOnlyTheShopSaysWhereTheCheckoutPageLeads(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const elsewhere = "https://elsewhere.example/"
	o := d.Create(Object{"metadata": Object{"return_url": elsewhere}})
	page := strings.TrimPrefix(o.CheckoutURL, d.App().URL())
	start := func() Reply {
		return d.Customer("c-7").Post("/api/orders/"+o.OrderNo+"/attempts", Object{"gateway": "custom", "method": "page", "return_url": elsewhere})
	}
	own := Decode[api.Attempt](start().Is(201))
	require.Equal(t, own.AttemptNo, Decode[api.Attempt](start().Is(200)).AttemptNo)

	// The gateway would send the page's visitor to the customer's address, so the page makes another attempt.
	leaving := d.Post(page, "way=custom+page", "Content-Type", "application/x-www-form-urlencoded").Is(200)
	require.NotEmpty(t, leaving.Header.Get("Refresh"))
	require.NotContains(t, leaving.Header.Get("Refresh"), own.PayURL)

	d.Pay(o)
	receipt := string(d.Get(page).Is(200).Body)
	require.Contains(t, receipt, "Payment received")
	require.NotContains(t, receipt, elsewhere)
}

func TestAnErasureEndsTheCustomersTokensOnEveryInstance(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 5)
	grant(d, "c-7", 5000).Is(201)
	mint := func(key string) Reply {
		return d.Post("/api/customer-tokens", Object{"customer_id": "c-7", "scopes": []string{"read", "order"}}, KeyHeader, key).Is(201)
	}
	other := d.Customer("c-8")
	for _, key := range []string{"first", "after coming back"} {
		minted := mint(key)
		customer := d.As(Decode[api.Token](minted).Token)
		for range d.Instances() {
			customer.Get("/api/orders").Is(200)
		}

		d.Post("/api/customers/c-7/erase", nil).Is(200)
		for range d.Instances() {
			customer.Get("/api/orders").Refused(errs.Unauthorized)
		}
		customer.Keyed("/api/orders", NewOrder(items("cup", 1), Object{"credit_amount": 900})).Refused(errs.Unauthorized)
		require.Equal(t, minted.Body, mint(key).Body, "a repeat does not bring the token back")
		other.Get("/api/orders").Is(200)
	}
	require.EqualValues(t, 5000, List[api.CreditBalance](d.Client, creditPath("c-7"))[0].Balance)
}
