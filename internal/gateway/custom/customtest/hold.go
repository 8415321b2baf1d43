package customtest

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"orderd/internal/gateway/gatewaytest"
)

var _ gatewaytest.Holder = (*Server)(nil)

// Authorize implements gatewaytest.Holder.
func (s *Server) Authorize(attemptNo string, life time.Duration) (gatewaytest.Callback, error) {
	h, err := s.BookHold(attemptNo, life)
	return s.callback(h.Payment, object{"type": "payment.authorized", "amount": h.Amount, "expires_at": h.ExpiresAt}), err
}

// CaptureInDashboard implements gatewaytest.Holder.
func (s *Server) CaptureInDashboard(attemptNo string, amount int64) (gatewaytest.Callback, error) {
	p, err := s.BookCapture(attemptNo, amount)
	return s.callback(p, object{"type": "payment.succeeded", "amount": p.Amount, "occurred_at": p.At}), err
}

// Lapse implements gatewaytest.Holder.
func (s *Server) Lapse(attemptNo string) (gatewaytest.Callback, error) {
	err := s.BookClose(attemptNo)
	h, _ := s.Books().Hold(attemptNo)
	return s.callback(h.Payment, object{"type": "payment.failed", "reason": "the hold lapsed"}), err
}

func (s *Server) capture(w http.ResponseWriter, c call) {
	var asked struct{ Amount int64 }
	if err := json.Unmarshal(c.body, &asked); err != nil {
		answer(w, http.StatusBadRequest, object{"reason": err.Error()})
		return
	}
	if c.refuse {
		answer(w, http.StatusUnprocessableEntity, object{"reason": "the issuer declined the capture"})
		return
	}
	_, err := s.BookCapture(c.no, asked.Amount)
	if errors.Is(err, gatewaytest.ErrNotHeld) {
		answer(w, http.StatusUnprocessableEntity, object{"reason": err.Error()})
		return
	}
	s.query(w, c)
}
