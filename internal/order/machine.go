package order

import (
	"context"
	"slices"

	"github.com/looplab/fsm"

	"orderd/api"
	"orderd/internal/errs"
)

// Status is an order's state.
type Status = api.OrderStatus

const (
	Init      = api.OrderStatusINIT
	Paid      = api.OrderStatusPAID
	Shipped   = api.OrderStatusSHIPPED
	Completed = api.OrderStatusCOMPLETED
	Cancelled = api.OrderStatusCANCELLED
	Refunded  = api.OrderStatusREFUNDED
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
	{Name: string(ActionPay), Src: []string{string(Init)}, Dst: string(Paid)},
	{Name: string(ActionCancel), Src: []string{string(Init)}, Dst: string(Cancelled)},
	{Name: string(ActionShip), Src: []string{string(Paid)}, Dst: string(Shipped)},
	{Name: string(ActionRefund), Src: []string{string(Paid)}, Dst: string(Refunded)},
	{Name: string(ActionComplete), Src: []string{string(Shipped)}, Dst: string(Completed)},
}

// Events names the event that each action adds.
var Events = map[Action]api.EventType{
	ActionPay:      api.EventTypeOrderPaid,
	ActionCancel:   api.EventTypeOrderCancelled,
	ActionShip:     api.EventTypeOrderShipped,
	ActionComplete: api.EventTypeOrderCompleted,
	ActionRefund:   api.EventTypeOrderRefunded,
}

// Next returns where an action leads, or errs.InvalidTransition. The machine is built per call,
// because a shared one has one current state and jams on a cancelled context.
func Next(from Status, action Action) (Status, error) {
	machine := fsm.NewFSM(string(from), edges, nil)
	if err := machine.Event(context.Background(), string(action)); err != nil {
		return from, errs.New(errs.InvalidTransition, "cannot %s an order that is %s", action, from).By(errs.LayerState)
	}
	return Status(machine.Current()), nil
}

// Made reports whether an order can only have reached its status by way of the action. The
// machine refuses a repeat just as it does an illegal move, so this is asked first.
func Made(status Status, action Action) bool {
	return slices.ContainsFunc(edges, func(edge fsm.EventDesc) bool {
		return edge.Dst == string(status) && (edge.Name == string(action) || Made(Status(edge.Src[0]), action))
	})
}

// Diagram draws the machine in Mermaid.
func Diagram() (string, error) {
	return fsm.VisualizeForMermaidWithGraphType(fsm.NewFSM(string(Init), edges, nil), fsm.StateDiagram)
}
