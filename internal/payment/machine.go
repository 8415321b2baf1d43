package payment

import (
	"cmp"
	"context"
	"errors"

	"github.com/looplab/fsm"
)

// AttemptStatus is the state of an attempt.
type AttemptStatus string

const (
	AttemptPending AttemptStatus = "pending"
	AttemptPaid    AttemptStatus = "paid"
	AttemptClosed  AttemptStatus = "closed"
	AttemptFailed  AttemptStatus = "failed"

	// Only an attempt that holds money reaches these two.
	AttemptAuthorized AttemptStatus = "authorized"
	AttemptCapturing  AttemptStatus = "capturing"
)

// RefundStatus is the state of a refund, here and at the gateway.
type RefundStatus string

const (
	RefundPending   RefundStatus = "pending"
	RefundSucceeded RefundStatus = "succeeded"
	RefundFailed    RefundStatus = "failed"
)

// DisputeStatus says how far a dispute has come.
type DisputeStatus string

const (
	StatusDisputeOpen DisputeStatus = "open"
	StatusDisputeWon  DisputeStatus = "won"
	StatusDisputeLost DisputeStatus = "lost"
)

// Money that has arrived is a fact, so even an attempt that was given up can turn out paid, or held.
// A capture that the gateway refuses leads back to authorized. A hold that is released or lapses is closed.
var attemptMachine = NewMachine(fsm.Events{
	edgeTo(AttemptPaid, AttemptPending, AttemptClosed, AttemptFailed, AttemptAuthorized, AttemptCapturing),
	edgeTo(AttemptClosed, AttemptPending, AttemptAuthorized, AttemptCapturing),
	edgeTo(AttemptFailed, AttemptPending),
	edgeTo(AttemptAuthorized, AttemptPending, AttemptClosed, AttemptFailed, AttemptCapturing),
	edgeTo(AttemptCapturing, AttemptAuthorized),
})

// A bank can still send a refund back after it has succeeded. A failure is final: a retry is a new refund.
var refundMachine = NewMachine(fsm.Events{
	edgeTo(RefundSucceeded, RefundPending),
	edgeTo(RefundFailed, RefundPending, RefundSucceeded),
})

// A lost dispute can still be won on appeal, and a win is final. So notices may come in any order.
var disputeMachine = NewMachine(fsm.Events{
	edgeTo(StatusDisputeLost, StatusDisputeOpen),
	edgeTo(StatusDisputeWon, StatusDisputeOpen, StatusDisputeLost),
})

// edgeTo names an edge after its end, because a gateway reports the status that it has reached. The end
// leads to itself too, which is how the machine knows a repeat.
func edgeTo[Status ~string](to Status, from ...Status) fsm.EventDesc {
	edge := fsm.EventDesc{Name: string(to), Dst: string(to), Src: []string{string(to)}}
	for _, status := range from {
		edge.Src = append(edge.Src, string(status))
	}
	return edge
}

// Verdict is what a state machine says of a step.
type Verdict int

const (
	Illegal Verdict = iota // There is no such edge.
	Legal
	Repeat // The edge leads back to where it starts: the step has been taken.
)

// Machine has looplab/fsm's answer for every edge. It is asked once, since each of its machines has one
// current state, and so cannot be shared.
type Machine map[[2]string]answer

type answer struct {
	to      string
	verdict Verdict
}

// NewMachine takes each edge once.
func NewMachine(edges fsm.Events) Machine {
	m := Machine{}
	for _, edge := range edges {
		for _, from := range edge.Src {
			machine := fsm.NewFSM(from, edges, nil)
			verdict := Legal
			if _, staysPut := errors.AsType[fsm.NoTransitionError](machine.Event(context.Background(), edge.Name)); staysPut {
				verdict = Repeat
			}
			m[[2]string{from, edge.Name}] = answer{machine.Current(), verdict}
		}
	}
	return m
}

// Step returns where a step leads.
func (m Machine) Step(from, step string) (to string, verdict Verdict) {
	a := m[[2]string{from, step}]
	return cmp.Or(a.to, from), a.verdict
}

func judge[Status ~string](m Machine, from, to Status) Verdict {
	_, verdict := m.Step(string(from), string(to))
	return verdict
}

// To judges a step to another status.
func (s AttemptStatus) To(next AttemptStatus) Verdict { return judge(attemptMachine, s, next) }

// To judges a step to another status.
func (s RefundStatus) To(next RefundStatus) Verdict { return judge(refundMachine, s, next) }

// To judges a step to another status.
func (s DisputeStatus) To(next DisputeStatus) Verdict { return judge(disputeMachine, s, next) }
