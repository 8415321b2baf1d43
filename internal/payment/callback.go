package payment

import (
	"context"
	"errors"
	"net/http"

	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// TakeCallback is the story of a callback. It returns after the commit, and only then may the gateway
// be acknowledged: if anything fails first, the gateway sends the callback again.
func (s *Service) TakeCallback(ctx context.Context, gateway Gateway, header http.Header, body []byte) (Outcome, error) {
	// The signature. Nothing in the body is believed until the gateway's key has verified it.
	notices, err := gateway.ReadCallback(ctx, header, body)
	if err != nil {
		return Outcome{}, err
	}

	// Record finds each notice's order, and hands a payment to recordPayment below.
	outcome := Ignored
	for _, n := range notices {
		recorded, err := s.Record(ctx, n)
		if err != nil {
			return Outcome{}, err
		}
		if outcome != Fresh {
			outcome = recorded
		}
	}
	return outcome, nil
}

// recordPayment enters money that has arrived, once. The attempt is the zero one if the notice names none of ours.
func (s *Service) recordPayment(ctx context.Context, n Notice, attempt Attempt) (Outcome, error) {
	if n.OrderNo == "" && !s.MayHaveIssued(n.AttemptNo) {
		return Outcome{}, errs.Invalid("order_no is required, unless attempt_no names an attempt of this gateway")
	}
	p := newPayment(n)

	// The version. The order is read without a lock. If a cancel or an edit commits first, the update
	// finds no row, and all of this is decided again from the order as it is then.
	err := order.RetryIfStale(func() error {
		o, found, err := order.FindShared(ctx, s.DB, p.OrderNo)
		if err != nil {
			return err
		}
		p.CreatedAt = s.DB.Now()
		p.Disposition = UnknownOrder
		if found {
			if attempt, err = s.capturedAttempt(ctx, p, o, attempt); err != nil {
				return err
			}
			// The state. Only an order that is waiting for this very amount can be paid by it.
			p.Disposition = dispositionOf(p, o, attempt)
		}

		// The payNo. Its row comes first, so a repeat is refused before anything else is written.
		write := db.Write{insertPayNo(p)}
		if p.Disposition != Applied {
			return s.DB.Tx(ctx, func(tx *db.Tx) error {
				if err := tx.Apply(append(write, lockIfHeld(o), markPaid(attempt))); err != nil {
					return err
				}
				return s.handleUnapplied(tx, p, o)
			})
		}

		// The event. The order's next version and its order.paid commit with the payment, or not at all.
		pay, err := s.payOrder(p, o, attempt, gatewayActor(p.Gateway), p.CreatedAt)
		if err != nil {
			return err
		}
		return s.DB.Commit(ctx, append(write, pay...))
	})

	if errors.Is(err, errPayNoTaken) {
		return s.acknowledgeRepeat(ctx, p, attempt)
	}
	return Fresh, err
}
