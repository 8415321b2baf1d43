package checkout

import (
	"context"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
)

// readHeldAt returns when the money of an AUTHORIZED order was held, which only its event remembers.
func readHeldAt(ctx context.Context, d *db.DB, orderNo string) (time.Time, error) {
	e, _, err := db.Find[event.Event](d.Read(ctx).Select("id", "created_at").Where("order_no = ? AND type = ?", orderNo, event.OrderAuthorized))
	return e.CreatedAt, err
}
