// Package shop holds every write that a caller, a gateway or a worker can ask for. A command checks its
// request, and hands do one decision. It returns the answer that its repeats get too.
//
// Start reading at do.go.
package shop

import (
	"sync/atomic"

	"orderd/internal/auth"
	"orderd/internal/gateway"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/settlement"
	"orderd/internal/stock"
	"orderd/internal/store"
	"orderd/internal/token"
	"orderd/internal/webhook"
)

// Shop joins orders, stock and money behind the layers.
type Shop struct {
	DB          *db.DB
	Store       *store.Store
	Tokens      *token.Store
	Keys        *idempotent.Store
	Auth        *auth.Service
	Gate        *stock.Gate
	Webhooks    *webhook.Sender
	Settlements *settlement.Service

	Gateways map[string]gateway.Gateway
	Policy   order.Policy
	// PublicURL starts checkout links, and the addresses that gateways call back.
	PublicURL string
	// WaitingMax is how many requests may wait on gateways, each of which has an equal share. 0 is no limit.
	WaitingMax int

	waiting map[string]*atomic.Int64 // This counts those requests, by gateway.
}

// New finishes a shop whose parts are set: it makes its store, and tells the rules of its gateways.
func New(s Shop) *Shop {
	s.Store = store.New(s.DB)
	s.waiting = map[string]*atomic.Int64{}
	s.Policy.Gateways = map[string]payment.Traits{}
	for _, g := range s.Gateways {
		s.AddGateway(g)
	}
	return &s
}
