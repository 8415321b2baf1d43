package shop

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/job"
)

const (
	// claimWaitMax lets another instance's call to a gateway come to its end.
	claimWaitMax = payment.CallTimeout + 2*time.Second
	claimPoll    = 25 * time.Millisecond
	// answerTimeout bounds the commit of a gateway's answer.
	answerTimeout = 5 * time.Second
)

// AddGateway is for the wiring, before the shop is shared.
func (s *Shop) AddGateway(g gateway.Gateway) {
	s.Gateways[g.Traits().Name] = g
	s.Policy.Gateways[g.Traits().Name] = g.Traits()
	s.waiting[g.Traits().Name] = &atomic.Int64{}
}

// Queues is the work that changes leave behind. Each gateway is a lane.
func (s *Shop) Queues() []job.Queue {
	return []job.Queue{
		{Name: order.AttemptQueue, Lanes: s.Callable(), Work: s.watchAttempt},
		{Name: order.RefundQueue, Lanes: s.Callable(), Work: s.sendRefund},
		{Name: order.RecountQueue, Lanes: []string{order.RecountQueue}, Work: s.recount},
	}
}

// Callable names the gateways that orderd can call, in order.
func (s *Shop) Callable() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Gateways)), func(name string) bool { return !s.Policy.CanCall(name) })
}

// Holders names the gateways that can hold money, in order.
func (s *Shop) Holders() []string {
	return slices.DeleteFunc(s.Callable(), func(name string) bool {
		_, canHold := s.Gateways[name].(gateway.Holder)
		return !canHold
	})
}

func (s *Shop) callbackURL(gateway string) string { return s.PublicURL + "/api/callbacks/" + gateway }

// afterCall gives the commit of a gateway's answer time of its own, since the call may have used up the caller's.
func afterCall(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), answerTimeout)
}

func gatewayError(name string, cause error) error {
	return errs.New(errs.GatewayError, "the %s gateway gave no usable answer; try again", name).Because(cause)
}

// waitOn lets a request wait on a gateway until it calls leave, or refuses it at once. Without this
// bound, a gateway that hangs would fill the instance, and shut out callbacks and the other gateways.
// Workers do not ask: their lanes bound them.
func (s *Shop) waitOn(gateway string) (leave func(), err error) {
	if s.WaitingMax == 0 || !s.Policy.CanCall(gateway) {
		return func() {}, nil
	}
	share := max(1, s.WaitingMax/len(s.Callable()))
	waiting := s.waiting[gateway]
	if waiting.Add(1) > int64(share) {
		waiting.Add(-1)
		return nil, errs.New(errs.Unavailable, "too many requests are waiting for the %s gateway; send this one again", gateway)
	}
	return func() { waiting.Add(-1) }, nil
}

// An attempt's number ends in two characters that stand for its database. On a gateway account that
// several shops share, they tell an attempt that a restore has lost from another shop's. Gateways still
// hold older numbers, which lack them.
var attemptNoShape = regexp.MustCompile(`^att_[0-9A-Z]{26}([0-9A-Z]{2})?$`)

func (s *Shop) newAttemptNo() string { return ident.New("att_") + s.databaseMark() }

func (s *Shop) databaseMark() string { return ident.Derive("", "attempts", s.DB.ID)[:2] }

// MayHaveIssued reports whether an attempt that is not on record could still be this shop's.
func (s *Shop) MayHaveIssued(attemptNo string) bool {
	parts := attemptNoShape.FindStringSubmatch(attemptNo)
	return parts != nil && (parts[1] == "" || parts[1] == s.databaseMark())
}
