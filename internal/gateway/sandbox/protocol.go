package sandbox

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"gorm.io/gorm"

	"orderd/internal/gateway"
	"orderd/internal/gateway/custom"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// message holds the fields of every answer and callback of the protocol.
type message struct {
	Type       payment.NoticeType `json:"type,omitempty"`
	Status     string             `json:"status,omitempty"`
	PayURL     string             `json:"pay_url,omitempty"`
	QRCode     string             `json:"qr_code,omitempty"`
	PayParams  map[string]string  `json:"pay_params,omitempty"`
	PayNo      string             `json:"pay_no,omitempty"`
	OrderNo    string             `json:"order_no,omitempty"`
	AttemptNo  string             `json:"attempt_no,omitempty"`
	Amount     int64              `json:"amount,omitempty"`
	Currency   string             `json:"currency,omitempty"`
	Reason     string             `json:"reason,omitempty"`
	OccurredAt *time.Time         `json:"occurred_at,omitempty"`
	ExpiresAt  *time.Time         `json:"expires_at,omitempty"`
}

func (m message) write(w http.ResponseWriter) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(m)
}

// signed lets only orderd's own calls through to handle, and answers its errors.
func (p *Provider) signed(handle func(http.ResponseWriter, *http.Request, []byte) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := p.verifiedBody(r)
		if err != nil {
			p.writeError(w, errs.New(errs.SignatureInvalid, "%s", err))
			return
		}
		if err := handle(w, r, body); err != nil {
			p.writeError(w, err)
		}
	}
}

func (p *Provider) verifiedBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	return body, p.keys.Verify(r.Header, body)
}

func (p *Provider) writeError(w http.ResponseWriter, err error) {
	status, reason := p.explain(err)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = message{Reason: reason}.write(w)
}

var statuses = map[errs.Code]int{
	errs.InvalidRequest:    http.StatusBadRequest,
	errs.SignatureInvalid:  http.StatusUnauthorized,
	errs.NotFound:          http.StatusNotFound,
	errs.InvalidTransition: http.StatusConflict,
}

func (p *Provider) explain(err error) (status int, reason string) {
	if refusal, ok := errors.AsType[*errs.Error](err); ok && statuses[refusal.Code] != 0 {
		return statuses[refusal.Code], refusal.Detail
	}
	p.log.Warn("the sandbox could not use its books", "error", err)
	return http.StatusServiceUnavailable, "the sandbox could not use its books; try again"
}

func (p *Provider) putAttempt(w http.ResponseWriter, r *http.Request, body []byte) error {
	var a custom.Attempt
	if err := json.Unmarshal(body, &a); err != nil {
		return errs.Invalid("the body is not an attempt")
	}
	if a.Amount < 1 {
		return errs.Invalid("an attempt needs a positive amount")
	}
	if err := p.open(r.Context(), r.PathValue("no"), a); err != nil {
		return err
	}
	link := p.publicURL + payPath + r.PathValue("no")
	switch a.Method {
	case payment.MethodQR:
		return message{QRCode: link}.write(w)
	case payment.MethodApp, payment.MethodJSAPI:
		return message{PayParams: map[string]string{"pay_url": link}}.write(w)
	default:
		return message{PayURL: link}.write(w)
	}
}

func (p *Provider) getAttempt(w http.ResponseWriter, r *http.Request, _ []byte) error {
	c, err := p.find(r.Context(), r.PathValue("no"))
	if err != nil {
		return err
	}
	return c.report().write(w)
}

func (p *Provider) closeAttempt(w http.ResponseWriter, r *http.Request, _ []byte) error {
	c, err := p.change(r.Context(), r.PathValue("no"), declineOrRelease)
	if err != nil {
		return err
	}
	return c.report().write(w)
}

func (p *Provider) captureAttempt(w http.ResponseWriter, r *http.Request, body []byte) error {
	var asked custom.Capture
	if err := json.Unmarshal(body, &asked); err != nil {
		return errs.Invalid("the body is not a capture")
	}
	if asked.Amount < 1 {
		return errs.Invalid("a capture needs a positive amount")
	}
	c, err := p.change(r.Context(), r.PathValue("no"), capture(asked.Amount))
	if err != nil {
		return err
	}
	if c.Status == gateway.RemotePending || c.Status == gateway.RemoteAuthorized {
		return errs.Invalid("the attempt does not hold that much")
	}
	return c.report().write(w)
}

func (c charge) report() message {
	return message{
		Status:     string(c.Status),
		PayNo:      c.PayNo,
		Amount:     c.Amount,
		Currency:   c.Currency,
		OccurredAt: c.PaidAt,
		ExpiresAt:  c.HoldExpiresAt,
	}
}

func (p *Provider) putRefund(w http.ResponseWriter, r *http.Request, body []byte) error {
	var asked custom.Refund
	if err := json.Unmarshal(body, &asked); err != nil {
		return errs.Invalid("the body is not a refund")
	}
	if asked.Amount < 1 || asked.PayNo == "" {
		return errs.Invalid("a refund needs a pay_no and a positive amount")
	}
	booked, err := p.refund(r.Context(), r.PathValue("no"), asked)
	if err != nil {
		return err
	}
	return booked.report().write(w)
}

func (p *Provider) getRefund(w http.ResponseWriter, r *http.Request, _ []byte) error {
	booked, err := db.One[refund](p.db.Read(r.Context()), "refund", "refund_no", r.PathValue("no"))
	if errs.CodeOf(err) == errs.NotFound {
		return message{Status: "not_found"}.write(w)
	}
	if err != nil {
		return err
	}
	return booked.report().write(w)
}

func (r refund) report() message {
	answer := message{Status: string(r.Status), OccurredAt: &r.CreatedAt}
	if r.Status == payment.RefundFailed {
		answer.Reason = "the sandbox has no such payment with that much left to refund"
	}
	return answer
}

// getStatement also serves today so far, so that settlement can be tried without waiting a night.
func (p *Provider) getStatement(w http.ResponseWriter, r *http.Request, _ []byte) error {
	from, err := time.Parse(time.DateOnly, r.PathValue("date"))
	if err != nil {
		return errs.New(errs.NotFound, "there is no such day")
	}
	if from.After(p.db.Now()) {
		return errs.New(errs.NotFound, "there is no statement for that day yet")
	}
	to := from.AddDate(0, 0, 1)
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	out := csv.NewWriter(w)
	_ = out.Write([]string{"type", "pay_no", "refund_no", "order_no", "attempt_no", "amount", "currency", "fee", "occurred_at"})
	err = p.db.Snapshot(r.Context(), func(q *gorm.DB) error {
		paid := q.Where("paid_at >= ? AND paid_at < ?", from, to)
		if err := writeRows(out, paid, charge.line); err != nil {
			return err
		}
		refunded := q.Where("created_at >= ? AND created_at < ? AND status = ?", from, to, payment.RefundSucceeded)
		return writeRows(out, refunded, refund.line)
	})
	out.Flush()
	if err != nil {
		p.log.Warn("the sandbox could not finish a statement", "error", err)
		// Break the connection, because a statement that just ended here would pass for a whole one.
		panic(http.ErrAbortHandler)
	}
	return nil
}

func writeRows[Row any](out *csv.Writer, q *gorm.DB, line func(Row) []string) error {
	var rows []Row
	return q.FindInBatches(&rows, 5000, func(*gorm.DB, int) error {
		for _, row := range rows {
			_ = out.Write(line(row)) // The writer keeps its first error.
		}
		return out.Error()
	}).Error
}

func (c charge) line() []string {
	return []string{
		"payment", c.PayNo, "", c.OrderNo, c.AttemptNo, money.Format(c.Amount, c.Currency), c.Currency,
		money.Format(c.fee(), c.Currency), c.PaidAt.UTC().Format(time.RFC3339Nano),
	}
}

func (r refund) line() []string {
	return []string{
		"refund", r.PayNo, r.RefundNo, r.OrderNo, "", money.Format(r.Amount, r.Currency), r.Currency,
		money.Format(0, r.Currency), r.CreatedAt.UTC().Format(time.RFC3339Nano),
	}
}
