package custom

import (
	"context"
	"io"
	"net/http"

	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// ReadCallback implements gateway.Gateway. Numbers are kept byte for byte.
func (g *Gateway) ReadCallback(_ context.Context, header http.Header, body []byte) ([]payment.Notice, error) {
	if err := g.keys.Verify(header, body); err != nil {
		return nil, errs.New(errs.SignatureInvalid, "%s", err)
	}
	o := parseObject(body)
	o.require("type")
	notices := g.notices(o)
	if o.err != nil {
		return nil, errs.Invalid("%s", o.err)
	}
	return notices, nil
}

func (g *Gateway) notices(o *object) []payment.Notice {
	n := payment.Notice{Type: payment.NoticeType(o.text("type")), Gateway: g.name}
	switch n.Type {
	case payment.PaymentSucceeded:
		o.require("pay_no", "amount", "currency")
	case payment.PaymentHeld:
		if !o.has("attempt_no") {
			return nil // A hold is captured through its attempt, so this is none that orderd asked for.
		}
		o.require("pay_no", "amount", "currency")
		n.HoldExpiresAt = o.time("expires_at")
	case payment.PaymentFailed:
		if !o.has("attempt_no") {
			return nil // There is no attempt to end.
		}
	case payment.RefundDone, payment.RefundRefused:
		o.require("pay_no", "refund_no")
		n.RefundNo = o.text("refund_no")
	case payment.DisputeOpened, payment.DisputeWon, payment.DisputeLost:
		o.require("pay_no")
		n.DisputeNo = o.text("dispute_no")
	default:
		return nil
	}
	n.PayNo = o.text("pay_no")
	n.AttemptNo = o.text("attempt_no")
	n.OrderNo = o.text("order_no")
	n.Reason = wire.Clip(o.optionalText("reason"), wire.MessageBytesMax)
	n.OccurredAt = o.occurredAt()
	if n.Type != payment.PaymentFailed {
		n.Amount = o.amount()
		n.Currency = o.currency()
	}
	return []payment.Notice{n}
}

// Acknowledge implements gateway.Gateway.
func (*Gateway) Acknowledge(w http.ResponseWriter, _ int, refusal error) bool {
	if refusal != nil {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusOK)
	_, _ = io.WriteString(w, `{"received":true}`)
	return true
}
