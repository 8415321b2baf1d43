package payment

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"orderd/internal/cases"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

const numberBytesMax = 255

// Outcome says what recording a notice did.
type Outcome struct {
	Name  string     // Metrics count it under this name.
	Layer errs.Layer // This is the layer that recognised a repeat, if one did.
}

var (
	// Fresh means that the notice was news.
	Fresh = Outcome{Name: "fresh"}
	// Foreign means that it belongs to another system on the same gateway account.
	Foreign = Outcome{Name: "foreign"}
	// Ignored means that a callback had nothing of interest.
	Ignored = Outcome{Name: "ignored"}
	// overtaken means that it changed nothing, although no layer knew it.
	overtaken = Outcome{Name: "repeat"}
)

func repeatStoppedBy(layer errs.Layer) Outcome { return Outcome{Name: overtaken.Name, Layer: layer} }

// IsRepeat reports whether the notice was known, or overtaken by a later one.
func (o Outcome) IsRepeat() bool { return o.Name == overtaken.Name }

// Record enters a verified fact, once, whether a callback, a poll or a statement brought it.
func (s *Service) Record(ctx context.Context, n Notice) (Outcome, error) {
	gateway, configured := s.Gateways[n.Gateway]
	if !configured {
		return Outcome{}, db.NotFound("gateway", n.Gateway)
	}
	if n.OccurredAt.IsZero() {
		n.OccurredAt = s.DB.Now()
		n.Undated = true
	}
	n.OccurredAt = db.Stamp(n.OccurredAt)
	n.Reason = valid.Clip(n.Reason)
	if err := n.check(); err != nil {
		return Outcome{}, err
	}

	attempt, issued, err := s.attemptOf(ctx, n)
	if err != nil {
		return Outcome{}, err
	}
	if issued {
		n.OrderNo = attempt.OrderNo
	} else if gateway.Traits().Shared && s.isForeign(n) {
		return Foreign, nil
	}

	if n.Type == PaymentSucceeded {
		return s.recordPayment(ctx, n, attempt)
	}
	if n.Type == PaymentHeld {
		return s.takeHoldNotice(ctx, n, attempt)
	}
	if n.Type == PaymentFailed && !issued {
		return Fresh, nil
	}
	if n.Type == PaymentFailed && attempt.Hold {
		return s.recordLapse(ctx, n, attempt)
	}
	if n.isRefund() && gateway.Traits().ReleasesAsRefunds {
		released, err := s.isRelease(ctx, &n)
		if err != nil {
			return Outcome{}, err
		}
		if released {
			return Ignored, nil
		}
	}
	var outcome Outcome
	err = s.DB.Tx(ctx, func(tx *db.Tx) (err error) {
		if n.Type == PaymentFailed {
			outcome, err = recordFailure(tx, n)
		} else {
			outcome, err = s.recordRefundOrDispute(tx, n)
		}
		return err
	})
	return outcome, err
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

// recordRefundOrDispute enters the notice, or keeps it until it can be entered.
func (s *Service) recordRefundOrDispute(tx *db.Tx, n Notice) (Outcome, error) {
	p, found, err := lockPayment(tx, n.Gateway, n.PayNo)
	if err != nil {
		return Outcome{}, err
	}
	if !found {
		return keepEarly(tx, n)
	}
	outcome, err := s.applyRefundOrDispute(tx, &p, n)
	if errors.Is(err, errTooEarly) {
		return keepEarly(tx, n)
	}
	return outcome, err
}

func (s *Service) applyRefundOrDispute(tx *db.Tx, p *Payment, n Notice) (Outcome, error) {
	if n.Currency != "" && n.Currency != p.Currency {
		detail := fmt.Sprintf("The gateway reported %s for %s, but the payment is in %s. It was not entered.",
			n.Type, money.Display(n.Amount, n.Currency), p.Currency)
		return overtaken, contradict(tx, *p, detail, string(n.Type), n.RefundNo, n.GatewayRefundNo, n.DisputeNo)
	}
	if n.isRefund() {
		return s.recordRefund(tx, p, n)
	}
	return s.recordDispute(tx, p, n)
}

// contradict leaves the books as they are, and has a person look at what the gateway said.
func contradict(tx *db.Tx, p Payment, detail string, cause ...string) error {
	return cases.Open(tx, p.newCase(CaseContradiction, detail), append(cause, p.Gateway, p.PayNo)...)
}

func (n Notice) isRefund() bool { return n.Type == RefundDone || n.Type == RefundRefused }

// check also puts the currency in capitals.
func (n *Notice) check() error {
	numbers := map[string]string{
		"pay_no":                  n.PayNo,
		"order_no":                n.OrderNo,
		"attempt_no":              n.AttemptNo,
		"refund_no":               n.RefundNo,
		"the gateway's refund id": n.GatewayRefundNo,
		"dispute_no":              n.DisputeNo,
	}
	for field, number := range numbers {
		if len(number) > numberBytesMax {
			return errs.Invalid("%s is longer than %d bytes", field, numberBytesMax)
		}
	}
	if err := cmp.Or(valid.Amount("amount", n.Amount), valid.Time("occurred_at", n.OccurredAt)); err != nil {
		return err
	}
	if n.Currency != "" || n.Type == PaymentSucceeded {
		if err := valid.Currency(&n.Currency); err != nil {
			return err
		}
	}
	switch {
	case n.Type == PaymentFailed:
		return nil
	case n.isRefund() && n.RefundNo+n.GatewayRefundNo == "":
		return errs.Invalid("refund_no is required")
	case n.PayNo == "":
		return errs.Invalid("pay_no is required")
	case n.Type == PaymentHeld && !n.HoldExpiresAt.IsZero():
		return valid.Time("expires_at", n.HoldExpiresAt)
	case n.Type == PaymentSucceeded:
		return valid.Between("amount", n.Amount, 1, money.Max)
	default:
		return nil
	}
}
