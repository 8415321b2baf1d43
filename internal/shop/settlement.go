package shop

import (
	"context"
	"net/http"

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
