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

	"orderd/internal/gateway/rsakey"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

const notSigned = "the body is not a form that Alipay signed with RSA2"

// ReadCallback implements gateway.Gateway. A notice may be in GBK, and is never converted: its
// signature covers the bytes as sent, and every field read here is ASCII.
func (g *Gateway) ReadCallback(_ context.Context, _ http.Header, body []byte) ([]payment.Notice, error) {
	fields, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, errs.New(errs.SignatureInvalid, notSigned)
	}
	if !g.isSigned(fields) {
		return nil, errs.New(errs.SignatureInvalid, notSigned)
	}
	if !g.owns(fields) {
		return nil, nil
	}
	n := payment.Notice{Gateway: name, AttemptNo: fields.Get("out_trade_no")}
	status := fields.Get("trade_status")
	// Alipay has no status for a refund. Its notice has the payment's status, and these fields.
	refunded := fields.Get("gmt_refund") != "" || strings.Trim(fields.Get("refund_fee"), "0.") != ""
	switch {
	case n.AttemptNo == "":
		return nil, nil
	case refunded && status == "TRADE_FINISHED" && fields.Get("out_biz_no") == "":
		return nil, nil // The time for refunds is over, and this only adds up the earlier ones.
	case refunded:
		n.Type = payment.RefundDone
		n.RefundNo = cmp.Or(fields.Get("out_biz_no"), n.AttemptNo) // A refund without a number goes by the trade's.
		n.RunningTotal = true
		n.OccurredAt = parseTime(fields.Get("gmt_refund"))
		return withMoney(n, fields, "refund_fee")
	case isPaid(status):
		n.Type = payment.PaymentSucceeded
		n.OccurredAt = parseTime(fields.Get("gmt_payment"))
		return withMoney(n, fields, "total_amount")
	case status == "TRADE_CLOSED":
		n.Type = payment.PaymentFailed
		n.Reason = "the trade was closed"
		n.OccurredAt = parseTime(fields.Get("gmt_close"))
		return []payment.Notice{n}, nil
	default:
		return nil, nil
	}
}

// withMoney completes the notice of a payment or refund with the trade's number and the amount.
func withMoney(n payment.Notice, fields url.Values, amountField string) ([]payment.Notice, error) {
	n.PayNo = fields.Get("trade_no")
	if n.PayNo == "" {
		return nil, errs.Invalid("trade_no is missing")
	}
	amount, err := parseYuan(fields.Get(amountField))
	if err != nil {
		return nil, errs.Invalid("%s %s", amountField, err)
	}
	n.Amount = amount
	n.Currency = currency
	return []payment.Notice{n}, nil
}

// owns reports whether a notice is for this shop. Alipay's signature alone does not prove that.
func (g *Gateway) owns(fields url.Values) bool {
	if fields.Get("app_id") != g.appID {
		return false
	}
	return g.sellerID == "" || fields.Get("seller_id") == g.sellerID
}

func (g *Gateway) isSigned(fields url.Values) bool {
	for _, values := range fields {
		if len(values) > 1 {
			return false // The signature would cover only one of the values.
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

// Acknowledge implements gateway.Gateway. Alipay sends again until it reads exactly "success".
func (*Gateway) Acknowledge(w http.ResponseWriter, status int, refusal error) bool {
	word := "fail"
	if refusal == nil {
		status = http.StatusOK
		word = "success"
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, word)
	return true
}
