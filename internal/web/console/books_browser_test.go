package console_test

import (
	"net/http"
	"testing"
	"time"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
)

func TestClosingTheBooksInChromium(t *testing.T) {
	browser, d := startChromium(t), apptest.Start(t)
	base := d.App().URL()
	addOperator(t, d, "books", auth.Admin)
	d.Keyed("/api/customers/c-7/credit/movements", object{"amount": 6000, "currency": "CNY"}).Is(http.StatusCreated)
	d.Pay(d.Create(object{"order_no": "A-1", "customer_id": "c-7", "credit_amount": 6000}))
	d.Keyed("/api/orders/"+d.Create().OrderNo+"/payments", object{"amount": 3000, "partial": true, "method": "cash"}).Is(http.StatusCreated)
	p := newTab(t, browser)
	p.signIn(base, "books", password)

	p.open(base + "/console/ledger?from=2020-01-01")
	p.shows(".halves .total", "100.00 CNY")
	p.fitsAPhone("ledger-bridge")
	p.follow(".halves .total a")
	p.shows("main table", "A-1")
	p.fitsAPhone("orders-paid")

	date := time.Now().UTC().AddDate(0, 0, -40).Format(time.DateOnly)
	gatewaytest.Must(d.App().Settlement.Run(t.Context(), settlementOf(date, "payment,P-9,,A-9,25.00,CNY,0,"+date+"T12:00:00Z")))
	p.open(base + "/console/cases/" + apptest.List[api.Case](d.Client, "/api/cases?status=open")[0].ID)
	p.shows("main", "To get the order paid")
	p.fitsAPhone("missing-here")
	p.follow(`dd a[href*="/settlements/"]`)
	p.shows("h1", date)
}
