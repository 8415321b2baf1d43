// Package sandbox is a play-money provider inside orderd. It speaks the custom gateway's protocol
// over HTTP like any other, and keeps books of its own, so trying it exercises the real paths.
package sandbox

import (
	"encoding/base64"
	"log/slog"
	"net/http"
	"strings"

	"orderd/internal/gateway"
	"orderd/internal/gateway/custom"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/signature"
)

// Name is the sandbox's name as a gateway.
const Name = "sandbox"

const (
	protocolPath = "/sandbox/gateway"
	payPath      = "/sandbox/pay/"
	bodyBytesMax = 64 << 10
)

// Provider is the sandbox.
type Provider struct {
	db          *db.DB
	publicURL   string
	callbackURL string
	keys        signature.Keys
	gateway     *custom.Gateway
	client      *http.Client
	log         *slog.Logger
}

// New makes no call. Customers reach the pay page at publicURL; orderd and the sandbox reach each
// other at selfURL, this instance's own address.
func New(d *db.DB, publicURL, selfURL string, client *http.Client, log *slog.Logger) (p *Provider, err error) {
	selfURL = strings.TrimRight(selfURL, "/")
	p = &Provider{
		db:          d,
		publicURL:   strings.TrimRight(publicURL, "/"),
		callbackURL: selfURL + "/api/callbacks/" + Name,
		client:      client,
		log:         log,
	}
	secret := "whsec_" + base64.StdEncoding.EncodeToString(ident.Hash(Name, d.Secret))
	if p.keys, err = signature.Parse(secret); err != nil {
		return nil, err
	}
	config := custom.Config{Secret: []string{secret}, URL: selfURL + protocolPath}
	if p.gateway, err = custom.Named(Name, config, client); err != nil {
		return nil, err
	}
	return p, nil
}

// Gateway is orderd's side of the protocol.
func (p *Provider) Gateway() gateway.Gateway { return p.gateway }

// Handler serves every path under /sandbox/.
func (p *Provider) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("PUT "+protocolPath+"/attempts/{no}", p.signed(p.putAttempt))
	mux.Handle("GET "+protocolPath+"/attempts/{no}", p.signed(p.getAttempt))
	mux.Handle("POST "+protocolPath+"/attempts/{no}/close", p.signed(p.closeAttempt))
	mux.Handle("POST "+protocolPath+"/attempts/{no}/capture", p.signed(p.captureAttempt))
	mux.Handle("PUT "+protocolPath+"/refunds/{no}", p.signed(p.putRefund))
	mux.Handle("GET "+protocolPath+"/refunds/{no}", p.signed(p.getRefund))
	mux.Handle("GET "+protocolPath+"/statements/{date}", p.signed(p.getStatement))
	mux.HandleFunc("GET "+payPath+"{no}", p.showPage)
	mux.HandleFunc("POST "+payPath+"{no}", p.submitPage)
	return http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(mux), bodyBytesMax)
}
