// Package customtest is a stateful loopback stand-in for a provider behind the custom gateway.
package customtest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"orderd/internal/gateway/custom"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
)

// Secret is what the stand-in shares with orderd.
const Secret = "whsec_dGhlIGN1c3RvbSBnYXRld2F5J3Mgc3RhbmQtaW4="

type object = gatewaytest.Object

// Server is one provider.
type Server struct {
	*gatewaytest.Ledger
	gatewaytest.Faults
	URL string
}

var _ gatewaytest.Provider = (*Server)(nil)

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{Ledger: gatewaytest.NewLedger("P-%d", "G-%d")}
	s.URL = gatewaytest.Listen(t, s.routes())
	return s
}

func (*Server) Name() string           { return "custom" }
func (*Server) Currency() string       { return "CNY" }
func (*Server) Method() payment.Method { return payment.MethodPage }
func (*Server) Zone() *time.Location   { return time.UTC }

// Config points a client at the stand-in.
func (s *Server) Config() custom.Config { return custom.Config{Secret: []string{Secret}, URL: s.URL} }

// Env implements gatewaytest.Provider.
func (s *Server) Env() map[string]string {
	return map[string]string{"ORDERD_CUSTOM_GATEWAY_SECRET": Secret, "ORDERD_CUSTOM_GATEWAY_URL": s.URL}
}

// Pay implements gatewaytest.Provider.
func (s *Server) Pay(attemptNo string) (string, gatewaytest.Callback, error) {
	p, err := s.BookPayment(attemptNo)
	if err != nil {
		return "", gatewaytest.Callback{}, err
	}
	return p.PayNo, s.callback(p, object{"type": "payment.succeeded", "amount": p.Amount, "occurred_at": p.At}), nil
}

// PayOutside books a payment for which orderd started no attempt, as a shop's own checkout makes
// them. Its callback goes to the registered URL.
func (s *Server) PayOutside(orderNo string, amount int64, currency string) (payNo string, callback gatewaytest.Callback) {
	a := gatewaytest.Attempt{AttemptNo: outside + rand.Text(), OrderNo: orderNo, Amount: amount, Currency: currency}
	if err := s.BookAttempt(a); err != nil {
		panic(err)
	}
	payNo, callback, _ = s.Pay(a.AttemptNo) // This cannot fail, as the attempt was opened just now.
	return payNo, callback
}

// outside starts the number of an attempt that orderd is never told of.
const outside = "outside-"

// RefundInDashboard implements gatewaytest.Provider.
func (s *Server) RefundInDashboard(payNo string, amount int64) (gatewaytest.Callback, error) {
	r, err := s.BookDashboardRefund("D-"+rand.Text(), payNo, amount)
	return s.refundCallback(r), err
}

// EndRefund implements gatewaytest.Provider.
func (s *Server) EndRefund(refundNo string, status payment.RefundStatus) (gatewaytest.Callback, error) {
	r, err := s.BookRefundEnd(refundNo, status)
	return s.refundCallback(r), err
}

// Dispute reports that a dispute of a whole payment is "opened", "won" or "lost". It does not enter the books.
func (s *Server) Dispute(payNo, status string) gatewaytest.Callback {
	p, _ := s.Books().Payment(payNo)
	return s.callback(p, object{"type": "dispute." + status, "amount": p.Amount, "occurred_at": time.Now()})
}

func (s *Server) refundCallback(r gatewaytest.Refund) gatewaytest.Callback {
	p, _ := s.Books().Payment(r.PayNo)
	return s.callback(p, object{"type": "refund." + r.Status, "refund_no": r.RefundNo, "amount": r.Amount, "occurred_at": r.At})
}

func (s *Server) callback(p gatewaytest.Payment, body object) gatewaytest.Callback {
	body["pay_no"] = p.PayNo
	body["order_no"] = p.OrderNo
	body["currency"] = p.Currency
	if !strings.HasPrefix(p.AttemptNo, outside) {
		body["attempt_no"] = p.AttemptNo
	}
	callback := s.Callback(body)
	if a, _ := s.Books().Attempt(p.AttemptNo); a.CallbackURL != "" {
		callback.URL = a.CallbackURL
	}
	return callback
}

// Callback signs any object for the registered URL. It does not enter the books.
func (s *Server) Callback(body gatewaytest.Object) gatewaytest.Callback {
	callback := Sign(gatewaytest.JSON(body), Secret, time.Now())
	callback.URL = s.Endpoint()
	return callback
}

// Sign makes a callback of any body, without a URL.
func Sign(body []byte, secret string, at time.Time) gatewaytest.Callback {
	id, timestamp := "msg_"+rand.Text(), strconv.FormatInt(at.Unix(), 10)
	return gatewaytest.Callback{Body: body, Header: http.Header{
		"Content-Type": {"application/json"}, "Webhook-Id": {id}, "Webhook-Timestamp": {timestamp},
		"Webhook-Signature": {signature(secret, id, timestamp, body)},
	}}
}

// signature is spelled apart from the client's library, so that the two cannot share a mistake.
func signature(secret, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, gatewaytest.Must(base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))))
	_, _ = fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
