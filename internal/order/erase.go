package order

import (
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
)

// Ended reports whether the order has reached a status that it never leaves.
func (o Order) Ended() bool {
	return o.Status == Completed || o.Status == Cancelled || o.Status == Refunded
}

// Erasable reports whether the order is past needing its customer's details: nothing is left to pay or to ship.
func (o Order) Erasable() bool {
	return o.Ended() || o.Status == Shipped && o.IsPaid()
}

// IsErased reports whether the order's personal data has been removed.
func (o Order) IsErased() bool { return o.ErasedAt != nil }

// HasPersonalData reports whether the order has a field that Erase removes.
func (o Order) HasPersonalData() bool {
	return o.Email != "" || o.Shipping != nil || len(o.Metadata) > 0 || o.ReturnURL != ""
}

// Erase removes the order's personal data. That makes a new version, so an edit of the old one is refused.
func (s Service) Erase(o Order, actor string, now time.Time) (Order, db.Write) {
	o.Email = ""
	o.Shipping = nil
	o.Metadata = nil
	o.ReturnURL = ""
	o.ErasedAt = &now
	set := columns{"email": "", "shipping": nil, "metadata": nil, "return_url": "", "erased_at": now}
	return s.nextVersion(o, set, event.OrderUpdated, actor, now)
}

// checkNotErased keeps personal data from coming back to an order that nothing would erase again.
func (o Order) checkNotErased() error {
	if o.IsErased() {
		return refuse("order %s has been erased, and takes no edits or notes", o.OrderNo)
	}
	return nil
}

// LockAll is Lock for several orders. It leaves out a number that no order has.
func LockAll(tx *db.Tx, orderNos []string) (orders []Order, err error) {
	err = tx.ForUpdate().Table(db.UsingIndex(tx.DB, "orders", "uk_order_no")).Where("order_no IN ?", orderNos).Find(&orders).Error
	return orders, err
}
