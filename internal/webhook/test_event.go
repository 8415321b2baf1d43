package webhook

import (
	"context"
	"slices"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/render"
)

const testPrefix = "evt_test_"

// SendTest tries once to send a test event to one receiver, whatever its types, and records how that
// went. If the receiver does not take it, the refusal says why. The event reports no change, so it is never in the feed.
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
		ID:        ident.New(testPrefix),
		Type:      api.EventTypeWebhookTest,
		Actor:     actor,
		CreatedAt: s.db.Now(),
		Data:      render.JSON(api.WebhookTest{Receiver: receivers[at].Label()}),
	}
	failure := s.post(ctx, receivers[at], e)

	d := Delivery{EndpointID: endpointID, EventID: e.ID, EventType: event.Type(e.Type), Status: Failed, QueuedAt: e.CreatedAt}
	d.note(failure, s.db.Now())
	if err := s.db.Tx(ctx, func(tx *db.Tx) error { return tx.Create(new(d)).Error }); err != nil {
		return err
	}
	if failure != nil {
		return errs.New(errs.GatewayRefused, "the test event did not arrive at %s: %s", receivers[at].Label(), d.Failure()).Because(failure)
	}
	return nil
}
