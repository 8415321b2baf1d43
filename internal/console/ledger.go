package console

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"orderd/internal/db"
	"orderd/internal/settlement"
)

const downloadTimeout = 30 * time.Minute

func (r *request) ledgerFilter() (f settlement.LedgerFilter, err error) {
	f.Gateway = r.http.QueryParam("gateway")
	f.From, f.To, err = r.days()
	return f, err
}

func (r *request) showLedger() error {
	if len(r.http.QueryParams()) == 0 {
		today := r.today()
		return r.redirect(home + "/ledger?from=" + today.AddDate(0, 0, 1-today.Day()).Format(time.DateOnly))
	}
	filter, err := r.ledgerFilter()
	if err != nil {
		return err
	}
	list, err := settlement.Ledger(r.ctx, r.DB, filter, r.page())
	if err != nil {
		return err
	}
	return render(r, "ledger", "Ledger", struct {
		db.List[settlement.LedgerRow]
		Gateways []string
	}{list, r.Settlements.Gateways()})
}

func (r *request) downloadLedger() error {
	filter, err := r.ledgerFilter()
	if err != nil {
		return err
	}
	r.allow(downloadTimeout)
	response := r.http.Response()
	response.Header().Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	response.Header().Set(echo.HeaderContentDisposition, `attachment; filename="ledger.csv"`)
	if err = settlement.WriteLedgerCSV(r.ctx, r.DB, filter, response); err == nil {
		return nil
	}
	if response.Committed {
		panic(http.ErrAbortHandler) // so that a part of the ledger cannot pass for the whole
	}
	response.Header().Del(echo.HeaderContentType)
	response.Header().Del(echo.HeaderContentDisposition)
	return err
}
