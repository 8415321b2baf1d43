package settlement

import (
	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/platform/db"
)

// The ledger counts money on the day that it moved. The overview counts an order, with its store credit,
// on the day that it was paid in full. A LedgerTotal has what lies between the two.

// Bridge is that part of a LedgerTotal. Like the rest, it is signed.
type Bridge struct {
	Unapplied        int64 // These payments paid no order.
	PaidWithCredit   int64
	Takings          int64 // This is what the overview shows for the same days.
	RefundedToCredit int64
}

// OtherDays is what orders were paid before these days, less what these days brought for orders that
// were paid in full later, or are not yet. Only deposits, part payments and voids make it.
func (t LedgerTotal) OtherDays() int64 {
	return t.Takings - t.Payments - t.Voids - t.Unapplied - t.PaidWithCredit
}

// AllRefunds is what went back as money or as store credit.
func (t LedgerTotal) AllRefunds() int64 { return t.Refunds + t.RefundedToCredit }

// addBridge fills in the figures that are in no ledger row. It reports false if it would have to read
// more than rowsMax orders, or refunds of one gateway.
func (m *merge) addBridge(totals ledgerTotals, rowsMax int) (complete bool, err error) {
	paid := m.within(m.q.Table(db.UsingIndex(m.q, "orders", "ix_orders_paid")), "paid_at").
		Select("currency, amount_paid AS amount, credit_amount AS credit")
	complete, err = m.addUp(paid, rowsMax, func(sum creditSum) {
		totals.in(sum.Currency).Takings += sum.Amount
		totals.in(sum.Currency).PaidWithCredit += sum.Credit
	})
	for _, s := range m.streams {
		if table := ledgerTables[s.table]; complete && table.typ == api.LedgerRowTypeRefund {
			refunded := m.within(m.q.Table(db.UsingIndex(m.q, table.name, table.index)), table.timeColumn).
				Where("gateway = ? AND status = 'succeeded'", *s.gateway).
				Select("currency, amount, credit_amount AS credit")
			complete, err = m.addUp(refunded, rowsMax, func(sum creditSum) { totals.in(sum.Currency).RefundedToCredit -= sum.Credit })
		}
	}
	return complete, err
}

// within narrows q to the filter's times.
func (m *merge) within(q *gorm.DB, column string) *gorm.DB {
	q = q.Where(column + " IS NOT NULL")
	if !m.filter.From.IsZero() {
		q = q.Where(column+" >= ?", m.filter.From.UTC())
	}
	if !m.filter.To.IsZero() {
		q = q.Where(column+" < ?", m.filter.To.UTC())
	}
	return q
}

type creditSum struct {
	Currency       string
	Amount, Credit int64
	RowCount       int
}

func (m *merge) addUp(rows *gorm.DB, rowsMax int, add func(creditSum)) (complete bool, err error) {
	var sums []creditSum
	err = m.q.Table("(?) AS chosen", rows.Limit(rowsMax+1)).
		Select("currency, SUM(amount) AS amount, SUM(credit) AS credit, COUNT(*) AS row_count").
		Group("currency").Find(&sums).Error
	for _, sum := range sums {
		rowsMax -= sum.RowCount
		add(sum)
	}
	return err == nil && rowsMax >= 0, err
}
