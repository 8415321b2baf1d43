package settlement

import (
	"context"
	"maps"
	"slices"

	"orderd/api"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
)

// Signed is what the row adds to the shop's money. A dispute takes none until it is lost.
func (r LedgerRow) Signed() int64 {
	switch {
	case r.Type == api.LedgerRowTypePayment:
		return r.Amount
	case r.Type == api.LedgerRowTypeDispute && r.Status != string(payment.StatusDisputeLost):
		return 0
	default:
		return -r.Amount
	}
}

// LedgerTotal adds up the ledger's rows of one currency. Voids, Refunds and LostDisputes are negative.
type LedgerTotal struct {
	Currency     string
	Payments     int64
	Voids        int64
	Refunds      int64
	LostDisputes int64
	Bridge       // It is whole only if the filter names no gateway.
}

// Net is the sum of all, before fees.
func (t LedgerTotal) Net() int64 { return t.Payments + t.Voids + t.Refunds + t.LostDisputes }

// LedgerTotals adds up all rows that pass the filter, by currency. That reads each of them, so it gives
// up, and reports false, if there are more than rowsMax.
func LedgerTotals(ctx context.Context, d *db.DB, f LedgerFilter, rowsMax int) (list []LedgerTotal, complete bool, err error) {
	m, err := newMerge(d.Read(ctx), f, place{}, 0)
	if err != nil {
		return nil, false, err
	}
	totals, rowsLeft := ledgerTotals{}, rowsMax
	for _, s := range m.streams {
		var sums []struct {
			Currency, Status string
			Amount           int64
			RowCount         int
		}
		err := m.q.Table("(?) AS ledger", m.remaining(s).Limit(rowsLeft+1)).
			Select("currency, status, SUM(amount) AS amount, COUNT(*) AS row_count").
			Group("currency, status").
			Find(&sums).Error
		if err != nil {
			return nil, false, err
		}
		for _, sum := range sums {
			rowsLeft -= sum.RowCount
			row := LedgerRow{Type: ledgerTables[s.table].typ, Status: sum.Status, Amount: sum.Amount, Currency: sum.Currency}
			totals.add(row)
		}
		if rowsLeft < 0 {
			return nil, false, nil
		}
	}
	if f.Gateway == "" {
		if complete, err := m.addBridge(totals, rowsMax); !complete {
			return nil, false, err
		}
	}
	for _, currency := range slices.Sorted(maps.Keys(totals)) {
		list = append(list, *totals[currency])
	}
	return list, true, nil
}

// ledgerTotals are keyed by currency.
type ledgerTotals map[string]*LedgerTotal

func (t ledgerTotals) in(currency string) *LedgerTotal {
	if t[currency] == nil {
		t[currency] = &LedgerTotal{Currency: currency}
	}
	return t[currency]
}

func (t ledgerTotals) add(row LedgerRow) {
	total := t.in(row.Currency)
	switch row.Type {
	case api.LedgerRowTypePayment:
		total.Payments += row.Signed()
		if row.Status != string(payment.Applied) {
			total.Unapplied -= row.Amount
		}
	case api.LedgerRowTypeVoid:
		total.Voids += row.Signed()
	case api.LedgerRowTypeRefund:
		total.Refunds += row.Signed()
	case api.LedgerRowTypeDispute:
		total.LostDisputes += row.Signed()
	}
}
