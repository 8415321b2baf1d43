package httpapi

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/settlement"
)

func (s *Server) GetLedger(c echo.Context, params api.GetLedgerParams) error {
	from, fromErr := parseTime("from", params.From)
	to, toErr := parseTime("to", params.To)
	if err := cmp.Or(fromErr, toErr, checkEnum("format", params.Format)); err != nil {
		return err
	}
	filter := settlement.LedgerFilter{From: from, To: to, Gateway: params.Gateway}
	if params.Format == "csv" || params.Format == "" && strings.Contains(c.Request().Header.Get(echo.HeaderAccept), "text/csv") {
		return s.exportLedger(c, filter)
	}
	list, err := settlement.Ledger(ctxOf(c), s.DB, filter, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, settlement.LedgerRow.View, list, err)
}

func (s *Server) exportLedger(c echo.Context, filter settlement.LedgerFilter) error {
	ctx, cancel := takeLong(c)
	defer cancel()
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	header.Set(echo.HeaderContentDisposition, `attachment; filename="ledger.csv"`)
	err := settlement.WriteLedgerCSV(ctx, s.DB, filter, c.Response())
	if err != nil && c.Response().Committed {
		s.Log.Warn("a ledger export was cut short", "error", err)
		panic(http.ErrAbortHandler) // a file that just ended here would pass for the whole ledger
	}
	header.Del(echo.HeaderContentType)
	header.Del(echo.HeaderContentDisposition)
	return err
}
