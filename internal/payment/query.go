package payment

import (
	"context"

	"orderd/internal/platform/db"
)

// Get reads a payment.
func Get(ctx context.Context, d *db.DB, gateway, payNo string) (Payment, error) {
	return db.One[Payment](d.Read(ctx).Where("gateway = ?", gateway), "payment", "pay_no", payNo)
}

// GetRefund reads a refund.
func GetRefund(ctx context.Context, d *db.DB, refundNo string) (Refund, error) {
	return db.One[Refund](d.Read(ctx), "refund", "refund_no", refundNo)
}

// List returns the payments, attempts or refunds that match the set fields of like.
func List[Row db.Listed](ctx context.Context, d *db.DB, like Row, page db.Page) (db.List[Row], error) {
	return db.Newest[Row](d.Read(ctx).Where(&like), page)
}
