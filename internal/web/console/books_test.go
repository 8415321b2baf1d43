package console_test

import (
	"encoding/csv"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/money"
)

// column returns the cells under a heading of a downloaded file.
func (a answer) column(t *testing.T, heading string) (cells []string) {
	lines := gatewaytest.Must(csv.NewReader(strings.NewReader(strings.TrimPrefix(a.html, "\uFEFF"))).ReadAll())
	position := slices.Index(lines[0], heading)
	require.GreaterOrEqual(t, position, 0, heading)
	for _, line := range lines[1:] {
		cells = append(cells, line[position])
	}
	return cells
}

func (a answer) sumOf(t *testing.T, heading string) (sum int64) {
	for _, cell := range a.column(t, heading) {
		sum += gatewaytest.Must(money.Parse(cell, "CNY"))
	}
	return sum
}

// bridgeRow is how the ledger page shows one step from its figures to the overview's.
func bridgeRow(label, amount string) string {
	return label + `</th><td class="amount">` + strings.Replace(amount, "+", "&#43;", 1) + " CNY<"
}

func TestTheLedgerBridgesToTheOverview(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	v := signedIn(t, d, "viewer", auth.Read)
	d.Keyed("/api/customers/c-7/credit/movements", object{"amount": 6000, "currency": "CNY", "reason": "a gift"}).Is(http.StatusCreated)
	withCredit, plain := d.Create(object{"customer_id": "c-7", "credit_amount": 6000}), d.Create()
	d.Pay(withCredit)
	d.Pay(plain)
	d.Create()
	d.Callback(d.Provider.Callback(object{
		"type": "payment.succeeded", "pay_no": "short", "order_no": d.Create().OrderNo, "amount": 700, "currency": "CNY",
	})).Is(http.StatusOK)
	d.Keyed("/api/orders/"+plain.OrderNo+"/refunds", object{"amount": 2500, "offline": true}).Is(http.StatusCreated)
	d.Keyed("/api/orders/"+plain.OrderNo+"/refunds", object{"amount": 1000, "to_credit": true}).Is(http.StatusCreated)

	const days = "?from=2020-01-01&to=2099-12-31"
	v.get("/console/ledger"+days).says(t, http.StatusOK,
		bridgeRow("Payments", "+147.00"), bridgeRow("Not applied to an order", "−7.00"), bridgeRow("Paid with credit", "+60.00"),
		bridgeRow("</small>", "+200.00"), bridgeRow("Refunded to credit", "−10.00"), "fees</h2><strong>&#43;122.00 CNY<")
	d.Await("the overview agrees", func() bool { return strings.Contains(v.get("/console").html, "<strong>200.00 CNY<") })
	require.NotContains(t, v.get("/console/ledger"+days+"&gateway=custom").html, "Paid with credit")

	file := v.get("/console/ledger.csv" + days)
	require.EqualValues(t, 12200, file.sumOf(t, "amount"))
	require.Contains(t, file.header.Get("Content-Disposition"), "ledger_2020-01-01_to_2099-12-31.csv")

	file = answer{html: string(d.Get("/api/ledger?format=csv").Is(http.StatusOK).Body)}
	require.Equal(t, []int64{17200, 12200}, []int64{file.sumOf(t, "amount"), file.sumOf(t, "signed_amount")})
	rows := apptest.List[api.LedgerRow](d.Client, "/api/ledger")
	require.Equal(t, []any{"gateway:custom", "key:admin", int64(-2500)}, []any{rows[0].Actor, rows[3].Actor, rows[3].SignedAmount})
}

func TestADisputeCountsOnTheDayThatItIsLost(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_TIME_ZONE": "UTC"})
	v := signedIn(t, d, "viewer", auth.Read)
	d.Provider.Backdate(time.Since(time.Date(2020, 11, 10, 12, 0, 0, 0, time.UTC)))
	payNo := d.Pay(d.Create())
	for _, step := range [][2]string{{"opened", "2020-11-20T12:00:00Z"}, {"lost", "2020-12-05T12:00:00Z"}} {
		d.Callback(d.Provider.Callback(object{"type": "dispute." + step[0], "pay_no": payNo, "occurred_at": step[1]})).Is(http.StatusOK)
		v.get("/console/ledger?from=2020-11-01&to=2020-11-30").says(t, http.StatusOK, "fees</h2><strong>&#43;100.00 CNY<")
	}
	v.get("/console/ledger?from=2020-12-01&to=2020-12-31").says(t, http.StatusOK, "fees</h2><strong>−100.00 CNY<", "5 Dec 2020")
	require.Len(t, apptest.List[api.LedgerRow](d.Client, "/api/ledger"), 2)
}

func TestAVoidIsReversedOnItsOwnDayAndLeavesTheOverview(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_TIME_ZONE": "UTC"})
	v := signedIn(t, d, "viewer", auth.Read)
	takingsAre := func(amount string) {
		d.Await("the takings are "+amount, func() bool { return strings.Contains(v.get("/console").html, "<strong>"+amount+" CNY<") })
	}
	earlier := d.DB().Now().UTC().AddDate(0, 0, -3)
	orderNo := d.Create().OrderNo
	pay := func(fields object) string {
		fields["method"] = "bank_transfer"
		return apptest.Decode[api.Payment](d.Keyed("/api/orders/"+orderNo+"/payments", fields).Is(http.StatusCreated)).PayNo
	}
	void := func(payNo string) {
		d.Post("/api/payments/offline/"+payNo+"/void", object{"reason": "it bounced"}).Is(http.StatusOK)
	}
	bounced := pay(object{"amount": 10000, "fee": 150, "paid_at": earlier})
	takingsAre("100.00")
	void(bounced)
	takingsAre("0.00")

	rows := apptest.List[api.LedgerRow](d.Client, "/api/ledger")
	require.Len(t, rows, 2)
	require.Equal(t, []any{api.LedgerRowTypePayment, int64(10000), int64(150)}, []any{rows[0].Type, rows[0].SignedAmount, *rows[0].Fee})
	require.Equal(t, []any{api.LedgerRowTypeVoid, int64(-10000), int64(-150), "key:admin", "it bounced"},
		[]any{rows[1].Type, rows[1].SignedAmount, *rows[1].Fee, rows[1].Actor, rows[1].Reason})
	v.get("/console/ledger?to="+earlier.Format(time.DateOnly)).says(t, http.StatusOK, "fees</h2><strong>&#43;100.00 CNY<", bridgeRow("not yet", "−100.00"))

	void(pay(object{"amount": 10000}))
	void(pay(object{"amount": 3000, "partial": true}))
	pay(object{"amount": 10000})
	d.Pay(d.Create())
	takingsAre("200.00")
	page := v.get("/console/ledger?from=2020-01-01").says(t, http.StatusOK, bridgeRow("Voided", "−230.00"), bridgeRow("</small>", "+200.00"))
	require.NotContains(t, page.html, "Parts and voids")
}

func TestOrdersAreChosenAndDownloadedByTheDayTheyWerePaid(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_TIME_ZONE": "Asia/Shanghai"})
	v := signedIn(t, d, "viewer", auth.Read)
	for _, paid := range [][2]string{
		{"last", "2020-11-30T15:59:00Z"}, {"first", "2020-10-31T16:01:00Z"}, {"december", "2020-11-30T16:01:00Z"}, {"second", "2020-11-10T12:00:00Z"},
	} {
		d.Provider.Backdate(time.Since(gatewaytest.Must(time.Parse(time.RFC3339, paid[1]))))
		d.Pay(d.Create(object{"order_no": paid[0]}))
	}
	d.Create(object{"order_no": "unpaid"})
	d.Keyed("/api/orders/last/refunds", object{"amount": 2500, "offline": true}).Is(http.StatusCreated)

	const november = "?paid_from=2020-11-01&paid_to=2020-11-30"
	require.NotContains(t, v.get("/console/orders"+november).says(t, http.StatusOK, ">first<", ">last<").html, ">december<")
	file := v.get("/console/orders.csv" + november)
	require.Equal(t, []string{"last", "second", "first"}, file.column(t, "order_no"))
	require.Regexp(t, `^2020-11-01T00:0.*\+08:00$`, file.column(t, "paid_at")[2])
	require.EqualValues(t, 27500, file.sumOf(t, "signed_amount"))
	require.Contains(t, file.header.Get("Content-Disposition"), "orders_paid_2020-11-01_to_2020-11-30.csv")

	var paged []string
	for cursor := new(""); cursor != nil; {
		page := apptest.Decode[api.OrderList](d.Get("/api/orders?paid_from=2020-11-01&paid_to=2020-12-01&limit=1&cursor=" + *cursor).Is(http.StatusOK))
		paged, cursor = append(paged, page.Data[0].OrderNo), page.NextCursor
	}
	require.Equal(t, []string{"december", "last", "second"}, paged, "the API's days are UTC")
	require.Len(t, apptest.List[api.Order](d.Client, "/api/orders?paid_to=2020-11-01&q=first"), 1)
	require.Empty(t, apptest.List[api.Order](d.Client, "/api/orders?paid_to=2020-11-01&q=last"))
	d.Get("/api/orders?paid_from=yesterday").Is(http.StatusBadRequest)
}

func TestTheDownloadByLineHasEachRatesTaxAndOutlivesAnErasure(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	v := signedIn(t, d, "viewer", auth.Read)
	o := d.Create(object{
		"customer_id": "ada", "shipping": object{"name": "Ada Zwetschge", "city": "Quedlinburg", "country": "DE"},
		"shipping_amount": 500, "shipping_tax_amount": 95,
		"items": []object{
			{"name": "book", "unit_amount": 10000, "quantity": 2, "tax_rate": "7", "tax_amount": 1260, "discount_amount": 2000},
			{"name": "lamp", "unit_amount": 10000, "quantity": 1, "tax_rate": "19", "tax_amount": 1900},
		},
	})
	d.Pay(o)
	path := "/api/orders/" + o.OrderNo
	d.Keyed(path+"/refunds", object{"offline": true, "items": []object{{"line": 1, "quantity": 1}}, "include_shipping": true}).Is(http.StatusCreated)
	d.Keyed(path+"/refunds", object{"offline": true, "amount": 300}).Is(http.StatusCreated)
	d.Post(path+"/ship", object{}).Is(http.StatusOK)
	d.Post("/api/customers/ada/erase", nil).Is(http.StatusOK)
	o = d.Order(o.OrderNo)
	require.Equal(t, &api.Shipping{Country: "DE"}, o.Shipping)
	require.Empty(t, append(d.Traces("Zwetschge"), d.Traces("Quedlinburg")...))
	require.Contains(t, string(d.Get("/api/events?type=order.created").Body), `"shipping":{"country":"DE"}`)

	file := v.get("/console/orders.csv?by=line")
	for heading, want := range map[string][]string{
		"line":              {"1", "2", "shipping", "other"},
		"country":           {"DE", "DE", "DE", "DE"},
		"tax_rate":          {"7", "19", "", ""},
		"amount":            {"192.60", "119.00", "5.95", "0.00"},
		"tax_amount":        {"12.60", "19.00", "0.95", "0.00"},
		"discount_amount":   {"20.00", "0.00", "0.00", "0.00"},
		"amount_refunded":   {"96.30", "0.00", "5.95", "3.00"},
		"discount_refunded": {"10.00", "0.00", "0.00", "0.00"},
	} {
		require.Equal(t, want, file.column(t, heading), heading)
	}
	require.Equal(t, []string{"6.30", "0.00", "0.95"}, file.column(t, "tax_refunded")[:3])
	require.Equal(t, o.Amount-o.AmountRefunded, file.sumOf(t, "signed_amount"))
	require.NotEmpty(t, file.column(t, "shipped_at")[0])
	require.Contains(t, string(d.Get("/api/orders?format=csv&by=line").Is(http.StatusOK).Body), ",DE,CNY,shipping,")
	d.Get("/api/orders?by=line").Is(http.StatusBadRequest)
}
