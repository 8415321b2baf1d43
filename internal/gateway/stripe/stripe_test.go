package stripe_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/gateway"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe"
	"orderd/internal/gateway/stripe/stripetest"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

func connect(c stripe.Config) *stripe.Gateway { return gt.Must(stripe.New(c, gt.LoopbackClient())) }

func start(t testing.TB) (*stripetest.Server, *stripe.Gateway) {
	s := stripetest.Start(t)
	return s, connect(s.Config())
}

func signed(body string) gt.Callback {
	return stripetest.Sign([]byte(body), stripetest.WebhookSecret, time.Now())
}

func TestHalfConfigured(t *testing.T) {
	require.False(t, stripe.Config{}.Enabled())
	_, err := stripe.New(stripe.Config{SecretKey: "sk_test_1"}, gt.LoopbackClient())
	require.EqualError(t, err, "Stripe is half configured: set ORDERD_STRIPE_WEBHOOK_SECRET")
}

func TestAWrongKeyIsNeverQuotedAndFailsNoRefund(t *testing.T) {
	s, g := start(t)
	a, payNo, _ := gt.Paid(t, s, g)
	c := s.Config()
	c.SecretKey = "sk_test_revoked"
	_, err := connect(c).Refund(t.Context(), gt.NewRefund(a, payNo, 100))
	require.ErrorContains(t, err, "ORDERD_STRIPE_SECRET_KEY")
	require.NotContains(t, err.Error(), "revoked")
}

func TestAMissingPermissionIsNamed(t *testing.T) {
	s := stripetest.Start(t)
	c := s.Config()
	c.SecretKey = stripetest.RestrictedKey
	err := connect(c).FetchStatement(t.Context(), gt.Day(s, time.Now().AddDate(0, 0, -3)), &bytes.Buffer{})
	require.ErrorContains(t, err, "lacks the permission rak_balance_transaction_source_read")
	require.NotContains(t, err.Error(), c.SecretKey)
}

func TestASessionIsFoundWhenItsRepeatHasOtherParameters(t *testing.T) {
	s, g := start(t)
	a := gt.NewAttempt(s)
	first := gt.Must(g.Create(t.Context(), a))
	a.Subject = "as another version of orderd words it"
	require.Equal(t, first, gt.Must(g.Create(t.Context(), a)))
}

func TestAnOversizedAnswerIsRefused(t *testing.T) {
	s := stripetest.Start(t)
	c := s.Config()
	c.BaseURL = gt.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(make([]byte, wire.AnswerBytesMax+1))
	}))
	_, err := connect(c).Query(t.Context(), gt.NewAttempt(s))
	require.ErrorContains(t, err, "too large")
}

func TestSpecialCurrencies(t *testing.T) {
	s, g := start(t)
	for currency, atStripe := range map[string]int64{"JPY": 25000, "HUF": 25000, "KWD": 25000, "ISK": 2500000, "MGA": 250} {
		a := gt.NewAttempt(s)
		a.Amount, a.Currency = 25000, currency
		payNo, callback, err := s.Pay(gt.Open(t, g, a).AttemptNo)
		require.NoError(t, err)
		booked, _ := s.Books().Payment(payNo)
		require.Equal(t, atStripe, booked.Amount, currency)
		require.Equal(t, a.Amount, gt.Read(t, g, callback)[0].Amount, currency)
	}
	for _, currency := range []string{"KWD", "MGA", "UGX"} {
		require.Equal(t, errs.InvalidRequest, errs.CodeOf(g.Accepts(gateway.AttemptRequest{Amount: 25001, Currency: currency})), currency)
	}
}

func TestADelayedMethodIsPendingUntilItEnds(t *testing.T) {
	s, g := start(t)
	paid, bounced := gt.Open(t, g, gt.NewAttempt(s)), gt.Open(t, g, gt.NewAttempt(s))
	for _, a := range []gateway.AttemptRequest{paid, bounced} {
		require.Empty(t, gt.Read(t, g, s.Delay(a.AttemptNo)))
		require.Equal(t, gateway.RemotePending, gt.Must(g.Close(t.Context(), a)).State)
	}
	_, callback, err := s.Pay(paid.AttemptNo)
	require.NoError(t, err)
	require.Equal(t, payment.PaymentSucceeded, gt.Read(t, g, callback)[0].Type)
	require.Equal(t, payment.PaymentFailed, gt.Read(t, g, gt.Must(s.Bounce(bounced.AttemptNo)))[0].Type)
	require.Equal(t, gateway.RemoteClosed, gt.Must(g.Query(t.Context(), bounced)).State)
}

func TestAResendAfterTheKeyHasExpiredRefundsOnce(t *testing.T) {
	s, g := start(t)
	a, payNo, _ := gt.Paid(t, s, g)
	r := gt.NewRefund(a, payNo, 500)
	first := gt.Must(g.Refund(t.Context(), r))
	s.ForgetKeys()
	require.Equal(t, first, gt.Must(g.Refund(t.Context(), r)))
	require.Len(t, s.Books().Refunds, 1)
}

func TestDisputes(t *testing.T) {
	s, g := start(t)
	a, payNo, _ := gt.Paid(t, s, g)
	require.Empty(t, gt.Read(t, g, s.Dispute(payNo, "warning_needs_response")))
	for status, want := range map[string]payment.NoticeType{"needs_response": payment.DisputeOpened, "won": payment.DisputeWon, "lost": payment.DisputeLost} {
		n := gt.Read(t, g, s.Dispute(payNo, status))[0]
		require.Equal(t, payment.Notice{
			Type: want, Gateway: "stripe", PayNo: payNo, DisputeNo: "dp_" + payNo, Amount: a.Amount, Currency: "USD", Reason: "fraudulent", OccurredAt: n.OccurredAt,
		}, n)
	}
}

const (
	intentEvent = `{%s"type":"payment_intent.succeeded","data":{"object":{"id":"pi_1","amount_received":900,"currency":"eur","metadata":{"attempt_no":"att_1"}}}}`
	chargeEvent = `{"type":"charge.refunded","api_version":"2019-02-19","data":{"object":{"id":"ch_1","payment_intent":"pi_1","metadata":{"attempt_no":"att_1"},
		"refunds":{"data":[{"id":"re_1","status":"succeeded","amount":300,"currency":"eur"}]}}}}`
)

func TestEventsOfOtherVersionsModesAndAccounts(t *testing.T) {
	_, g := start(t)
	require.Equal(t, []payment.Notice{{Type: payment.PaymentSucceeded, Gateway: "stripe", PayNo: "pi_1", AttemptNo: "att_1", Amount: 900, Currency: "EUR"}},
		gt.Read(t, g, signed(fmt.Sprintf(intentEvent, `"api_version":"2031-01-01.future",`))))
	require.Equal(t, []payment.Notice{{Type: payment.RefundDone, Gateway: "stripe", PayNo: "pi_1", AttemptNo: "att_1", GatewayRefundNo: "re_1", Amount: 300, Currency: "EUR"}},
		gt.Read(t, g, signed(chargeEvent)))
	require.Empty(t, gt.Read(t, g, signed(fmt.Sprintf(intentEvent, `"account":"acct_other",`))))
	require.Empty(t, gt.Read(t, g, signed(`{"object":"v2.core.event","type":"v1.billing.meter.no_meter_found","created":"2026-01-01T00:00:00Z"}`)))
	live := signed(fmt.Sprintf(intentEvent, `"livemode":true,`))
	_, err := g.ReadCallback(t.Context(), live.Header, live.Body)
	require.ErrorContains(t, err, "livemode")
}

func TestSecretsRotateAndSignaturesAge(t *testing.T) {
	c := stripetest.Start(t).Config()
	c.WebhookSecret = []string{"whsec_new", " whsec_old\n"}
	for _, test := range []struct {
		secret string
		offset time.Duration
		want   errs.Code
	}{
		{"whsec_new", 0, ""}, {"whsec_old", 0, ""}, {"whsec_other", 0, errs.SignatureInvalid},
		{"whsec_new", -10 * time.Minute, errs.SignatureInvalid}, {"whsec_new", 10 * time.Minute, errs.SignatureInvalid},
	} {
		callback := stripetest.Sign([]byte(chargeEvent), test.secret, time.Now().Add(test.offset))
		_, err := connect(c).ReadCallback(t.Context(), callback.Header, callback.Body)
		require.Equal(t, test.want, errs.CodeOf(err), "%v", test)
	}
}

func TestTheStatementSpansPages(t *testing.T) {
	s, g := start(t)
	day := gt.Day(s, time.Now().AddDate(0, 0, -3))
	s.Backdate(time.Since(day.Add(12 * time.Hour)))
	a, payNo, _ := gt.Paid(t, s, g)
	for range 100 {
		gt.Must(s.RefundInDashboard(payNo, 1))
	}
	r := gt.NewRefund(a, payNo, 500)
	refundID := gt.Must(g.Refund(t.Context(), r)).GatewayRefundNo

	var file bytes.Buffer
	require.NoError(t, g.FetchStatement(t.Context(), day, &file))
	rows := gt.Must(csv.NewReader(&file).ReadAll())
	require.Len(t, rows, 103)
	require.Equal(t, []string{"usd", "-5.00", "0.00", "-5.00", "refund", refundID, "-5.00", "usd", payNo, refundID, a.AttemptNo, r.RefundNo}, rows[1][2:])
	require.Equal(t, []string{"usd", "25.00", "0.15", "24.85", "charge", "ch" + payNo[2:], "25.00", "usd", payNo, "", a.AttemptNo, ""}, rows[102][2:])
}

func TestSignaturesAgreeWithTheNodeSDK(t *testing.T) {
	s, g := start(t)
	_, payNo, callback := gt.Paid(t, s, g)
	answer := gt.AskNode[struct{ Type, Header string }](t, "stripe.js", gt.Object{
		"payload": string(callback.Body), "header": callback.Header.Get("Stripe-Signature"), "secret": stripetest.WebhookSecret,
	})
	require.Equal(t, "checkout.session.completed", answer.Type)
	callback.Header.Set("Stripe-Signature", answer.Header)
	require.Equal(t, payNo, gt.Read(t, g, callback)[0].PayNo)
}

// statusLog records what each request was answered, so that no fallback can hide a refusal.
type statusLog map[string]int

func (l statusLog) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := gt.LoopbackClient().Transport.RoundTrip(r)
	if err == nil {
		l[r.Method+" "+r.URL.Path] = response.StatusCode
	}
	return response, err
}

func TestStripeMockAcceptsEveryRequest(t *testing.T) {
	addr := testenv.FreeAddr(t)
	mock := exec.Command(testenv.Program(t, "stripe-mock"), "-http-addr", addr, "-https-addr", "127.0.0.1:0")
	require.NoError(t, mock.Start())
	t.Cleanup(func() { _ = mock.Process.Kill(); _ = mock.Wait() })
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	}, 2*time.Minute, 50*time.Millisecond)

	s, statuses := stripetest.Start(t), statusLog{}
	c := s.Config()
	c.BaseURL = "http://" + addr
	g, a := gt.Must(stripe.New(c, &http.Client{Transport: statuses})), gt.NewAttempt(s)
	gt.Must(g.Create(t.Context(), a))
	gt.Must(g.Query(t.Context(), a))
	a.Ref = "cs_1"
	gt.Must(g.Query(t.Context(), a))
	gt.Must(g.Close(t.Context(), a))
	held := gt.NewAttempt(s)
	held.Hold, held.HoldNo = true, "pi_1"
	gt.Must(g.Create(t.Context(), held))
	gt.Must(g.Capture(t.Context(), gateway.CaptureRequest{Attempt: held, CaptureNo: "cap_1", Amount: 1500}))
	gt.Must(g.Close(t.Context(), held))
	r := gt.NewRefund(a, "pi_1", 500)
	r.MayBeRelease = true
	gt.Must(g.Refund(t.Context(), r))
	require.NoError(t, g.FetchStatement(t.Context(), gt.Day(s, time.Now().AddDate(0, 0, -3)), &bytes.Buffer{}))
	require.Equal(t, statusLog{
		"POST /v1/checkout/sessions": 200, "GET /v1/checkout/sessions": 200, "GET /v1/checkout/sessions/cs_1": 200,
		"POST /v1/checkout/sessions/cs_1/expire": 200, "GET /v1/refunds": 200, "POST /v1/refunds": 200, "GET /v1/balance_transactions": 200,
		"POST /v1/payment_intents/pi_1/capture": 200, "POST /v1/payment_intents/pi_1/cancel": 200,
	}, statuses)
}

func FuzzCallback(f *testing.F) {
	s, g := start(f)
	_, payNo, paid := gt.Paid(f, s, g)
	for _, body := range [][]byte{paid.Body, s.Dispute(payNo, "lost").Body, []byte(chargeEvent), fmt.Appendf(nil, intentEvent, "")} {
		f.Add(string(body))
	}
	f.Fuzz(func(t *testing.T, body string) {
		callback := signed(body)
		notices, err := g.ReadCallback(t.Context(), callback.Header, callback.Body)
		gt.RequireSound(t, notices, err)
	})
}

func TestABuyersClientReferenceNamesNoAttempt(t *testing.T) {
	_, g := start(t)
	notices := gt.Read(t, g, signed(`{"type":"checkout.session.completed","data":{"object":{"id":"cs_1","payment_status":"paid",
		"payment_intent":"pi_1","amount_total":900,"currency":"eur","client_reference_id":"att_1"}}}`))
	require.Equal(t, []payment.Notice{{Type: payment.PaymentSucceeded, Gateway: "stripe", PayNo: "pi_1", Amount: 900, Currency: "EUR"}}, notices)
}
