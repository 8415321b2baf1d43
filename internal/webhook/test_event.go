package webhook

import (
	"context"
	"slices"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/render"
	"orderd/internal/platform/valid"
)

// TestType is the type of a test event. It reports no change, so it is never in the feed.
const TestType = event.Type(api.EventTypeWebhookTest)

// SendTest tries once to send a test event to one receiver, whatever its types, and records how that
// went. A receiver that does not take it is a result, not an error.
func (s *Sender) SendTest(ctx context.Context, endpointID, actor string) error {
	receivers, err := s.Receivers(s.db.Read(ctx))
	if err != nil {
		return err
	}
	at := slices.IndexFunc(receivers, func(r Receiver) bool { return r.EndpointID == endpointID })
	if at < 0 {
		return db.NotFound("receiver", endpointID)
	}
	e := api.Event{
		ID:        ident.New("evt_test_"),
		Type:      api.EventTypeWebhookTest,
		Actor:     actor,
		CreatedAt: s.db.Now(),
		Data:      render.JSON(api.WebhookTest{Receiver: receivers[at].Label()}),
	}
	failure := s.post(ctx, receivers[at], e)

	return s.db.Tx(ctx, func(tx *db.Tx) error {
		d := Delivery{
			EndpointID: endpointID,
			EventID:    e.ID,
			EventType:  TestType,
			Tries:      1,
			QueuedAt:   e.CreatedAt,
		}
		if failure == nil {
			d.Status = Delivered
			d.DeliveredAt = &tx.Now
		} else {
			d.Status = Failed
			d.LastError = valid.Clip(failure.Error())
		}
		return tx.Create(&d).Error
	})
}

// IsTest reports whether the delivery is of a test event, which cannot be resent.
func (d Delivery) IsTest() bool { return d.EventType == TestType }
