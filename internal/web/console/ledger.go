package console

import (
	"io"
	"math"
	"time"

	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/settlement"
)

const (
	downloadTimeout = 30 * time.Minute
	// More rows than this are added up only when the operator asks, since that takes a while.
	quickTotalRowsMax = 20_000
)

type ledgerPage struct {
	db.List[settlement.LedgerRow]
	Gateways []string
	Totals   []settlement.LedgerTotal
	AddedUp  bool
	Refused  bool
}

func (r *request) ledgerFilter() (f settlement.LedgerFilter, err error) {
	f.Gateway = r.http.QueryParam("gateway")
	f.Zone = r.Zone
	f.Signed = true
	f.From, f.To, err = r.days()
	return f, err
}

func (r *request) showLedger() error {
	if len(r.http.QueryParams()) == 0 {
		today := r.today()
		return r.redirect(home + "/ledger?from=" + today.AddDate(0, 0, 1-today.Day()).Format(time.DateOnly))
	}
	page := ledgerPage{Gateways: append(r.Settlements.Gateways(), payment.GatewayOffline)}
	err := r.readLedger(&page)
	if page.Refused = r.refuseFilter(err); err != nil && !page.Refused {
		return err
	}
	return render(r, "ledger", "Ledger", page)
}

func (r *request) readLedger(page *ledgerPage) error {
	filter, err := r.ledgerFilter()
	if err != nil {
		return err
	}
	if page.List, err = settlement.Ledger(r.ctx, r.DB, filter, r.page()); err != nil {
		return err
	}
	rowsMax := quickTotalRowsMax
	if r.http.QueryParam("totals") == "all" {
		rowsMax = math.MaxInt32 - 1
	}
	page.Totals, page.AddedUp, err = settlement.LedgerTotals(r.ctx, r.DB, filter, rowsMax)
	return err
}

func (r *request) downloadLedger() error {
	filter, err := r.ledgerFilter()
	if err == nil {
		r.allow(downloadTimeout)
		name := r.downloadName("ledger", filter.From, filter.To)
		err = r.downloads.CSV(r.http, name, func(w io.Writer) error { return settlement.WriteLedgerCSV(r.ctx, r.DB, filter, w) })
	}
	return r.backToList("/ledger", err)
}
