package alipay

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"orderd/internal/errs"
	"orderd/internal/gateway/rsakey"
	"orderd/internal/payment"
)

// ReadCallback implements payment.Gateway. A notice may be in GBK, and is never converted: its
// signature covers the bytes as sent, and every field read here is ASCII.
func (g *Gateway) ReadCallback(_ context.Context, _ http.Header, body []byte) ([]payment.Notice, error) {
	fields, err := url.ParseQuery(string(body))
	if err != nil || !g.isSigned(fields) {
		return nil, errs.New(errs.SignatureInvalid, "the body is not a form that Alipay signed with RSA2")
	}
	if fields.Get("app_id") != g.appID || (g.sellerID != "" && fields.Get("seller_id") != g.sellerID) {
		return nil, nil
	}
	n := payment.Notice{Gateway: name, PayNo: fields.Get("trade_no"), AttemptNo: fields.Get("out_trade_no"), Currency: currency}
	status, amountField := fields.Get("trade_status"), "total_amount"
	refunded := fields.Get("gmt_refund") != "" || strings.Trim(fields.Get("refund_fee"), "0.") != ""
	switch {
	case n.AttemptNo == "":
		return nil, nil
	case refunded && status == "TRADE_FINISHED" && fields.Get("out_biz_no") == "":
		return nil, nil // the time for refunds is over; those that it adds up are not new
	case refunded:
		// The status is that of a payment, or of a closed trade once nothing is left. A refund
		// that was given no number of its own goes by the trade's.
		n.Type, n.RefundNo, n.RunningTotal = payment.RefundDone, cmp.Or(fields.Get("out_biz_no"), n.AttemptNo), true
		n.OccurredAt, amountField = parseTime(fields.Get("gmt_refund")), "refund_fee"
	case isPaid(status):
		n.Type, n.OccurredAt = payment.PaymentSucceeded, parseTime(fields.Get("gmt_payment"))
	case status == "TRADE_CLOSED":
		return []payment.Notice{{
			Type: payment.PaymentFailed, Gateway: name, AttemptNo: n.AttemptNo,
			Reason: "the trade was closed", OccurredAt: parseTime(fields.Get("gmt_close")),
		}}, nil
	default:
		return nil, nil
	}
	if n.PayNo == "" {
		return nil, errs.Invalid("trade_no is missing")
	}
	if n.Amount, err = parseYuan(fields.Get(amountField)); err != nil {
		return nil, errs.Invalid("%s %s", amountField, err)
	}
	return []payment.Notice{n}, nil
}

func (g *Gateway) isSigned(fields url.Values) bool {
	for _, values := range fields {
		if len(values) > 1 { // the signature could vouch for only one of them
			return false
		}
	}
	if fields.Get("sign_type") != "RSA2" {
		return false
	}
	// Alipay's own SDK accepts a signature with or without sign_type under it, and SDKs differ on
	// whether empty fields are signed. Neither changes what a notice says.
	withType := maps.Clone(fields)
	withType.Del("sign")
	usual := maps.Clone(withType)
	usual.Del("sign_type")
	withoutEmpty := maps.Clone(usual)
	maps.DeleteFunc(withoutEmpty, isEmpty)
	return slices.ContainsFunc([]url.Values{usual, withoutEmpty, withType}, func(covered url.Values) bool {
		return rsakey.Verify(signedText(covered), fields.Get("sign"), g.alipayKeys...)
	})
}

// Acknowledge implements payment.Gateway. Alipay sends again until it reads exactly "success".
func (*Gateway) Acknowledge(w http.ResponseWriter, status int, refusal error) bool {
	word := "fail"
	if refusal == nil {
		status, word = http.StatusOK, "success"
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, word)
	return true
}
