package payment

import (
	"time"

	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/render"
)

// Disposition says what became of a payment.
type Disposition string

const (
	Applied      Disposition = "applied"
	Duplicate    Disposition = "duplicate"
	Late         Disposition = "late"
	Mismatch     Disposition = "mismatch"
	UnknownOrder Disposition = "unknown_order"
)

// dispositionOf needs no lock on the order. An order that is paid or cancelled stays so, its amount
// never changes, and the version layer guards the one disposition that changes it.
func dispositionOf(p Payment, o order.Order, attempt Attempt) Disposition {
	switch {
	case o.Passed(order.ActionPay):
		return Duplicate
	case o.Passed(order.ActionCancel):
		return Late
	case attempt.isHoldOf(o) && p.Amount < o.AmountDue() && p.Currency == o.Currency:
		return Applied // Part of the hold was captured.
	case p.Amount != o.AmountDue() || p.Currency != o.Currency:
		return Mismatch
	default:
		return Applied
	}
}

// payOrder decides all that an applied payment brings about: the order is paid, its other attempts are
// closed, and any refund or dispute that was reported early is entered.
func (s *Service) payOrder(p Payment, o order.Order, attempt Attempt, actor string, now time.Time) (db.Write, error) {
	_, write, err := s.Orders.Pay(o, p.Amount, p.PaidAt, actor, now)
	if err != nil {
		return nil, err
	}
	if o.Status == order.Authorized {
		write = append(write, clearHoldCases(o.OrderNo, "The order was paid."))
	}
	if attempt.Hold {
		write = append(write, db.NewStep("check captured amounts", checkCapturedAmounts, capture{payment: p, attemptNo: attempt.AttemptNo}))
	}
	return append(write,
		markPaid(attempt),
		CloseAttempts(o.OrderNo),
		db.NewStep("apply early notices", s.applyEarlyNotices, p),
	), nil
}

// handleUnapplied sees to it that money which paid no order is given back, or looked at.
func (s *Service) handleUnapplied(tx *db.Tx, p Payment, o order.Order) error {
	err := event.Add(tx, event.Event{
		Type:    event.PaymentUnapplied,
		OrderNo: p.OrderNo,
		Actor:   gatewayActor(p.Gateway),
		Data:    render.JSON(p.View()),
	})
	if err != nil {
		return err
	}

	if o.PaymentTerms == order.Authorize {
		// If this was the order's hold, captured for a wrong amount, nothing is held for it now.
		if err := s.cancelIfUnheld(tx, o.OrderNo); err != nil {
			return err
		}
	}

	// What the gateway has given back already must not be given back again.
	if err := s.applyEarlyNotices(tx, []Payment{p}); err != nil {
		return err
	}
	if p, err = read(tx.DB, p.Gateway, p.PayNo); err != nil {
		return err
	}
	if p.AmountRefunded >= p.Amount {
		return nil
	}

	unwanted := p.Disposition == Duplicate || p.Disposition == Late
	if unwanted && s.AutoRefund && s.canCall(p.Gateway) && p.Refundable() > 0 {
		_, err := s.beginRefund(tx, &p, Refund{
			RefundNo: refundNoOf(p, "unapplied"),
			Amount:   p.Refundable(),
			Origin:   OriginAutomatic,
			Reason:   string(p.Disposition) + " payment",
			Actor:    event.System,
		})
		return err
	}
	return s.openUnappliedCase(tx, p, whyUnapplied(p, o))
}

// openUnappliedCase opens the one case that a payment can have for paying no order.
func (s *Service) openUnappliedCase(tx *db.Tx, p Payment, detail string) error {
	c := p.newCase(cases.Kind(p.Disposition), detail)
	if s.canCall(p.Gateway) {
		c.Actions = []cases.Action{cases.Refund}
	}
	return cases.Open(tx, c, p.Gateway, p.PayNo)
}

func whyUnapplied(p Payment, o order.Order) string {
	paid := money.Display(p.Amount, p.Currency)
	switch {
	case p.Disposition == Duplicate:
		return paid + " arrived for an order that was paid already."
	case p.Disposition == Late:
		return paid + " arrived after the order was cancelled."
	case p.Disposition == Mismatch && o.CreditAmount > 0:
		return paid + " arrived for an order with " + money.Display(o.AmountDue(), o.Currency) + " due after store credit."
	case p.Disposition == Mismatch:
		return paid + " arrived for an order of " + money.Display(o.Amount, o.Currency) + "."
	case p.OrderNo == "":
		return paid + " arrived for attempt " + p.AttemptNo + ", which is not on record. It may have been lost in a restore: " +
			"look the payment up at the gateway to learn whose it is."
	default:
		return paid + " arrived for an order that does not exist."
	}
}
