package wechat

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/rsakey"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

const descriptionBytesMax = 127

// products are the names of the methods in WeChat Pay's paths.
var products = map[payment.Method]string{
	payment.MethodQR:    "native",
	payment.MethodWAP:   "h5",
	payment.MethodApp:   "app",
	payment.MethodJSAPI: "jsapi",
}

// attemptRefusals are the answers after which asking again will not help. ORDER_PAID is not among
// them, because that attempt must stay open until a query finds its payment.
var attemptRefusals = []string{
	"PARAM_ERROR", "INVALID_REQUEST", "NO_AUTH", "NOAUTH", "SIGN_ERROR", "RULE_LIMIT", "TRADE_ERROR", "ACCOUNT_ERROR",
	"APPID_MCHID_NOT_MATCH", "MCH_NOT_EXISTS", "OPENID_MISMATCH", "OUT_TRADE_NO_USED", "ORDER_CLOSED",
}

type prepayRequest struct {
	AppID       string `json:"appid"`
	MerchantID  string `json:"mchid"`
	Description string `json:"description"`
	OutTradeNo  string `json:"out_trade_no"`
	TimeExpire  string `json:"time_expire"`
	NotifyURL   string `json:"notify_url"`
	Amount      amount `json:"amount"`
	Payer       struct {
		OpenID string `json:"openid"`
	} `json:"payer,omitzero"`
	Scene struct {
		ClientIP string `json:"payer_client_ip"`
		H5       struct {
			Type string `json:"type"`
		} `json:"h5_info"`
	} `json:"scene_info,omitzero"`
}

// prepayAnswer has one of its fields set, depending on the product.
type prepayAnswer struct {
	CodeURL  string `json:"code_url"`
	H5URL    string `json:"h5_url"`
	PrepayID string `json:"prepay_id"`
}

// amount is in fen. Total is what was asked for; coupons reduce only what the payer is charged.
type amount struct {
	Total    int64  `json:"total"`
	Refund   int64  `json:"refund,omitempty"`
	Currency string `json:"currency"`
}

// Accepts implements gateway.Gateway.
func (g *Gateway) Accepts(a gateway.AttemptRequest) error {
	_, err := g.prepayRequest(a)
	return err
}

func (g *Gateway) prepayRequest(a gateway.AttemptRequest) (prepayRequest, error) {
	r := prepayRequest{
		AppID:       g.appIDs[0],
		MerchantID:  g.merchantID,
		Description: wire.Subject(a, descriptionBytesMax),
		OutTradeNo:  a.AttemptNo,
		TimeExpire:  wire.PayBy(a).Format(time.RFC3339),
		NotifyURL:   a.CallbackURL,
		Amount:      amount{Total: a.Amount, Currency: currency},
	}
	if a.Currency != currency {
		return r, errs.Invalid("currency: WeChat Pay takes %s only, and the order is in %s", currency, a.Currency)
	}
	switch a.Method {
	case payment.MethodQR: // It needs nothing more.
	case payment.MethodApp:
		r.AppID = cmp.Or(g.mobileAppID, r.AppID)
	case payment.MethodWAP:
		if address, err := netip.ParseAddr(a.ClientIP); err != nil || address.IsLoopback() {
			return r, errs.Invalid("client_ip: WeChat Pay needs the customer's own IP address for the wap method, and takes no loopback address")
		}
		r.Scene.ClientIP = a.ClientIP
		r.Scene.H5.Type = "Wap"
	case payment.MethodJSAPI:
		// An openid belongs to one app, so "appid:openid" chooses another than the default.
		r.Payer.OpenID = a.PayerID
		if appID, openID, ok := strings.Cut(a.PayerID, ":"); ok {
			r.AppID = appID
			r.Payer.OpenID = openID
		}
		if r.Payer.OpenID == "" {
			return r, errs.Invalid("payer_id: WeChat Pay needs the customer's openid for the jsapi method")
		}
		if !slices.Contains(g.appIDs, r.AppID) {
			return r, errs.Invalid("payer_id: its app id is not one of the shop's")
		}
	default:
		return r, errs.Invalid("method: WeChat Pay has no %q", a.Method)
	}
	return r, nil
}

// Create implements gateway.Gateway.
func (g *Gateway) Create(ctx context.Context, a gateway.AttemptRequest) (payment.Checkout, error) {
	r, err := g.prepayRequest(a)
	if err != nil {
		return payment.Checkout{}, &payment.Rejection{Reason: err.Error()}
	}
	if time.Now().After(a.ExpiresAt) {
		return payment.Checkout{}, wire.ErrExpired
	}
	answer, err := post[prepayAnswer](ctx, g, "/v3/pay/transactions/"+products[a.Method], r)
	switch {
	case answered(err, attemptRefusals...):
		return payment.Checkout{}, &payment.Rejection{Reason: err.Error()}
	case err != nil:
		return payment.Checkout{}, err
	case a.Method == payment.MethodQR && answer.CodeURL != "":
		return payment.Checkout{QRCode: answer.CodeURL}, nil
	case a.Method == payment.MethodWAP && answer.H5URL != "":
		return payment.Checkout{PayURL: answer.H5URL + "&redirect_url=" + url.QueryEscape(wire.ASCII(a.ReturnURL))}, nil
	case a.Method == payment.MethodApp && answer.PrepayID != "":
		return g.appCheckout(r.AppID, answer.PrepayID)
	case a.Method == payment.MethodJSAPI && answer.PrepayID != "":
		return g.jsapiCheckout(r.AppID, answer.PrepayID)
	default:
		return payment.Checkout{}, errors.New("wechat: the answer holds nothing to pay with")
	}
}

// appCheckout returns the fields of the mobile SDK's PayReq.
func (g *Gateway) appCheckout(appID, prepayID string) (payment.Checkout, error) {
	timestamp, nonce := stamp()
	signature, err := rsakey.Sign(g.privateKey, lines(appID, timestamp, nonce, prepayID))
	if err != nil {
		return payment.Checkout{}, err
	}
	return wire.PayParams(map[string]string{
		"appid":     appID,
		"partnerid": g.merchantID,
		"prepayid":  prepayID,
		"package":   "Sign=WXPay",
		"timestamp": timestamp,
		"noncestr":  nonce,
		"sign":      signature,
	}), nil
}

// jsapiCheckout returns the argument of getBrandWCPayRequest, and of wx.requestPayment in a mini program.
func (g *Gateway) jsapiCheckout(appID, prepayID string) (payment.Checkout, error) {
	timestamp, nonce := stamp()
	pack := "prepay_id=" + prepayID
	signature, err := rsakey.Sign(g.privateKey, lines(appID, timestamp, nonce, pack))
	if err != nil {
		return payment.Checkout{}, err
	}
	return wire.PayParams(map[string]string{
		"appId":     appID,
		"timeStamp": timestamp,
		"nonceStr":  nonce,
		"package":   pack,
		"signType":  "RSA",
		"paySign":   signature,
	}), nil
}
