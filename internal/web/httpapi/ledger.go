package httpapi

import (
	"cmp"
	"io"
	"strings"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/settlement"
	"orderd/internal/web"
)

func (s *Server) GetLedger(c echo.Context, params api.GetLedgerParams) error {
	from, fromErr := parseTime("from", params.From)
	to, toErr := parseTime("to", params.To)
	if err := cmp.Or(fromErr, toErr, checkEnum("format", params.Format)); err != nil {
		return err
	}
	filter := settlement.LedgerFilter{From: from, To: to, Gateway: api.OrZero(params.Gateway)}
	if wantsCSV(c, string(params.Format)) {
		return s.exportLedger(c, filter)
	}
	list, err := settlement.Ledger(ctxOf(c), s.Shop.DB, filter, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, settlement.LedgerRow.View, list, err)
}

// wantsCSV goes by the format parameter, and without one by the Accept header.
func wantsCSV(c echo.Context, format string) bool {
	if format != "" {
		return format == "csv"
	}
	return strings.Contains(c.Request().Header.Get(echo.HeaderAccept), "text/csv")
}

func (s *Server) exportLedger(c echo.Context, filter settlement.LedgerFilter) error {
	ctx, cancel := web.LongContext(c, settlement.RunTimeout)
	defer cancel()
	return s.shopDownloads.CSV(c, "ledger.csv", func(w io.Writer) error { return settlement.WriteLedgerCSV(ctx, s.Shop.DB, filter, w) })
}
