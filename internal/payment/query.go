package payment

import (
	"context"

	"orderd/internal/platform/db"
)

// Get reads a payment.
func Get(ctx context.Context, d *db.DB, gateway, payNo string) (Payment, error) {
	return db.One[Payment](d.Read(ctx).Where("gateway = ?", gateway), "payment", "pay_no", payNo)
}

// GetAttempt reads an attempt.
func GetAttempt(ctx context.Context, d *db.DB, attemptNo string) (Attempt, error) {
	return db.One[Attempt](d.Read(ctx), "attempt", "attempt_no", attemptNo)
}

// GetRefund reads a refund.
func GetRefund(ctx context.Context, d *db.DB, refundNo string) (Refund, error) {
	return db.One[Refund](d.Read(ctx), "refund", "refund_no", refundNo)
}

// List returns the payments that match the set fields of like.
func List(ctx context.Context, d *db.DB, like Payment, page db.Page) (db.List[Payment], error) {
	return db.Newest[Payment](d.Read(ctx).Where(&like), page)
}

// ListAttempts returns the attempts that match the set fields of like.
func ListAttempts(ctx context.Context, d *db.DB, like Attempt, page db.Page) (db.List[Attempt], error) {
	return db.Newest[Attempt](d.Read(ctx).Where(&like), page)
}

// ListRefunds returns the refunds that match the set fields of like.
func ListRefunds(ctx context.Context, d *db.DB, like Refund, page db.Page) (db.List[Refund], error) {
	return db.Newest[Refund](d.Read(ctx).Where(&like), page)
}
