package settlement_test

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
)

// startShop runs an orderd whose daily settlement is twelve hours away.
func startShop(t *testing.T, env ...apptest.Env) *apptest.Deployment {
	t.Parallel()
	notSoon := time.Now().UTC().Add(12 * time.Hour).Format("15:04")
	return apptest.Start(t, append(env, apptest.Env{"ORDERD_SETTLE_AT": notSoon, "ORDERD_TIME_ZONE": "UTC"})...)
}

// form encodes names and values in turn.
func form(fields ...string) (body []byte, contentType string) {
	var buffer bytes.Buffer
	writer := multipart.NewWriter(&buffer)
	for i := 0; i < len(fields); i += 2 {
		gt.Must(io.WriteString(gt.Must(writer.CreateFormField(fields[i])), fields[i+1]))
	}
	_ = writer.Close()
	return buffer.Bytes(), writer.FormDataContentType()
}

func upload(d *apptest.Deployment, date, statement string, header ...string) apptest.Reply {
	body, contentType := form("file", statement, "gateway", "custom", "date", date)
	return d.Post("/api/settlements", body, append(header, "Content-Type", contentType)...)
}

func reportOf(reply apptest.Reply) api.SettlementReport {
	return apptest.Decode[api.SettlementReport](reply.Is(http.StatusOK))
}

func TestAmountsAreExactInEveryCurrency(t *testing.T) {
	d := startShop(t)
	midnight := gt.Day(d.Provider, time.Now().AddDate(0, 0, -40))
	d.Provider.Backdate(time.Since(midnight.Add(12 * time.Hour)))
	for currency, amount := range map[string]int64{"JPY": 1000, "KWD": 1234, "USD": 820} {
		o := d.Create(apptest.Object{"currency": currency, "items": []apptest.Object{{"name": "tea", "unit_amount": amount, "quantity": 1}}})
		payNo, _, err := d.Provider.Pay(d.Attempt(o.OrderNo).AttemptNo)
		require.NoError(t, err)
		require.Equal(t, amount, d.AwaitStatus(o.OrderNo, api.OrderStatusPAID).AmountPaid)
		d.Keyed("/api/orders/"+o.OrderNo+"/refunds", nil).Is(http.StatusCreated)
		d.AwaitStatus(o.OrderNo, api.OrderStatusREFUNDED)
		require.Equal(t, amount, d.Provider.Books().Refunded(payNo))
	}
	report := reportOf(d.Post("/api/settlements", apptest.Object{"gateway": "custom", "date": midnight.Format(time.DateOnly)}))
	require.EqualValues(t, 6, report.Matched)
	require.Equal(t, []api.SettlementTotal{
		{Currency: "JPY", PaymentCount: 1, Payments: 1000, RefundCount: 1, Refunds: 1000, Fees: 6, Net: -6},
		{Currency: "KWD", PaymentCount: 1, Payments: 1234, RefundCount: 1, Refunds: 1234, Fees: 7, Net: -7},
		{Currency: "USD", PaymentCount: 1, Payments: 820, RefundCount: 1, Refunds: 820, Fees: 4, Net: -4},
	}, report.Totals)
	export := d.Do(http.MethodGet, "/api/ledger", nil, "Accept", "text/csv").Is(http.StatusOK)
	require.Equal(t, "text/csv; charset=utf-8", export.Header.Get("Content-Type"))
	for _, cells := range []string{",1000,JPY,6,JPY,", ",1.234,KWD,0.007,KWD,", ",8.20,USD,0.04,USD,"} {
		require.Contains(t, string(export.Body), cells)
	}
}

func TestAPaymentJustBeforeMidnightStaysInItsDay(t *testing.T) {
	d := startShop(t)
	o := d.Create()
	d.Callback(d.Provider.Callback(apptest.Object{
		"type": "payment.succeeded", "pay_no": "P", "order_no": o.OrderNo, "amount": o.Amount, "currency": o.Currency, "occurred_at": late,
	})).Is(http.StatusOK)
	require.Len(t, apptest.List[api.LedgerRow](d.Client, "/api/ledger?from="+day+"&to="+next), 1)
	require.Empty(t, apptest.List[api.LedgerRow](d.Client, "/api/ledger?from="+next))
	require.Equal(t, api.SettlementStatusBalanced, reportOf(upload(d, next, header)).Status)
	require.Contains(t, upload(d, day, header).Refused(errs.InvalidRequest), "orderd has payments")
	require.EqualValues(t, 1, reportOf(upload(d, day, header+"payment,P,,,100.00,CNY,0,"+late+"\n")).Matched)

	first := apptest.Decode[api.SettlementList](d.Get("/api/settlements?status=balanced&limit=1").Is(http.StatusOK))
	rest := apptest.List[api.Settlement](d.Client, "/api/settlements?status=balanced&cursor="+*first.NextCursor)
	require.Len(t, rest, 1)
	require.Equal(t, []string{next, day}, []string{first.Data[0].Date, rest[0].Date})
}

func TestALargeUploadIsTakenOncePerKeyAndItsDifferencesArePaged(t *testing.T) {
	d := startShop(t, apptest.Env{"ORDERD_CUSTOM_GATEWAY_URL": ""})
	var statement strings.Builder
	statement.WriteString(strings.TrimSpace(header) + ",note\n")
	for i := range 1001 {
		fmt.Fprintf(&statement, "payment,P%d,,O,1.00,CNY,0,%s,%s\n", i, noon, strings.Repeat("x", 1100))
	}
	first := upload(d, day, statement.String(), apptest.KeyHeader, "k")
	report := reportOf(first)
	require.Len(t, report.Differences, 1000)
	rest := reportOf(d.Get("/api/settlements/custom/" + day + "?cursor=" + *report.NextCursor))
	require.Len(t, rest.Differences, 1)
	require.Equal(t, "P1000", rest.Differences[0].PayNo)

	again := upload(d, day, statement.String(), apptest.KeyHeader, "k")
	require.True(t, again.Replayed())
	require.Equal(t, first.Body, again.Body)
	upload(d, day, header, apptest.KeyHeader, "k").Refused(errs.KeyReused)
	require.Contains(t, d.Post("/api/settlements", apptest.Object{"gateway": "custom", "date": day}).Refused(errs.InvalidRequest), "as a file")
}

func TestBadRequestsAreRefusedByTheirCause(t *testing.T) {
	d := startShop(t)
	for want, fields := range map[string][]string{
		"is empty":      {"gateway", "custom", "date", day, "file", ""},
		"unknown field": {"gateway", "custom", "date", day, "statement", header},
		"given twice":   {"gateway", "custom", "date", day, "file", header, "file", header},
		"date must be":  {"gateway", "custom", "file", header},
	} {
		body, contentType := form(fields...)
		require.Contains(t, d.Post("/api/settlements", body, "Content-Type", contentType).Refused(errs.InvalidRequest), want)
	}
	body, contentType := form("gateway", "custom", "date", day, "file", header+paymentLine("P", noon))
	require.Contains(t, d.Post("/api/settlements", body[:len(body)-70], "Content-Type", contentType).Refused(errs.InvalidRequest), "cut short")
	d.Get("/api/settlements/custom/" + day).Refused(errs.NotFound)
	for _, query := range []string{"from=yesterday", "format=xml", "cursor=x", "format=csv&from=" + next + "&to=" + day} {
		d.Get("/api/ledger?" + query).Refused(errs.InvalidRequest)
	}
}

func TestTheSandboxIsSettledOvernight(t *testing.T) {
	d := startShop(t, apptest.Env{"ORDERD_SANDBOX": "true", "ORDERD_CUSTOM_GATEWAY_URL": "", "ORDERD_CUSTOM_GATEWAY_SECRET": ""})
	o := d.Create()
	attempt := apptest.Decode[api.Attempt](d.Post("/api/orders/"+o.OrderNo+"/attempts", apptest.Object{"gateway": "sandbox"}).Is(http.StatusCreated))
	d.Post(strings.TrimPrefix(attempt.PayURL, d.App().URL()), "action=repeat", "Content-Type", "application/x-www-form-urlencoded").Is(http.StatusOK)
	date := d.Order(o.OrderNo).PaidAt.Format(time.DateOnly)
	d.Advance(48 * time.Hour)
	d.Await("the day is settled", func() bool { return d.Count("settlements WHERE date = ? AND final", date) == 1 })
	report := reportOf(d.Get("/api/settlements/sandbox/" + date))
	require.Equal(t, []any{api.SettlementStatusBalanced, int64(1), int64(60)}, []any{report.Status, report.Matched, report.Totals[0].Fees})
}
