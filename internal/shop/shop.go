// Package shop holds the flows that span packages. The API and the console both go through it,
// so that they follow the same rules.
package shop

import (
	"time"

	"orderd/internal/auth"
	"orderd/internal/db"
	"orderd/internal/order"
	"orderd/internal/payment"
)

// Shop joins orders, stock and money. Its writes join the caller's transaction, and report
// false when they were made before and change nothing.
type Shop struct {
	DB       *db.DB
	Orders   order.Book
	Payments *payment.Service
	// ExpiryGrace is how long an expired order waits for its gateways to say that it is unpaid.
	ExpiryGrace time.Duration
}

// Visible hides from a customer the orders of others, as if they did not exist.
func Visible(o order.Order, by auth.Caller) error {
	if by.Role == auth.Customer && o.CustomerID != by.CustomerID {
		return db.NotFound("order", o.OrderNo)
	}
	return nil
}
