package shop

import (
	"context"
	"net/http"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/credit"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// GetCredit reads a customer's balances. A customer token reads only its own.
func (s *Shop) GetCredit(ctx context.Context, by auth.Caller, customerID string) ([]credit.Account, error) {
	if by.Role == auth.Customer && customerID != by.CustomerID {
		return nil, errs.New(errs.Forbidden, "a customer token may read only its own credit")
	}
	return credit.Accounts(ctx, s.DB, customerID)
}

// MoveCredit grants or removes store credit. The request must have a key or a token.
func (s *Shop) MoveCredit(ctx context.Context, r Request, customerID string, change api.NewCreditMovement) (Answer, error) {
	return s.doInTx(ctx, r, func(tx *db.Tx) (Answer, error) {
		m, err := credit.Adjust(tx, customerID, change, r.By.Actor)
		return newAnswer(http.StatusCreated, m.View(), "credit:"+m.MovementNo), err
	})
}

// TransferCredit moves store credit between two customers. The request must have a key or a token.
func (s *Shop) TransferCredit(ctx context.Context, r Request, wanted api.NewCreditTransfer) (Answer, error) {
	return s.doInTx(ctx, r, func(tx *db.Tx) (Answer, error) {
		sent, received, err := credit.Transfer(tx, wanted, r.By.Actor)
		return newAnswer(http.StatusCreated, credit.TransferView(sent, received), "credit:"+sent.MovementNo), err
	})
}
