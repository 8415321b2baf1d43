package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
)

func TestEveryPageAndSearch(t *testing.T) {
	s := startBusyShop(t)
	admin, reader, stranger := signedIn(t, s.Deployment, "boss", auth.Admin), signedIn(t, s.Deployment, "viewer", auth.Read), newVisitor(t, s.App().URL())
	for name, path := range s.pages {
		page := admin.get("/console"+path).says(t, http.StatusOK)
		assert.Contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'", name)
		assert.NotRegexp(t, `<script>|<style| style=|ZgotmplZ`, page.html, name)
		assert.NotContains(t, reader.get("/console"+path).says(t, http.StatusOK).html, `class="button primary"`, "%s offers a reader a form", name)
		assert.Equal(t, "/console/sign-in", stranger.get("/console"+path).at.Path, name)
	}
	assert.Equal(t, "/console", admin.get("/").at.Path)
	admin.get("/console/orders/none").says(t, http.StatusNotFound, "There is no order")
	admin.get("/console/orders?from=yesterday").says(t, http.StatusBadRequest, "from date")
	admin.get("/console/orders/"+s.paid.OrderNo).says(t, http.StatusOK,
		"Order created for 114.00 CNY", "Attempt to pay on custom", "Paid 114.00 CNY on custom", "Refund of 9.00 CNY succeeded", "The cup arrived chipped.")
	admin.get("/console/ledger.csv").says(t, http.StatusOK, s.payNo, "114.00,CNY")

	attemptNo := apptest.List[api.Attempt](s.Client, "/api/attempts")[0].AttemptNo
	refundNo := apptest.List[api.Refund](s.Client, "/api/refunds")[0].RefundNo
	for _, quoted := range []string{" #" + strings.ToLower(s.paid.OrderNo), attemptNo, s.payNo, refundNo} {
		assert.Equal(t, "/console/orders/"+s.paid.OrderNo, admin.get("/console/search?q="+url.QueryEscape(quoted)).at.Path, quoted)
	}
	admin.get("/console/search?q=c-7").says(t, http.StatusOK, s.paid.OrderNo, s.unpaid.OrderNo)
	admin.get("/console/search?q=P-9").says(t, http.StatusOK, "Missing here")
}

func TestOverviewCountsAllInstancesOnce(t *testing.T) {
	d := apptest.Start(t)
	d.AddInstance()
	v := signedIn(t, d, "viewer", auth.Read)
	d.Pay(d.Create())
	for range 5 {
		d.Post("/api/orders", apptest.NewOrder(object{"order_no": "A-1", "currency": "JPY"}))
	}
	d.Await("both instances have reported", func() bool {
		return strings.Contains(v.get("/console").html, "Duplicates stopped</h2><strong>4<") && d.Count("tallies WHERE series = 'created JPY'") == 1
	})
	v.get("/console?currency=CNY").says(t, http.StatusOK, "Takings</h2><strong>100.00 CNY<", "Orders in CNY</h2><strong>1<")
	v.get("/console?currency=JPY").says(t, http.StatusOK, "Takings</h2><strong>0 JPY<", "Orders in JPY</h2><strong>1<")
	v.get("/console/playground").says(t, http.StatusNotFound)
}
