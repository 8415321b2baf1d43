package order

// The state layer stops a step from being taken twice, or out of turn: a shipped order cannot ship
// again, and a cancelled one cannot be paid. It needs no key, because the status remembers for ever.
//
// It cannot cover a step that may rightly happen twice, such as a partial refund, which needs a key.
// And it judges only the status that was read, so the version layer stands behind it.

import (
	"context"
	"slices"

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
)

// Action is an edge of the state machine.
type Action string

const (
	ActionPay      Action = "pay"
	ActionCancel   Action = "cancel"
	ActionShip     Action = "ship"
	ActionComplete Action = "complete"
	ActionRefund   Action = "refund"
)

// edges is the only place that knows which moves are legal.
var edges = fsm.Events{
	edge(Init, ActionPay, Paid),
	edge(Init, ActionCancel, Cancelled),
	edge(Paid, ActionShip, Shipped),
	edge(Paid, ActionRefund, Refunded),
	edge(Shipped, ActionComplete, Completed),
}

func edge(from Status, action Action, to Status) fsm.EventDesc {
	return fsm.EventDesc{Src: []string{string(from)}, Name: string(action), Dst: string(to)}
}

// Events names the event that each action adds.
var Events = map[Action]event.Type{
	ActionPay:      event.OrderPaid,
	ActionCancel:   event.OrderCancelled,
	ActionShip:     event.OrderShipped,
	ActionComplete: event.OrderCompleted,
	ActionRefund:   event.OrderRefunded,
}

// Next returns where an action leads, or errs.InvalidTransition. The machine is built for each call,
// because a shared one has one current state and jams on a cancelled context.
func Next(from Status, action Action) (Status, error) {
	machine := fsm.NewFSM(string(from), edges, nil)
	if err := machine.Event(context.Background(), string(action)); err != nil {
		return from, errs.New(errs.InvalidTransition, "cannot %s an order that is %s", action, from).By(errs.LayerState)
	}
	return Status(machine.Current()), nil
}

// Can reports whether the machine allows an action.
func Can(from Status, action Action) bool {
	_, err := Next(from, action)
	return err == nil
}

// Passed reports whether an order can only have reached its status by way of the action. The
// machine refuses a repeat just as it does an illegal move, so this is what tells them apart.
func Passed(status Status, action Action) bool {
	return slices.ContainsFunc(edges, func(e fsm.EventDesc) bool {
		if e.Dst != string(status) {
			return false
		}
		return e.Name == string(action) || Passed(Status(e.Src[0]), action)
	})
}

// Diagram draws the machine in Mermaid.
func Diagram() (string, error) {
	return fsm.VisualizeForMermaidWithGraphType(fsm.NewFSM(string(Init), edges, nil), fsm.StateDiagram)
}
