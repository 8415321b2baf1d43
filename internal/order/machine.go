package order

// The state layer stops a step from being taken twice, or out of turn: a shipped order cannot ship
// again, and a cancelled one cannot be paid. It needs no key, because the status remembers for ever.
//
// It cannot cover a step that may rightly happen twice, such as a partial refund, which needs a key.
// And it judges only the status that was loaded, so the version layer stands behind it.

import (
	"slices"

	"github.com/looplab/fsm"

	"orderd/internal/event"
	"orderd/internal/payment"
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

	// shippedUnpaid is a state of the machine alone. Callers see SHIPPED, with no paid_at.
	shippedUnpaid Status = "SHIPPED_UNPAID"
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
	ActionVoid      Action = "void"
	ActionReopen    Action = "reopen"
)

// moves is the only place that knows which steps are legal.
var moves = fsm.Events{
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
	edge(Confirmed, ActionShip, shippedUnpaid),
	edge(shippedUnpaid, ActionPay, Shipped),
	edge(shippedUnpaid, ActionCancel, Cancelled),

	// A payment is voided. An order that was to be paid first, and has shipped nothing, starts again.
	edge(Paid, ActionReopen, Init),
	edge(Paid, ActionVoid, Confirmed),
	edge(Shipped, ActionVoid, shippedUnpaid),
	edge(Completed, ActionVoid, shippedUnpaid),
}

// machine adds the repeats. A step that has been taken, and still stands, leads back to the same state.
var machine = payment.NewMachine(slices.Concat(
	moves,
	repeats(ActionPay, Paid, Shipped, Completed, Refunded),
	repeats(ActionShip, Shipped, shippedUnpaid, Completed),
	repeats(ActionComplete, Completed),
	repeats(ActionCancel, Cancelled),
	repeats(ActionRefund, Refunded),
))

func edge(from Status, action Action, to Status) fsm.EventDesc {
	return fsm.EventDesc{Src: []string{string(from)}, Name: string(action), Dst: string(to)}
}

func repeats(action Action, states ...Status) (loops fsm.Events) {
	for _, state := range states {
		loops = append(loops, edge(state, action, state))
	}
	return loops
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

func (o Order) judge(action Action) (Status, payment.Verdict) {
	state := o.Status
	if state == Shipped && !o.IsPaid() {
		state = shippedUnpaid
	}
	next, verdict := machine.Step(string(state), string(action))
	if Status(next) == shippedUnpaid {
		return Shipped, verdict
	}
	return Status(next), verdict
}

// Next returns where an action leads, or errs.InvalidTransition.
func (o Order) Next(action Action) (Status, error) {
	next, verdict := o.judge(action)
	if verdict != payment.Legal {
		return o.Status, Refuse("cannot %s an order that is %s", action, o.describe())
	}
	return next, nil
}

// Can reports whether the machine allows an action.
func (o Order) Can(action Action) bool {
	_, verdict := o.judge(action)
	return verdict == payment.Legal
}

// Passed reports whether an action has been taken, so that asking for it again is a repeat.
func (o Order) Passed(action Action) bool {
	_, verdict := o.judge(action)
	return verdict == payment.Repeat
}

// describe says what SHIPPED alone does not.
func (o Order) describe() string {
	switch {
	case o.Status != Shipped:
		return string(o.Status)
	case o.IsPaid():
		return "SHIPPED and paid"
	default:
		return "SHIPPED and not paid; record its payment first"
	}
}

// Refuse is the error of a step that is out of turn.
func Refuse(format string, args ...any) error {
	return errs.New(errs.InvalidTransition, format, args...).By(errs.LayerState)
}
