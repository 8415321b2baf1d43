package behaviour

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
)

// slowRoad stands between two instances and the provider, and can delay one call about a refund.
type slowRoad struct {
	beforeSend  atomic.Pointer[func()]
	afterLookUp atomic.Pointer[func()]
}

func startBehindSlowRoad(t *testing.T) (*Deployment, *slowRoad) {
	var provider atomic.Pointer[url.URL]
	road := &slowRoad{}
	once := func(hook *atomic.Pointer[func()]) {
		if run := hook.Swap(nil); run != nil {
			(*run)()
		}
	}
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			if r.In.Method == http.MethodPut && strings.HasPrefix(r.In.URL.Path, "/refunds/") {
				once(&road.beforeSend)
			}
			r.SetURL(provider.Load())
		},
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Method == http.MethodGet && strings.HasPrefix(r.Request.URL.Path, "/refunds/") {
				once(&road.afterLookUp)
			}
			return nil
		},
	})
	t.Cleanup(server.Close)
	d := startTwo(t, Env{"ORDERD_CUSTOM_GATEWAY_URL": server.URL})
	provider.Store(gatewaytest.Must(url.Parse(d.Provider.URL)))
	return d, road
}

func TestAbandonWaitsForARefundThatIsOnItsWay(t *testing.T) {
	t.Parallel()
	d, road := startBehindSlowRoad(t)
	p := newPaidOrder(t, d)
	c := p.stickRefund(gatewaytest.Outage)
	onItsWay := make(chan struct{})
	road.beforeSend.Store(new(func() {
		close(onItsWay)
		time.Sleep(700 * time.Millisecond)
		d.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Outage, 0)
	}))
	<-onItsWay
	resolve(d, c, "abandon").Refused(errs.InvalidTransition)
	require.Equal(t, api.RefundStatusSucceeded, refundsOf(d, p.orderNo)[0].Status)
	require.Empty(t, p.openCases())
}

func TestNoWorkerSendsARefundWhileItIsAbandoned(t *testing.T) {
	t.Parallel()
	d, road := startBehindSlowRoad(t)
	p := newPaidOrder(t, d)
	c := p.stickRefund(gatewaytest.Outage)
	// The provider recovers just after it has said that it has no such refund, and a retry falls due.
	road.afterLookUp.Store(new(func() {
		d.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Outage, 0)
		d.Advance(5 * time.Second)
		time.Sleep(700 * time.Millisecond)
	}))
	resolve(d, c, "abandon").Is(200)
	awaitIdle(d)
	require.Empty(t, d.Provider.Books().Refunds)
}

func TestAnAbandonThatOutlastsItsHoldFreesNothing(t *testing.T) {
	t.Parallel()
	d, road := startBehindSlowRoad(t)
	p := newPaidOrder(t, d)
	d.Provider.HoldRefunds(true)
	c := p.stickRefund(gatewaytest.Outage)
	road.afterLookUp.Store(new(func() {
		d.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Outage, 0)
		d.Advance(time.Minute)
		d.Await("a worker has sent the refund", func() bool { return len(d.Provider.Books().Refunds) == 1 })
	}))
	resolve(d, c, "abandon").Refused(errs.InProgress)
	require.Equal(t, api.RefundStatusPending, refundsOf(d, p.orderNo)[0].Status)
	p.openCase("refund_stuck")
}
