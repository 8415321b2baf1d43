package wechattest

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/rsakey"
)

type reply struct {
	status int
	body   object
}

func problem(status int, code string) reply {
	return reply{status, object{"code": code, "message": "请求未成功"}}
}

var (
	badParameter   = problem(http.StatusBadRequest, "PARAM_ERROR")
	badRequest     = problem(http.StatusBadRequest, "INVALID_REQUEST")
	systemError    = problem(http.StatusInternalServerError, "SYSTEM_ERROR")
	noSuchOrder    = problem(http.StatusNotFound, "ORDER_NOT_EXIST")
	noSuchResource = problem(http.StatusNotFound, "RESOURCE_NOT_EXISTS")
	orderPaid      = problem(http.StatusBadRequest, "ORDERPAID")
)

// fields are those of any request's body.
type fields struct {
	AppID         string    `json:"appid"`
	MerchantID    string    `json:"mchid"`
	Description   string    `json:"description"`
	OutTradeNo    string    `json:"out_trade_no"`
	NotifyURL     string    `json:"notify_url"`
	TimeExpire    time.Time `json:"time_expire"`
	TransactionID string    `json:"transaction_id"`
	OutRefundNo   string    `json:"out_refund_no"`
	Reason        string
	Amount        struct {
		Total, Refund int64
		Currency      string
	}
	Payer struct{ OpenID string }
	Scene struct {
		ClientIP string                `json:"payer_client_ip"`
		H5       struct{ Type string } `json:"h5_info"`
	} `json:"scene_info"`
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, op gatewaytest.Op, refusal reply, handle func(*http.Request, fields) reply) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, ok := authorized(r)
			if !ok {
				s.write(w, problem(http.StatusUnauthorized, "SIGN_ERROR"))
				return
			}
			f, ok := readFields(r, body)
			if !ok {
				s.write(w, badParameter)
				return
			}
			s.Serve(op, w, r, func(w http.ResponseWriter, refuse bool) {
				if refuse {
					s.write(w, refusal)
					return
				}
				s.write(w, handle(r, f))
			})
		})
	}
	route("POST /v3/pay/transactions/{product}", gatewaytest.OpCreate, problem(http.StatusForbidden, "NO_AUTH"), s.create)
	route("GET /v3/pay/transactions/out-trade-no/{no}", gatewaytest.OpQuery, systemError, s.query)
	route("POST /v3/pay/transactions/out-trade-no/{no}/close", gatewaytest.OpClose, systemError, s.close)
	route("POST /v3/refund/domestic/refunds", gatewaytest.OpRefund, problem(http.StatusForbidden, "NOT_ENOUGH"), s.refund)
	route("GET /v3/refund/domestic/refunds/{no}", gatewaytest.OpRefundQuery, systemError, s.queryRefund)
	route("GET /v3/bill/tradebill", gatewaytest.OpStatement, problem(http.StatusBadRequest, "STATEMENT_CREATING"), s.billAddress)
	route("GET /v3/certificates", OpCertificates, noSuchResource, s.listCertificates)
	mux.HandleFunc("GET /v3/billdownload/file", s.serveBill)
	return mux
}

func readFields(r *http.Request, body []byte) (f fields, ok bool) {
	if r.Header.Get("Accept") == "" { // WeChat Pay insists on this header.
		return f, false
	}
	if len(body) == 0 {
		return f, true
	}
	err := json.Unmarshal(body, &f)
	return f, err == nil
}

var authorizationField = regexp.MustCompile(`(\w+)="([^"]*)"`)

func authorized(r *http.Request) (body []byte, ok bool) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, false
	}
	header, ok := strings.CutPrefix(r.Header.Get("Authorization"), "WECHATPAY2-SHA256-RSA2048 ")
	auth := map[string]string{}
	for _, match := range authorizationField.FindAllStringSubmatch(header, -1) {
		auth[match[1]] = match[2]
	}
	seconds, _ := strconv.ParseInt(auth["timestamp"], 10, 64)
	message := fmt.Sprintf("%s\n%s\n%d\n%s\n%s\n", r.Method, r.RequestURI, seconds, auth["nonce_str"], body)
	return body, ok && auth["mchid"] == MerchantID && auth["serial_no"] == Serial &&
		time.Since(time.Unix(seconds, 0)).Abs() < 5*time.Minute &&
		rsakey.Verify(message, auth["signature"], &gatewaytest.MerchantKey().PublicKey)
}

func (s *Server) write(w http.ResponseWriter, answer reply) {
	var body []byte
	if answer.body != nil {
		body = gatewaytest.JSON(answer.body)
	}
	maps.Copy(w.Header(), s.Sign(body, time.Now()).Header)
	w.WriteHeader(answer.status)
	_, _ = w.Write(body)
}

var tradeNumber = regexp.MustCompile(`^[\w|*-]{6,32}$`)

func (s *Server) create(r *http.Request, f fields) reply {
	if f.MerchantID != MerchantID || (f.AppID != AppID && f.AppID != MiniProgramID) {
		return problem(http.StatusBadRequest, "APPID_MCHID_NOT_MATCH")
	}
	if !tradeNumber.MatchString(f.OutTradeNo) || f.Description == "" || len(f.Description) > 127 || f.Amount.Total <= 0 ||
		f.NotifyURL == "" || f.TimeExpire.Before(time.Now()) {
		return badParameter
	}
	var answer object
	switch product, prepayID := r.PathValue("product"), "wx"+rand.Text(); {
	case product == "native":
		answer = object{"code_url": "weixin://wxpay/bizpayurl?pr=" + prepayID}
	case product == "h5" && f.Scene.ClientIP != "" && f.Scene.ClientIP != "127.0.0.1" && f.Scene.H5.Type != "":
		answer = object{"h5_url": s.URL + "/checkmweb?prepay_id=" + prepayID}
	case product == "app", product == "jsapi" && f.Payer.OpenID != "":
		answer = object{"prepay_id": prepayID}
	default:
		return badParameter
	}
	err := s.BookAttempt(gatewaytest.Attempt{
		AttemptNo:   f.OutTradeNo,
		Amount:      f.Amount.Total,
		Currency:    f.Amount.Currency,
		CallbackURL: f.NotifyURL,
		Terms:       strings.Join([]string{f.AppID, r.PathValue("product"), f.Description, clock(f.TimeExpire)}, " "),
	})
	switch {
	case errors.Is(err, gatewaytest.ErrPaid):
		return orderPaid
	case errors.Is(err, gatewaytest.ErrClosed):
		return problem(http.StatusBadRequest, "ORDER_CLOSED")
	case err != nil:
		return badRequest
	}
	if code, isQR := answer["code_url"].(string); isQR {
		s.codes.Store(f.OutTradeNo, code)
	}
	return reply{http.StatusOK, answer}
}

func (s *Server) query(r *http.Request, _ fields) reply {
	a, ok := s.Books().Attempt(r.PathValue("no"))
	if !ok || r.FormValue("mchid") != MerchantID {
		return noSuchOrder
	}
	return reply{http.StatusOK, s.transactionObject(a)}
}

func (s *Server) transactionObject(a gatewaytest.Attempt) object {
	books := s.Books()
	appID, _, _ := strings.Cut(a.Terms, " ")
	t := object{"appid": appID, "mchid": MerchantID, "out_trade_no": a.AttemptNo, "trade_state": "NOTPAY"}
	if p, paid := books.Payment(a.AttemptNo); paid {
		t["trade_state"] = "SUCCESS"
		t["transaction_id"] = p.PayNo
		t["success_time"] = clock(p.At)
		t["amount"] = object{"total": p.Amount, "payer_total": p.Amount - p.Amount/10, "currency": p.Currency}
		if books.Refunded(p.PayNo) > 0 {
			t["trade_state"] = "REFUND"
		}
	} else if a.State == gateway.RemoteClosed {
		t["trade_state"] = "CLOSED"
	}
	return t
}

func (s *Server) close(r *http.Request, f fields) reply {
	if f.MerchantID != MerchantID {
		return badParameter
	}
	switch err := s.BookClose(r.PathValue("no")); {
	case errors.Is(err, gatewaytest.ErrUnknown):
		return noSuchOrder
	case errors.Is(err, gatewaytest.ErrPaid):
		return orderPaid
	}
	return reply{status: http.StatusNoContent}
}

func (s *Server) refund(_ *http.Request, f fields) reply {
	p, ok := s.Books().Payment(f.TransactionID)
	if !ok {
		return noSuchResource
	}
	if f.Amount.Total != p.Amount || f.Amount.Currency != p.Currency || f.OutRefundNo == "" || len(f.Reason) > 80 {
		return badParameter
	}
	if _, repeat := s.Books().Refund(f.OutRefundNo); !repeat && !s.takeRefundTurn(p.PayNo) {
		return problem(http.StatusTooManyRequests, "FREQUENCY_LIMITED")
	}
	refund, _, err := s.BookRefund(f.OutRefundNo, p.PayNo, f.Amount.Refund)
	if err != nil {
		return badRequest
	}
	return refundReply(refund)
}

func (s *Server) takeRefundTurn(payNo string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.now == nil {
		return true
	}
	if s.now().Sub(s.refundedAt[payNo]) < time.Minute {
		return false
	}
	s.refundedAt[payNo] = s.now()
	return true
}

func (s *Server) queryRefund(r *http.Request, _ fields) reply {
	refund, ok := s.Books().Refund(r.PathValue("no"))
	if !ok {
		return noSuchResource
	}
	return refundReply(refund)
}

func refundReply(r gatewaytest.Refund) reply {
	return reply{http.StatusOK, object{
		"refund_id": r.GatewayRefundNo, "out_refund_no": r.RefundNo, "transaction_id": r.PayNo, "status": refundStatuses[r.Status],
		"create_time": clock(r.At), "amount": object{"refund": r.Amount, "currency": r.Currency},
	}}
}

func (s *Server) listCertificates(*http.Request, fields) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.certificates) == 0 {
		return noSuchResource
	}
	return reply{http.StatusOK, object{"data": s.certificates}}
}
