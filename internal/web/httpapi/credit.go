package httpapi

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/credit"
	"orderd/internal/platform/db"
)

func (s *Server) GetCredit(c echo.Context, customerID string) error {
	if err := s.checkCustomerID(c, "customer_id", customerID); err != nil {
		return err
	}
	accounts, err := s.Shop.GetCredit(ctxOf(c), callerOf(c), customerID)
	if err != nil {
		return err
	}
	balances := make([]api.CreditBalance, len(accounts))
	for i, account := range accounts {
		balances[i] = account.View()
	}
	return show(c, api.CreditBalanceList{Data: balances})
}

func (s *Server) MoveCredit(c echo.Context, customerID string, _ api.MoveCreditParams) error {
	if err := s.checkCustomerID(c, "customer_id", customerID); err != nil {
		return err
	}
	body, request, err := readWrite[api.NewCreditMovement](c, "credit.move", keyRequired)
	if err != nil {
		return err
	}
	answer, err := s.Shop.MoveCredit(ctxOf(c), request, customerID, body)
	return s.respond(c, answer, err)
}

func (s *Server) ListCreditMovements(c echo.Context, customerID string, params api.ListCreditMovementsParams) error {
	if err := s.checkCustomerID(c, "customer_id", customerID); err != nil {
		return err
	}
	list, err := credit.ListMovements(ctxOf(c), s.Shop.DB, customerID, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, credit.Movement.View, list, err)
}

func (s *Server) TransferCredit(c echo.Context, _ api.TransferCreditParams) error {
	body, request, err := readWrite[api.NewCreditTransfer](c, "credit.transfer", keyRequired)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.checkCustomerID(c, "from", body.From), s.checkCustomerID(c, "to", body.To)); err != nil {
		return err
	}
	answer, err := s.Shop.TransferCredit(ctxOf(c), request, body)
	return s.respond(c, answer, err)
}
