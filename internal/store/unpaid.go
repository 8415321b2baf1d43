package store

import (
	"slices"
	"time"

	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// unpaidMax keeps one browser from reserving a shop's whole stock.
const unpaidMax = 20

// customer is a row to lock while a customer's orders are counted.
type customer struct {
	db.Serial
	CustomerID string
}

// capUnpaid counts after the insert, and under the customer's lock. So of two racing orders, the one
// that gets the lock second sees both.
func capUnpaid(tx *db.Tx, customerIDs []string) error {
	slices.Sort(customerIDs)
	for _, id := range slices.Compact(customerIDs) {
		if err := tx.ForUpdate().FirstOrCreate(&customer{}, customer{CustomerID: id}).Error; err != nil {
			return err
		}
		var unpaid int64
		err := tx.Table(db.UsingIndex(tx.DB, "orders", "ix_orders_unpaid")).
			Where("status = ? AND customer_id = ?", order.Init, id).
			Count(&unpaid).Error
		if err != nil {
			return err
		}
		if unpaid > unpaidMax {
			refusal := errs.New(errs.RateLimited, "a customer may have %d unpaid orders; pay or cancel one first", unpaidMax)
			refusal.RetryAfter = time.Minute
			return refusal
		}
	}
	return nil
}
