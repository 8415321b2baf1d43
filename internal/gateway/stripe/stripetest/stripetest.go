// Package stripetest is a stateful loopback stand-in for Stripe. Its books hold Stripe's amounts,
// which for its currency are ISO minor units too.
package stripetest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe"
	"orderd/internal/payment"
)

// The stand-in's credentials.
const (
	SecretKey     = "sk_test_standin"
	WebhookSecret = "whsec_standin"
	// RestrictedKey may do everything but expand the source of a balance transaction.
	RestrictedKey = "rk_test_standin"
)

type object = gatewaytest.Object

// Server is one Stripe account in test mode.
type Server struct {
	*gatewaytest.Ledger
	gatewaytest.Faults
	URL string

	mu             sync.Mutex
	sessions       []*session
	replies        map[string]reply          // The keys are idempotency keys.
	refundMetadata map[string]object         // The keys are refund ids.
	breakSession   func(*http.Request) reply // If set, it answers the next request for a new session.
	breakCapture   bool                      // If set, the next capture is answered with a 500.
	releases       map[string]object         // These are the Refund objects made of releases, by PaymentIntent.
	disputes       map[string]dispute        // The keys are their ids.
	failedAt       map[string]time.Time      // The keys are attempt numbers and refund ids.
}

var _ gatewaytest.Provider = (*Server)(nil)

type session struct {
	id, attemptNo            string
	created                  int64
	metadata, intentMetadata object
	delayed                  bool // The customer is done, and the money is on its way.
	klarna                   bool // The customer chose Klarna, and not a card.
}

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{
		Ledger:         gatewaytest.NewLedger("pi_%024d", "re_%024d"),
		replies:        map[string]reply{},
		refundMetadata: map[string]object{},
		releases:       map[string]object{},
		disputes:       map[string]dispute{},
		failedAt:       map[string]time.Time{},
	}
	s.URL = gatewaytest.Listen(t, s.routes())
	return s
}

func (*Server) Name() string           { return "stripe" }
func (*Server) Currency() string       { return "USD" }
func (*Server) Method() payment.Method { return payment.MethodPage }
func (*Server) Zone() *time.Location   { return time.UTC }

// Config points a client at the stand-in.
func (s *Server) Config() stripe.Config {
	return stripe.Config{SecretKey: SecretKey, WebhookSecret: []string{WebhookSecret}, BaseURL: s.URL}
}

// Env implements gatewaytest.Provider.
func (s *Server) Env() map[string]string {
	return map[string]string{
		"ORDERD_STRIPE_SECRET_KEY": SecretKey, "ORDERD_STRIPE_WEBHOOK_SECRET": WebhookSecret, "ORDERD_STRIPE_BASE_URL": s.URL,
	}
}

// ForgetKeys drops all idempotency keys, as a day's passing does.
func (s *Server) ForgetKeys() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.replies)
}

// BreakNextSession answers the next request for a new session with a 500, which is then replayed
// under its idempotency key. Stripe may or may not have created the session.
func (s *Server) BreakNextSession(created bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.breakSession = func(r *http.Request) reply {
		s.breakSession = nil
		if created {
			s.createSession(r)
		}
		return problem(http.StatusInternalServerError, "api_error", "", "An unknown error occurred")
	}
}

// Pay implements gatewaytest.Provider. After Delay it is the arrival of the money.
func (s *Server) Pay(attemptNo string) (string, gatewaytest.Callback, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, err := s.BookPayment(attemptNo)
	if err != nil {
		return "", gatewaytest.Callback{}, err
	}
	kind := "checkout.session.completed"
	found := s.sessionOf(attemptNo)
	if found.delayed {
		kind = "checkout.session.async_payment_succeeded"
	}
	return p.PayNo, s.event(kind, p.At, s.sessionObject(found, false)), nil
}

// Delay completes an open session with a delayed method. Pay or Bounce ends it.
func (s *Server) Delay(attemptNo string) gatewaytest.Callback {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.sessionOf(attemptNo)
	found.delayed = true
	gatewaytest.Must(s.BookDebit(attemptNo))
	return s.event("checkout.session.completed", time.Now(), s.sessionObject(found, false))
}

// Bounce fails a delayed payment.
func (s *Server) Bounce(attemptNo string) (gatewaytest.Callback, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.BookClose(attemptNo); err != nil {
		return gatewaytest.Callback{}, err
	}
	s.failedAt[attemptNo] = s.Now()
	return s.event("checkout.session.async_payment_failed", time.Now(), s.sessionObject(s.sessionOf(attemptNo), false)), nil
}

// RefundInDashboard implements gatewaytest.Provider.
func (s *Server) RefundInDashboard(payNo string, amount int64) (gatewaytest.Callback, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.BookDashboardRefund("", payNo, amount)
	if err != nil {
		return gatewaytest.Callback{}, err
	}
	return s.event("refund.created", r.At, s.refundObject(r)), nil
}

// EndRefund implements gatewaytest.Provider.
func (s *Server) EndRefund(refundNo string, status payment.RefundStatus) (gatewaytest.Callback, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.BookRefundEnd(refundNo, status)
	if err != nil {
		return gatewaytest.Callback{}, err
	}
	s.failedAt[r.GatewayRefundNo] = s.Now()
	return s.event("refund.updated", time.Now(), s.refundObject(r)), nil
}

// Dispute reports a dispute of a whole payment in one of Stripe's statuses, such as
// "needs_response", "won" or "lost".
func (s *Server) Dispute(payNo, status string) gatewaytest.Callback {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := "charge.dispute.created"
	if status == "won" || status == "lost" {
		kind = "charge.dispute.closed"
	}
	return s.event(kind, time.Now(), s.bookDispute(payNo, status, "chargeback"))
}

// PreventDispute reports a dispute that never became a chargeback. Its case type is "resolution" if
// the customer got the money back, and "block" if not.
func (s *Server) PreventDispute(payNo, caseType string) gatewaytest.Callback {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.event("charge.dispute.closed", time.Now(), s.bookDispute(payNo, "prevented", caseType))
}

func (s *Server) event(kind string, at time.Time, subject object) gatewaytest.Callback {
	callback := Sign(gatewaytest.JSON(object{
		"id": "evt_" + rand.Text(), "object": "event", "api_version": "2024-06-20", "type": kind,
		"livemode": false, "created": at.Unix(), "data": object{"object": subject},
	}), WebhookSecret, time.Now())
	callback.URL = s.Endpoint()
	return callback
}

// Sign makes a callback of any body.
func Sign(body []byte, secret string, at time.Time) gatewaytest.Callback {
	mac := hmac.New(sha256.New, []byte(secret))
	_, _ = fmt.Fprintf(mac, "%d.%s", at.Unix(), body)
	return gatewaytest.Callback{Body: body, Header: http.Header{
		"Content-Type":     {"application/json; charset=utf-8"},
		"Stripe-Signature": {fmt.Sprintf("t=%d,v1=%x,v0=00", at.Unix(), mac.Sum(nil))},
	}}
}
