package alipay_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"

	"orderd/internal/gateway"
	"orderd/internal/gateway/alipay"
	"orderd/internal/gateway/alipay/alipaytest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

func connect(c alipay.Config) *alipay.Gateway { return gt.Must(alipay.New(c, gt.LoopbackClient())) }

func start(t testing.TB) (*alipaytest.Server, *alipay.Gateway) {
	s := alipaytest.Start(t)
	return s, connect(s.Config())
}

// amended signs a callback again with some fields changed.
func amended(c gt.Callback, key gt.Key, changes map[string]string) gt.Callback {
	fields := gt.Must(url.ParseQuery(string(c.Body)))
	for name, value := range changes {
		fields.Set(name, value)
	}
	return alipaytest.Sign(fields, key)
}

func TestMistakenSettingsAreNamed(t *testing.T) {
	require.False(t, alipay.Config{}.Enabled())
	for want, spoil := range map[string]func(*alipay.Config){
		"set ORDERD_ALIPAY_APP_ID":                  func(c *alipay.Config) { c.AppID = "" },
		"set ORDERD_ALIPAY_ROOT_CERTIFICATE":        func(c *alipay.Config) { c.AppCertificate = "x" },
		"ORDERD_ALIPAY_PUBLIC_KEY is the app's own": func(c *alipay.Config) { c.PublicKey = []string{gt.MerchantKey().PublicPEM()} },
		`ORDERD_ALIPAY_METHODS lists "jsapi"`:       func(c *alipay.Config) { c.Methods = []string{"page", "jsapi"} },
		"ORDERD_ALIPAY_QR_PRODUCT must be":          func(c *alipay.Config) { c.QRProduct = "当面付" },
		"ORDERD_ALIPAY_APP_CERTIFICATE does not belong": func(c *alipay.Config) {
			c.AppCertificate, c.RootCertificate = gt.SpareKey().CertificatePEM(1, time.Now()), "x"
		},
	} {
		c := alipaytest.Start(t).Config()
		spoil(&c)
		_, err := alipay.New(c, gt.LoopbackClient())
		require.ErrorContains(t, err, want)
	}
}

func TestAQRCodeNamesTheProductThatTheMerchantHas(t *testing.T) {
	s, g := start(t)
	s.SignUpForQR("QR_CODE_OFFLINE")
	_, err := g.Create(t.Context(), gt.NewAttempt(s))
	require.ErrorContains(t, err, "ACQ.ACCESS_FORBIDDEN")

	c := s.Config()
	c.QRProduct = "QR_CODE_OFFLINE"
	require.NotEmpty(t, gt.Must(connect(c).Create(t.Context(), gt.NewAttempt(s))).QRCode)
}

func TestALinkIsUnknownUntilOpenedAndOutlivesClose(t *testing.T) {
	s, g := start(t)
	for _, method := range []payment.Method{payment.MethodPage, payment.MethodWAP, payment.MethodApp} {
		a := gt.NewAttempt(s)
		a.Method = method
		checkout := gt.Must(g.Create(t.Context(), a))
		if method == payment.MethodApp {
			checkout.PayURL = s.URL + "/gateway.do?" + gt.Params(t, checkout)["order_string"]
		}
		require.Equal(t, gateway.RemoteUnknown, gt.Must(gateway.CloseAttempt(t.Context(), g, a)).State)
		response, err := gt.LoopbackClient().Get(checkout.PayURL)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		_, callback, err := s.Pay(a.AttemptNo)
		require.NoError(t, err)
		require.Equal(t, a.CallbackURL, callback.URL)
	}
	require.ErrorContains(t, g.Accepts(gateway.AttemptRequest{Amount: 1, Currency: "USD"}), "CNY only")
}

func TestRefundNoticesAreRunningTotalsAndNeverPayments(t *testing.T) {
	s, g := start(t)
	_, payNo, _ := gt.Paid(t, s, g)
	var total int64
	for _, amount := range []int64{500, 700, 1300} { // the last closes the trade
		total += amount
		notices := gt.Read(t, g, gt.Must(s.RefundInDashboard(payNo, amount)))
		require.Len(t, notices, 1)
		require.Equal(t, payment.RefundDone, notices[0].Type)
		require.True(t, notices[0].RunningTotal)
		require.Equal(t, total, notices[0].Amount)
		require.WithinDuration(t, time.Now(), notices[0].OccurredAt, time.Hour)
	}
}

func TestWhatANoticeMeans(t *testing.T) {
	s, g := start(t)
	_, _, paid := gt.Paid(t, s, g)
	gbk := gt.Must(simplifiedchinese.GBK.NewEncoder().String("乌龙茶"))
	for _, test := range []struct {
		changes map[string]string
		want    payment.NoticeType
	}{
		{map[string]string{"charset": "GBK", "subject": gbk}, payment.PaymentSucceeded},
		{map[string]string{"body": "", "refund_fee": "0.00"}, payment.PaymentSucceeded},
		{map[string]string{"trade_status": "TRADE_FINISHED"}, payment.PaymentSucceeded},
		{map[string]string{"trade_status": "TRADE_FINISHED", "refund_fee": "5.00"}, ""},
		{map[string]string{"trade_status": "TRADE_CLOSED"}, payment.PaymentFailed},
		{map[string]string{"trade_status": "WAIT_BUYER_PAY"}, ""},
		{map[string]string{"app_id": "2021000000000002"}, ""},
		{map[string]string{"seller_id": "2088000000000002"}, ""},
	} {
		var got payment.NoticeType
		for _, n := range gt.Read(t, g, amended(paid, gt.GatewayKey(), test.changes)) {
			got += n.Type
		}
		require.Equal(t, test.want, got, "%q", test.changes)
	}
}

func TestKeysRotate(t *testing.T) {
	s, g := start(t)
	_, _, old := gt.Paid(t, s, g)
	next := amended(old, gt.SpareKey(), nil)
	for _, body := range [][]byte{next.Body, append(bytes.Clone(old.Body), "&total_amount=1.00"...)} {
		_, err := g.ReadCallback(t.Context(), nil, body)
		require.Equal(t, errs.SignatureInvalid, errs.CodeOf(err))
	}
	c := s.Config()
	c.PublicKey = append(c.PublicKey, gt.SpareKey().CertificatePEM(1, time.Now()))
	require.Len(t, gt.Read(t, connect(c), old), 1)
	require.Len(t, gt.Read(t, connect(c), next), 1)
}

func TestAnUnprovenAnswerIsNotBelieved(t *testing.T) {
	const object = `{"code":"10000","trade_no":"1","fund_change":"Y"}`
	s := alipaytest.Start(t)
	for _, signature := range []string{"", gt.SpareKey().Signature(object)} {
		c := s.Config()
		c.BaseURL = gt.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `{"alipay_trade_refund_response":%s,"sign":%q}`, object, signature)
		}))
		_, err := connect(c).Refund(t.Context(), gt.NewRefund(gt.NewAttempt(s), "1", 100))
		require.ErrorContains(t, err, "not signed")
	}
}

func TestARefusedResendFindsTheRefundThatWentThrough(t *testing.T) {
	s, g := start(t)
	a, payNo, _ := gt.Paid(t, s, g)
	r := gt.NewRefund(a, payNo, a.Amount)
	gt.Must(g.Refund(t.Context(), r))
	s.Inject(gt.OpRefund, gt.Refusal, 1)
	r.LastSentAt = time.Now().Add(-time.Hour)
	require.Equal(t, payment.RefundSucceeded, gt.Must(g.Refund(t.Context(), r)).Status)
}

func TestTheStatementArrivesAsItsZIP(t *testing.T) {
	s, g := start(t)
	day := gt.Day(s, time.Now().AddDate(0, 0, -1))
	s.Backdate(time.Since(day.Add(12 * time.Hour)))
	_, payNo, _ := gt.Paid(t, s, g)
	var file bytes.Buffer
	s.Inject(gt.OpStatement, gt.Refusal, 1)
	require.ErrorIs(t, g.FetchStatement(t.Context(), day, &file), gateway.ErrStatementNotReady)
	require.NoError(t, g.FetchStatement(t.Context(), day, &file))
	archive := gt.Must(zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len())))
	require.Contains(t, string(gt.Must(io.ReadAll(gt.Must(archive.File[1].Open())))), payNo)
}

func TestSignaturesAgreeWithTheNodeSDK(t *testing.T) {
	s := alipaytest.Start(t)
	c := s.Config()
	c.AppCertificate = gt.MerchantKey().CertificatePEM(1<<62+5, time.Now())
	c.RootCertificate = gt.GatewayKey().CertificatePEM(7, time.Now()) + gt.SpareKey().CertificatePEM(8, time.Now())
	g := connect(c)
	a, payNo, callback := gt.Paid(t, s, g)
	link := gt.NewAttempt(s)
	link.Method = payment.MethodPage
	payURL := gt.Must(g.Create(t.Context(), link)).PayURL

	pair := func(k gt.Key) gt.Object { return gt.Object{"privateKey": k.PrivatePEM(), "publicKey": k.PublicPEM()} }
	answer := gt.AskNode[struct {
		PayURLVerified, NoticeVerified bool
		TradeNo, AppSN, RootSN, Signed string
	}](t, "alipay.js", gt.Object{
		"baseURL": s.URL, "appId": alipaytest.AppID, "attemptNo": a.AttemptNo, "payURL": payURL, "notice": string(callback.Body),
		"merchant": pair(gt.MerchantKey()), "alipay": pair(gt.GatewayKey()), "appCertificate": c.AppCertificate, "rootCertificates": c.RootCertificate,
	})
	require.True(t, answer.PayURLVerified)
	require.True(t, answer.NoticeVerified)
	require.Equal(t, payNo, answer.TradeNo)
	query := gt.Must(url.Parse(payURL)).Query()
	require.Equal(t, answer.AppSN, query.Get("app_cert_sn"))
	require.Equal(t, answer.RootSN, query.Get("alipay_root_cert_sn"))
	callback.Body = []byte(answer.Signed)
	require.Equal(t, payNo, gt.Read(t, g, callback)[0].PayNo)
}

func FuzzCallback(f *testing.F) {
	s, g := start(f)
	_, payNo, paid := gt.Paid(f, s, g)
	f.Add(paid.Body)
	f.Add(gt.Must(s.RefundInDashboard(payNo, 100)).Body)
	f.Fuzz(func(t *testing.T, body []byte) {
		fields, _ := url.ParseQuery(string(body))
		for _, body := range [][]byte{body, alipaytest.Sign(fields, gt.GatewayKey()).Body} {
			notices, err := g.ReadCallback(t.Context(), nil, body)
			gt.RequireSound(t, notices, err)
		}
	})
}
