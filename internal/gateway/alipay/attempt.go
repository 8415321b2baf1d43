package alipay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

const (
	amountMax    = 100_000_000_00
	textBytesMax = 256

	tradeNotFound = "ACQ.TRADE_NOT_EXIST"
)

// Alipay takes none of these in a subject, where they could pass for fields of a signed text.
var separators = strings.NewReplacer("/", " ", "=", " ", "&", " ")

// Accepts implements gateway.Gateway.
func (*Gateway) Accepts(a gateway.AttemptRequest) error {
	if a.Currency != currency {
		return errs.Invalid("currency: Alipay takes %s only, and the order is in %s", currency, a.Currency)
	}
	if a.Amount > amountMax {
		return errs.Invalid("amount: Alipay takes at most %s", money.Display(amountMax, currency))
	}
	return nil
}

// Create calls Alipay only for a QR code. For the other methods it signs a request that the
// customer's browser or app delivers, and until then Alipay has not heard of the attempt.
func (g *Gateway) Create(ctx context.Context, a gateway.AttemptRequest) (payment.Checkout, error) {
	if time.Now().After(a.ExpiresAt) {
		return payment.Checkout{}, wire.ErrExpired
	}
	a.Subject = separators.Replace(a.Subject)
	a.ReturnURL = wire.ASCII(a.ReturnURL)
	r := request{
		notifyURL: a.CallbackURL,
		content: content{
			OutTradeNo:  a.AttemptNo,
			TotalAmount: money.Format(a.Amount, currency),
			Subject:     wire.Subject(a, textBytesMax),
			TimeExpire:  wire.PayBy(a).Format(time.DateTime),
		},
	}
	switch a.Method {
	case payment.MethodQR:
		r.method = "alipay.trade.precreate"
		r.content.ProductCode = g.qrProduct
		return g.precreate(ctx, r)
	case payment.MethodPage:
		r.method = "alipay.trade.page.pay"
		r.content.ProductCode = "FAST_INSTANT_TRADE_PAY"
		r.returnURL = a.ReturnURL
	case payment.MethodWAP:
		r.method = "alipay.trade.wap.pay"
		r.content.ProductCode = "QUICK_WAP_WAY"
		r.content.QuitURL = a.ReturnURL
		r.returnURL = a.ReturnURL
	case payment.MethodApp:
		r.method = "alipay.trade.app.pay"
		r.content.ProductCode = "QUICK_MSECURITY_PAY"
	default:
		return payment.Checkout{}, &payment.Rejection{Reason: fmt.Sprintf("Alipay has no method %q", a.Method)}
	}
	params, err := g.signed(r)
	if err != nil {
		return payment.Checkout{}, err
	}
	if a.Method == payment.MethodApp {
		return wire.PayParams(map[string]string{"order_string": params.Encode()}), nil
	}
	return payment.Checkout{PayURL: g.endpoint + "?" + params.Encode()}, nil
}

type precreateAnswer struct {
	OutTradeNo string `json:"out_trade_no"`
	QRCode     string `json:"qr_code"`
}

func (g *Gateway) precreate(ctx context.Context, r request) (payment.Checkout, error) {
	answer, err := call[precreateAnswer](ctx, g, r)
	switch {
	case rejectsAttempt(err):
		return payment.Checkout{}, &payment.Rejection{Reason: err.Error()}
	case err != nil:
		return payment.Checkout{}, err
	case answer.QRCode == "" || answer.OutTradeNo != r.content.OutTradeNo:
		return payment.Checkout{}, fmt.Errorf("%s: the answer has no QR code for this attempt", r.method)
	}
	return payment.Checkout{QRCode: answer.QRCode}, nil
}

// rejectsAttempt reports whether asking again would not help. A trade that is paid already is no
// rejection, because its attempt must stay open until a query finds the payment.
func rejectsAttempt(err error) bool {
	e, ok := errors.AsType[*apiError](err)
	if !ok {
		return false
	}
	switch e.Code {
	case "20001", "40001", "40002", "40003", "40006": // The request is bad, or the app lacks a permission.
		return true
	case "40004": // The sub-code says what failed.
		return !strings.HasSuffix(e.SubCode, "SYSTEM_ERROR") && e.SubCode != "ACQ.TRADE_HAS_SUCCESS"
	default:
		return false
	}
}

type tradeAnswer struct {
	OutTradeNo  string      `json:"out_trade_no"`
	TradeNo     string      `json:"trade_no"`
	Status      string      `json:"trade_status"`
	TotalAmount json.Number `json:"total_amount"`
	PaidAt      string      `json:"send_pay_date"`
}

// Query implements gateway.Gateway. A trade that was paid and wholly refunded counts as closed:
// it must not pay an order, and the statement shows both movements.
func (g *Gateway) Query(ctx context.Context, a gateway.AttemptRequest) (gateway.AttemptReport, error) {
	trade, err := call[tradeAnswer](ctx, g, request{method: "alipay.trade.query", content: content{OutTradeNo: a.AttemptNo}})
	switch {
	case answered(err, tradeNotFound):
		return gateway.AttemptReport{State: gateway.RemoteUnknown}, nil
	case err != nil:
		return gateway.AttemptReport{}, err
	case trade.OutTradeNo != a.AttemptNo:
		return gateway.AttemptReport{}, errors.New("alipay.trade.query: the answer is about another trade")
	case trade.Status == "TRADE_CLOSED":
		amount, _ := parseYuan(trade.TotalAmount.String()) // Without an amount it confirms no statement row.
		return gateway.AttemptReport{State: gateway.RemoteClosed, PayNo: trade.TradeNo, Amount: amount, Currency: currency}, nil
	case !isPaid(trade.Status):
		return gateway.AttemptReport{State: gateway.RemotePending}, nil
	}
	amount, err := parseYuan(trade.TotalAmount.String())
	if err != nil {
		return gateway.AttemptReport{}, errors.New("alipay.trade.query: the paid trade lacks its amount")
	}
	if trade.TradeNo == "" {
		return gateway.AttemptReport{}, errors.New("alipay.trade.query: the paid trade lacks its number")
	}
	return gateway.AttemptReport{
		State:    gateway.RemotePaid,
		PayNo:    trade.TradeNo,
		Amount:   amount,
		Currency: currency,
		PaidAt:   parseTime(trade.PaidAt),
	}, nil
}

func isPaid(status string) bool { return status == "TRADE_SUCCESS" || status == "TRADE_FINISHED" }

// Close implements gateway.Gateway.
func (g *Gateway) Close(ctx context.Context, a gateway.AttemptRequest) (gateway.AttemptReport, error) {
	_, err := call[struct{}](ctx, g, request{method: "alipay.trade.close", content: content{OutTradeNo: a.AttemptNo}})
	if err != nil {
		return gateway.AttemptReport{}, err
	}
	return gateway.AttemptReport{State: gateway.RemoteClosed}, nil
}
