package wechat

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"orderd/internal/gateway"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// probePrefix begins the wrong signatures that WeChat Pay sends now and then, to see them refused.
const probePrefix = "WECHATPAY/SIGNTEST/"

// ReadCallback implements gateway.Gateway. REFUND.ABNORMAL ends nothing, so it is left to Refund
// to report.
func (g *Gateway) ReadCallback(ctx context.Context, header http.Header, body []byte) ([]payment.Notice, error) {
	if strings.HasPrefix(header.Get("Wechatpay-Signature"), probePrefix) {
		return nil, errs.New(errs.SignatureInvalid, "the signature is a probe's").Because(gateway.ErrProbe)
	}
	if err := g.verify(ctx, header, body); err != nil {
		return nil, errs.New(errs.SignatureInvalid, "the callback is not provably WeChat Pay's").Because(err)
	}
	var envelope struct {
		EventType string `json:"event_type"`
		Resource  sealed `json:"resource"`
	}
	if err := json.Unmarshal(body, &envelope); err != nil {
		return nil, errs.Invalid("the body is not a WeChat Pay notification").Because(err)
	}
	var read func([]byte) ([]payment.Notice, error)
	switch envelope.EventType {
	case "TRANSACTION.SUCCESS":
		read = g.paymentNotices
	case "REFUND.SUCCESS", "REFUND.CLOSED":
		read = g.refundNotices
	default:
		return nil, nil
	}
	resource, err := g.unseal(envelope.Resource)
	if err != nil {
		return nil, errs.Invalid("resource: %s", err)
	}
	notices, err := read(resource)
	if err != nil {
		return nil, errs.Invalid("resource does not fit %s", envelope.EventType).Because(err)
	}
	return notices, nil
}

func (g *Gateway) paymentNotices(resource []byte) ([]payment.Notice, error) {
	var t transaction
	if err := json.Unmarshal(resource, &t); err != nil {
		return nil, err
	}
	if !g.owns(t) {
		return nil, nil
	}
	report, err := t.report()
	if err != nil {
		return nil, err
	}
	if report.State != gateway.RemotePaid {
		return nil, nil
	}
	return []payment.Notice{{
		Type:       payment.PaymentSucceeded,
		Gateway:    name,
		PayNo:      report.PayNo,
		AttemptNo:  t.OutTradeNo,
		Amount:     report.Amount,
		Currency:   report.Currency,
		OccurredAt: report.PaidAt,
	}}, nil
}

// refundNotices checks only the merchant, because a refund's notice names neither an app nor a currency.
func (g *Gateway) refundNotices(resource []byte) ([]payment.Notice, error) {
	var r struct {
		transaction
		RefundID    string `json:"refund_id"`
		OutRefundNo string `json:"out_refund_no"`
		Status      string `json:"refund_status"`
	}
	if err := json.Unmarshal(resource, &r); err != nil {
		return nil, err
	}
	if r.MerchantID != g.merchantID {
		return nil, nil
	}
	numbered := r.RefundID != "" || r.OutRefundNo != ""
	if r.TransactionID == "" || !numbered || !isAmount(r.Amount.Refund) {
		return nil, errors.New("the refund lacks its numbers or amount")
	}
	n := payment.Notice{
		Gateway:         name,
		PayNo:           r.TransactionID,
		AttemptNo:       r.OutTradeNo,
		RefundNo:        r.OutRefundNo,
		GatewayRefundNo: r.RefundID,
		Amount:          r.Amount.Refund,
		OccurredAt:      parseTime(r.SuccessTime),
	}
	switch r.Status {
	case "SUCCESS":
		n.Type = payment.RefundDone
	case "CLOSED":
		n.Type = payment.RefundRefused
		n.Reason = refundClosed
	default:
		return nil, nil
	}
	return []payment.Notice{n}, nil
}

// Acknowledge implements gateway.Gateway.
func (*Gateway) Acknowledge(w http.ResponseWriter, status int, refusal error) bool {
	if refusal == nil {
		w.WriteHeader(http.StatusNoContent)
		return true
	}
	message := http.StatusText(status)
	if e, ok := errors.AsType[*errs.Error](refusal); ok {
		message = e.Detail
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"code": "FAIL", "message": message})
	return true
}
