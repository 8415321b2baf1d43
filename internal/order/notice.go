package order

import (
	"errors"
	"fmt"

	"orderd/internal/money"
	"orderd/internal/payment"
)

// ErrTooEarly means that a notice cannot be entered yet, and must be kept.
var ErrTooEarly = errors.New("the notice must wait")

// Apply enters a fact that a gateway reports, once. With a payment come the notices that were kept for it.
func (c *Change) Apply(n payment.Notice, kept ...payment.EarlyNotice) (payment.Outcome, error) {
	a := find(c.Attempts, func(a payment.Attempt) bool { return a.AttemptNo == n.AttemptNo && a.Gateway == n.Gateway })
	switch n.Type {
	case payment.PaymentSucceeded:
		return c.enterPayment(n, a, kept)
	case payment.PaymentHeld:
		return c.enterHold(n, a)
	case payment.PaymentFailed:
		return c.enterFailure(a, n.Reason)
	default:
		return c.enterRefundOrDispute(n)
	}
}

// ApplyKept enters those of some kept notices that need wait no longer.
func (c *Change) ApplyKept(kept []payment.EarlyNotice) error {
	for _, early := range kept {
		n := early.Notice
		n.Gateway, n.PayNo = early.Gateway, early.PayNo
		_, err := c.enterRefundOrDispute(n)
		if errors.Is(err, ErrTooEarly) {
			continue
		}
		if err != nil {
			return err
		}
		c.NoticesEntered = append(c.NoticesEntered, early)
	}
	return nil
}

func (c *Change) enterRefundOrDispute(n payment.Notice) (payment.Outcome, error) {
	p := c.Payment(n.Gateway, n.PayNo)
	if p == nil {
		return payment.Outcome{}, ErrTooEarly
	}
	if n.Currency != "" && n.Currency != p.Currency {
		detail := fmt.Sprintf("The gateway reported %s for %s, but the payment is in %s. It was not entered.",
			n.Type, money.Display(n.Amount, n.Currency), p.Currency)
		c.contradict(*p, detail, string(n.Type), n.RefundNo, n.GatewayRefundNo, n.DisputeNo)
		return payment.NoNews, nil
	}
	if n.IsRefund() {
		return c.enterRefund(p, n)
	}
	return c.enterDispute(p, n), nil
}
