package console_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/settlement"
)

func TestSales(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_TIME_ZONE": "America/New_York"})
	v := signedIn(t, d, "clerk", auth.Write)
	d.Stock("cup", 100)
	put := func(saleID string, starts, ends time.Time) string {
		terms := object{"sku": "cup", "unit_amount": 500, "quantity": 10, "starts_at": starts, "ends_at": ends}
		d.Do(http.MethodPut, "/api/sales/"+saleID, terms).Is(http.StatusOK)
		return "/console/sales/" + saleID
	}
	create := func(starts, ends string) answer {
		return v.submit("/console/sales", "/console/sale/create?sku=cup",
			"sale_id", "new", "price", "1", "quantity", "1", "starts_at", starts, "ends_at", ends)
	}

	now := time.Now()
	running, scheduled := put("running", now.Add(-time.Hour), now.Add(time.Hour)), put("scheduled", now.Add(time.Hour), now.Add(2*time.Hour))
	d.Post("/api/sales/running/orders", object{"customer_id": "c-1"}).Is(http.StatusCreated)
	v.submit(running, running+"/edit", "ends_at", "2020-01-01T10:00").says(t, http.StatusBadRequest, "End is in the past")
	v.submit(running, running+"/end").says(t, http.StatusOK, ">Ended<")
	v.submit(scheduled, scheduled+"/end").says(t, http.StatusOK, ">Called off<")
	d.Await("the unsold units are back", func() bool { return d.Count("products WHERE stock = 99") == 1 })
	d.Post("/api/sales/running/orders", object{"customer_id": "c-2"}).Is(http.StatusConflict)

	create("2020-01-01T10:00", "2020-01-02T10:00").says(t, http.StatusBadRequest, "End is in the past")
	create("2036-03-09T02:30", "2036-12-01T10:00").says(t, http.StatusBadRequest, "Start is a time that does not exist")
	create("2036-01-01T10:00", "2036-11-02T01:30").says(t, http.StatusBadRequest, "End is a time that comes twice")
	create("2036-03-09T03:00", "2036-11-02T02:00").says(t, http.StatusOK, "9 Mar 2036, 03:00 EDT", "2 Nov 2036, 02:00 EST")

	// Both are 01:30 in New York.
	summer := time.Date(2036, 11, 2, 5, 30, 0, 250_000_000, time.UTC)
	winter := summer.Add(time.Hour)
	night := put("night", summer, winter)
	v.submit(night, night+"/edit", "price", "4").says(t, http.StatusOK, "4.00 CNY")
	sale := apptest.Decode[api.Sale](d.Get("/api/sales/night"))
	assert.WithinDuration(t, summer, sale.StartsAt, 0)
	assert.WithinDuration(t, winter, sale.EndsAt, 0)
}

func TestTheLedgerAndTheListShowWhereMoneyWent(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_TIME_ZONE": "Asia/Shanghai"})
	v := signedIn(t, d, "viewer", auth.Read)
	completed, partly, lost, contested, early := d.Create(), d.Create(), d.Create(), d.Create(), d.Create(object{"currency": "JPY"})
	d.Pay(completed)
	d.Post("/api/orders/"+completed.OrderNo+"/ship", object{}).Is(http.StatusOK)
	d.Post("/api/orders/"+completed.OrderNo+"/complete", nil).Is(http.StatusOK)
	d.Keyed("/api/orders/"+completed.OrderNo+"/refunds", object{"offline": true}).Is(http.StatusCreated)
	d.Pay(partly)
	d.Keyed("/api/orders/"+partly.OrderNo+"/refunds", object{"offline": true, "amount": 950}).Is(http.StatusCreated)
	d.Callback(d.Provider.Dispute(d.Pay(lost), "lost")).Is(http.StatusOK)
	d.Callback(d.Provider.Dispute(d.Pay(contested), "opened")).Is(http.StatusOK)
	d.Provider.Backdate(time.Since(time.Date(2020, 1, 31, 17, 0, 30, 0, time.UTC)))
	d.Pay(early)

	v.get("/console/orders?status=COMPLETED").says(t, http.StatusOK, ">Fully refunded<")
	v.get("/console/orders?status=PAID").says(t, http.StatusOK, ">Partly refunded<")
	v.get("/console/orders?status=REFUNDED").says(t, http.StatusOK, ">Not refunded in full<")

	v.get("/console/ledger?from=2020-01-01").says(t, http.StatusOK,
		"Payments</h2><strong>&#43;400.00 CNY<", "Refunds</h2><strong>−109.50 CNY<", "disputes</h2><strong>−100.00 CNY<",
		"fees</h2><strong>&#43;190.50 CNY<", "fees</h2><strong>&#43;10,000 JPY<", ">−9.50 CNY<", "100.00 CNY claimed")
	v.get("/console/ledger?to=2020-01-31").says(t, http.StatusOK, "No money moved")
	assert.NotContains(t, v.get("/console/ledger?from=2020-02-01&to=2020-02-01").says(t, http.StatusOK, "1 Feb 2020, 01:00").html, "CNY")
	v.get("/console/ledger.csv?from=2020-02-01&to=2020-02-01").says(t, http.StatusOK, "2020-02-01T01:00:", "+08:00")

	const rows = 9
	for rowsMax, want := range map[int]bool{rows: true, rows - 1: false} {
		_, complete, err := settlement.LedgerTotals(t.Context(), d.DB(), settlement.LedgerFilter{}, rowsMax)
		require.NoError(t, err)
		assert.Equal(t, want, complete)
	}
}

func TestRefusalsUseTheLabelsOnTheForm(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	v := signedIn(t, d, "boss", auth.Admin)
	d.Stock("cup", 5)
	o := d.Create(object{"items": []object{{"sku": "cup", "quantity": 1}}})
	d.Pay(o)
	page, long := "/console/orders/"+o.OrderNo, strings.Repeat("x", 300)
	sale := func(typed ...string) answer {
		fields := []string{"sale_id", "s", "price", "1", "quantity", "1", "starts_at", "2999-01-01T10:00", "ends_at", "2999-01-02T10:00"}
		return v.submit("/console/sales", "/console/sale/create?sku=cup", append(fields, typed...)...)
	}
	for want, got := range map[string]answer{
		"Tracking number is longer":  v.submit(page, page+"/ship", "tracking_no", long),
		"Recipient is longer":        v.submit(page, page+"/edit", "name", long),
		"Note is required":           v.submit(page, page+"/note", "text", " "),
		"Units back in stock must":   v.submit(page, page+"/refund", "restock:cup", "2"),
		"Units is required":          v.submit("/console/products/cup", "/console/products/cup/move", "quantity", "0"),
		"Type the price in CNY":      sale("price", "free"),
		"Sale id must be":            sale("sale_id", "a b"),
		"End must be after Start":    sale("starts_at", "2999-01-03T10:00"),
		"product &#34;ends_at&#34;":  v.get("/console/sale/create?sku=ends_at"),
		"To date is before the From": v.get("/console/ledger?from=2020-02-02&to=2020-01-01"),
	} {
		_, message, _ := strings.Cut(got.html, `role="alert"`)
		message, _, _ = strings.Cut(message, "</p>")
		assert.Contains(t, message, want)
	}
}
