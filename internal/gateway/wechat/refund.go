package wechat

import (
	"context"
	"errors"
	"net/url"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
)

const (
	refundsPath    = "/v3/refund/domestic/refunds"
	reasonBytesMax = 80
	refundClosed   = "WeChat Pay closed the refund"
	notFound       = "RESOURCE_NOT_EXISTS"
)

// refundRefusals are the answers that rule a refund out. Any other leaves its outcome unknown.
var refundRefusals = []string{"NOT_ENOUGH", "USER_ACCOUNT_ABNORMAL", "INVALID_REQUEST", "PARAM_ERROR", "NO_AUTH", notFound}

type refundRequest struct {
	TransactionID string `json:"transaction_id"`
	OutRefundNo   string `json:"out_refund_no"`
	Reason        string `json:"reason,omitempty"`
	NotifyURL     string `json:"notify_url,omitempty"`
	Amount        amount `json:"amount"`
}

type refund struct {
	RefundID      string `json:"refund_id"`
	OutRefundNo   string `json:"out_refund_no"`
	TransactionID string `json:"transaction_id"`
	Status        string `json:"status"`
	CreateTime    string `json:"create_time"`
	Amount        amount `json:"amount"`
}

// Refund implements gateway.Gateway. A resend looks first, since only a query tells how a refund
// ended. So does a refusal, which may be due to a duplicate of this request having got through.
func (g *Gateway) Refund(ctx context.Context, r gateway.RefundRequest) (payment.RefundReport, error) {
	if !r.LastSentAt.IsZero() {
		report, err := g.QueryRefund(ctx, r)
		if !errors.Is(err, gateway.ErrNoSuchRefund) {
			return report, err
		}
	}
	sent, sendErr := post[refund](ctx, g, refundsPath, refundRequest{
		TransactionID: r.PayNo,
		OutRefundNo:   r.RefundNo,
		Reason:        wire.Clip(r.Reason, reasonBytesMax),
		NotifyURL:     r.CallbackURL,
		Amount:        amount{Total: r.PaymentAmount, Refund: r.Amount, Currency: r.Currency},
	})
	if sendErr == nil {
		return sent.report(r)
	}
	if !answered(sendErr, refundRefusals...) {
		return payment.RefundReport{}, sendErr
	}
	report, err := g.QueryRefund(ctx, r)
	if errors.Is(err, gateway.ErrNoSuchRefund) {
		return payment.RefundReport{Status: payment.RefundFailed, Reason: sendErr.Error()}, nil
	}
	return report, err
}

// QueryRefund implements gateway.Gateway. WeChat Pay finds a refund by the merchant's number alone,
// and makes one up for a refund that was made in its console.
func (g *Gateway) QueryRefund(ctx context.Context, r gateway.RefundRequest) (payment.RefundReport, error) {
	if r.RefundNo == "" {
		return payment.RefundReport{}, errors.New("wechat: a refund cannot be looked up without its out_refund_no")
	}
	found, err := get[refund](ctx, g, refundsPath+"/"+url.PathEscape(r.RefundNo))
	if answered(err, notFound) {
		return payment.RefundReport{}, gateway.ErrNoSuchRefund
	}
	if err != nil {
		return payment.RefundReport{}, err
	}
	return found.report(r)
}

// report dates a refund by its acceptance, as statements do.
func (f refund) report(r gateway.RefundRequest) (payment.RefundReport, error) {
	if f.OutRefundNo != r.RefundNo {
		return payment.RefundReport{}, errors.New("wechat: the answer is about another refund")
	}
	if f.TransactionID != "" && f.TransactionID != r.PayNo {
		reason := "WeChat Pay has a refund of another payment under this number"
		return payment.RefundReport{Status: payment.RefundPending, Stuck: true, Reason: reason}, nil
	}
	if isAmount(f.Amount.Refund) && f.Amount.Refund != r.Amount {
		return wire.OtherAmount(f.Amount.Refund, currency), nil
	}
	report := payment.RefundReport{Status: payment.RefundPending, GatewayRefundNo: f.RefundID, OccurredAt: parseTime(f.CreateTime)}
	switch f.Status {
	case "SUCCESS":
		report.Status = payment.RefundSucceeded
	case "CLOSED":
		report.Status = payment.RefundFailed
		report.Reason = refundClosed
	case "ABNORMAL":
		report.Stuck = true
		report.Reason = "the customer's account cannot take the refund; handle it in WeChat Pay's merchant console"
	}
	return report, nil
}
