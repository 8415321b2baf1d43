package checkout_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
)

const thanks = "https://shop.example/thanks"

func (p *purchase) post(step string, body object) apptest.Reply {
	return p.Keyed("/api/orders/"+p.order.OrderNo+"/"+step, body)
}

func (p *purchase) try(method string) (attemptNo string) {
	started := p.post("attempts", object{"gateway": "custom", "method": method}).Is(http.StatusCreated)
	return apptest.Decode[api.Attempt](started).AttemptNo
}

func (p *purchase) decline(attemptNo string) {
	p.Callback(p.Provider.Callback(object{"type": "payment.failed", "attempt_no": attemptNo})).Is(http.StatusOK)
}

func TestThePageSaysThatAnOrderWasDelivered(t *testing.T) {
	t.Parallel()
	p := buy(t, apptest.Start(t))
	p.pay()
	p.ship()
	require.NotContains(t, p.page(), "elivered")
	p.post("complete", object{}).Is(http.StatusOK)
	p.reads("en", "Order delivered")
	p.reads("zh", "订单已送达")

	p.refundPart()
	p.reads("en", "Delivered to you", "9.00 CNY")
	p.reads("zh", "已送达")
}

func TestADeclineIsToldThoughAQRCodeIsStillOpen(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_RETRY_BASE": "1h"})
	for _, methods := range [][]string{{"qr", "page"}, {"page", "qr"}} {
		p := buy(t, d)
		attempts := map[string]string{}
		for _, method := range methods {
			attempts[method] = p.try(method)
		}
		p.decline(attempts["page"])
		p.reads("en", "Amount due", "did not go through", "unless you have already paid another way")
		p.reads("zh", "应付金额", "上一次支付未成功")
		require.NotContains(t, p.page(), "do not pay again")

		// The next try by card may have been paid, so the decline is no longer the last word.
		p.try("page")
		p.reads("en", "Checking for your payment")
	}
}

func TestAGatewaysRefusalSendsTheBuyerAnotherWay(t *testing.T) {
	t.Parallel()
	p := buy(t, apptest.Start(t, apptest.Env{"ORDERD_RETRY_BASE": "1h"}))
	p.try("page")
	p.Provider.Inject(gatewaytest.OpCreate, gatewaytest.Refusal, 1)
	require.Contains(t, string(p.choose("custom+qr").Is(http.StatusUnprocessableEntity).Body), "Please pay another way")
	p.reads("en", "Checking for your payment") // It was no decline, and the card may have been charged.
}

func TestAFailedRefundShowsUntilItIsMadeUpFor(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	d.Provider.HoldRefunds(true)
	p := buy(t, d)
	p.pay()
	p.post("refunds", object{"amount": 5000}).Is(http.StatusCreated)
	p.fail()
	p.post("refunds", object{"amount": 100}).Is(http.StatusCreated)
	p.succeed()
	p.reads("en", "The refund failed", "Refunded 1.00 CNY Refund that failed 50.00 CNY")
	p.reads("zh", "这笔款项未能退还给您")

	// A second try that fails too is the same debt, and not another.
	p.post("refunds", object{"amount": 4900}).Is(http.StatusCreated)
	p.fail()
	p.reads("en", "Refund that failed 49.00 CNY")
	p.post("refunds", object{"amount": 4900}).Is(http.StatusCreated)
	p.succeed()
	p.reads("en", "Order partly refunded")

	p = buy(t, d, object{"items": []object{{"name": "Cup", "unit_amount": 900, "quantity": 1}, {"name": "Pot", "unit_amount": 5000, "quantity": 1}}})
	p.pay()
	p.post("refunds", object{"items": []object{{"line": 1, "quantity": 1}}}).Is(http.StatusCreated)
	p.fail()
	p.post("refunds", object{"items": []object{{"line": 2, "quantity": 1}}}).Is(http.StatusCreated)
	p.succeed()
	p.reads("en", "Refunded 50.00 CNY Refund that failed 9.00 CNY")
}

func TestAnEditDoesNotMakeAHoldsReceiptFreshAgain(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	p := buy(t, d, object{"payment_terms": "authorize", "return_url": thanks})
	attemptNo := p.try("page")
	d.Callback(gatewaytest.Must(d.Provider.Authorize(attemptNo, gatewaytest.HoldLife))).Is(http.StatusOK)
	require.Contains(t, p.page(), "data-return")

	d.Advance(10 * time.Minute)
	d.Do(http.MethodPatch, "/api/orders/"+p.order.OrderNo, object{"email": "a@example.com"}, "If-Match", "*").Is(http.StatusOK)
	require.NotContains(t, p.page(), "data-return")
}

func TestALapsedHoldIsCalledCancelledAndNeverExpired(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	p := buy(t, d, object{"payment_terms": "authorize"})
	attemptNo := p.try("page")
	d.Callback(gatewaytest.Must(d.Provider.Authorize(attemptNo, gatewaytest.HoldLife))).Is(http.StatusOK)
	d.Callback(gatewaytest.Must(d.Provider.Lapse(attemptNo))).Is(http.StatusOK)
	p.reads("en", "This order was cancelled")
	p.reads("zh", "订单已取消")
	require.NotContains(t, p.page(), "expired")
	require.NotContains(t, p.page("Accept-Language", "zh"), "过期")
}

func TestAnOrderOnDeliveryReturnsToTheShopWhenItIsPaidOnline(t *testing.T) {
	t.Parallel()
	p := buy(t, apptest.Start(t), object{"payment_terms": "on_delivery", "return_url": thanks})
	p.ship()
	p.pay()
	require.Contains(t, p.page(), `href="`+thanks+`" data-return`)
}
