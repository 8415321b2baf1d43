package payment

import (
	"encoding/json"
	"slices"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
)

// Which of a payment's refunds came first decides whether a failed one may be tried again. Times would
// not tell, since the clocks of two instances may differ. Nor would ids, which a distributed engine hands
// out in no order. So refunds are counted, under the payment's lock.

// oldestFirst sorts a payment's refunds. Those of the first release have no position.
const oldestFirst = "position, id"

// countRefunds counts the refunds of the payment that r belongs to. An order that needed none stands in for it.
func countRefunds(tx *db.Tx, r Refund) (count int64, err error) {
	q := tx.Table(db.UsingIndex(tx.DB, "refunds", "ix_refunds_payment")).Where("gateway = ? AND pay_no = ?", r.Gateway, r.PayNo)
	if r.PayNo == "" {
		q = tx.Table(db.UsingIndex(tx.DB, "refunds", "ix_refunds_order")).Where("order_no = ? AND pay_no = ''", r.OrderNo)
	}
	err = q.Count(&count).Error
	return count, err
}

// IsNewerThan compares two refunds of one payment.
func (r Refund) IsNewerThan(other Refund) bool {
	if r.Position == 0 || other.Position == 0 {
		return r.ID > other.ID
	}
	return r.Position > other.Position
}

// refundsMadeSinceFailure picks those from all of a payment's refunds, by number.
func refundsMadeSinceFailure(tx *db.Tx, failed Refund, all []Refund) (map[string]bool, error) {
	uncounted := func(r Refund) bool { return r.Position == 0 }
	if failed.RefundsAtFailure == 0 || slices.ContainsFunc(all, uncounted) {
		return refundsAnnouncedSinceFailure(tx, failed)
	}
	madeSince := map[string]bool{}
	for _, r := range all {
		madeSince[r.RefundNo] = r.Position > failed.RefundsAtFailure
	}
	return madeSince, nil
}

// refundsAnnouncedSinceFailure is for rows of the first release. It ran only where ids are in order, and
// added its events under the payment's lock.
func refundsAnnouncedSinceFailure(tx *db.Tx, failed Refund) (map[string]bool, error) {
	var newestFirst []event.Event
	err := tx.Where("order_no = ? AND type IN ?", failed.OrderNo, []event.Type{event.RefundCreated, event.RefundFailed}).
		Order("id DESC").Find(&newestFirst).Error
	if err != nil {
		return nil, err
	}
	madeSince := map[string]bool{}
	for _, e := range newestFirst {
		var r api.Refund
		if err := json.Unmarshal(e.Data, &r); err != nil {
			return nil, err
		}
		if r.RefundNo == failed.RefundNo {
			break
		}
		if e.Type == event.RefundCreated {
			madeSince[r.RefundNo] = true
		}
	}
	return madeSince, nil
}
