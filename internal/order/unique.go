package order

// The unique-index layer stops a second order with one number. It needs no key and never expires, so
// it stands behind the token, the cache and the record when those have forgotten a request.
//
// It cannot help an order whose number orderd chooses, since each copy of that request would get a
// number of its own. Such a request must carry a key or a token.

import (
	"errors"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// ErrNumberTaken means that uk_order_no refused the order.
var ErrNumberTaken = errors.New("an order has that number already")

// insert does not look first. Two copies of a request would both find nothing, and only the index
// can tell which of them came second.
func insert(tx *db.Tx, orders []Order) error {
	err := tx.Omit(setLater...).Create(&orders).Error // INSERT INTO orders …
	if db.IsDuplicate(err) {
		return ErrNumberTaken
	}
	return err
}

// setLater are the columns that no new order has. Leaving them to their defaults saves MySQL parsing them.
var setLater = []string{"amount_paid", "amount_refunded", "progress", "carrier", "tracking_no", "cancel_reason", "paid_at", "erased_at", "authorization_expires_at"}

// First returns the order that has a draft's number, as it is now. It refuses a draft that is not a
// repeat of the request which made that order.
func First(q *gorm.DB, d Draft) (Order, bool, error) {
	o, found, err := Find(q, *d.request.OrderNo)
	if found && o.ContentHash != d.contentHash() {
		return o, true, errs.New(errs.OrderNoTaken, "order %s exists with other content", o.OrderNo).By(errs.LayerUniqueIndex)
	}
	return o, found, err
}
