package event

import (
	"fmt"
	"strconv"
	"strings"

	"gorm.io/gorm"
)

// Reference names the event of one version of an order. It is known before that event has an id.
func Reference(orderNo string, version int64) string {
	return strconv.FormatInt(version, 10) + " " + orderNo
}

// ReadReferenced returns the data of the event that a reference names. Events are never deleted.
func ReadReferenced(q *gorm.DB, reference string) ([]byte, error) {
	version, orderNo, _ := strings.Cut(reference, " ")
	var e Event
	if err := q.Select("payload").Where("order_no = ? AND order_version = ?", orderNo, version).Take(&e).Error; err != nil {
		return nil, fmt.Errorf("read the event of version %s of order %s: %w", version, orderNo, err)
	}
	return e.Data, nil
}
