package tally

import (
	"context"
	"encoding/json"
	"time"

	"gorm.io/gorm"

	"orderd/internal/event"
	"orderd/internal/platform/db"
)

// A void makes a paid order unpaid, and its row forgets when it was paid and how much. Its events do not.

// withVoids returns those of the orders that have a voided payment.
func withVoids(q *gorm.DB, orderNos []string) (voided []string, err error) {
	if len(orderNos) == 0 {
		return nil, nil
	}
	// Voids are few, so their index is the shorter way.
	err = q.Table(db.UsingIndex(q, "payment_record", "ix_payments_voided")).Distinct().
		Where("voided_at IS NOT NULL AND +order_no IN ?", orderNos).Pluck("order_no", &voided).Error
	return voided, err
}

// addFromEvents counts an order each time that it was paid in a stretch of the feed, and takes that back at each void.
func (a additions) addFromEvents(ctx context.Context, d *db.DB, orderNo string, firstSeq, lastSeq int64) error {
	entries, err := event.OfOrder(d.Read(ctx), orderNo, event.OrderPaid, event.PaymentVoided)
	if err != nil {
		return err
	}
	var paid struct {
		PaidAt     time.Time `json:"paid_at"`
		AmountPaid int64     `json:"amount_paid"`
		Currency   string    `json:"currency"`
	}
	isPaid := false
	for _, e := range entries {
		var change Sum
		if e.Type == event.OrderPaid {
			if err := json.Unmarshal(e.Data, &paid); err != nil {
				return err
			}
			change = Sum{1, paid.AmountPaid}
		} else if isPaid {
			change = Sum{-1, -paid.AmountPaid}
		}
		isPaid = e.Type == event.OrderPaid
		if change != (Sum{}) && firstSeq <= e.Seq && e.Seq <= lastSeq {
			a.add(paid.PaidAt, Paid(paid.Currency), change)
		}
	}
	return nil
}
