package console_test

import (
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
)

func TestMoneyThatNeedsAPerson(t *testing.T) {
	d := apptest.Start(t, apptest.Env{"ORDERD_KEY_RETENTION": "200ms"})
	admin, clerk := signedIn(t, d, "boss", auth.Admin), signedIn(t, d, "clerk", auth.Write)
	openCases := func(o api.Order) []api.Case {
		return apptest.List[api.Case](d.Client, "/api/cases?status=open&order_no="+o.OrderNo)
	}

	t.Run("a payment can be refunded after its case was dismissed, and once however keys are purged", func(t *testing.T) {
		o := d.Create()
		payNo, short := d.Provider.PayOutside(o.OrderNo, 5000, "CNY")
		d.Callback(short).Is(http.StatusOK)
		page := "/console/cases/" + openCases(o)[0].ID
		admin.submit(page, page+"/resolve", "action", "dismiss").says(t, http.StatusOK, ">Resolved<", "50.00 CNY is left")
		admin.get("/console/orders/"+o.OrderNo).says(t, http.StatusOK, page+"/refund")
		require.NotContains(t, clerk.get(page).html, page+"/refund")
		clerk.post(page+"/refund", nil).says(t, http.StatusForbidden, "admin role")
		admin.submit(page, page+"/refund", "amount", "50.01").says(t, http.StatusConflict, `value="50.01"`)

		form := admin.open(page+"/refund", "amount", "20")
		admin.post(page+"/refund", form).says(t, http.StatusOK, "30.00 CNY is left")
		d.Create()
		d.Advance(11 * time.Hour)
		d.Await("the API's keys are purged", func() bool { return d.Count("idempotent_record WHERE biz_type = 'order.create shop'") == 0 })
		require.Equal(t, "1", admin.post(page+"/refund", form).says(t, http.StatusOK, "30.00 CNY is left").at.Query().Get("repeat"))

		require.NotContains(t, admin.submit(page, page+"/refund").html, page+"/refund")
		d.Await("all is refunded", func() bool { return d.Provider.Books().Refunded(payNo) == 5000 })
	})
	t.Run("an order that a lost dispute ended is not said to be refunded in full", func(t *testing.T) {
		o := d.Create()
		d.Callback(d.Provider.Dispute(d.Pay(o), "lost")).Is(http.StatusOK)
		page := clerk.get("/console/orders/"+o.OrderNo).says(t, http.StatusOK, "Ended by a lost dispute", "Nothing was refunded.")
		require.NotContains(t, page.html, "Refunded in full")
		require.NotContains(t, page.html, `/ship"`)
	})
	t.Run("a stuck refund can be abandoned", func(t *testing.T) {
		o := d.Create()
		d.Pay(o)
		d.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Outage, math.MaxInt)
		d.Keyed("/api/orders/"+o.OrderNo+"/refunds", nil).Is(http.StatusCreated)
		d.Advance(25 * time.Hour)
		d.Await("the refund is stuck", func() bool { return len(openCases(o)) > 0 })
		page := "/console/cases/" + openCases(o)[0].ID
		admin.signIn("boss", password)
		admin.get(page+"/resolve").says(t, http.StatusOK, "Ask the gateway once more")
		admin.submit(page, page+"/resolve", "action", "abandon", "csrf", "").says(t, http.StatusForbidden)
		require.Zero(t, d.Provider.Calls(gatewaytest.OpRefundQuery))
		d.Provider.Inject(gatewaytest.OpRefundQuery, gatewaytest.Outage, 1)
		admin.submit(page, page+"/resolve", "action", "abandon").says(t, http.StatusBadGateway, ">Pending<")
		admin.submit(page, page+"/resolve", "action", "abandon").says(t, http.StatusOK, ">Resolved<", ">Failed<")
	})
}
