package order

// The unique-index layer stops a second order with one number. It needs no key and never expires, so
// it stands behind the token, the cache and the record when those have forgotten a request.
//
// It cannot help an order whose number orderd chooses, since each copy of that request would get a
// number of its own. Such a request must carry a key or a token.

import (
	"errors"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// ErrNumberTaken means that uk_order_no refused the order.
var ErrNumberTaken = errors.New("an order has that number already")

// Insert does not look first. Two copies of a request would both find nothing, and only the index
// can tell which of them came second.
func Insert(tx *db.Tx, orders []Order) error {
	err := db.InsertAll(tx, orders) // INSERT INTO orders …
	if db.IsDuplicate(err) {
		return ErrNumberTaken
	}
	return err
}

// CheckRepeat refuses a request for the order's number, unless it is the one that made the order.
func (o Order) CheckRepeat(contentHash string) error {
	if o.ContentHash != contentHash {
		return errs.New(errs.OrderNoTaken, "order %s exists with other content", o.OrderNo).By(errs.LayerUniqueIndex)
	}
	return nil
}
