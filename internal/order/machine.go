package order

// The state layer stops a step from being taken twice, or out of turn: a shipped order cannot ship
// again, and a cancelled one cannot be paid. It needs no key, because the status remembers for ever.
//
// It cannot cover a step that may rightly happen twice, such as a partial refund, which needs a key.
// And it judges only the status that was read, so the version layer stands behind it.

import (
	"context"
	"errors"

	"github.com/looplab/fsm"

	"orderd/internal/event"
	"orderd/internal/platform/errs"
)

// Status is an order's state.
type Status string

const (
	Init      Status = "INIT"
	Paid      Status = "PAID"
	Shipped   Status = "SHIPPED"
	Completed Status = "COMPLETED"
	Cancelled Status = "CANCELLED"
	Refunded  Status = "REFUNDED"

	// Only an order whose payment terms ask for them reaches these two.
	Authorized Status = "AUTHORIZED"
	Confirmed  Status = "CONFIRMED"
)

// Action is an edge of the state machine.
type Action string

const (
	ActionPay       Action = "pay"
	ActionCancel    Action = "cancel"
	ActionShip      Action = "ship"
	ActionComplete  Action = "complete"
	ActionRefund    Action = "refund"
	ActionAuthorize Action = "authorize"
	ActionConfirm   Action = "confirm"
)

// edges is the only place that knows which moves are legal.
var edges = fsm.Events{
	edge(Init, ActionPay, Paid),
	edge(Init, ActionCancel, Cancelled),
	edge(Paid, ActionShip, Shipped),
	edge(Paid, ActionRefund, Refunded),
	edge(Shipped, ActionComplete, Completed),

	// The money is held, and captured later.
	edge(Init, ActionAuthorize, Authorized),
	edge(Authorized, ActionPay, Paid),
	edge(Authorized, ActionCancel, Cancelled),

	// The order is paid on delivery, so it may ship first.
	edge(Init, ActionConfirm, Confirmed),
	edge(Confirmed, ActionPay, Paid),
	edge(Confirmed, ActionCancel, Cancelled),
	edge(Confirmed, ActionShip, Shipped),
	edge(Shipped, ActionPay, Shipped),
	edge(Shipped, ActionCancel, Cancelled),
}

func edge(from Status, action Action, to Status) fsm.EventDesc {
	return fsm.EventDesc{Src: []string{string(from)}, Name: string(action), Dst: string(to)}
}

// Events names the event that each action adds.
var Events = map[Action]event.Type{
	ActionPay:       event.OrderPaid,
	ActionCancel:    event.OrderCancelled,
	ActionShip:      event.OrderShipped,
	ActionComplete:  event.OrderCompleted,
	ActionRefund:    event.OrderRefunded,
	ActionAuthorize: event.OrderAuthorized,
	ActionConfirm:   event.OrderConfirmed,
}

// Next returns where an action leads, or errs.InvalidTransition. The machine is built for each call,
// because a shared one has one current state and jams on a cancelled context.
func (o Order) Next(action Action) (Status, error) {
	machine := fsm.NewFSM(string(o.Status), edges, nil)
	err := machine.Event(context.Background(), string(action))
	_, staysPut := errors.AsType[fsm.NoTransitionError](err)
	if err != nil && !staysPut {
		return o.Status, refuse("cannot %s an order that is %s", action, o.Status)
	}

	// SHIPPED does not say whether the order is paid, so its money decides which edges are open.
	if o.IsPaid() && (action == ActionPay || action == ActionCancel) {
		return o.Status, refuse("cannot %s an order that is %s and paid", action, o.Status)
	}
	if !o.IsPaid() && action == ActionComplete {
		return o.Status, refuse("cannot complete an order that is not paid; record its payment first")
	}
	return Status(machine.Current()), nil
}

func refuse(format string, args ...any) error {
	return errs.New(errs.InvalidTransition, format, args...).By(errs.LayerState)
}

// Can reports whether the machine allows an action.
func (o Order) Can(action Action) bool {
	_, err := o.Next(action)
	return err == nil
}

// Passed reports whether an action has been taken, and still stands. The machine refuses a repeat
// just as it does an illegal move, so this is what tells them apart.
func (o Order) Passed(action Action) bool {
	switch action {
	case ActionAuthorize:
		return o.AuthorizationExpiresAt != nil && o.Status != Cancelled
	case ActionConfirm:
		return o.PaymentTerms == OnDelivery && o.Status != Init && o.Status != Cancelled
	case ActionPay:
		return o.IsPaid()
	case ActionShip:
		return o.Status == Shipped || o.Status == Completed
	case ActionComplete:
		return o.Status == Completed
	case ActionCancel:
		return o.Status == Cancelled
	case ActionRefund:
		return o.Status == Refunded
	default:
		return false
	}
}

// Diagram draws the machine in Mermaid.
func Diagram() (string, error) {
	return fsm.VisualizeForMermaidWithGraphType(fsm.NewFSM(string(Init), edges, nil), fsm.StateDiagram)
}
