package alipaytest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/rsakey"
	"orderd/internal/money"
	"orderd/internal/payment"
)

type object = gatewaytest.Object

// call is a request: its common parameters and the texts of its biz_content.
type call struct {
	form    url.Values
	content object
}

func (c call) text(field string) string { text, _ := c.content[field].(string); return text }

func (c call) fen(field string) int64 { fen, _ := money.Parse(c.text(field), "CNY"); return fen }

type method struct {
	op      gatewaytest.Op
	handle  func(*Server, call) object
	refusal string
}

var methods = map[string]method{
	"alipay.trade.precreate":                         {gatewaytest.OpCreate, (*Server).create, "ACQ.ACCESS_FORBIDDEN"},
	"alipay.trade.page.pay":                          {gatewaytest.OpCreate, (*Server).create, "ACQ.ACCESS_FORBIDDEN"},
	"alipay.trade.wap.pay":                           {gatewaytest.OpCreate, (*Server).create, "ACQ.ACCESS_FORBIDDEN"},
	"alipay.trade.app.pay":                           {gatewaytest.OpCreate, (*Server).create, "ACQ.ACCESS_FORBIDDEN"},
	"alipay.trade.query":                             {gatewaytest.OpQuery, (*Server).query, "ACQ.SYSTEM_ERROR"},
	"alipay.trade.close":                             {gatewaytest.OpClose, (*Server).close, "ACQ.SYSTEM_ERROR"},
	"alipay.trade.refund":                            {gatewaytest.OpRefund, (*Server).refund, "ACQ.SELLER_BALANCE_NOT_ENOUGH"},
	"alipay.trade.fastpay.refund.query":              {gatewaytest.OpRefundQuery, (*Server).queryRefund, "ACQ.SYSTEM_ERROR"},
	"alipay.data.dataservice.bill.downloadurl.query": {gatewaytest.OpStatement, (*Server).billAddress, "isp.bill_not_exist"},
}

// faceToFace is the product of a QR code whose request names none.
const faceToFace = "FACE_TO_FACE_PAYMENT"

var productCodes = map[string]string{
	"alipay.trade.page.pay": "FAST_INSTANT_TRADE_PAY", "alipay.trade.wap.pay": "QUICK_WAP_WAY", "alipay.trade.app.pay": "QUICK_MSECURITY_PAY",
}

func success(fields object) object {
	fields["code"], fields["msg"] = "10000", "Success"
	return fields
}

// CallLimited is the sub-code of too many calls, which Alipay does not answer with a 429.
const CallLimited = "isv.app-call-limited"

func failed(subCode string) object {
	if subCode == CallLimited {
		return object{"code": "40005", "msg": "Call Limited", "sub_code": subCode}
	}
	return object{"code": "40004", "msg": "Business Failed", "sub_code": subCode, "sub_msg": "业务处理失败"}
}

// serveAPI also takes the GET of a pay_url or an order string, which opens its trade.
func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	c, subCode := readCall(r)
	if subCode != "" {
		_, _ = w.Write(gatewaytest.JSON(object{"error_response": object{"code": "40002", "msg": "Invalid Arguments", "sub_code": subCode}}))
		return
	}
	name := c.form.Get("method")
	m := methods[name]
	s.Serve(m.op, w, r, func(w http.ResponseWriter, refuse bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		answer := failed(cmp.Or(s.refusals[m.op], m.refusal))
		if !refuse {
			answer = m.handle(s, c)
		}
		// Alipay escapes slashes, so a client that encodes the object again fails to verify it.
		signed := strings.ReplaceAll(string(gatewaytest.JSON(answer)), "/", `\/`)
		signature := gatewaytest.GatewayKey().Signature(signed)
		_, _ = fmt.Fprintf(w, `{"%s_response":%s,"sign":%q}`, strings.ReplaceAll(name, ".", "_"), signed, signature)
	})
}

// readCall checks what all methods have in common. It returns a sub-code if the request is invalid.
func readCall(r *http.Request) (c call, subCode string) {
	if err := r.ParseForm(); err != nil {
		return c, "isv.invalid-parameter"
	}
	c.form = r.Form
	if err := json.Unmarshal([]byte(c.form.Get("biz_content")), &c.content); err != nil {
		return c, "isv.invalid-parameter"
	}
	_, known := methods[c.form.Get("method")]
	sent, _ := time.ParseInLocation(time.DateTime, c.form.Get("timestamp"), zone)
	signed := rsakey.Verify(joined(c.form, "sign"), c.form.Get("sign"), &gatewaytest.MerchantKey().PublicKey)
	switch {
	case !known:
		return c, "isv.invalid-parameter"
	case c.form.Get("app_id") != AppID:
		return c, "isv.invalid-app-id"
	case time.Since(sent).Abs() > 3*time.Hour:
		return c, "isv.invalid-timestamp"
	case c.form.Get("sign_type") != "RSA2" || !signed:
		return c, "isv.invalid-signature"
	default:
		return c, ""
	}
}

func (s *Server) create(c call) object {
	no := c.text("out_trade_no")
	subject := c.text("subject")
	expires, _ := time.ParseInLocation(time.DateTime, c.text("time_expire"), zone)
	if c.fen("total_amount") <= 0 || subject == "" || strings.ContainsAny(subject, "/=&") || time.Until(expires) < time.Minute {
		return failed("ACQ.INVALID_PARAMETER")
	}
	signedUpFor := cmp.Or(productCodes[c.form.Get("method")], s.qrProduct)
	if cmp.Or(c.text("product_code"), faceToFace) != signedUpFor {
		return failed("ACQ.ACCESS_FORBIDDEN")
	}
	err := s.BookAttempt(gatewaytest.Attempt{
		AttemptNo:   no,
		Amount:      c.fen("total_amount"),
		Currency:    "CNY",
		CallbackURL: c.form.Get("notify_url"),
		Terms:       c.form.Get("biz_content"),
	})
	switch {
	case errors.Is(err, gatewaytest.ErrPaid):
		return failed("ACQ.TRADE_HAS_SUCCESS")
	case errors.Is(err, gatewaytest.ErrClosed):
		return failed("ACQ.TRADE_HAS_CLOSE")
	case err != nil:
		return failed("ACQ.CONTEXT_INCONSISTENT")
	}
	return success(object{"out_trade_no": no, "qr_code": s.URL + "/qr/" + no})
}

func (s *Server) query(c call) object {
	books := s.Books()
	a, ok := books.Attempt(c.text("out_trade_no"))
	if !ok {
		return failed("ACQ.TRADE_NOT_EXIST")
	}
	trade := object{"out_trade_no": a.AttemptNo, "total_amount": yuan(a.Amount), "trade_status": "WAIT_BUYER_PAY"}
	if p, paid := books.Payment(a.AttemptNo); paid {
		trade["trade_status"] = paidStatus(books, p)
		trade["trade_no"] = p.PayNo
		trade["send_pay_date"] = clock(p.At)
	} else if a.State == gateway.RemoteClosed {
		trade["trade_status"] = "TRADE_CLOSED"
	}
	return success(trade)
}

func (s *Server) close(c call) object {
	switch err := s.BookClose(c.text("out_trade_no")); {
	case errors.Is(err, gatewaytest.ErrUnknown):
		return failed("ACQ.TRADE_NOT_EXIST")
	case err != nil:
		return failed("ACQ.TRADE_STATUS_ERROR")
	}
	return success(object{"out_trade_no": c.text("out_trade_no")})
}

func (s *Server) refund(c call) object {
	r, fresh, err := s.BookRefund(c.text("out_request_no"), cmp.Or(c.text("trade_no"), c.text("out_trade_no")), c.fen("refund_amount"))
	switch {
	case errors.Is(err, gatewaytest.ErrUnknown):
		return failed("ACQ.TRADE_NOT_EXIST")
	case errors.Is(err, gatewaytest.ErrConflict):
		return failed("ACQ.DISCORDANT_REPEAT_REQUEST")
	case err != nil:
		return failed("ACQ.REASON_TRADE_REFUND_FEE_ERR")
	case r.Status == payment.RefundFailed:
		return failed("ACQ.TRADE_NOT_ALLOW_REFUND")
	}
	answer := object{"trade_no": r.PayNo, "fund_change": "N", "refund_fee": yuan(s.Books().Refunded(r.PayNo))}
	if fresh && r.Status == payment.RefundSucceeded {
		answer["fund_change"] = "Y"
		answer["gmt_refund_pay"] = clock(r.At)
	}
	return success(answer)
}

func (s *Server) queryRefund(c call) object {
	r, ok := s.Books().Refund(c.text("out_request_no"))
	if !ok || s.queryLags || r.PayNo != c.text("trade_no") || r.Status != payment.RefundSucceeded {
		return success(object{})
	}
	return success(object{
		"trade_no": r.PayNo, "out_request_no": r.RefundNo, "refund_status": "REFUND_SUCCESS",
		"refund_amount": yuan(r.Amount), "gmt_refund_pay": clock(r.At),
	})
}
