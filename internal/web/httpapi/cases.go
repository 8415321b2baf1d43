package httpapi

import (
	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/platform/db"
)

func (s *Server) ListCases(c echo.Context, params api.ListCasesParams) error {
	if err := checkEnum("status", params.Status); err != nil {
		return err
	}
	like := cases.Case{Status: cases.Status(params.Status), OrderNo: api.OrZero(params.OrderNo)}
	list, err := cases.List(ctxOf(c), s.Shop.DB, like, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, cases.Case.View, list, err)
}

func (s *Server) ResolveCase(c echo.Context, id string, _ api.ResolveCaseParams) error {
	body, request, err := readWrite[api.Resolution](c, "case.resolve", keyOptional)
	if err != nil {
		return err
	}
	answer, err := s.Shop.ResolveCase(ctxOf(c), request, id, body)
	return s.respond(c, answer, err)
}
