package payment

import (
	"cmp"
	"fmt"

	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/money"
	"orderd/internal/valid"
)

const numberBytesMax = 255

// Outcome says what recording a notice did.
type Outcome string

const (
	// Fresh means that the notice was news.
	Fresh Outcome = "fresh"
	// Repeat means that it was known, or overtaken by a later one.
	Repeat Outcome = "repeat"
	// Foreign means that it belongs to another system on the same gateway account.
	Foreign Outcome = "foreign"
)

// Record enters a verified fact, once, whether a callback, a poll or a statement brought it.
// It joins the caller's transaction; acknowledge the gateway only after the commit.
func (s *Service) Record(tx *db.Tx, n Notice) (Outcome, error) {
	gateway, configured := s.Gateways[n.Gateway]
	if !configured {
		return "", db.NotFound("gateway", n.Gateway)
	}
	if n.OccurredAt.IsZero() {
		n.OccurredAt = tx.Now
	}
	n.OccurredAt, n.Reason = db.Stamp(n.OccurredAt), valid.Clip(n.Reason)
	if err := n.check(); err != nil {
		return "", err
	}
	orderNo, issued, err := orderOfAttempt(tx, n)
	if err != nil {
		return "", err
	}
	if issued {
		n.OrderNo = orderNo
	} else if gateway.Traits().Shared && s.isForeign(n) {
		return Foreign, nil
	}
	switch n.Type {
	case PaymentSucceeded:
		return s.recordPayment(tx, n, issued)
	case PaymentFailed:
		return recordFailure(tx, n, issued)
	default:
		return s.recordAftermath(tx, n)
	}
}

// isForeign judges a notice from a shared account that names no attempt on record.
func (s *Service) isForeign(n Notice) bool {
	switch {
	case n.Type == PaymentFailed:
		return true
	case n.AttemptNo != "":
		return !s.MayHaveIssued(n.AttemptNo)
	default:
		// A refund or dispute need not name an attempt. Its payment will tell whose it is.
		return n.Type == PaymentSucceeded
	}
}

// recordAftermath enters a refund or a dispute, or keeps it until it can be entered.
func (s *Service) recordAftermath(tx *db.Tx, n Notice) (Outcome, error) {
	p, found, err := lockPayment(tx, n.Gateway, n.PayNo)
	if err != nil {
		return "", err
	}
	if !found {
		return keepEarly(tx, n)
	}
	outcome, err := s.applyAftermath(tx, p, n)
	if err == nil && outcome == tooEarly {
		return keepEarly(tx, n)
	}
	return outcome, err
}

func (s *Service) applyAftermath(tx *db.Tx, p Payment, n Notice) (Outcome, error) {
	if n.Currency != "" && n.Currency != p.Currency {
		return contradict(tx, p, fmt.Sprintf("The gateway reported %s for %s, but the payment is in %s. It was not entered.",
			n.Type, money.Display(n.Amount, n.Currency), p.Currency), string(n.Type), n.RefundNo, n.GatewayRefundNo, n.DisputeNo)
	}
	if n.isRefund() {
		return s.recordRefund(tx, p, n)
	}
	return s.recordDispute(tx, p, n)
}

func (n Notice) isRefund() bool { return n.Type == RefundDone || n.Type == RefundRefused }

func (n *Notice) check() error {
	for field, number := range map[string]string{
		"pay_no": n.PayNo, "order_no": n.OrderNo, "attempt_no": n.AttemptNo,
		"refund_no": n.RefundNo, "the gateway's refund id": n.GatewayRefundNo, "dispute_no": n.DisputeNo,
	} {
		if len(number) > numberBytesMax {
			return errs.Invalid("%s is longer than %d bytes", field, numberBytesMax)
		}
	}
	err := cmp.Or(valid.Amount("amount", n.Amount), valid.Time("occurred_at", n.OccurredAt))
	if n.Currency != "" || n.Type == PaymentSucceeded {
		err = cmp.Or(err, valid.Currency(&n.Currency))
	}
	switch {
	case err != nil || n.Type == PaymentFailed:
		return err
	case n.isRefund() && n.RefundNo+n.GatewayRefundNo == "":
		return errs.Invalid("refund_no is required")
	case n.PayNo == "":
		return errs.Invalid("pay_no is required")
	case n.Type == PaymentSucceeded:
		return valid.Between("amount", n.Amount, 1, money.Max)
	}
	return nil
}
