// Package wechattest is a stateful loopback stand-in for WeChat Pay.
package wechattest

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/wechat"
	"orderd/internal/payment"
)

// The stand-in's merchant.
const (
	MerchantID    = "1900000001"
	AppID         = "wx0000000000000001"
	MiniProgramID = "wx0000000000000002"
	Serial        = "0A11CE"
	APIKey        = "0123456789abcdefghijklmnopqrstuv"
	PublicKeyID   = "PUB_KEY_ID_0119000000010001"
)

// OpCertificates is the download of platform certificates.
const OpCertificates gatewaytest.Op = "certificates"

var zone = time.FixedZone("CST", 8*60*60)

type object = gatewaytest.Object

// Server is one WeChat Pay merchant. It signs with the public key until UseCertificate is called.
type Server struct {
	*gatewaytest.Ledger
	gatewaytest.Faults
	URL string

	codes sync.Map // This maps an attempt's number to its latest QR code.

	mu           sync.Mutex
	serial       string
	key          gatewaytest.Key
	certificates []object
	now          func() time.Time     // It is nil unless refunds must be spaced.
	refundedAt   map[string]time.Time // The keys are payments' numbers.
}

var _ gatewaytest.Provider = (*Server)(nil)

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{Ledger: gatewaytest.NewLedger("4200000001%018d", "5030000001%019d"), serial: PublicKeyID, key: gatewaytest.GatewayKey()}
	s.URL = gatewaytest.Listen(t, s.routes())
	return s
}

func (*Server) Name() string           { return "wechat" }
func (*Server) Currency() string       { return "CNY" }
func (*Server) Method() payment.Method { return payment.MethodQR }
func (*Server) Zone() *time.Location   { return zone }

// Config points a client at the stand-in.
func (s *Server) Config() wechat.Config {
	return wechat.Config{
		MerchantID:  MerchantID,
		AppID:       []string{AppID, MiniProgramID},
		Serial:      Serial,
		APIKey:      []string{APIKey},
		BaseURL:     s.URL,
		PrivateKey:  gatewaytest.MerchantKey().PrivatePEM(),
		PublicKey:   []string{gatewaytest.GatewayKey().PublicPEM()},
		PublicKeyID: []string{PublicKeyID},
	}
}

// Env implements gatewaytest.Provider.
func (s *Server) Env() map[string]string {
	c := s.Config()
	return map[string]string{
		"ORDERD_WECHAT_MERCHANT_ID": c.MerchantID, "ORDERD_WECHAT_APP_ID": strings.Join(c.AppID, ","), "ORDERD_WECHAT_BASE_URL": c.BaseURL,
		"ORDERD_WECHAT_PRIVATE_KEY": c.PrivateKey, "ORDERD_WECHAT_SERIAL": c.Serial, "ORDERD_WECHAT_API_KEY": APIKey,
		"ORDERD_WECHAT_PUBLIC_KEY": c.PublicKey[0], "ORDERD_WECHAT_PUBLIC_KEY_ID": PublicKeyID,
	}
}

// UseCertificate publishes a platform certificate, and signs with its key from now on.
func (s *Server) UseCertificate(key gatewaytest.Key, serial int64, notAfter time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.key = key
	s.serial = fmt.Sprintf("%040X", serial)
	s.certificates = append(s.certificates, object{
		"serial_no": s.serial, "expire_time": clock(notAfter),
		"encrypt_certificate": seal([]byte(key.CertificatePEM(serial, notAfter)), "certificate"),
	})
}

// Pay implements gatewaytest.Provider.
func (s *Server) Pay(attemptNo string) (string, gatewaytest.Callback, error) {
	p, err := s.BookPayment(attemptNo)
	if err != nil {
		return "", gatewaytest.Callback{}, err
	}
	a, _ := s.Books().Attempt(attemptNo)
	callback := s.Notify("TRANSACTION.SUCCESS", gatewaytest.JSON(s.transactionObject(a)))
	callback.URL = a.CallbackURL
	return p.PayNo, callback, nil
}

// SpaceRefunds turns away a refund that comes within a minute of another of its order, by the test's clock.
func (s *Server) SpaceRefunds(now func() time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now = now
	s.refundedAt = map[string]time.Time{}
}

// CanScan reports whether an attempt's QR code works. Ordering again ends the earlier code.
func (s *Server) CanScan(attemptNo, code string) bool {
	latest, _ := s.codes.Load(attemptNo)
	return latest == code
}

// Probe returns the copy of a callback that WeChat Pay sends to see a wrong signature refused.
func Probe(c gatewaytest.Callback) gatewaytest.Callback {
	c.Header = c.Header.Clone()
	c.Header.Set("Wechatpay-Signature", "WECHATPAY/SIGNTEST/"+c.Header.Get("Wechatpay-Signature"))
	return c
}

// RefundInDashboard implements gatewaytest.Provider. The callback goes where the payment's did.
func (s *Server) RefundInDashboard(payNo string, amount int64) (gatewaytest.Callback, error) {
	return s.refundCallback(s.BookDashboardRefund("DASH"+rand.Text(), payNo, amount))
}

// EndRefund implements gatewaytest.Provider. It also takes Abnormal.
func (s *Server) EndRefund(refundNo string, status payment.RefundStatus) (gatewaytest.Callback, error) {
	return s.refundCallback(s.BookRefundEnd(refundNo, status))
}

// Abnormal is the status of a refund that waits for a person.
const Abnormal payment.RefundStatus = "abnormal"

var refundStatuses = map[payment.RefundStatus]string{
	payment.RefundPending: "PROCESSING", payment.RefundSucceeded: "SUCCESS", payment.RefundFailed: "CLOSED", Abnormal: "ABNORMAL",
}

func (s *Server) refundCallback(r gatewaytest.Refund, err error) (gatewaytest.Callback, error) {
	if err != nil {
		return gatewaytest.Callback{}, err
	}
	books := s.Books()
	status := refundStatuses[r.Status]
	p, _ := books.Payment(r.PayNo)
	a, _ := books.Attempt(p.AttemptNo)
	resource := object{
		"mchid": MerchantID, "out_trade_no": p.AttemptNo, "transaction_id": p.PayNo, "out_refund_no": r.RefundNo,
		"refund_id": r.GatewayRefundNo, "refund_status": status, "amount": object{"total": p.Amount, "refund": r.Amount},
	}
	if r.Status == payment.RefundSucceeded {
		resource["success_time"] = clock(r.At)
	}
	callback := s.Notify("REFUND."+status, gatewaytest.JSON(resource))
	callback.URL = a.CallbackURL
	return callback, nil
}

// Notify makes a callback of any resource.
func (s *Server) Notify(eventType string, resource []byte) gatewaytest.Callback {
	return s.Sign(gatewaytest.JSON(object{
		"id": rand.Text(), "create_time": clock(time.Now()), "event_type": eventType,
		"resource_type": "encrypt-resource", "resource": seal(resource, "transaction"),
	}), time.Now())
}

// Sign makes a callback of any body.
func (s *Server) Sign(body []byte, at time.Time) gatewaytest.Callback {
	s.mu.Lock()
	defer s.mu.Unlock()
	timestamp, nonce := strconv.FormatInt(at.Unix(), 10), rand.Text()
	return gatewaytest.Callback{
		Body: body,
		Header: http.Header{
			"Content-Type": {"application/json"}, "Wechatpay-Timestamp": {timestamp}, "Wechatpay-Nonce": {nonce}, "Wechatpay-Serial": {s.serial},
			"Wechatpay-Signature": {s.key.Signature(fmt.Sprintf("%s\n%s\n%s\n", timestamp, nonce, body))},
		},
		Acknowledged: func(status int, _ []byte) bool { return status == http.StatusOK || status == http.StatusNoContent },
	}
}

func seal(text []byte, associatedData string) object {
	block := gatewaytest.Must(aes.NewCipher([]byte(APIKey)))
	aead := gatewaytest.Must(cipher.NewGCM(block))
	nonce := rand.Text()[:12]
	return object{
		"algorithm": "AEAD_AES_256_GCM", "nonce": nonce, "associated_data": associatedData,
		"ciphertext": base64.StdEncoding.EncodeToString(aead.Seal(nil, []byte(nonce), text, []byte(associatedData))),
	}
}

func clock(at time.Time) string { return at.In(zone).Format(time.RFC3339) }
