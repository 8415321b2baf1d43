//go:build unix

package workload

import (
	"runtime"
	"slices"
	"time"

	"orderd/api"
	"orderd/test/rig"
)

// plot is a story that goes beyond the model of an order. It says itself how its order must end.
type plot struct {
	name string
	tell func(*story)
}

const plotDeposit, plotDrop = "deposit", "drop"

var plots = []plot{
	{"refund fails", (*story).refundFails},
	{"refund fails after succeeding", (*story).refundBounces},
	{"dashboard refund", (*story).refundInDashboard},
	{"dispute", (*story).dispute},
	{"wrong amount", (*story).payWrongAmount},
	{"hold", (*story).hold},
	{"offline payment", (*story).payOffline},
	{plotDeposit, (*story).payDeposit},
	{plotDrop, (*story).dropUnits},
	{"void", (*story).voidPayment},
	{"store credit", (*story).spendCredit},
	{"transfers", (*story).transferBothWays},
	{"shipments and returns", (*story).shipAndReturn},
	{"replacement", (*story).replaceParcel},
	{"restock by sku", (*story).restockWhilePacking},
	{"erasure", (*story).erase},
}

// tellPlot leaves a slow story to go on by itself, and returns a channel that is closed at its end. One that
// waits for the job of a killed instance would otherwise idle its client for the whole lease.
func (s *story) tellPlot(p plot) <-chan struct{} {
	s.plot = p.name
	s.count(p.name)
	told := make(chan struct{})
	s.clients.Go(func() {
		defer close(told)
		p.tell(s)
	})
	select {
	case <-told:
	case <-time.After(time.Second):
	}
	return told
}

// ended is true of a story that tellPlot has finished, and of none at all.
func ended(told <-chan struct{}) bool {
	select {
	case <-told:
		return true
	default:
		return told == nil
	}
}

// place creates the story's order, and reports whether it was accepted.
func (s *story) place(draft api.NewOrder, refusals ...api.ProblemCode) bool {
	s.created(draft, s.writeOnce(rig.Post("/api/orders", draft).Keyed(s.newKey()), refusals...))
	return s.order.OrderNo != ""
}

// payAndWait pays the order, and returns the number of its payment once orderd has it.
func (s *story) payAndWait() (payNo string) {
	s.pay()
	var payments []api.Payment
	s.until("its payment", func() bool {
		payments = rig.Decode[api.PaymentList](s.get("/api/payments?order_no=" + s.order.OrderNo)).Data
		return len(payments) > 0
	})
	return payments[0].PayNo
}

func (s *story) get(path string) rig.Answer { return s.race(rig.Get(path), 1)[0].Answer }

// until polls for something that orderd must do unasked. Its time counts from the end of the faults.
func (s *story) until(what string, done func() bool) {
	deadline := time.Now().Add(rig.Patience)
	for pause := 50 * time.Millisecond; !done(); pause = min(2*pause, 2*time.Second) {
		if !s.stopping.Load() {
			deadline = time.Now().Add(rig.Patience)
		}
		if time.Now().After(deadline) {
			s.found("%s: order %s waited in vain for %s", s.plot, s.order.OrderNo, what)
			runtime.Goexit()
		}
		time.Sleep(pause)
	}
}

// mustEnd has the order's last state checked, once all is quiet.
func (s *story) mustEnd(how string, holds func(final api.Order) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endings = append(s.endings, func(final api.Order) {
		if !holds(final) {
			s.found("%s: order %s should end %s, but is %+v", s.plot, final.OrderNo, how, final)
		}
	})
}

func (s *story) mustEndAs(status api.OrderStatus) {
	s.mustEnd(string(status), func(final api.Order) bool { return final.Status == status })
}

// onlyOne races rivals of which exactly one must be told that it succeeded, and returns which that was.
func (s *story) onlyOne(what string, rivals ...func() replies) (winner int) {
	won := make([]bool, len(rivals))
	steps := make([]func(), len(rivals))
	for i, rival := range rivals {
		steps[i] = func() { won[i] = rival().succeeded() }
	}
	together(steps...)
	winner = slices.Index(won, true)
	if s.ctx.Err() == nil && (winner < 0 || slices.Contains(won[winner+1:], true)) {
		s.found("order %s: one of %s should succeed, but that was so of %v", s.order.OrderNo, what, won)
	}
	if s.ctx.Err() != nil {
		runtime.Goexit()
	}
	return winner
}
