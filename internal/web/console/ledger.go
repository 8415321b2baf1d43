package console

import (
	"io"
	"time"

	"orderd/internal/platform/db"
	"orderd/internal/settlement"
	"orderd/internal/web"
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
	return web.CSV(r.http, r.Log, "ledger.csv", func(w io.Writer) error { return settlement.WriteLedgerCSV(r.ctx, r.DB, filter, w) })
}
