package stripetest

import (
	"net/http"
	"strings"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/gatewaytest"
)

var _ gatewaytest.Holder = (*Server)(nil)

// Authorize implements gatewaytest.Holder. The event does not say when the hold lapses: only its charge does.
func (s *Server) Authorize(attemptNo string, life time.Duration) (gatewaytest.Callback, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, err := s.BookHold(attemptNo, life)
	if err != nil {
		return gatewaytest.Callback{}, err
	}
	return s.event("payment_intent.amount_capturable_updated", h.At, s.holdObject(h, false)), nil
}

// AuthorizeKlarna holds the money for Klarna's 28 days. Stripe states a hold's time only for a card.
func (s *Server) AuthorizeKlarna(attemptNo string) (gatewaytest.Callback, error) {
	s.mu.Lock()
	s.sessionOf(attemptNo).klarna = true
	s.mu.Unlock()
	return s.Authorize(attemptNo, 28*24*time.Hour)
}

// CaptureInDashboard implements gatewaytest.Holder.
func (s *Server) CaptureInDashboard(attemptNo string, amount int64) (gatewaytest.Callback, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, err := s.BookCapture(attemptNo, amount)
	if err != nil {
		return gatewaytest.Callback{}, err
	}
	h, _ := s.Books().Hold(attemptNo)
	return s.event("payment_intent.succeeded", p.At, s.holdObject(h, false)), nil
}

// Lapse implements gatewaytest.Holder.
func (s *Server) Lapse(attemptNo string) (gatewaytest.Callback, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.BookClose(attemptNo); err != nil {
		return gatewaytest.Callback{}, err
	}
	h, _ := s.Books().Hold(attemptNo)
	intent := s.holdObject(h, false)
	intent["cancellation_reason"] = "automatic" // The stand-in's events are of a version before 2025-03-31.
	return s.event("payment_intent.canceled", time.Now(), intent), nil
}

// ReleaseAsRefund makes a Refund object of what a hold that has ended did not capture, as API versions
// before 2025-03-31 do. It returns the two events that tell of it.
func (s *Server) ReleaseAsRefund(attemptNo string) []gatewaytest.Callback {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, _ := s.Books().Hold(attemptNo)
	p, captured := s.Books().Payment(attemptNo)
	id := "re_rest" + strings.TrimPrefix(h.PayNo, "pi_")
	release := object{
		"id": id, "object": "refund", "payment_intent": h.PayNo, "created": h.At.Unix(), "status": "succeeded",
		"amount": h.Amount - p.Amount, "currency": strings.ToLower(h.Currency), "metadata": object{}, "balance_transaction": nil,
	}
	if captured {
		release["balance_transaction"] = "txn_partial_capture_reversal_" + id
	}
	s.releases[h.PayNo] = release
	charge := s.heldChargeObject(h)
	charge["refunds"] = object{"object": "list", "data": []object{release}}
	return []gatewaytest.Callback{s.event("refund.created", h.At, release), s.event("charge.refunded", h.At, charge)}
}

// BreakNextCapture answers the next capture with a 500, which is then replayed under its idempotency key.
func (s *Server) BreakNextCapture() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.breakCapture = true
}

var unexpectedState = invalid("payment_intent_unexpected_state", "The PaymentIntent's status does not allow this")

func (s *Server) captureIntent(r *http.Request) reply {
	h, held := s.Books().Hold(r.PathValue("id"))
	if !held {
		return missing
	}
	if s.breakCapture {
		s.breakCapture = false
		return problem(http.StatusInternalServerError, "api_error", "", "An unknown error occurred")
	}
	amount := h.Amount
	if r.Form.Has("amount_to_capture") {
		amount = number(r.Form, "amount_to_capture")
	}
	if amount > h.Amount {
		return invalid("amount_too_large", "The amount is more than can be captured")
	}
	if _, err := s.BookCapture(h.AttemptNo, amount); err != nil {
		return unexpectedState
	}
	return ok(s.holdObject(h, strings.HasPrefix(r.Form.Get("expand[0]"), "latest_charge")))
}

func (s *Server) cancelIntent(r *http.Request) reply {
	h, held := s.Books().Hold(r.PathValue("id"))
	if !held {
		return missing
	}
	if err := s.BookClose(h.AttemptNo); err != nil {
		return unexpectedState
	}
	return ok(s.holdObject(h, false))
}

// holdObject is the PaymentIntent of a hold, as it is now.
func (s *Server) holdObject(h gatewaytest.Hold, expand bool) object {
	charge := s.heldChargeObject(h)
	intent := object{
		"id": h.PayNo, "object": "payment_intent", "capture_method": "manual", "status": "canceled",
		"amount": h.Amount, "amount_capturable": 0, "amount_received": charge["amount_captured"],
		"currency": charge["currency"], "metadata": charge["metadata"], "latest_charge": charge["id"],
	}
	if expand {
		intent["latest_charge"] = charge
	}
	a, _ := s.Books().Attempt(h.AttemptNo)
	if a.State == gateway.RemoteAuthorized {
		intent["status"] = "requires_capture"
		intent["amount_capturable"] = h.Amount
	}
	if a.State == gateway.RemotePaid {
		intent["status"] = "succeeded"
	}
	return intent
}

// heldChargeObject keeps the amount of the hold, however much was captured.
func (s *Server) heldChargeObject(h gatewaytest.Hold) object {
	p, captured := s.Books().Payment(h.PayNo)
	method := object{"type": "card", "card": object{"capture_before": h.ExpiresAt.Unix()}}
	if s.sessionOf(h.AttemptNo).klarna {
		method = object{"type": "klarna", "klarna": object{}}
	}
	return object{
		"id": "ch_" + strings.TrimPrefix(h.PayNo, "pi_"), "object": "charge", "payment_intent": h.PayNo, "created": h.At.Unix(),
		"amount": h.Amount, "amount_captured": p.Amount, "captured": captured,
		"currency": strings.ToLower(h.Currency), "metadata": s.sessionOf(h.AttemptNo).intentMetadata,
		"payment_method_details": method,
	}
}
