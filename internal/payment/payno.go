package payment

// The payNo layer stops a payment from being counted twice. Gateways repeat their callbacks for days,
// and a poll or a statement may bring the same news. Every payment has the gateway's own number, its
// payNo, and the table payment_record is unique on gateway and pay_no. The row is inserted in the
// transaction that pays the order, so a repeat is refused, undone and acknowledged.
//
// It cannot stop a second payment for one order, which has another number. The state machine stands
// behind it: it finds the order paid, and the money goes back.

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// errPayNoTaken means that uk_pay_no refused the payment.
var errPayNoTaken = errors.New("the payment is on record already")

// insertPayNo is the step that puts a payment on record.
func insertPayNo(p Payment) db.Step { return db.NewStep("insert payments", insertPayments, p) }

// insertPayments does not look first. Two copies of a callback would both find nothing, and only the
// index can tell which of them came second.
func insertPayments(tx *db.Tx, payments []Payment) error {
	err := tx.Create(&payments).Error // INSERT INTO payment_record …
	if db.IsDuplicate(err) {
		return errPayNoTaken
	}
	return err
}

// acknowledgeRepeat follows errPayNoTaken. The first report of a payment stands, but a second that
// disagrees with it is not swallowed: it opens a case.
func (s *Service) acknowledgeRepeat(ctx context.Context, again Payment, attempt Attempt) (Outcome, error) {
	repeat := repeatStoppedBy(errs.LayerPayNo)
	first, err := Get(ctx, s.DB, again.Gateway, again.PayNo)
	if err != nil {
		return repeat, err
	}
	if !first.agreesWith(again) {
		detail := fmt.Sprintf("The payment is on record as %s. The gateway has since reported it as %s.", first.summary(), again.summary())
		return repeat, s.DB.Tx(ctx, func(tx *db.Tx) error {
			return contradict(tx, first, detail, again.OrderNo, strconv.FormatInt(again.Amount, 10), again.Currency)
		})
	}
	if attempt.ID != 0 && first.AttemptNo == "" {
		// The first report did not say which attempt was paid, and this one does.
		if attempt.Hold {
			return repeat, s.DB.Tx(ctx, func(tx *db.Tx) error { return s.recogniseCapture(tx, first, attempt) })
		}
		return repeat, s.DB.Commit(ctx, db.Write{markPaid(attempt)})
	}
	return repeat, nil
}

// agreesWith reports whether a second report of a payment says what the first did. Either may
// leave out the attempt, and one that names a lost attempt may not know the order.
func (p Payment) agreesWith(again Payment) bool {
	sameOrder := p.OrderNo == again.OrderNo || again.OrderNo == ""
	sameAttempt := p.AttemptNo == again.AttemptNo || p.AttemptNo == "" || again.AttemptNo == ""
	return sameOrder && sameAttempt && p.Amount == again.Amount && p.Currency == again.Currency
}

func (p Payment) summary() string {
	summary := fmt.Sprintf("%s for order %q", money.Display(p.Amount, p.Currency), p.OrderNo)
	if p.AttemptNo != "" {
		summary += " by attempt " + p.AttemptNo
	}
	return summary
}
