package custom

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
)

// Refund is the body of PUT /refunds/{refund_no}.
type Refund struct {
	PayNo    string `json:"pay_no"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

// Refund implements gateway.Gateway. No HTTP status fails a refund: a proxy may have made it up.
func (g *Gateway) Refund(ctx context.Context, r gateway.RefundRequest) (payment.RefundReport, error) {
	body, err := json.Marshal(Refund{PayNo: r.PayNo, Amount: r.Amount, Currency: r.Currency})
	if err != nil {
		return payment.RefundReport{}, err
	}
	answer, err := g.call(ctx, http.MethodPut, refundPath(r), body)
	if err != nil {
		return payment.RefundReport{}, g.failure("refund", err)
	}
	return g.refundReport("refund", answer)
}

// QueryRefund implements gateway.Gateway. A provider need not have this call, and then answers 404
// for every refund. So only an answer that says "not_found" proves that there is none.
func (g *Gateway) QueryRefund(ctx context.Context, r gateway.RefundRequest) (payment.RefundReport, error) {
	const doing = "look up the refund with GET /refunds/{refund_no}"
	answer, err := g.call(ctx, http.MethodGet, refundPath(r), nil)
	if err != nil {
		return payment.RefundReport{}, g.failure(doing, err)
	}
	if answer.text("status") == "not_found" {
		return payment.RefundReport{}, gateway.ErrNoSuchRefund
	}
	return g.refundReport(doing, answer)
}

func refundPath(r gateway.RefundRequest) string { return "/refunds/" + url.PathEscape(r.RefundNo) }

func (g *Gateway) refundReport(doing string, answer *object) (payment.RefundReport, error) {
	report := payment.RefundReport{Status: payment.RefundStatus(answer.text("status"))}
	switch report.Status {
	case payment.RefundPending:
	case payment.RefundSucceeded:
		report.OccurredAt = answer.occurredAt()
	case payment.RefundFailed:
		report.Reason = wire.Clip(answer.optionalText("reason"), wire.MessageBytesMax)
	default:
		answer.refuse("status", fmt.Sprintf("is %q, not pending, succeeded or failed", wire.Clip(string(report.Status), 40)))
	}
	if answer.err != nil {
		return payment.RefundReport{}, g.failure(doing, answer.err)
	}
	return report, nil
}
