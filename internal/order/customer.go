package order

import (
	"time"

	"orderd/internal/db"
	"orderd/internal/errs"
)

// unpaidMax keeps one browser from reserving a shop's whole stock.
const unpaidMax = 20

type customer struct {
	db.Serial
	CustomerID string
}

var customers = &db.Table[customer]{
	Index: "uk_customer_id", Columns: []string{"customer_id"}, Rank: db.RankCustomer,
	Key: func(c customer) db.Key { return db.Key{c.CustomerID} },
}

// LockCustomer makes a customer's creations run one at a time, so that CapUnpaid's count holds.
func LockCustomer(tx *db.Tx, customerID string) error {
	if _, found, err := customers.Get(tx, db.Key{customerID}); err != nil || found {
		return err
	}
	return customers.Insert(tx, customer{CustomerID: customerID})
}

// CapUnpaid refuses an order, just created under LockCustomer, that is one too many.
func CapUnpaid(tx *db.Tx, o Order) error {
	var unpaid int64
	err := tx.SQL().Table(db.UsingIndex(tx.SQL(), "orders", "ix_orders_customer")).
		Where("customer_id = ? AND status = ?", o.CustomerID, Init).Count(&unpaid).Error
	if err == nil && o.Status == Init && unpaid > unpaidMax {
		refusal := errs.New(errs.RateLimited, "a customer may have %d unpaid orders; pay or cancel one first", unpaidMax)
		refusal.RetryAfter = time.Minute
		return refusal
	}
	return err
}
