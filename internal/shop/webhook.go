package shop

import (
	"context"
	"net/http"

	"orderd/internal/event"
	"orderd/internal/platform/db"
)

// SendTestEvent sends a test event to one receiver, and waits for its answer. The result is a delivery.
func (s *Shop) SendTestEvent(ctx context.Context, r Request, endpointID string) (Answer, error) {
	return s.doOutside(ctx, r, func() (Answer, error) {
		err := s.Webhooks.SendTest(ctx, endpointID, r.By.Actor)
		return Answer{Status: http.StatusNoContent, Effect: "receiver:" + endpointID}, err
	})
}

// ResendEvent queues an event again for the receiver of one endpoint or, if none is named, for all.
func (s *Shop) ResendEvent(ctx context.Context, r Request, eventID, endpointID string) (Answer, error) {
	e, err := event.Get(ctx, s.DB, eventID)
	if err != nil {
		return Answer{}, err
	}
	return s.doInTx(ctx, r, func(tx *db.Tx) (Answer, error) {
		return newAnswer(http.StatusOK, e.View(), "event:"+eventID), s.Webhooks.Resend(tx, e, endpointID)
	})
}
