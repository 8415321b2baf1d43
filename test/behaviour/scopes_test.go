package behaviour

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

func scopedToken(d *Deployment, scopes ...string) string {
	return Decode[api.Token](d.Post("/api/customer-tokens", Object{"customer_id": "c-7", "scopes": scopes}).Is(201)).Token
}

func TestEveryCustomerRouteNeedsItsScope(t *testing.T) {
	t.Parallel()
	d := Start(t)
	// Every other operation must be a GET, and needs read.
	writes := map[string]string{
		"getFormToken": "order", "submitOrderForm": "order", "createOrder": "order", "buyInSale": "order",
		"startAttempt": "pay", "syncOrder": "pay", "cancelOrder": "pay",
	}
	for path, item := range Spec().Paths.Map() {
		for method, operation := range item.Operations() {
			id := operation.OperationID
			if !slices.Contains(operation.Extensions["x-callers"].([]any), "customer") {
				continue
			}
			needed, listed := writes[id]
			if !listed {
				require.Equal(t, "GET", method, "say which scope %s needs", id)
				needed = "read"
			}
			require.Equal(t, needed, operation.Extensions["x-scope"], "the x-scope of %s", id)
			for _, scope := range []string{"read", "pay", "order"} {
				reply := d.As(scopedToken(d, scope)).Do(method, pathParameter.ReplaceAllString(path, "x"), nil)
				if scope == needed {
					require.NotContains(t, string(reply.Body), "scope", id)
					require.NotEqual(t, 401, reply.Status, id)
				} else {
					require.Contains(t, reply.Refused(errs.Forbidden), needed+" among its scopes", id)
				}
			}
		}
	}
}

func TestScopesAreCheckedAndRepeated(t *testing.T) {
	t.Parallel()
	d := Start(t)
	mint := func(scopes any) Reply {
		return d.Post("/api/customer-tokens", Object{"customer_id": "c-7", "scopes": scopes}, KeyHeader, "k")
	}
	for _, wrong := range []any{[]string{}, []string{"read", "write"}, "read", []any{nil}} {
		require.Contains(t, mint(wrong).Refused(errs.InvalidRequest), "scopes")
	}
	first := mint([]string{"read"}).Is(201)
	d.Advance(time.Minute)
	require.Equal(t, first.Body, mint([]string{"read"}).Is(201).Body)
	mint([]string{"read", "pay"}).Refused(errs.KeyReused)

	reader, o := d.As(Decode[api.Token](first).Token), d.Create()
	reader.Order(o.OrderNo)
	reader.Post("/api/orders/"+o.OrderNo+"/cancel", nil).Refused(errs.Forbidden)
}
