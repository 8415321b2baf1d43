package custom_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/gateway"
	"orderd/internal/gateway/custom"
	"orderd/internal/gateway/custom/customtest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

const otherSecret = "whsec_YW5vdGhlciBzZWNyZXQgb2YgMjQgYnl0ZXM="

func connect(url string, secrets ...string) *custom.Gateway {
	return gt.Must(custom.New(custom.Config{Secret: secrets, URL: url}, gt.LoopbackClient()))
}

// answering is a client whose provider gives one answer to everything.
func answering(t *testing.T, status int, body string) *custom.Gateway {
	return connect(gt.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})), customtest.Secret)
}

func read(t testing.TB, body string) ([]payment.Notice, error) {
	callback := customtest.Sign([]byte(body), customtest.Secret, time.Now())
	return connect("", customtest.Secret).ReadCallback(t.Context(), callback.Header, callback.Body)
}

func TestSettings(t *testing.T) {
	require.False(t, custom.Config{Secret: []string{" "}}.Enabled())
	for want, config := range map[string]custom.Config{
		"set ORDERD_CUSTOM_GATEWAY_SECRET":       {URL: "https://pay.example.com"},
		"ORDERD_CUSTOM_GATEWAY_SECRET: secret 2": {Secret: []string{otherSecret, "whsec_not base64"}},
		"ORDERD_CUSTOM_GATEWAY_URL must be":      {Secret: []string{otherSecret}, URL: "pay.example.com"},
	} {
		require.True(t, config.Enabled())
		_, err := custom.New(config, gt.LoopbackClient())
		require.ErrorContains(t, err, want)
	}
	g := connect("", otherSecret)
	require.Equal(t, payment.Traits{Name: "custom", CallbacksOnly: true, Zone: time.UTC, StatementFormat: "custom"}, g.Traits())
	require.Equal(t, errs.InvalidRequest, errs.CodeOf(g.Accepts(gateway.AttemptRequest{})))
}

func TestCallbackQueryAndCloseTellOfTheSamePayment(t *testing.T) {
	s := customtest.Start(t)
	g := connect(s.URL+"/", otherSecret, customtest.Secret)
	unknown := gt.NewAttempt(s)
	require.Equal(t, gateway.RemoteUnknown, gt.Must(g.Query(t.Context(), unknown)).State)
	require.Equal(t, gateway.RemoteUnknown, gt.Must(g.Close(t.Context(), unknown)).State)

	a, payNo, callback := gt.Paid(t, s, g)
	at := s.Books().Payments[0].At
	require.Equal(t, []payment.Notice{{
		Type: payment.PaymentSucceeded, Gateway: "custom", PayNo: payNo, AttemptNo: a.AttemptNo, OrderNo: a.OrderNo,
		Amount: a.Amount, Currency: a.Currency, OccurredAt: at,
	}}, gt.Read(t, g, callback))
	want := gateway.AttemptReport{State: gateway.RemotePaid, PayNo: payNo, Amount: a.Amount, Currency: a.Currency, PaidAt: at}
	require.Equal(t, want, gt.Must(g.Query(t.Context(), a)))
	require.Equal(t, want, gt.Must(g.Close(t.Context(), a)))

	r := gt.NewRefund(a, payNo, 500)
	s.Inject(gt.OpRefund, gt.LostAnswer, 1)
	_, err := g.Refund(t.Context(), r)
	require.Error(t, err)
	require.Equal(t, payment.RefundSucceeded, gt.Must(g.Refund(t.Context(), r)).Status)
	require.Len(t, s.Books().Refunds, 1)

	require.ErrorIs(t, g.FetchStatement(t.Context(), gt.Day(s, time.Now().Add(time.Minute)), io.Discard), gateway.ErrStatementNotReady)
	_, err = connect(s.URL, otherSecret).Query(t.Context(), a)
	require.ErrorContains(t, err, "bad signature (HTTP 401)")
}

func TestPayParamsPassThroughWhole(t *testing.T) {
	const params = `{"nested":{"id":12345678901234567890},"list":[1,null]}`
	checkout := gt.Must(answering(t, http.StatusCreated, `{"pay_params":`+params+`}`).Create(t.Context(), gateway.AttemptRequest{}))
	require.Equal(t, params, string(checkout.PayParams))
}

func TestOnlyADefiniteRefusalRejectsAnAttempt(t *testing.T) {
	for status, rejected := range map[int]bool{
		400: true, 404: true, 422: true, 302: false, 401: false, 403: false, 408: false, 409: false, 429: false, 500: false,
	} {
		_, err := answering(t, status, `{"reason":"no JPY here"}`).Create(t.Context(), gateway.AttemptRequest{})
		require.ErrorContains(t, err, "no JPY here")
		_, isRejection := errors.AsType[*payment.Rejection](err)
		require.Equal(t, rejected, isRejection, "HTTP %d", status)
	}
}

func TestNonsenseIsNeitherSuccessNorFailure(t *testing.T) {
	for _, body := range []string{
		``, `null`, `[]`, `{}`, `<html>`, `{"status":true}`, `{"status":"PAID"}`, `{"status":"unknown"}`,
		`{"status":"paid","amount":5,"currency":"CNY"}`, `{"status":"paid","pay_no":"P","currency":"CNY"}`,
		`{"status":"paid","pay_no":"P","amount":5.5,"currency":"CNY"}`, `{"status":"succeeded","status":"failed"}`,
		`{"pay_url":"javascript:alert(1)"}`, `{"pay_url":"/pay"}`, `{"pay_params":"text"}`,
		`{"qr_code":"` + strings.Repeat("x", 1<<17) + `"}`,
	} {
		g := answering(t, http.StatusOK, body)
		_, createErr := g.Create(t.Context(), gateway.AttemptRequest{})
		_, queryErr := g.Query(t.Context(), gateway.AttemptRequest{})
		_, refundErr := g.Refund(t.Context(), gateway.RefundRequest{})
		for _, err := range []error{createErr, queryErr, refundErr} {
			require.Equal(t, errs.Internal, errs.CodeOf(err), "%.60s", body)
			require.NotContains(t, err.Error(), "the gateway refused")
		}
	}
	for _, status := range []int{400, 404, 500} {
		_, err := answering(t, status, `{"status":"failed"}`).Refund(t.Context(), gateway.RefundRequest{})
		require.Error(t, err)
	}
	require.Equal(t, payment.RefundReport{Status: payment.RefundFailed, Reason: "too old"},
		gt.Must(answering(t, http.StatusOK, `{"status":"failed","reason":"too old"}`).Refund(t.Context(), gateway.RefundRequest{})))
}

func TestCallbacksKeepNumbersAndIgnoreTheUnknown(t *testing.T) {
	require.Equal(t, []payment.Notice{{
		Type: payment.PaymentSucceeded, Gateway: "custom", PayNo: " aB ", OrderNo: "A-1", Amount: 820, Currency: "USD",
		OccurredAt: time.Date(2026, 12, 24, 15, 59, 59, 999_500_000, time.UTC),
	}}, gt.Must(read(t, `{"type":"payment.succeeded","pay_no":" aB ","order_no":"A-1","attempt_no":null,"amount": 820 ,"currency":"usd",
		"occurred_at":"2026-12-24T23:59:59.9995+08:00","Amount":1,"refund_no":7,"reason":{},"extra":[1.5]}`)))
	require.Empty(t, gt.Must(read(t, `{"type":"payout.sent","pay_no":7,"amount":"1.5","occurred_at":false}`)))
}

func TestABadCallbackIsRefusedByItsField(t *testing.T) {
	const good = `{"type":"payment.succeeded","pay_no":"P-1","amount":100,"currency":"CNY","occurred_at":"2026-12-24T09:30:00Z"}`
	for _, c := range []struct{ from, to, field string }{
		{`100`, `100.0`, "amount"}, {`100`, `"100"`, "amount"}, {`100`, `1e2`, "amount"}, {`100`, `-1`, "amount"},
		{`100`, `0`, "amount"}, {`100`, `1000000000000001`, "amount"}, {`100`, `null`, "amount"},
		{`CNY`, `RMB`, "currency"}, {`"P-1"`, `""`, "pay_no"}, {`"P-1"`, `1`, "pay_no"}, {`T09:30:00Z`, ``, "occurred_at"},
		{`"type"`, `"kind"`, "type"}, {`payment.`, `refund.`, "refund_no"}, {`}`, ``, "the body"}, {`P-1`, "P-\xff", "the body"},
	} {
		_, err := read(t, strings.Replace(good, c.from, c.to, 1))
		require.Equal(t, errs.InvalidRequest, errs.CodeOf(err), c.to)
		require.True(t, strings.HasPrefix(err.Error(), c.field), "%s: %v", c.to, err)
	}

	g := connect("", customtest.Secret)
	for _, callback := range []gt.Callback{
		{Body: []byte(good)},
		customtest.Sign([]byte(good), otherSecret, time.Now()),
		customtest.Sign([]byte(good), customtest.Secret, time.Now().Add(-6*time.Minute)),
	} {
		_, err := g.ReadCallback(t.Context(), callback.Header, callback.Body)
		require.Equal(t, errs.SignatureInvalid, errs.CodeOf(err))
		require.False(t, g.Acknowledge(httptest.NewRecorder(), http.StatusBadRequest, err))
	}
}

func FuzzCallback(f *testing.F) {
	f.Add(`{"type":"payment.succeeded","pay_no":"P-1","order_no":"A","amount":100,"currency":"CNY"}`)
	f.Add(`{"type":"payment.failed","attempt_no":"att_1","reason":"declined"}`)
	f.Add(`{"type":"refund.succeeded","pay_no":"P-1","refund_no":"R","amount":1,"occurred_at":"2026-12-24T09:30:00Z"}`)
	f.Fuzz(func(t *testing.T, body string) {
		notices, err := read(t, body)
		if len(notices) == 1 && notices[0].Type != payment.PaymentSucceeded && notices[0].Amount == 0 {
			notices[0].Amount = 1 // only a payment must name its amount
		}
		gt.RequireSound(t, notices, err)
	})
}

func TestOnlyTheProvidersWordProvesThatThereIsNoRefund(t *testing.T) {
	s := customtest.Start(t)
	g := gt.Must(custom.New(s.Config(), gt.LoopbackClient()))
	a, payNo, _ := gt.Paid(t, s, g)
	r := gt.NewRefund(a, payNo, 500)
	_, err := g.QueryRefund(t.Context(), r)
	require.ErrorIs(t, err, gateway.ErrNoSuchRefund)

	gt.Must(g.Refund(t.Context(), r))
	require.Equal(t, payment.RefundSucceeded, gt.Must(g.QueryRefund(t.Context(), r)).Status)

	s.Inject(gt.OpRefundQuery, gt.Refusal, 1)
	_, err = g.QueryRefund(t.Context(), r)
	require.ErrorContains(t, err, "HTTP 404")
	require.NotErrorIs(t, err, gateway.ErrNoSuchRefund)
}
