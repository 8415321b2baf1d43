package event

import (
	"bytes"

	"orderd/internal/platform/db"
)

// Rewrite passes the data of the orders' events through a function, and returns the events' public ids.
// A webhook reads its event when it is sent, so one that is still waiting goes out rewritten.
func Rewrite(tx *db.Tx, orderNos []string, rewrite func([]byte) ([]byte, error)) (publicIDs []string, err error) {
	var events []Event
	if err := tx.Where("order_no IN ?", orderNos).Order("id").Find(&events).Error; err != nil {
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
	return publicIDs, nil
}
