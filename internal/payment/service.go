// Package payment moves money: attempts to pay, the payments that arrive, and their refunds.
// No gateway is ever called inside a transaction. The intent commits first, the gateway is called
// under orderd's own number, and a job finishes whatever a crash leaves half done.
//
// Start reading at callback.go.
package payment

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"orderd/internal/cases"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
)

// callTimeout bounds one call to a gateway.
const callTimeout = 10 * time.Second

// The kinds of case that this package opens. Unapplied money has its disposition as its kind.
const (
	CaseRefundFailed    cases.Kind = "refund_failed"
	CaseRefundStuck     cases.Kind = "refund_stuck"
	CaseRefundOverlap   cases.Kind = "refund_overlap"
	CaseDispute         cases.Kind = "dispute"
	CaseDisputeReversed cases.Kind = "dispute_reversed"
	CaseContradiction   cases.Kind = "contradiction"
	CaseUnknownPayment  cases.Kind = "unknown_payment"

	CaseAuthorizationExpiring cases.Kind = "authorization_expiring"
	CaseCaptureFailed         cases.Kind = "capture_failed"
)

// Service takes and returns money through the shop's gateways.
type Service struct {
	DB       *db.DB
	Orders   order.Service
	Gateways map[string]Gateway
	// AutoRefund has duplicate and late payments given back unasked.
	AutoRefund bool
	// RetryBase is how soon an open attempt is first polled.
	RetryBase time.Duration
	// WaitingMax is how many requests may wait on gateways, each of which has an equal share. 0 is no limit.
	WaitingMax int
	// ExpiryGrace is how long a hold whose time is up waits for its gateway to say that it was not captured.
	ExpiryGrace time.Duration

	waiting waiting
	opening singleflight.Group
	// earlySweptTo is the id of the kept notice after which the next sweep goes on.
	earlySweptTo atomic.Int64
}

// Callable names the gateways that orderd can call, in order.
func (s *Service) Callable() []string {
	names := slices.Sorted(maps.Keys(s.Gateways))
	return slices.DeleteFunc(names, func(name string) bool { return !s.canCall(name) })
}

func (s *Service) canCall(name string) bool {
	gateway, configured := s.Gateways[name]
	return configured && !gateway.Traits().CallbacksOnly
}

func (s *Service) callbackURL(gateway string) string {
	return s.Orders.PublicURL + "/api/callbacks/" + gateway
}

// Queues is the background work of this package. Each gateway is a lane.
func (s *Service) Queues() []job.Queue {
	return []job.Queue{
		{Name: attemptQueue, Lanes: s.Callable(), Work: s.watchAttempt},
		{Name: holdQueue, Lanes: s.Callable(), Work: s.watchAttempt},
		{Name: refundQueue, Lanes: s.Callable(), Work: s.sendRefund},
	}
}

func gatewayActor(name string) string { return "gateway:" + name }

func gatewayError(name string, cause error) error {
	return errs.New(errs.GatewayError, "the %s gateway gave no usable answer; try again", name).Because(cause)
}
