// Package shop holds every write that a caller can ask for, once, whether it comes from the API, the
// console or the checkout page. Each takes a Request, and returns the answer that its repeats get too.
//
// Start reading at create.go.
package shop

import (
	"net/http"
	"strconv"
	"time"

	"orderd/internal/auth"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
	"orderd/internal/settlement"
	"orderd/internal/stock"
	"orderd/internal/token"
	"orderd/internal/webhook"
)

// Shop joins orders, stock and money behind the layers.
type Shop struct {
	DB          *db.DB
	Tokens      *token.Store
	Keys        *idempotent.Store
	Auth        *auth.Service
	Orders      order.Service
	Payments    *payment.Service
	Gate        *stock.Gate
	Webhooks    *webhook.Sender
	Settlements *settlement.Service
	// ExpiryGrace is how long an expired order waits for its gateways to say that it is unpaid.
	ExpiryGrace time.Duration
	// EraseAfter is how long an order that has ended keeps its personal data. Zero means for ever.
	EraseAfter time.Duration
}

// Answer is the result of a write, as the API sends it.
type Answer = idempotent.Answer

// newAnswer renders a write's result once, so that the first caller and every repeat get the same bytes.
func newAnswer[View any](status int, view View, effect string) Answer {
	return Answer{Status: status, Body: render.JSON(view), Effect: effect}
}

func (s *Shop) orderAnswer(status int, o order.Order) Answer {
	return Answer{
		Status: status,
		ETag:   ETag(o.Version),
		Body:   s.Orders.JSON(o),
		Stored: referenceTo(o.JSONAt()),
		Effect: "order:" + o.OrderNo,
	}
}

// repeatAnswer is for a request that found its work done, and names the layer that saw that.
func (s *Shop) repeatAnswer(o order.Order, layer errs.Layer) Answer {
	return asRepeat(s.orderAnswer(http.StatusOK, o), layer)
}

func asRepeat(answer Answer, layer errs.Layer) Answer {
	answer.Replayed = true
	answer.Layer = layer
	return answer
}

// ETag is a version as HTTP spells it.
func ETag(version int64) string { return `"` + strconv.FormatInt(version, 10) + `"` }
