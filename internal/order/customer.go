package order

import (
	"slices"
	"time"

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

// CapUnpaid is the step that refuses a new order if it is one unpaid order too many for its customer.
func CapUnpaid(o Order) db.Step {
	var customerIDs []string
	if o.Status == Init {
		customerIDs = []string{o.CustomerID}
	}
	return db.NewStep("cap unpaid orders", capUnpaid, customerIDs...)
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
		err := tx.Table(db.UsingIndex(tx.DB, "orders", "ix_orders_customer")).
			Where("customer_id = ? AND status = ?", id, Init).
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
