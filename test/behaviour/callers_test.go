package behaviour

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/platform/errs"
)

// mayCall is stated here as well as in the spec, so that opening a route takes two decisions.
var mayCall = map[string]string{
	"nobody read write admin customer": "getHealth getReadiness receiveCallback",
	"read write admin customer fulfil": "listOrders getOrder listShipments listProducts getProduct",
	"read write admin fulfil":          "listEvents listMovements",
	"read write admin metrics":         "getMetrics",
	"write admin fulfil":               "shipOrder createShipment editShipment completeOrder moveStock",
	"read write admin customer":        "getSale getCredit",
	"read write admin": "listNotes listAttempts listPayments listRefunds getRefund listCases " +
		"listSettlements getSettlement getLedger listCreditMovements",
	"write admin customer": "getFormToken submitOrderForm createOrder cancelOrder startAttempt syncOrder buyInSale",
	"write admin":          "editOrder dropUnits captureOrder addNote createCustomerToken putProduct putSale resendEvent",
	"admin":                "createRefund refundPayment resolveCase runSettlement eraseCustomer recordPayment voidPayment moveCredit transferCredit",
}

func TestEveryRouteAsEveryCaller(t *testing.T) {
	t.Parallel()
	d := Start(t)
	allowed := map[string]string{}
	for callers, operations := range mayCall {
		for operation := range strings.FieldsSeq(operations) {
			allowed[operation] = callers
		}
	}
	callers := map[string]*Client{
		"nobody": d.As(""), "forger": d.As("odc_" + AdminKey), "customer": nil,
		"read": keyOf(t, d, auth.Read), "write": keyOf(t, d, auth.Write), "admin": keyOf(t, d, auth.Admin),
		"fulfil": keyOf(t, d, auth.Fulfil), "metrics": keyOf(t, d, auth.Metrics),
	}
	for path, item := range Spec().Paths.Map() {
		for method, operation := range item.Operations() {
			id := operation.OperationID
			require.Contains(t, allowed, id, "say who may call it")
			for name, caller := range callers {
				if name == "customer" {
					caller = d.Customer("c-7") // The call before may have erased them, which ends their tokens.
				}
				status := caller.Do(method, regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "c-7"), nil).Status
				switch {
				case strings.Contains(allowed[id], name) || strings.Contains(allowed[id], "nobody"):
					require.NotContains(t, []int{401, 403, 405, 500}, status, "%s as %s", id, name)
				case name == "nobody" || name == "forger":
					require.Equal(t, 401, status, "%s as %s", id, name)
				default:
					require.Equal(t, 403, status, "%s as %s", id, name)
				}
			}
		}
	}
}

func TestKeysAreStoredHashedAndCanBeRevoked(t *testing.T) {
	t.Parallel()
	d := Start(t)
	_, secret, err := auth.CreateKey(t.Context(), d.DB(), "warehouse", auth.Write)
	require.NoError(t, err)
	d.As(secret).Create()
	require.Equal(t, "key:warehouse", feed(d, "").Data[0].Actor)
	require.Zero(t, d.Count("api_keys WHERE hash = ?", secret))
	require.NoError(t, auth.RevokeKey(t.Context(), d.DB(), "warehouse"))
	d.Await("the key is refused", func() bool { return d.As(secret).Get("/api/orders").Status == 401 })
}

func TestCustomersSeeAndKeyOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 5)
	a, b := d.Customer("a"), d.Customer("b")
	body := Object{"currency": "CNY", "items": items("cup", 1)["items"]}
	ofA := Decode[api.Order](a.Post("/api/orders", body, KeyHeader, "1").Is(201))
	ofB := Decode[api.Order](b.Post("/api/orders", body, KeyHeader, "1").Is(201))
	require.Equal(t, []string{"a", "b"}, []string{ofA.CustomerID, ofB.CustomerID})
	require.Equal(t, []api.Order{ofB}, List[api.Order](b, "/api/orders"))
	require.Empty(t, List[api.Order](b, "/api/orders?customer_id=a"))

	path := "/api/orders/" + ofA.OrderNo
	require.Equal(t, "customer", *Decode[api.Order](a.Post(path+"/cancel", nil, KeyHeader, "1").Is(200)).CancelReason)
	b.Get(path).Refused(errs.NotFound)
	b.Post(path+"/cancel", nil, KeyHeader, "1").Refused(errs.NotFound)
	b.Post(path+"/sync", nil).Refused(errs.NotFound)
	b.Post(path+"/attempts", Object{"gateway": "custom"}).Refused(errs.NotFound)
	b.Attempt(ofB.OrderNo)
	d.Advance(61 * time.Minute)
	b.Get("/api/orders").Refused(errs.Unauthorized)
}

func TestACustomerCannotSetTerms(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 5)
	customer := d.Customer("c-7")
	for _, field := range []Object{
		{"discount_amount": 1}, {"order_no": "A"}, {"customer_id": "other"}, {"expires_in": 99999}, {"shipping_amount": 0}, {"tax_amount": 0},
		{"items": []Object{{"sku": "cup", "quantity": 1, "unit_amount": 0}}}, {"items": []Object{{"sku": "cup", "quantity": 1, "name": "Gold"}}},
	} {
		customer.Keyed("/api/orders", NewOrder(items("cup", 1), field)).Refused(errs.Forbidden)
	}
	customer.Keyed("/api/orders", NewOrder(items("cup", 1), Object{"currency": "JPY"})).Refused(errs.InvalidRequest)
	customer.Post("/api/sales/s/orders", Object{"customer_id": "other"}).Refused(errs.Forbidden)
	require.Zero(t, d.Count("orders"))
}

func TestACustomersLimitsHoldAcrossInstances(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 100)
	customer := d.Customer("c-7")
	replies := Race(30, func(int) Reply { return customer.Keyed("/api/orders", NewOrder(items("cup", 1))) })
	require.Equal(t, map[int]int{201: 20, 429: 10}, Statuses(replies))
	require.EqualValues(t, 80, stockOf(d, "cup"))

	replies = Race(100, func(int) Reply { return customer.Post("/api/orders/x/cancel", nil) })
	require.Equal(t, map[int]int{404: 90, 429: 10}, Statuses(replies))
	require.NotEmpty(t, customer.Post("/api/orders/x/cancel", nil).Is(429).Header.Get("Retry-After"))
	customer.Get("/api/orders").Is(200)
	d.Customer("other").Post("/api/orders/x/cancel", nil).Is(404)
}

func TestCORSCoversErrorsToo(t *testing.T) {
	t.Parallel()
	const origin = "https://shop.example"
	d := Start(t, Env{"ORDERD_CORS_ORIGINS": origin + "/"})
	preflight := d.As("").Do("OPTIONS", "/api/orders", nil, "Origin", origin, "Access-Control-Request-Method", "POST").Is(204)
	require.Contains(t, preflight.Header.Get("Access-Control-Allow-Headers"), KeyHeader)
	refused := d.As("").Post("/api/orders", nil, "Origin", origin).Is(401)
	require.Equal(t, origin, refused.Header.Get("Access-Control-Allow-Origin"))
	require.Contains(t, refused.Header.Get("Access-Control-Expose-Headers"), "Idempotency-Layer")
	require.Empty(t, d.Post("/api/orders", nil, "Origin", "https://other.example").Header.Get("Access-Control-Allow-Origin"))
}
