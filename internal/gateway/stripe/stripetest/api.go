package stripetest

import (
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"orderd/internal/gateway"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
)

type reply struct {
	status   int
	body     object
	request  string // The idempotency key was first used for this.
	replayed bool
}

func ok(body object) reply { return reply{status: http.StatusOK, body: body} }

func problem(status int, kind, code, message string) reply {
	return reply{status: status, body: object{"error": object{"type": kind, "code": code, "message": message}}}
}

func invalid(code, message string) reply {
	return problem(http.StatusBadRequest, "invalid_request_error", code, message)
}

var missing = problem(http.StatusNotFound, "invalid_request_error", "resource_missing", "No such object")

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, op gatewaytest.Op, handle func(*http.Request) reply) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := r.ParseForm(); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			s.Serve(op, w, r, func(w http.ResponseWriter, refuse bool) {
				answer := s.once(r, refuse, handle)
				w.Header().Set("Content-Type", "application/json")
				if answer.replayed {
					w.Header().Set("Idempotent-Replayed", "true")
				}
				w.WriteHeader(answer.status)
				_, _ = w.Write(gatewaytest.JSON(answer.body))
			})
		})
	}
	route("POST /v1/checkout/sessions", gatewaytest.OpCreate, s.createSession)
	route("GET /v1/checkout/sessions", gatewaytest.OpQuery, s.listSessions)
	route("GET /v1/checkout/sessions/{id}", gatewaytest.OpQuery, s.getSession)
	route("POST /v1/checkout/sessions/{id}/expire", gatewaytest.OpClose, s.expireSession)
	route("POST /v1/payment_intents/{id}/capture", gatewaytest.OpCapture, s.captureIntent)
	route("POST /v1/payment_intents/{id}/cancel", gatewaytest.OpClose, s.cancelIntent)
	route("POST /v1/refunds", gatewaytest.OpRefund, s.createRefund)
	route("GET /v1/refunds", gatewaytest.OpRefundQuery, s.listRefunds)
	route("GET /v1/disputes/{id}", gatewaytest.OpQuery, s.getDispute)
	route("GET /v1/balance_transactions", gatewaytest.OpStatement, s.listTransactions)
	return mux
}

// once checks the API key, and replays the first answer to an idempotency key, however stale.
func (s *Server) once(r *http.Request, refuse bool, handle func(*http.Request) reply) reply {
	apiKey := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if apiKey != SecretKey && apiKey != RestrictedKey {
		return problem(http.StatusUnauthorized, "invalid_request_error", "", "Invalid API Key provided: "+apiKey)
	}
	if apiKey == RestrictedKey && r.Form.Get("expand[0]") == "data.source" {
		message := "The key " + apiKey + " needs the 'rak_balance_transaction_source_read' permission"
		return problem(http.StatusForbidden, "invalid_request_error", "", message)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := r.Header.Get("Idempotency-Key")
	request := r.URL.Path + "?" + r.Form.Encode()
	if first, ok := s.replies[key]; ok {
		if first.request != request {
			return problem(http.StatusBadRequest, "idempotency_error", "", "The key was first used with other parameters")
		}
		first.replayed = true
		return first
	}
	answer := invalid("", "The stand-in was told to refuse")
	if !refuse {
		answer = handle(r)
	}
	answer.request = request
	if key != "" {
		s.replies[key] = answer
	}
	return answer
}

func (s *Server) createSession(r *http.Request) reply {
	if s.breakSession != nil {
		return s.breakSession(r)
	}
	const price = "line_items[0][price_data]"
	amount := number(r.Form, price+"[unit_amount]") * number(r.Form, "line_items[0][quantity]")
	life := time.Until(time.Unix(number(r.Form, "expires_at"), 0))
	switch {
	case r.Form.Get("mode") != "payment" || r.Form.Get("success_url") == "" || r.Form.Get(price+"[product_data][name]") == "":
		return invalid("parameter_missing", "A required parameter is missing")
	case r.Form.Get("managed_payments[enabled]") != "false": // The account has it on by default, as some new ones do.
		return invalid("", "Managed Payments needs a tax code for each product")
	case strings.ContainsFunc(r.Form.Get("success_url")+r.Form.Get("cancel_url"), func(c rune) bool { return c > unicode.MaxASCII }):
		return invalid("url_invalid", "A URL must have its non-ASCII characters percent-encoded")
	case amount < 50:
		return invalid("amount_too_small", "The total must be at least 50 cents")
	case life < 30*time.Minute || life > 24*time.Hour:
		return invalid("", "expires_at must be between 30 minutes and 24 hours from now")
	}
	created := &session{
		id:             "cs_test_" + rand.Text(),
		attemptNo:      r.Form.Get("client_reference_id"),
		created:        time.Now().Unix(),
		metadata:       nested(r.Form, "metadata"),
		intentMetadata: nested(r.Form, "payment_intent_data[metadata]"),
	}
	// Stripe itself would open a second session; here that mistake fails loudly.
	if err := s.BookAttempt(gatewaytest.Attempt{
		AttemptNo:     created.attemptNo,
		OrderNo:       r.Form.Get("metadata[order_no]"),
		Amount:        amount,
		Currency:      strings.ToUpper(r.Form.Get(price + "[currency]")),
		CallbackURL:   s.Endpoint(),
		Terms:         created.id,
		ManualCapture: r.Form.Get("payment_intent_data[capture_method]") == "manual",
	}); err != nil {
		return invalid("", err.Error())
	}
	s.sessions = append(s.sessions, created)
	return ok(s.sessionObject(created, false))
}

func (s *Server) listSessions(r *http.Request) reply {
	var rows []object
	for _, found := range s.sessions {
		if found.created >= number(r.Form, "created[gte]") && found.created < number(r.Form, "created[lt]") {
			rows = append(rows, s.sessionObject(found, false))
		}
	}
	return page(r, rows)
}

func (s *Server) getSession(r *http.Request) reply {
	found := s.sessionOf(r.PathValue("id"))
	if found == nil {
		return missing
	}
	return ok(s.sessionObject(found, strings.HasPrefix(r.Form.Get("expand[0]"), "payment_intent")))
}

func (s *Server) expireSession(r *http.Request) reply {
	found := s.sessionOf(r.PathValue("id"))
	if found == nil {
		return missing
	}
	notOpen := invalid("", "Only an open session can be expired")
	if _, held := s.Books().Hold(found.attemptNo); held || found.delayed {
		return notOpen
	}
	if err := s.BookClose(found.attemptNo); err != nil {
		return notOpen
	}
	return ok(s.sessionObject(found, false))
}

func (s *Server) createRefund(r *http.Request) reply {
	refund, err := s.BookUnkeyedRefund(r.Form.Get("metadata[refund_no]"), r.Form.Get("payment_intent"), number(r.Form, "amount"))
	if err != nil {
		return invalid("", err.Error())
	}
	s.refundMetadata[refund.GatewayRefundNo] = nested(r.Form, "metadata")
	return ok(s.refundObject(refund))
}

func (s *Server) listRefunds(r *http.Request) reply {
	var rows []object
	if release, made := s.releases[r.Form.Get("payment_intent")]; made {
		rows = append(rows, maps.Clone(release))
	}
	for _, refund := range s.Books().Refunds {
		if refund.PayNo == r.Form.Get("payment_intent") {
			rows = append(rows, s.refundObject(refund))
		}
	}
	if r.Form.Get("expand[0]") == "data.balance_transaction" {
		for _, row := range rows {
			if id, moved := row["balance_transaction"].(string); moved {
				category, _, _ := strings.Cut(strings.TrimPrefix(id, "txn_"), "_re_")
				row["balance_transaction"] = object{"id": id, "object": "balance_transaction", "reporting_category": category}
			}
		}
	}
	return page(r, rows)
}

// sessionOf finds a session by its id or by its attempt's number.
func (s *Server) sessionOf(no string) *session {
	if i := slices.IndexFunc(s.sessions, func(c *session) bool { return c.id == no || c.attemptNo == no }); i >= 0 {
		return s.sessions[i]
	}
	return nil
}

func (s *Server) sessionObject(c *session, expand bool) object {
	books := s.Books()
	a, _ := books.Attempt(c.attemptNo)
	o := object{
		"id": c.id, "object": "checkout.session", "mode": "payment", "created": c.created, "client_reference_id": c.attemptNo,
		"metadata": c.metadata, "amount_total": a.Amount, "currency": strings.ToLower(a.Currency),
		"status": "complete", "payment_status": "unpaid", "payment_intent": nil, "url": nil,
	}
	var intent object
	debit, _ := books.Debit(c.attemptNo)
	h, held := books.Hold(c.attemptNo)
	switch p, paid := books.Payment(c.attemptNo); {
	case held:
		intent = s.holdObject(h, true)
		if paid {
			o["payment_status"] = "paid"
		}
	case paid:
		o["payment_status"] = "paid"
		intent = object{"id": p.PayNo, "status": "succeeded", "latest_charge": s.chargeObject(p)}
	case c.delayed && a.State == gateway.RemoteClosed:
		intent = object{"id": debit.PayNo, "status": "requires_payment_method"}
	case c.delayed:
		intent = object{"id": debit.PayNo, "status": "processing"}
	case a.State == gateway.RemoteClosed:
		o["status"] = "expired"
	default:
		o["status"] = "open"
		o["url"] = s.URL + "/c/pay/" + c.id
	}
	if intent != nil && expand {
		o["payment_intent"] = intent
	} else if intent != nil {
		o["payment_intent"] = intent["id"]
	}
	return o
}

func (s *Server) chargeObject(p gatewaytest.Payment) object {
	if h, held := s.Books().Hold(p.PayNo); held {
		return s.heldChargeObject(h)
	}
	return object{
		"id": "ch_" + strings.TrimPrefix(p.PayNo, "pi_"), "object": "charge", "payment_intent": p.PayNo, "created": p.At.Unix(),
		"amount": p.Amount, "currency": strings.ToLower(p.Currency), "metadata": s.sessionOf(p.AttemptNo).intentMetadata,
	}
}

func (s *Server) refundObject(r gatewaytest.Refund) object {
	o := object{
		"id": r.GatewayRefundNo, "object": "refund", "payment_intent": r.PayNo, "created": r.At.Unix(), "status": r.Status,
		"amount": r.Amount, "currency": strings.ToLower(r.Currency), "metadata": s.refundMetadata[r.GatewayRefundNo],
		"balance_transaction": "txn_refund_" + r.GatewayRefundNo,
	}
	if r.Status == payment.RefundFailed {
		o["failure_reason"] = "expired_or_canceled_card"
	}
	return o
}

// page answers with part of a list, newest first.
func page(r *http.Request, rows []object) reply {
	slices.Reverse(rows)
	lastSeen := slices.IndexFunc(rows, func(row object) bool { return row["id"] == r.Form.Get("starting_after") })
	rows = rows[lastSeen+1:]
	size := min(len(rows), max(int(number(r.Form, "limit")), 10))
	return ok(object{"object": "list", "url": r.URL.Path, "has_more": size < len(rows), "data": append([]object{}, rows[:size]...)})
}

func number(form url.Values, key string) int64 {
	n, _ := strconv.ParseInt(form.Get(key), 10, 64)
	return n
}

func nested(form url.Values, parent string) object {
	fields := object{}
	for key := range form {
		if field, ok := strings.CutPrefix(key, parent+"["); ok && form.Get(key) != "" {
			fields[strings.TrimSuffix(field, "]")] = form.Get(key)
		}
	}
	return fields
}
