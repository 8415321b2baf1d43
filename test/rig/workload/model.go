//go:build unix

package workload

import (
	"fmt"
	"math"
	"strings"

	"github.com/anishathalye/porcupine"

	"orderd/api"
	"orderd/test/rig"
)

// kind is something that happens to an order.
type kind string

const (
	looked    kind = "read"
	edited    kind = "edit"
	paid      kind = "pay"
	cancelled kind = "cancel"
	shipped   kind = "ship"
	completed kind = "complete"
	reserved  kind = "refund"
	returned  kind = "refund succeeds"
)

type step struct {
	kind            kind
	version, amount int64
	label           string
}

// view is what an answer shows of an order.
type view struct {
	status            api.OrderStatus
	version, refunded int64
	label             string
}

func viewOf(o api.Order) view {
	return view{o.Status, o.Version, o.AmountRefunded, o.Metadata["label"]}
}

// outcome is what a client saw of a step.
type outcome struct {
	unseen, refused bool
	view            view // zero if the answer does not show the order
}

// state is the rules of an order, written apart from the product's.
type state struct {
	view
	total, reserved int64
}

// after returns the state that a step leaves, and whether orderd should accept it.
func (s state) after(do step) (state, bool) {
	become := func(status api.OrderStatus) (state, bool) {
		s.status, s.version = status, s.version+1
		return s, true
	}
	switch {
	case do.kind == looked,
		do.kind == cancelled && s.status == "CANCELLED",
		do.kind == shipped && (s.status == "SHIPPED" || s.status == "COMPLETED"),
		do.kind == completed && s.status == "COMPLETED":
		return s, true
	case do.kind == edited && do.version == s.version:
		s.label = do.label
		return become(s.status)
	case do.kind == paid && s.status == "INIT":
		return become("PAID")
	case do.kind == cancelled && s.status == "INIT":
		return become("CANCELLED")
	case do.kind == shipped && s.status == "PAID" && s.reserved < s.total:
		return become("SHIPPED")
	case do.kind == completed && s.status == "SHIPPED":
		return become("COMPLETED")
	case do.kind == reserved && s.status != "INIT" && s.status != "CANCELLED" && s.reserved+do.amount <= s.total:
		s.reserved += do.amount
		return s, true
	case do.kind == returned && s.refunded+do.amount <= s.reserved:
		if s.refunded += do.amount; s.status == "PAID" && s.refunded == s.total {
			return become("REFUNDED")
		}
		return become(s.status)
	default:
		return s, false
	}
}

func modelOf(total int64) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return state{view: view{status: "INIT", version: 1}, total: total} },
		Step: func(before, input, output any) (bool, any) {
			next, accepted := before.(state).after(input.(step))
			saw := output.(outcome)
			return saw.unseen || accepted != saw.refused && (saw.view == view{} || saw.view == next.view), next
		},
	}
}

func (s *story) add(do step, saw outcome, from, to int64) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history = append(s.history, porcupine.Operation{Input: do, Output: saw, Call: from, Return: to})
	return len(s.history) - 1
}

// note adds an answered step to the order's history.
func (s *story) note(do step, r reply) {
	saw := outcome{refused: !r.OK()}
	if r.OK() && do.kind != reserved {
		saw.view = viewOf(rig.Decode[api.Order](r.Answer))
	}
	s.add(do, saw, r.sent, r.answered)
}

// noteOnce adds the copies of a keyed request, whose successes are one step.
func (s *story) noteOnce(do step, all replies) {
	if first, ok := all.success(); ok {
		all = replies{first}
	}
	for _, r := range all {
		s.note(do, r)
	}
}

// notePending adds a step that may take effect at any time from then on: background work, or a
// try that had no answer. The function returned says by when it must have.
func (s *story) notePending(do step, from int64) (doneBy func(int64)) {
	i := s.add(do, outcome{unseen: true}, from, math.MaxInt64)
	return func(to int64) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.history[i].Return = to
	}
}

// checkHistory finds an order of the steps that explains every answer, or reports that there is none.
func (s *story) checkHistory() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A history that a finding cut short lacks steps.
	if s.ctx.Err() != nil || s.plot != "" || porcupine.CheckOperations(modelOf(s.order.Amount), s.history) {
		return
	}
	var lines strings.Builder
	for _, op := range s.history {
		fmt.Fprintf(&lines, "\n  %d to %d ns: %+v gave %+v", op.Call, op.Return, op.Input, op.Output)
	}
	s.found("the history of order %s, of %d, is not linearizable:%s", s.order.OrderNo, s.order.Amount, &lines)
}
