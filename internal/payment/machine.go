package payment

import "github.com/looplab/fsm"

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

// Money that has arrived is a fact, so even an attempt that was given up can turn out paid, or held.
// A capture that the gateway refuses leads back to authorized. A hold that is released or lapses is closed.
var attemptEdges = fsm.Events{
	edgeTo(AttemptPaid, AttemptPending, AttemptClosed, AttemptFailed, AttemptAuthorized, AttemptCapturing),
	edgeTo(AttemptClosed, AttemptPending, AttemptAuthorized, AttemptCapturing),
	edgeTo(AttemptFailed, AttemptPending),
	edgeTo(AttemptAuthorized, AttemptPending, AttemptClosed, AttemptFailed, AttemptCapturing),
	edgeTo(AttemptCapturing, AttemptAuthorized),
}

// A bank can still send a refund back after it has succeeded. A failure is final: a retry is a new refund.
var refundEdges = fsm.Events{
	edgeTo(RefundSucceeded, RefundPending),
	edgeTo(RefundFailed, RefundPending, RefundSucceeded),
}

// edgeTo names an edge after its end, because a gateway reports the status that it has reached.
func edgeTo[Status ~string](to Status, from ...Status) fsm.EventDesc {
	edge := fsm.EventDesc{Name: string(to), Dst: string(to)}
	for _, status := range from {
		edge.Src = append(edge.Src, string(status))
	}
	return edge
}

func (s AttemptStatus) canBecome(next AttemptStatus) bool {
	return fsm.NewFSM(string(s), attemptEdges, nil).Can(string(next))
}

func (s RefundStatus) canBecome(next RefundStatus) bool {
	return fsm.NewFSM(string(s), refundEdges, nil).Can(string(next))
}
