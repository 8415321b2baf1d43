package order

import (
	"fmt"
	"slices"
	"strings"

	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/valid"
)

// The kinds of case that the rules open. Money that paid no order has its disposition as its kind.
const (
	CaseRefundFailed    cases.Kind = "refund_failed"
	CaseRefundStuck     cases.Kind = "refund_stuck"
	CaseRefundOverlap   cases.Kind = "refund_overlap"
	CaseDispute         cases.Kind = "dispute"
	CaseDisputeReversed cases.Kind = "dispute_reversed"
	CaseContradiction   cases.Kind = "contradiction"
	CaseUnknownPayment  cases.Kind = "unknown_payment"

	// CasePartPayment is for a part of a cancelled order's money that orderd cannot give back itself.
	CasePartPayment cases.Kind = "part_payment"

	// CaseOversold is opened only by an upgrade, for stock that an earlier release counted twice.
	CaseOversold cases.Kind = "oversold"

	CaseAuthorizationExpiring cases.Kind = "authorization_expiring"
	CaseCaptureFailed         cases.Kind = "capture_failed"
)

func paymentCase(p payment.Payment, kind cases.Kind, detail string, actions ...cases.Action) cases.Case {
	return cases.Case{Kind: kind, Detail: detail, OrderNo: p.OrderNo, Gateway: p.Gateway, PayNo: p.PayNo, Actions: actions}
}

func refundCase(r payment.Refund, kind cases.Kind, detail string, actions ...cases.Action) cases.Case {
	return cases.Case{Kind: kind, Detail: detail, OrderNo: r.OrderNo, Gateway: r.Gateway, PayNo: r.PayNo, RefundNo: r.RefundNo, Actions: actions}
}

func attemptCase(a payment.Attempt, kind cases.Kind, detail string) cases.Case {
	return cases.Case{Kind: kind, Detail: detail, OrderNo: a.OrderNo, Gateway: a.Gateway}
}

// openCase opens a case, unless this kind and cause ever had one.
func (c *Change) openCase(k cases.Case, cause ...string) {
	k = k.Opened(c.Now, cause...)
	if c.Case(k.CaseNo) == nil {
		c.Cases = append(c.Cases, k)
		c.Events = append(c.Events, Event{Type: event.CaseOpened, Actor: event.System, Case: &k})
	}
}

// amendCase makes a case say what is true now, if it is open.
func (c *Change) amendCase(caseNo, detail string) {
	if k := c.Case(caseNo); k != nil && k.Status == cases.StatusOpen {
		k.Detail = valid.Clip(detail)
	}
}

func (c *Change) closeCase(k *cases.Case, resolution, note, actor string) {
	*k = k.Resolved(resolution, note, actor, c.Now)
	c.Events = append(c.Events, Event{Type: event.CaseResolved, Actor: actor, Case: new(*k)})
}

// clearCases closes the open cases whose cause is gone, and reports whether there were any.
func (c *Change) clearCases(why string, outdated func(cases.Case) bool) (cleared bool) {
	for i, k := range c.Cases {
		if k.Status == cases.StatusOpen && outdated(k) {
			c.closeCase(&c.Cases[i], cases.Cleared, why, event.System)
			cleared = true
		}
	}
	return cleared
}

func ofKind(kinds ...cases.Kind) func(cases.Case) bool {
	return func(k cases.Case) bool { return slices.Contains(kinds, k.Kind) }
}

func ofPayment(p payment.Payment, kind cases.Kind) func(cases.Case) bool {
	return func(k cases.Case) bool { return k.Kind == kind && p.Is(k.Gateway, k.PayNo) }
}

// clearSettledCases closes the cases that ask what to do with money, once there is nothing left to do.
func (c *Change) clearSettledCases() {
	f := c.Funds()
	for _, p := range c.Payments {
		if p.AmountRefunded >= p.Amount {
			c.clearCases("The payment was refunded.", ofPayment(p, cases.Kind(p.Disposition)))
			c.clearCases("The payment was refunded.", ofPayment(p, CaseDisputeReversed))
		}
		if p.Refundable() == 0 || f.Refundable() == 0 {
			c.clearCases("Nothing of the payment is left to refund.", ofPayment(p, CasePartPayment))
		}
	}
	c.clearCases("No more has gone back than was paid.", func(k cases.Case) bool {
		p := c.Payment(k.Gateway, k.PayNo)
		return k.Kind == CaseRefundOverlap && p != nil && c.Overlap(*p) == ""
	})
	if f.Refunded >= f.Received {
		c.clearCases("The order was refunded.", ofKind(CaseDisputeReversed))
	}
}

// Overlap says how more has gone back, or is disputed, than came in by a payment or for its order.
// It returns "" if that is not so.
func (o Order) Overlap(p payment.Payment) string {
	f, refunds := o.fundsOf(p), o.refundsOf(p)
	if own := o.Funds(); p.Disposition == payment.Applied && own.Gone()+own.Disputed > own.Received {
		f, refunds = own, o.OwnRefunds()
	}
	total := f.Gone() + f.Disputed
	if total <= f.Received {
		return ""
	}
	text := fmt.Sprintf("Refunds and disputes come to %s of the %s that was paid.", money.Display(total, p.Currency), money.Display(f.Received, p.Currency))
	if f.ToCredit > 0 {
		text += fmt.Sprintf(" %s of them is store credit, which can be removed unless it has been spent.", money.Display(f.ToCredit, p.Currency))
	}
	var numbers []string
	for _, r := range refunds {
		if r.Status != payment.RefundFailed {
			numbers = append(numbers, r.RefundNo)
		}
	}
	if numbers != nil {
		text += " See refund " + strings.Join(numbers, ", ") + "."
	}
	return text
}

// Overpaid reports whether more has gone back than came in, by a payment or for its order. orderd never
// does that by itself, but a gateway's dashboard and a bank can.
func (o Order) Overpaid(p payment.Payment) bool {
	f, own := o.fundsOf(p), o.Funds()
	return f.Gone() > f.Received || p.Disposition == payment.Applied && own.Gone() > own.Received
}

// contradict leaves the books as they are, and has a person look at what the gateway said.
func (c *Change) contradict(p payment.Payment, detail string, cause ...string) {
	c.openCase(paymentCase(p, CaseContradiction, detail), append(cause, p.Gateway, p.PayNo)...)
}

// Resolve takes a case's action and closes it, together. To abandon a refund, its gateway must be asked
// first, which Abandon has the steps for.
func (c *Change) Resolve(caseNo string, action cases.Action, note string) (_ cases.Case, repeat bool, err error) {
	k := c.Case(caseNo)
	if repeat, err := k.Admits(action); repeat || err != nil {
		return *k, repeat, err
	}
	if c.IsErased() {
		note = "" // Nothing would erase it again.
	}
	// The case is closed first, or the end of its refund would close it as cleared.
	c.closeCase(k, string(action), note, c.Actor)
	resolved := *k
	switch action {
	case cases.Refund:
		err = c.refundRest(resolved)
	case cases.Retry:
		err = c.retryRefund(resolved)
	case cases.Abandon:
		err = c.abandonRefund(resolved.RefundNo)
	case cases.Dismiss:
	}
	return resolved, false, err
}
