package order

import (
	"reflect"
	"slices"
	"time"

	"orderd/internal/cases"
	"orderd/internal/credit"
	"orderd/internal/event"
	"orderd/internal/payment"
	"orderd/internal/platform/job"
	"orderd/internal/stock"
)

// Change is all that one decision does. It commits whole, or not at all, so a rule that refuses need
// undo nothing. A rule sets fields and appends rows, and the store writes what differs.
type Change struct {
	Order        // This is the order as it will be,
	Before Order // and this as it was loaded.

	Events   []Event
	Credit   []credit.Movement
	Notes    []Note
	Jobs     []job.Job // These are to run,
	JobsDone []job.Job // and these have nothing left to do.
	// NoticesEntered were kept until now, and are deleted.
	NoticesEntered []payment.EarlyNotice
	// Buyer is set if a new order takes the unit of a sale.
	Buyer *stock.Buyer
	// CapUnpaid is set if a new order must not be one unpaid order too many for its customer.
	CapUnpaid bool

	Actor  string
	Now    time.Time
	policy Policy
}

// Event is something that happened, with a copy of its one object as that was just afterwards.
type Event struct {
	Type  event.Type
	Actor string

	Order    *Order
	Payment  *payment.Payment
	Refund   *payment.Refund
	Dispute  *payment.Dispute
	Shipment *Shipment
	Case     *cases.Case
}

// Policy is the shop's settings, as far as the rules need them.
type Policy struct {
	// Gateways has those that are configured, by name.
	Gateways map[string]payment.Traits
	// AutoRefund has duplicate and late payments given back unasked.
	AutoRefund bool
	// OrderLife is how long an order waits for its payment, unless it says otherwise.
	OrderLife time.Duration
	// ExpiryGrace is how long an order or a hold whose time is up waits for its gateway to say that it is unpaid.
	ExpiryGrace time.Duration
	// FirstPoll is how soon a new attempt is asked about.
	FirstPoll time.Duration
}

// CanCall reports whether orderd can ask a gateway for attempts and refunds.
func (p Policy) CanCall(gateway string) bool {
	traits, configured := p.Gateways[gateway]
	return configured && !traits.CallbacksOnly
}

// The queues of the jobs that rules ask for. Each gateway is a lane.
const (
	AttemptQueue = "attempts"
	RefundQueue  = "refunds"
	RecountQueue = "recounts"
)

// Change starts a decision. The clock must have been read after the order was loaded.
func (o Order) Change(actor string, now time.Time, policy Policy) *Change {
	c := &Change{Order: o, Before: o, Actor: actor, Now: now, policy: policy}
	c.Progress = slices.Clone(o.Progress)
	c.Attempts = slices.Clone(o.Attempts)
	c.Payments = slices.Clone(o.Payments)
	c.Refunds = slices.Clone(o.Refunds)
	c.Disputes = slices.Clone(o.Disputes)
	c.Shipments = slices.Clone(o.Shipments)
	c.Cases = slices.Clone(o.Cases)
	return c
}

// DoesAnything is false of a decision that leaves everything as it is, such as that of a repeat.
func (c *Change) DoesAnything() bool {
	effects := len(c.Events) + len(c.Notes) + len(c.Jobs) + len(c.NoticesEntered)
	return effects > 0 || !reflect.DeepEqual(&c.Order, &c.Before)
}

// move takes a step of the state machine.
func (c *Change) move(action Action) error {
	next, err := c.Next(action)
	if err != nil {
		return err
	}
	c.Status = next
	if action == ActionShip {
		c.ShippedAt = &c.Now
	}
	c.nextVersion(Events[action])
	return nil
}

// nextVersion is how callers learn that the order has changed: each version has one event.
func (c *Change) nextVersion(what event.Type) {
	c.Version++
	c.UpdatedAt = c.Now
	c.AmountPaid = c.paid()
	c.AmountOutstanding = c.outstanding()
	version := c.Order
	version.Progress = slices.Clone(c.Progress)
	c.Events = append(c.Events, Event{Type: what, Actor: c.Actor, Order: &version})
}

// actAs credits the steps that follow to someone else, until its result is called.
func (c *Change) actAs(actor string) (restore func()) {
	before := c.Actor
	c.Actor = actor
	return func() { c.Actor = before }
}

// schedule has a worker look at an attempt or a refund after a delay.
func (c *Change) schedule(queue, gateway, subject string, delay time.Duration) {
	c.Jobs = append(c.Jobs, job.Job{Queue: queue, Lane: gateway, Subject: subject, DueAt: c.Now.Add(delay), CreatedAt: c.Now})
}

// moveCredit adds to the customer's store credit, or takes from it.
func (c *Change) moveCredit(m credit.Movement) {
	if m.Amount == 0 {
		return
	}
	m.CustomerID = c.CustomerID
	m.Currency = c.Currency
	m.OrderNo = c.OrderNo
	c.Credit = append(c.Credit, m)
}
