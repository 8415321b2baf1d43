package shop

import (
	"context"
	"net/http"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/settlement"
)

const differencesPerAnswer = 1000

// RunSettlement compares a gateway's day with the books. A run spans many transactions, and is safe to repeat.
func (s *Shop) RunSettlement(ctx context.Context, r Request, run settlement.Request) (Answer, error) {
	run.Actor = r.By.Actor
	return s.doOutside(ctx, r, func() (Answer, error) {
		leave, err := s.waitOn(run.Gateway)
		if err != nil {
			return Answer{}, err
		}
		defer leave()
		report, err := s.Settlements.Run(ctx, run)
		if err != nil {
			return Answer{}, err
		}
		view := report.First(differencesPerAnswer).View()
		return newAnswer(http.StatusOK, view, "settlement:"+run.Gateway+"/"+run.Date), nil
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
