package settlement

import (
	"cmp"
	"context"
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

// LedgerTotal adds up the ledger's rows of one currency. Refunds and LostDisputes are negative.
type LedgerTotal struct {
	Currency     string
	Payments     int64
	Refunds      int64
	LostDisputes int64
}

// Net is the sum of all, before fees.
func (t LedgerTotal) Net() int64 { return t.Payments + t.Refunds + t.LostDisputes }

// LedgerTotals adds up all rows that pass the filter, by currency. That reads each of them, so it gives
// up, and reports false, if there are more than rowsMax.
func LedgerTotals(ctx context.Context, d *db.DB, f LedgerFilter, rowsMax int) (totals []LedgerTotal, complete bool, err error) {
	m, err := newMerge(d.Read(ctx), f, place{}, 0)
	if err != nil {
		return nil, false, err
	}
	rowsLeft := rowsMax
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
			totals = addToTotals(totals, row)
		}
		if rowsLeft < 0 {
			return nil, false, nil
		}
	}
	slices.SortFunc(totals, func(a, b LedgerTotal) int { return cmp.Compare(a.Currency, b.Currency) })
	return totals, true, nil
}

func addToTotals(totals []LedgerTotal, row LedgerRow) []LedgerTotal {
	i := slices.IndexFunc(totals, func(t LedgerTotal) bool { return t.Currency == row.Currency })
	if i < 0 {
		i = len(totals)
		totals = append(totals, LedgerTotal{Currency: row.Currency})
	}
	switch row.Type {
	case api.LedgerRowTypePayment:
		totals[i].Payments += row.Signed()
	case api.LedgerRowTypeRefund:
		totals[i].Refunds += row.Signed()
	case api.LedgerRowTypeDispute:
		totals[i].LostDisputes += row.Signed()
	}
	return totals
}
