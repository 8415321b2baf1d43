// Package alipaytest is a stateful loopback stand-in for Alipay. As there, a page, wap or app
// attempt exists only once the customer has opened it; a QR code counts as scanned at once.
package alipaytest

import (
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"orderd/internal/gateway/alipay"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/money"
	"orderd/internal/payment"
)

// The stand-in's merchant.
const (
	AppID    = "2021000000000001"
	SellerID = "2088000000000001"
)

var zone = time.FixedZone("CST", 8*60*60)

// Server is one Alipay app in key mode.
type Server struct {
	*gatewaytest.Ledger
	gatewaytest.Faults
	URL string

	mu         sync.Mutex
	qrProduct  string
	queryLags  bool
	refusals   map[gatewaytest.Op]string // These are the sub-codes chosen with RefuseWith.
	alterBill  func(*gatewaytest.Books)
	plainLinks int
}

var _ gatewaytest.Provider = (*Server)(nil)

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{
		Ledger:    gatewaytest.NewLedger("2026122522001%015d", "alipay-refund-%d"),
		qrProduct: faceToFace,
		refusals:  map[gatewaytest.Op]string{},
		alterBill: func(*gatewaytest.Books) {},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/gateway.do", s.serveAPI)
	mux.HandleFunc("GET /downloadBillFile.resource", s.serveBill)
	s.URL = gatewaytest.Listen(t, mux)
	return s
}

func (*Server) Name() string           { return "alipay" }
func (*Server) Currency() string       { return "CNY" }
func (*Server) Method() payment.Method { return payment.MethodQR }
func (*Server) Zone() *time.Location   { return zone }

// Config points a client at the stand-in, with keys in bare base64 as Alipay's tools give them.
func (s *Server) Config() alipay.Config {
	return alipay.Config{
		AppID:      AppID,
		SellerID:   SellerID,
		BaseURL:    s.URL,
		PrivateKey: gatewaytest.Bare(gatewaytest.MerchantKey().PrivatePEM()),
		PublicKey:  []string{gatewaytest.Bare(gatewaytest.GatewayKey().PublicPEM())},
	}
}

// Env implements gatewaytest.Provider.
func (s *Server) Env() map[string]string {
	c := s.Config()
	return map[string]string{
		"ORDERD_ALIPAY_APP_ID": c.AppID, "ORDERD_ALIPAY_SELLER_ID": c.SellerID, "ORDERD_ALIPAY_BASE_URL": c.BaseURL,
		"ORDERD_ALIPAY_PRIVATE_KEY": c.PrivateKey, "ORDERD_ALIPAY_PUBLIC_KEY": c.PublicKey[0],
	}
}

// SignUpForQR changes the product under which the merchant may create QR codes.
func (s *Server) SignUpForQR(productCode string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.qrProduct = productCode
}

// LagQuery hides refunds from the refund query, as Alipay may for 10 s after it has paid one.
func (s *Server) LagQuery(lags bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queryLags = lags
}

// RefuseWith refuses the next calls of op with a sub-code of the test's choice.
func (s *Server) RefuseWith(op gatewaytest.Op, subCode string, calls int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals[op] = subCode
	s.Inject(op, gatewaytest.Refusal, calls)
}

// AlterBills makes bills differ from the books, as if they had been changed on their way.
func (s *Server) AlterBills(alter func(*gatewaytest.Books)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.alterBill = alter
}

// PlainLinks counts the links to bills that Alipay would have given as plain HTTP. The stand-in
// itself has no certificate, so its own links always are.
func (s *Server) PlainLinks() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.plainLinks
}

// Pay implements gatewaytest.Provider.
func (s *Server) Pay(attemptNo string) (string, gatewaytest.Callback, error) {
	p, err := s.BookPayment(attemptNo)
	if err != nil {
		return "", gatewaytest.Callback{}, err
	}
	return p.PayNo, s.notice(p, nil), nil
}

// RefundInDashboard implements gatewaytest.Provider.
func (s *Server) RefundInDashboard(payNo string, amount int64) (gatewaytest.Callback, error) {
	r, err := s.BookDashboardRefund("DASH"+rand.Text(), payNo, amount)
	if err != nil {
		return gatewaytest.Callback{}, err
	}
	return s.refundNotice(r), nil
}

// EndRefund implements gatewaytest.Provider. Alipay has no notice of a failure.
func (s *Server) EndRefund(refundNo string, status payment.RefundStatus) (gatewaytest.Callback, error) {
	r, err := s.BookRefundEnd(refundNo, status)
	if err != nil {
		return gatewaytest.Callback{}, err
	}
	if status != payment.RefundSucceeded {
		return gatewaytest.Callback{}, nil
	}
	return s.refundNotice(r), nil
}

func (s *Server) refundNotice(r gatewaytest.Refund) gatewaytest.Callback {
	books := s.Books()
	p, _ := books.Payment(r.PayNo)
	return s.notice(p, url.Values{
		"trade_status": {paidStatus(books, p)}, "out_biz_no": {r.RefundNo},
		"refund_fee": {yuan(books.Refunded(p.PayNo))}, "gmt_refund": {clock(r.At) + ".320"},
	})
}

func (s *Server) notice(p gatewaytest.Payment, more url.Values) gatewaytest.Callback {
	fields := url.Values{
		"notify_type": {"trade_status_sync"}, "notify_id": {rand.Text()}, "notify_time": {clock(time.Now())},
		"charset": {"utf-8"}, "version": {"1.0"}, "app_id": {AppID}, "auth_app_id": {AppID}, "seller_id": {SellerID},
		"trade_no": {p.PayNo}, "out_trade_no": {p.AttemptNo}, "trade_status": {"TRADE_SUCCESS"}, "subject": {"乌龙茶 100%"},
		"total_amount": {yuan(p.Amount)}, "buyer_pay_amount": {yuan(p.Amount - p.Amount/10)}, "gmt_payment": {clock(p.At)},
	}
	maps.Copy(fields, more)
	a, _ := s.Books().Attempt(p.AttemptNo)
	callback := Sign(fields, gatewaytest.GatewayKey())
	callback.URL = a.CallbackURL
	return callback
}

// Sign makes a callback of any fields.
func Sign(fields url.Values, key gatewaytest.Key) gatewaytest.Callback {
	signed := maps.Clone(fields)
	signed.Set("sign", key.Signature(joined(fields, "sign", "sign_type")))
	signed.Set("sign_type", "RSA2")
	return gatewaytest.Callback{
		Header:       http.Header{"Content-Type": {"application/x-www-form-urlencoded; charset=" + fields.Get("charset")}},
		Body:         []byte(signed.Encode()),
		Acknowledged: func(status int, body []byte) bool { return status == http.StatusOK && string(body) == "success" },
	}
}

func joined(fields url.Values, without ...string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(without, key) {
			pairs = append(pairs, key+"="+fields.Get(key))
		}
	}
	return strings.Join(pairs, "&")
}

func paidStatus(books gatewaytest.Books, p gatewaytest.Payment) string {
	if books.Refunded(p.PayNo) == p.Amount {
		return "TRADE_CLOSED"
	}
	return "TRADE_SUCCESS"
}

func yuan(fen int64) string     { return money.Format(fen, "CNY") }
func clock(at time.Time) string { return at.In(zone).Format(time.DateTime) }
