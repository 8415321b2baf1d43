// Package alipay takes payments through Alipay's open platform (gateway.do, RSA2), with keys or
// with certificates. A payment's number is Alipay's trade_no.
package alipay

import (
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"orderd/internal/gateway"
	"orderd/internal/gateway/rsakey"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
)

const (
	name     = "alipay"
	currency = "CNY"
)

// Config holds the ORDERD_ALIPAY_… settings.
type Config struct {
	AppID           string   `help:"Id of the Alipay app (APPID)."`
	SellerID        string   `help:"Id of the Alipay merchant (PID, 2088…). If set, notices for other sellers are ignored."`
	PrivateKey      string   `secret:"" help:"The Alipay app's private key, as PEM or base64."`
	PublicKey       []string `secret:"" help:"Alipay's own public keys or certificates (not the app's), comma-separated."`
	AppCertificate  string   `secret:"" help:"In certificate mode, the Alipay app's certificate (appCertPublicKey_….crt)."`
	RootCertificate string   `secret:"" help:"In certificate mode, Alipay's root certificates (alipayRootCert.crt)."`
	Methods         []string `help:"The Alipay methods that the merchant has signed up for, comma-separated, if not all of page, wap, qr and app. The first is the default."`
	QRProduct       string   `help:"Code of the Alipay product behind the qr method, if not FACE_TO_FACE_PAYMENT: QR_CODE_OFFLINE or OFFLINE_PAYMENT."`
	BaseURL         string   `help:"Address of Alipay's API, if not https://openapi.alipay.com."`
	Pace            int      `default:"50" help:"Most background calls a second to Alipay, across all instances; 0 is no limit."`
}

// Enabled reports whether any credential is set.
func (c Config) Enabled() bool {
	return c.AppID+c.SellerID+c.PrivateKey+c.AppCertificate+c.RootCertificate != "" || len(wire.Entries(c.PublicKey)) > 0
}

// Gateway is one Alipay app.
type Gateway struct {
	client          *http.Client
	pacer           *wire.Pacer
	endpoint        string
	appID, sellerID string
	privateKey      *rsa.PrivateKey
	alipayKeys      []*rsa.PublicKey
	appSN, rootSN   string // It is set in certificate mode.
	methods         []payment.Method
	qrProduct       string // If empty, Alipay assumes FACE_TO_FACE_PAYMENT.
}

var qrProducts = []string{"FACE_TO_FACE_PAYMENT", "QR_CODE_OFFLINE", "OFFLINE_PAYMENT"}

var _ gateway.Gateway = (*Gateway)(nil)

// New checks the settings. It makes no call.
func New(c Config, client *http.Client) (*Gateway, error) {
	publicKeys := wire.Entries(c.PublicKey)
	certified := c.AppCertificate != "" || c.RootCertificate != ""
	if err := wire.Require("Alipay", map[string]bool{
		"ORDERD_ALIPAY_APP_ID":           c.AppID != "",
		"ORDERD_ALIPAY_PRIVATE_KEY":      c.PrivateKey != "",
		"ORDERD_ALIPAY_PUBLIC_KEY":       len(publicKeys) > 0,
		"ORDERD_ALIPAY_APP_CERTIFICATE":  !certified || c.AppCertificate != "",
		"ORDERD_ALIPAY_ROOT_CERTIFICATE": !certified || c.RootCertificate != "",
	}); err != nil {
		return nil, err
	}
	baseURL, err := wire.BaseURL("ORDERD_ALIPAY_BASE_URL", c.BaseURL, "https://openapi.alipay.com")
	if err != nil {
		return nil, err
	}
	pacer, err := wire.NewPacer("ORDERD_ALIPAY_PACE", c.Pace)
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		client: pacer.Watch(client),
		pacer:  pacer,
		// Alipay's console shows the address with this path, so the setting may have it already.
		endpoint:  strings.TrimSuffix(baseURL, "/gateway.do") + "/gateway.do",
		appID:     strings.TrimSpace(c.AppID),
		sellerID:  strings.TrimSpace(c.SellerID),
		qrProduct: strings.TrimSpace(c.QRProduct),
	}
	g.methods, err = wire.Methods("ORDERD_ALIPAY_METHODS", c.Methods,
		payment.MethodPage, payment.MethodWAP, payment.MethodQR, payment.MethodApp)
	if err != nil {
		return nil, err
	}
	if g.qrProduct != "" && !slices.Contains(qrProducts, g.qrProduct) {
		return nil, fmt.Errorf("ORDERD_ALIPAY_QR_PRODUCT must be one of %v", qrProducts)
	}
	if g.privateKey, err = rsakey.Private(c.PrivateKey); err != nil {
		return nil, fmt.Errorf("ORDERD_ALIPAY_PRIVATE_KEY %w", err)
	}
	for _, text := range publicKeys {
		key, err := rsakey.Public(text)
		if err != nil {
			return nil, fmt.Errorf("ORDERD_ALIPAY_PUBLIC_KEY %w", err)
		}
		if key.Equal(g.privateKey.Public()) {
			return nil, errors.New("ORDERD_ALIPAY_PUBLIC_KEY is the app's own public key, and must be Alipay's (支付宝公钥)")
		}
		g.alipayKeys = append(g.alipayKeys, key)
	}
	if certified {
		if g.appSN, err = appSN(c.AppCertificate, g.privateKey); err != nil {
			return nil, fmt.Errorf("ORDERD_ALIPAY_APP_CERTIFICATE %w", err)
		}
		if g.rootSN, err = rootSN(c.RootCertificate); err != nil {
			return nil, fmt.Errorf("ORDERD_ALIPAY_ROOT_CERTIFICATE %w", err)
		}
	}
	return g, nil
}

// Pacer implements wire.Paced.
func (g *Gateway) Pacer() *wire.Pacer { return g.pacer }

// Traits implements gateway.Gateway.
func (g *Gateway) Traits() payment.Traits {
	return payment.Traits{
		Name:            name,
		Methods:         g.methods,
		Shared:          true,
		Zone:            wire.China,
		StatementFormat: name,
		ConfirmRows:     true,
		RefundLag:       refundLag,
	}
}
