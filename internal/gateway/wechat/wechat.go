// Package wechat takes payments through WeChat Pay's API v3 as a direct merchant. A payment's
// number is WeChat's transaction_id.
package wechat

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/rsakey"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
)

const (
	name     = "wechat"
	currency = "CNY"

	apiKeyBytes = 32
)

// Config holds the ORDERD_WECHAT_… settings.
type Config struct {
	MerchantID  string   `help:"Id of the WeChat Pay merchant (mchid)."`
	AppID       []string `help:"Ids of the official accounts and mini programs bound to the WeChat Pay merchant, comma-separated. The first is the default."`
	MobileAppID string   `help:"Id of the mobile app for WeChat Pay's app method, if it is not the default app id."`
	PrivateKey  string   `secret:"" help:"The WeChat Pay merchant's private key (apiclient_key.pem)."`
	Certificate string   `secret:"" help:"The WeChat Pay merchant's certificate (apiclient_cert.pem), unless its serial number is given."`
	Serial      string   `help:"Serial number of the WeChat Pay merchant's certificate."`
	APIKey      []string `secret:"" help:"WeChat Pay APIv3 keys of 32 characters, comma-separated."`
	PublicKey   []string `secret:"" help:"WeChat Pay's public keys (pub_key.pem), comma-separated. Without one, platform certificates are downloaded."`
	PublicKeyID []string `help:"Ids of WeChat Pay's public keys (PUB_KEY_ID_…), in the same order."`
	Methods     []string `help:"The WeChat Pay methods that the merchant has signed up for, comma-separated, if not all of qr, wap, app and jsapi. The first is the default."`
	BaseURL     string   `help:"Address of WeChat Pay's API, if not https://api.mch.weixin.qq.com."`
	Pace        int      `default:"50" help:"Most background calls a second to WeChat Pay, across all instances; 0 is no limit."`
}

// Enabled reports whether any credential is set.
func (c Config) Enabled() bool {
	return c.MerchantID+c.MobileAppID+c.PrivateKey+c.Certificate+c.Serial != "" ||
		len(wire.Entries(slices.Concat(c.AppID, c.APIKey, c.PublicKey, c.PublicKeyID))) > 0
}

// Gateway is one WeChat Pay merchant.
type Gateway struct {
	client      *http.Client
	pacer       *wire.Pacer
	baseURL     string
	merchantID  string
	appIDs      []string // The first is the default.
	mobileAppID string
	privateKey  *rsa.PrivateKey
	serial      string
	apiKeys     []cipher.AEAD
	publicKeyID string // WeChat is asked to sign its answers with this key, if there is one.
	keys        keyring
	methods     []payment.Method
}

var _ gateway.Gateway = (*Gateway)(nil)

// New checks the settings. It makes no call: platform certificates are fetched on first need.
func New(c Config, client *http.Client) (*Gateway, error) {
	appIDs := wire.Entries(append(slices.Clone(c.AppID), c.MobileAppID))
	apiKeys := wire.Entries(c.APIKey)
	publicKeys := wire.Entries(c.PublicKey)
	publicKeyIDs := wire.Entries(c.PublicKeyID)
	if err := wire.Require("WeChat Pay", map[string]bool{
		"ORDERD_WECHAT_MERCHANT_ID":                         c.MerchantID != "",
		"ORDERD_WECHAT_APP_ID":                              len(appIDs) > 0,
		"ORDERD_WECHAT_PRIVATE_KEY":                         c.PrivateKey != "",
		"ORDERD_WECHAT_CERTIFICATE or ORDERD_WECHAT_SERIAL": c.Certificate+c.Serial != "",
		"ORDERD_WECHAT_API_KEY":                             len(apiKeys) > 0,
		"ORDERD_WECHAT_PUBLIC_KEY for each id":              len(publicKeys) >= len(publicKeyIDs),
		"ORDERD_WECHAT_PUBLIC_KEY_ID for each key":          len(publicKeyIDs) >= len(publicKeys),
	}); err != nil {
		return nil, err
	}
	baseURL, err := wire.BaseURL("ORDERD_WECHAT_BASE_URL", c.BaseURL, "https://api.mch.weixin.qq.com")
	if err != nil {
		return nil, err
	}
	pacer, err := wire.NewPacer("ORDERD_WECHAT_PACE", c.Pace)
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		client:      pacer.Watch(client),
		pacer:       pacer,
		baseURL:     baseURL,
		merchantID:  strings.TrimSpace(c.MerchantID),
		appIDs:      appIDs,
		mobileAppID: strings.TrimSpace(c.MobileAppID),
	}
	g.methods, err = wire.Methods("ORDERD_WECHAT_METHODS", c.Methods,
		payment.MethodQR, payment.MethodWAP, payment.MethodApp, payment.MethodJSAPI)
	if err != nil {
		return nil, err
	}
	if g.privateKey, err = rsakey.Private(c.PrivateKey); err != nil {
		return nil, fmt.Errorf("ORDERD_WECHAT_PRIVATE_KEY %w", err)
	}
	if g.serial, err = merchantSerial(c, g.privateKey); err != nil {
		return nil, fmt.Errorf("ORDERD_WECHAT_CERTIFICATE %w", err)
	}
	for _, key := range apiKeys {
		aead, err := newAEAD(key)
		if err != nil {
			return nil, fmt.Errorf("ORDERD_WECHAT_API_KEY %w", err)
		}
		g.apiKeys = append(g.apiKeys, aead)
	}
	g.keys.download = g.downloadCertificates
	g.keys.configured = map[string]*rsa.PublicKey{}
	for i, id := range publicKeyIDs {
		key, err := rsakey.Public(publicKeys[i])
		if err != nil {
			return nil, fmt.Errorf("ORDERD_WECHAT_PUBLIC_KEY %w", err)
		}
		g.keys.configured[normalSerial(id)] = key
	}
	if len(publicKeyIDs) > 0 {
		g.publicKeyID = publicKeyIDs[0]
	}
	return g, nil
}

func merchantSerial(c Config, privateKey *rsa.PrivateKey) (string, error) {
	if c.Certificate == "" {
		return strings.TrimSpace(c.Serial), nil
	}
	certificate, key, err := rsakey.Certificate(c.Certificate)
	if err != nil {
		return "", err
	}
	if !key.Equal(privateKey.Public()) {
		return "", errors.New("does not belong to ORDERD_WECHAT_PRIVATE_KEY")
	}
	return fmt.Sprintf("%X", certificate.SerialNumber.Bytes()), nil
}

func newAEAD(key string) (cipher.AEAD, error) {
	if len(key) != apiKeyBytes {
		return nil, fmt.Errorf("must have %d characters, not %d", apiKeyBytes, len(key))
	}
	block, err := aes.NewCipher([]byte(key))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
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
		// WeChat Pay keeps a wap link valid for five minutes, and the customer needs one to pay.
		LinkLife: map[payment.Method]time.Duration{payment.MethodWAP: 4 * time.Minute},
		// It advises a minute before a refund is queried, and between two refunds of one order. Each has
		// the 10 s added that a call may take to arrive.
		RefundLag: 70 * time.Second,
		RefundGap: 70 * time.Second,
	}
}
