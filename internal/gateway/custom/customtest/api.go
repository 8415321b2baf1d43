package customtest

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/money"
	"orderd/internal/payment"
)

// call is a request whose signature is good.
type call struct {
	no     string // This is the number or date in the path.
	body   []byte
	refuse bool
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, op gatewaytest.Op, handle func(http.ResponseWriter, call)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			want := signature(Secret, r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), body)
			if !slices.Contains(strings.Fields(r.Header.Get("Webhook-Signature")), want) {
				answer(w, http.StatusUnauthorized, object{"reason": "bad signature"})
				return
			}
			s.Serve(op, w, r, func(w http.ResponseWriter, refuse bool) { handle(w, call{r.PathValue("no"), body, refuse}) })
		})
	}
	route("PUT /attempts/{no}", gatewaytest.OpCreate, s.create)
	route("GET /attempts/{no}", gatewaytest.OpQuery, s.query)
	route("POST /attempts/{no}/close", gatewaytest.OpClose, func(w http.ResponseWriter, c call) {
		_ = s.BookClose(c.no) // The answer tells what came of it.
		s.query(w, c)
	})
	route("POST /attempts/{no}/capture", gatewaytest.OpCapture, s.capture)
	route("PUT /refunds/{no}", gatewaytest.OpRefund, s.refund)
	route("GET /refunds/{no}", gatewaytest.OpRefundQuery, s.queryRefund)
	route("GET /statements/{no}", gatewaytest.OpStatement, s.statement)
	return mux
}

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(gatewaytest.JSON(body))
}

func (s *Server) create(w http.ResponseWriter, c call) {
	var a struct {
		OrderNo          string `json:"order_no"`
		CallbackURL      string `json:"callback_url"`
		Amount           int64
		Currency, Method string
		Capture          string
	}
	if err := json.Unmarshal(c.body, &a); err != nil {
		answer(w, http.StatusBadRequest, object{"reason": err.Error()})
		return
	}
	if c.refuse {
		answer(w, http.StatusUnprocessableEntity, object{"reason": "this payment is not allowed"})
		return
	}
	err := s.BookAttempt(gatewaytest.Attempt{
		AttemptNo:     c.no,
		OrderNo:       a.OrderNo,
		Amount:        a.Amount,
		Currency:      a.Currency,
		CallbackURL:   a.CallbackURL,
		Terms:         string(c.body),
		ManualCapture: a.Capture == "manual",
	})
	switch link := s.URL + "/pay/" + c.no; {
	case errors.Is(err, gatewaytest.ErrConflict):
		answer(w, http.StatusConflict, object{"reason": err.Error()})
	case a.Method == "qr":
		answer(w, http.StatusOK, object{"qr_code": link})
	case a.Method == "app" || a.Method == "jsapi":
		answer(w, http.StatusOK, object{"pay_params": object{"attempt": object{"no": c.no, "amount": a.Amount}}})
	default:
		answer(w, http.StatusOK, object{"pay_url": link})
	}
}

func (s *Server) query(w http.ResponseWriter, c call) {
	books := s.Books()
	a, known := books.Attempt(c.no)
	switch p, paid := books.Payment(c.no); {
	case !known:
		answer(w, http.StatusNotFound, object{"reason": "no such attempt"})
	case paid:
		answer(w, http.StatusOK, object{"status": "paid", "pay_no": p.PayNo, "amount": p.Amount, "currency": p.Currency, "occurred_at": p.At})
	case a.State == gateway.RemoteAuthorized:
		h, _ := books.Hold(c.no)
		answer(w, http.StatusOK, object{"status": "authorized", "pay_no": h.PayNo, "amount": h.Amount, "currency": h.Currency, "expires_at": h.ExpiresAt})
	default:
		answer(w, http.StatusOK, object{"status": a.State})
	}
}

func (s *Server) refund(w http.ResponseWriter, c call) {
	var asked struct {
		PayNo  string `json:"pay_no"`
		Amount int64
	}
	if err := json.Unmarshal(c.body, &asked); err != nil {
		answer(w, http.StatusBadRequest, object{"reason": err.Error()})
		return
	}
	if c.refuse {
		answer(w, http.StatusOK, object{"status": payment.RefundFailed, "reason": "the balance is too low"})
		return
	}
	switch r, _, err := s.BookRefund(c.no, asked.PayNo, asked.Amount); {
	case errors.Is(err, gatewaytest.ErrConflict):
		answer(w, http.StatusConflict, object{"reason": err.Error()})
	case err != nil:
		answer(w, http.StatusOK, object{"status": payment.RefundFailed, "reason": err.Error()})
	default:
		answer(w, http.StatusOK, object{"status": r.Status, "occurred_at": r.At})
	}
}

// queryRefund plays a provider that lacks this optional call when it is told to refuse.
func (s *Server) queryRefund(w http.ResponseWriter, c call) {
	switch r, known := s.Books().Refund(c.no); {
	case c.refuse:
		http.Error(w, "no such route", http.StatusNotFound)
	case !known:
		answer(w, http.StatusOK, object{"status": "not_found"})
	default:
		answer(w, http.StatusOK, object{"status": r.Status, "occurred_at": r.At})
	}
}

func (s *Server) statement(w http.ResponseWriter, c call) {
	day, err := time.Parse(time.DateOnly, c.no)
	if err != nil {
		answer(w, http.StatusNotFound, object{"reason": "no such day"})
		return
	}
	end := day.AddDate(0, 0, 1)
	if c.refuse || end.After(time.Now()) {
		answer(w, http.StatusNotFound, object{"reason": "not ready"})
		return
	}
	rows := [][]string{{"type", "pay_no", "refund_no", "order_no", "amount", "currency", "fee", "occurred_at"}}
	payments, refunds := s.Books().Between(day, end)
	for _, p := range payments {
		rows = append(rows, []string{
			"payment", p.PayNo, "", p.OrderNo, money.Format(p.Amount, p.Currency), p.Currency,
			money.Format(p.Fee, p.Currency), p.At.Format(time.RFC3339),
		})
	}
	for _, r := range refunds {
		rows = append(rows, []string{"refund", r.PayNo, r.RefundNo, "", money.Format(r.Amount, r.Currency), r.Currency, "0", r.At.Format(time.RFC3339)})
	}
	w.Header().Set("Content-Type", "text/csv")
	_ = csv.NewWriter(w).WriteAll(rows)
}
