package shop

import (
	"context"
	"net/http"
)

// SendTestEvent sends a test event to one receiver, and waits for its answer. The result is a delivery.
func (s *Shop) SendTestEvent(ctx context.Context, r Request, endpointID string) (Answer, error) {
	return s.doOutside(ctx, r, func() (Answer, error) {
		err := s.Webhooks.SendTest(ctx, endpointID, r.By.Actor)
		return Answer{Status: http.StatusNoContent, Effect: "receiver:" + endpointID}, err
	})
}
