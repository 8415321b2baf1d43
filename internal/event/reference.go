package event

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"orderd/internal/platform/db"
)

// Reference names the event of one version of an order. It is known before that event has an id.
func Reference(orderNo string, version int64) string {
	return strconv.FormatInt(version, 10) + " " + orderNo
}

// Reader returns a function that reads the data of the event that a reference names. Events are never deleted.
func Reader(d *db.DB) func(ctx context.Context, reference string) ([]byte, error) {
	return func(ctx context.Context, reference string) ([]byte, error) {
		version, orderNo, _ := strings.Cut(reference, " ")
		var e Event
		err := d.Read(ctx).Select("payload").Where("order_no = ? AND order_version = ?", orderNo, version).Take(&e).Error
		if err != nil {
			return nil, fmt.Errorf("read the event of version %s of order %s: %w", version, orderNo, err)
		}
		return e.Data, nil
	}
}
