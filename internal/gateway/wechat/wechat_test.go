package wechat_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/gateway"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/rsakey"
	"orderd/internal/gateway/wechat"
	"orderd/internal/gateway/wechat/wechattest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

func connect(c wechat.Config) *wechat.Gateway { return gt.Must(wechat.New(c, gt.LoopbackClient())) }

func start(t testing.TB) (*wechattest.Server, *wechat.Gateway) {
	s := wechattest.Start(t)
	return s, connect(s.Config())
}

// tap sees, and may change, each exchange with the stand-in.
type tap func(*http.Request, *http.Response)

func (see tap) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := gt.LoopbackClient().Transport.RoundTrip(r)
	if err == nil {
		see(r, response)
	}
	return response, err
}

func tapped(s *wechattest.Server, see tap) *wechat.Gateway {
	return gt.Must(wechat.New(s.Config(), &http.Client{Transport: see}))
}

func paidResource(merchantID, appID string) []byte {
	return fmt.Appendf(nil, `{"mchid":%q,"appid":%q,"out_trade_no":"att_1","transaction_id":"42","trade_state":"SUCCESS","amount":{"total":5}}`, merchantID, appID)
}

func TestMistakenSettingsAreNamed(t *testing.T) {
	require.False(t, wechat.Config{}.Enabled())
	for want, spoil := range map[string]func(*wechat.Config){
		"set ORDERD_WECHAT_CERTIFICATE or ORDERD_WECHAT_SERIAL": func(c *wechat.Config) { c.Serial = "" },
		"set ORDERD_WECHAT_PUBLIC_KEY_ID":                       func(c *wechat.Config) { c.PublicKeyID = nil },
		"ORDERD_WECHAT_API_KEY must have 32":                    func(c *wechat.Config) { c.APIKey = []string{"0123456789abcdef"} },
		"ORDERD_WECHAT_CERTIFICATE does not belong":             func(c *wechat.Config) { c.Certificate = gt.SpareKey().CertificatePEM(1, time.Now()) },
	} {
		c := wechattest.Start(t).Config()
		spoil(&c)
		_, err := wechat.New(c, gt.LoopbackClient())
		require.ErrorContains(t, err, want)
	}
}

func TestEachMethod(t *testing.T) {
	s, g := start(t)
	create := func(method payment.Method, payerID string) payment.Checkout {
		a := gt.NewAttempt(s)
		a.Method, a.PayerID, a.ClientIP, a.Subject = method, payerID, "192.0.2.7", strings.Repeat("茶", 200)
		return gt.Must(g.Create(t.Context(), a))
	}
	require.Contains(t, create(payment.MethodWAP, "").PayURL, "&redirect_url=https%3A%2F%2Fshop.example")
	app := gt.Params(t, create(payment.MethodApp, ""))
	text := app["appid"] + "\n" + app["timestamp"] + "\n" + app["noncestr"] + "\n" + app["prepayid"] + "\n"
	require.True(t, rsakey.Verify(text, app["sign"], &gt.MerchantKey().PublicKey))
	require.Equal(t, wechattest.AppID, gt.Params(t, create(payment.MethodJSAPI, "oAlice"))["appId"])
	require.Equal(t, wechattest.MiniProgramID, gt.Params(t, create(payment.MethodJSAPI, wechattest.MiniProgramID+":oAlice"))["appId"])

	for want, a := range map[string]gateway.AttemptRequest{
		"currency":  {Method: payment.MethodQR, Currency: "USD"},
		"client_ip": {Method: payment.MethodWAP, Currency: "CNY"},
		"openid":    {Method: payment.MethodJSAPI, Currency: "CNY"},
		"app id":    {Method: payment.MethodJSAPI, Currency: "CNY", PayerID: "wxother:oAlice"},
	} {
		require.ErrorContains(t, g.Accepts(a), want)
	}
}

func TestOnlyOurOwnFreshNoticesCount(t *testing.T) {
	s, g := start(t)
	ours := s.Notify("TRANSACTION.SUCCESS", paidResource(wechattest.MerchantID, wechattest.MiniProgramID))
	require.Len(t, gt.Read(t, g, ours), 1)
	require.Empty(t, gt.Read(t, g, s.Notify("TRANSACTION.SUCCESS", paidResource("1900000002", wechattest.AppID))))
	require.Empty(t, gt.Read(t, g, s.Notify("TRANSACTION.SUCCESS", paidResource(wechattest.MerchantID, "wxother"))))

	probe := s.Sign(ours.Body, time.Now())
	probe.Header.Set("Wechatpay-Signature", "WECHATPAY/SIGNTEST/"+probe.Header.Get("Wechatpay-Signature"))
	for _, c := range []gt.Callback{probe, s.Sign(ours.Body, time.Now().Add(-10*time.Minute)), s.Sign(ours.Body, time.Now().Add(10*time.Minute))} {
		_, err := g.ReadCallback(t.Context(), c.Header, c.Body)
		require.Equal(t, errs.SignatureInvalid, errs.CodeOf(err))
		answer := httptest.NewRecorder()
		require.True(t, g.Acknowledge(answer, http.StatusBadRequest, err))
		require.Contains(t, answer.Body.String(), `"code":"FAIL"`)
	}
}

func TestEveryKeyOfARotationWorksAtOnce(t *testing.T) {
	s := wechattest.Start(t)
	c := s.Config()
	c.APIKey = []string{strings.Repeat("n", 32), wechattest.APIKey}
	c.Serial, c.Certificate = "", gt.MerchantKey().CertificatePEM(0x0A11CE, time.Now())
	g := connect(c)
	_, _, byPublicKey := gt.Paid(t, s, g)
	require.Zero(t, s.Calls(wechattest.OpCertificates))
	s.UseCertificate(gt.SpareKey(), 0xBEEF, time.Now().Add(time.Hour))
	_, _, byCertificate := gt.Paid(t, s, g)
	require.Len(t, gt.Read(t, g, byPublicKey), 1)
	require.Len(t, gt.Read(t, g, byCertificate), 1)
}

func TestUnknownSerialsCostOneDownload(t *testing.T) {
	s, g := start(t)
	resource := paidResource(wechattest.MerchantID, wechattest.AppID)
	s.UseCertificate(gt.SpareKey(), 1, time.Now().Add(-time.Hour))
	expired := s.Notify("TRANSACTION.SUCCESS", resource)
	s.UseCertificate(gt.GatewayKey(), 2, time.Now().Add(time.Hour))
	good := s.Notify("TRANSACTION.SUCCESS", resource)
	var crowd sync.WaitGroup
	for i := range 20 {
		crowd.Go(func() {
			header := expired.Header.Clone()
			header.Set("Wechatpay-Serial", fmt.Sprint(2*i+1))
			_, err := g.ReadCallback(t.Context(), header, expired.Body)
			assert.Equal(t, errs.SignatureInvalid, errs.CodeOf(err))
			_, err = g.ReadCallback(t.Context(), good.Header, good.Body)
			assert.NoError(t, err)
		})
	}
	crowd.Wait()
	require.Equal(t, 1, s.Calls(wechattest.OpCertificates))
}

func TestAnAbnormalRefundStaysPending(t *testing.T) {
	s, g := start(t)
	s.HoldRefunds(true)
	a, payNo, _ := gt.Paid(t, s, g)
	r := gt.NewRefund(a, payNo, 500)
	gt.Must(g.Refund(t.Context(), r))
	require.Empty(t, gt.Read(t, g, gt.Must(s.EndRefund(r.RefundNo, wechattest.Abnormal))))
	r.LastSentAt = time.Now().Add(-time.Hour)
	report := gt.Must(g.Refund(t.Context(), r))
	require.Equal(t, payment.RefundPending, report.Status)
	require.True(t, report.Stuck)
	require.Equal(t, gateway.RemotePaid, gt.Must(g.Query(t.Context(), a)).State)
}

func TestTheStatementAndAnswersAreChecked(t *testing.T) {
	s, g := start(t)
	day := gt.Day(s, time.Now().AddDate(0, 0, -3))
	s.Backdate(time.Since(day.Add(12 * time.Hour)))
	a, payNo, _ := gt.Paid(t, s, g)
	var file bytes.Buffer
	s.Inject(gt.OpStatement, gt.Refusal, 1)
	require.ErrorIs(t, g.FetchStatement(t.Context(), day, &file), gateway.ErrStatementNotReady)
	require.NoError(t, g.FetchStatement(t.Context(), day, &file))
	require.Contains(t, file.String(), ",`"+payNo+",`"+a.AttemptNo)

	damaged := tapped(s, func(r *http.Request, response *http.Response) {
		if r.URL.Path != "/v3/bill/tradebill" {
			_, _ = response.Body.Read(make([]byte, 1))
		}
	})
	require.ErrorContains(t, damaged.FetchStatement(t.Context(), day, io.Discard), "hash")
	_, err := damaged.Query(t.Context(), a)
	require.ErrorContains(t, err, "signature is wrong")
}

func TestSignaturesAgreeWithTheNodePlugin(t *testing.T) {
	s := wechattest.Start(t)
	var request gt.Object
	g := tapped(s, func(r *http.Request, _ *http.Response) {
		request = gt.Object{"uri": r.URL.RequestURI(), "body": string(gt.Must(io.ReadAll(gt.Must(r.GetBody())))), "authorization": r.Header.Get("Authorization")}
	})
	a := gt.NewAttempt(s)
	a.Method, a.PayerID = payment.MethodJSAPI, "oAlice"
	checkout := gt.Must(g.Create(t.Context(), a))
	payNo, callback, err := s.Pay(a.AttemptNo)
	require.NoError(t, err)

	pair := func(k gt.Key) gt.Object { return gt.Object{"privateKey": k.PrivatePEM(), "publicKey": k.PublicPEM()} }
	answer := gt.AskNode[struct {
		RequestVerified, PayParamsVerified bool
		TransactionID, Body                string
		Header                             http.Header
	}](t, "wechat.js", gt.Object{
		"baseURL": s.URL, "mchid": wechattest.MerchantID, "serial": wechattest.Serial, "apiKey": wechattest.APIKey,
		"publicKeyID": wechattest.PublicKeyID, "attemptNo": a.AttemptNo, "merchant": pair(gt.MerchantKey()), "wechat": pair(gt.GatewayKey()),
		"request": request, "payParams": checkout.PayParams, "callback": string(callback.Body),
	})
	require.True(t, answer.RequestVerified)
	require.True(t, answer.PayParamsVerified)
	require.Equal(t, payNo, answer.TransactionID)
	callback.Header, callback.Body = answer.Header, []byte(answer.Body)
	require.Equal(t, payNo, gt.Read(t, g, callback)[0].PayNo)
}

func FuzzCallback(f *testing.F) {
	s, g := start(f)
	resource := paidResource(wechattest.MerchantID, wechattest.AppID)
	f.Add(resource)
	f.Add(s.Notify("TRANSACTION.SUCCESS", resource).Body)
	f.Add([]byte(`{"mchid":"1900000001","transaction_id":"42","refund_id":"50","refund_status":"SUCCESS","amount":{"refund":1}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, c := range []gt.Callback{s.Sign(text, time.Now()), s.Notify("TRANSACTION.SUCCESS", text), s.Notify("REFUND.SUCCESS", text)} {
			notices, err := g.ReadCallback(t.Context(), c.Header, c.Body)
			gt.RequireSound(t, notices, err)
		}
	})
}
