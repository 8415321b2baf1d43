package event

import (
	"bytes"
	"slices"

	"orderd/internal/platform/db"
)

// eventsPerRewrite is small, because an order's every event may be as large as a request.
const eventsPerRewrite = 8

// Rewrite passes the data of the orders' events through a function, and returns the events' public ids.
// A webhook reads its event when it is sent, so one that is still waiting goes out rewritten.
func Rewrite(tx *db.Tx, orderNos []string, rewrite func([]byte) ([]byte, error)) (publicIDs []string, err error) {
	var ids []int64
	if err := tx.Model(&Event{}).Where("order_no IN ?", orderNos).Order("id").Pluck("id", &ids).Error; err != nil {
		return nil, err
	}
	for some := range slices.Chunk(ids, eventsPerRewrite) {
		var events []Event
		if err := tx.Where("id IN ?", some).Find(&events).Error; err != nil {
			return nil, err
		}
		for _, e := range events {
			publicIDs = append(publicIDs, e.PublicID())
			data, err := rewrite(e.Data)
			if err != nil {
				return nil, err
			}
			if bytes.Equal(data, e.Data) {
				continue
			}
			if err := tx.Exec("UPDATE events SET payload = ? WHERE id = ?", Data(data).packed(), e.ID).Error; err != nil {
				return nil, err
			}
		}
	}
	return publicIDs, nil
}
