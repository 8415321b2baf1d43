package httpapi

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/errs"
)

func (s *Server) ListCases(c echo.Context, params api.ListCasesParams) error {
	if err := checkEnum("status", params.Status); err != nil {
		return err
	}
	like := cases.Case{Status: params.Status, OrderNo: params.OrderNo}
	list, err := cases.List(ctxOf(c), s.DB, like, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, cases.Case.View, list, err)
}

func (s *Server) ResolveCase(c echo.Context, id string, _ api.ResolveCaseParams) error {
	body, err := decode[api.Resolution](c)
	if err != nil {
		return err
	}
	absence, err := s.PrepareResolution(ctxOf(c), id, body)
	if err != nil {
		return err
	}
	defer s.Payments.Release(ctxOf(c), absence)
	return write(s, c, "case.resolve", keyOptional, body, func(tx *db.Tx) (answer, error) {
		resolved, changed, err := s.Resolve(tx, id, body, absence, callerOf(c))
		return made(http.StatusOK, resolved.View(), "case:"+id, changed, errs.LayerState), err
	})
}
