package behaviour

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
)

func TestAGatewayThatHangsShutsOutNothingElse(t *testing.T) {
	t.Parallel()
	// Half of 16 may wait on gateways: four on custom, and four on the sandbox.
	const share = 4
	d := Start(t, Env{"ORDERD_MAX_IN_FLIGHT": "16", "ORDERD_SANDBOX": "true"})
	stuck := newPaidOrder(t, d).stickRefund(gatewaytest.Outage)
	attempted := d.Create()
	d.Attempt(attempted.OrderNo)

	var calls atomic.Int64
	released := make(chan struct{})
	release := sync.OnceFunc(func() { close(released) })
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && strings.HasPrefix(r.URL.Path, "/attempts/") {
			calls.Add(1)
		}
		<-released
	}))
	defer silent.Close()
	defer release()
	d.Stop()
	d.AddInstance(Env{"ORDERD_CUSTOM_GATEWAY_URL": silent.URL})

	attempt := func(o api.Order, gateway string) Reply {
		return d.Post("/api/orders/"+o.OrderNo+"/attempts", Object{"gateway": gateway})
	}
	waiting := make(chan Reply, share)
	for range share {
		o := d.Create()
		go func() { waiting <- attempt(o, "custom") }()
	}
	d.Await("they all wait", func() bool { return calls.Load() >= share })

	o := d.Create()
	for _, reply := range []Reply{
		attempt(o, "custom"),
		d.Post("/api/orders/"+attempted.OrderNo+"/sync", nil),
		resolve(d, stuck, "abandon"),
		d.Post("/api/settlements", Object{"gateway": "custom", "date": "2026-01-01"}),
	} {
		require.Contains(t, reply.Refused(errs.Unavailable), "waiting for the custom gateway")
		require.NotEmpty(t, reply.Header.Get("Retry-After"))
	}
	checkout := strings.TrimPrefix(o.CheckoutURL, d.App().URL())
	d.As("").Post(checkout, "way=custom+page", "Content-Type", "application/x-www-form-urlencoded").Is(503)
	require.Zero(t, d.Count("attempts WHERE order_no = ?", o.OrderNo))

	attempt(d.Create(), "sandbox").Is(201)
	d.Pay(o)
	require.Equal(t, api.OrderStatusPAID, d.Order(o.OrderNo).Status)

	release()
	for range share {
		(<-waiting).Refused(errs.GatewayError)
	}
	attempt(d.Create(), "custom").Refused(errs.GatewayError) // It was let through.
}
