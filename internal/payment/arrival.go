package payment

import (
	"fmt"
	"strconv"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/render"
)

func (s *Service) recordPayment(tx *db.Tx, n Notice, issued bool) (Outcome, error) {
	if n.OrderNo == "" && !s.MayHaveIssued(n.AttemptNo) {
		return "", errs.Invalid("order_no is required, unless attempt_no names an attempt of this gateway")
	}
	o, orderExists, err := order.Find(tx, n.OrderNo)
	if err != nil {
		return "", err
	}
	p := Payment{
		Gateway: n.Gateway, PayNo: n.PayNo, OrderNo: n.OrderNo, AttemptNo: n.AttemptNo,
		Amount: n.Amount, Currency: n.Currency, PaidAt: n.OccurredAt, CreatedAt: tx.Now,
	}
	if issued { // an attempt comes before its payment in the order of locks
		if err := attempts.Lock(tx, db.Key{n.AttemptNo}); err != nil {
			return "", err
		}
	}
	known, found, err := payments.Get(tx, p.key())
	if err != nil {
		return "", err
	}
	if found && !known.agreesWith(p) {
		return contradictPayment(tx, known, p)
	}
	if issued {
		if _, err := attempts.Update(tx, db.Key{n.AttemptNo}, func(a *Attempt) { a.Status, a.LastError = AttemptPaid, "" }); err != nil {
			return "", err
		}
	}
	if found {
		return Repeat, nil
	}
	early, err := earlyNoticesOf(tx, p)
	if err != nil {
		return "", err
	}
	p.Disposition = UnknownOrder
	if orderExists {
		p.Disposition = dispositionOf(p, o)
	}
	if err := payments.Insert(tx, p); err != nil {
		return "", err
	}
	return Fresh, s.dispose(tx, p, o, early)
}

func dispositionOf(p Payment, o order.Order) Disposition {
	switch {
	case order.Made(o.Status, order.ActionPay):
		return Duplicate
	case order.Made(o.Status, order.ActionCancel):
		return Late
	case p.Amount != o.Amount || p.Currency != o.Currency:
		return Mismatch
	default:
		return Applied
	}
}

// dispose pays the order, or sees to it that the money is given back or looked at.
func (s *Service) dispose(tx *db.Tx, p Payment, o order.Order, early []earlyNotice) error {
	if p.Disposition == Applied {
		if _, err := CloseAttempts(tx, o.OrderNo); err != nil {
			return err
		}
		if _, err := s.Orders.Pay(tx, o, p.PaidAt, gatewayActor(p.Gateway)); err != nil {
			return err
		}
		return s.applyEarly(tx, p, early)
	}
	event.Add(tx, event.Event{
		Type: api.EventTypePaymentUnapplied, OrderNo: p.OrderNo, Actor: gatewayActor(p.Gateway), Data: render.JSON(p.View()),
	})
	// What the gateway has given back already must not be given back again.
	if err := s.applyEarly(tx, p, early); err != nil {
		return err
	}
	p, _, err := payments.Get(tx, p.key())
	if err != nil || p.AmountRefunded >= p.Amount {
		return err
	}
	canRefund := s.canCall(p.Gateway)
	if (p.Disposition == Duplicate || p.Disposition == Late) && s.AutoRefund && canRefund && p.Refundable() > 0 {
		_, err := s.beginRefund(tx, p, Refund{
			RefundNo: refundNoOf(p, "unapplied"), Amount: p.Refundable(), Origin: api.RefundOriginAutomatic,
			Reason: string(p.Disposition) + " payment", Actor: event.System,
		})
		return err
	}
	c := p.about(cases.Kind(p.Disposition), whyUnapplied(p, o))
	if canRefund {
		c.Actions = []api.CaseAction{api.CaseActionRefund}
	}
	return cases.Open(tx, c, p.Gateway, p.PayNo)
}

func whyUnapplied(p Payment, o order.Order) string {
	paid := money.Display(p.Amount, p.Currency)
	switch p.Disposition {
	case Duplicate:
		return paid + " arrived for an order that was paid already."
	case Late:
		return paid + " arrived after the order was cancelled."
	case Mismatch:
		return paid + " arrived for an order of " + money.Display(o.Amount, o.Currency) + "."
	}
	if p.OrderNo == "" {
		return paid + " arrived for attempt " + p.AttemptNo + ", which is not on record. It may have been lost in a restore: " +
			"look the payment up at the gateway to learn whose it is."
	}
	return paid + " arrived for an order that does not exist."
}

// agreesWith reports whether a second report of a payment says what the first did. Either may
// leave out the attempt, and one that names a lost attempt may not know the order.
func (p Payment) agreesWith(again Payment) bool {
	sameOrder := p.OrderNo == again.OrderNo || again.OrderNo == ""
	sameAttempt := p.AttemptNo == again.AttemptNo || p.AttemptNo == "" || again.AttemptNo == ""
	return sameOrder && sameAttempt && p.Amount == again.Amount && p.Currency == again.Currency
}

// contradictPayment lets the first report of a payment stand, but does not swallow a different second one.
func contradictPayment(tx *db.Tx, known, again Payment) (Outcome, error) {
	detail := fmt.Sprintf("The payment is on record as %s. The gateway has since reported it as %s.", known.summary(), again.summary())
	return contradict(tx, known, detail, again.OrderNo, strconv.FormatInt(again.Amount, 10), again.Currency)
}

func (p Payment) summary() string {
	summary := fmt.Sprintf("%s for order %q", money.Display(p.Amount, p.Currency), p.OrderNo)
	if p.AttemptNo != "" {
		summary += " by attempt " + p.AttemptNo
	}
	return summary
}

// contradict leaves the books as they are, and has a person look at what the gateway said.
func contradict(tx *db.Tx, p Payment, detail string, cause ...string) (Outcome, error) {
	return Repeat, cases.Open(tx, p.about(CaseContradiction, detail), append(cause, p.Gateway, p.PayNo)...)
}
