package checkout

import (
	"cmp"
	"context"
	"time"

	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
)

// rows are an order and all that belongs to it, each list oldest first. The page reads nothing else.
type rows struct {
	order.Order
	Attempts  []payment.Attempt
	Payments  []payment.Payment
	Refunds   []payment.Refund
	Disputes  []payment.Dispute
	Shipments []order.Shipment
}

// readRows reads the payments after the order and its attempts, so it misses none that has changed them.
func readRows(ctx context.Context, d *db.DB, orderNo string) (r rows, err error) {
	if r.Order, err = order.Get(ctx, d, orderNo); err != nil {
		return r, err
	}
	if r.Shipments, err = order.ReadShipments(d.Read(ctx), r.Order); err != nil {
		return r, err
	}
	find := func(list any, began string) error {
		return d.Read(ctx).Where("order_no = ?", orderNo).Order(began + ", id").Find(list).Error
	}
	err = cmp.Or(find(&r.Attempts, "created_at"), find(&r.Payments, "created_at"), find(&r.Refunds, "created_at"), find(&r.Disputes, "opened_at"))
	return r, err
}

// readHeldAt returns when the money of an AUTHORIZED order was held, which only its event remembers.
func readHeldAt(ctx context.Context, d *db.DB, orderNo string) (time.Time, error) {
	e, _, err := db.Find[event.Event](d.Read(ctx).Select("id", "created_at").Where("order_no = ? AND type = ?", orderNo, event.OrderAuthorized))
	return e.CreatedAt, err
}
