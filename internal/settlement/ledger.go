package settlement

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

// LedgerFilter narrows the ledger. Zero fields do not, and To is exclusive.
type LedgerFilter struct {
	From, To time.Time
	Gateway  string
	// Zone is that of the rows' times. It is UTC if not set.
	Zone *time.Location
	// Signed gives the CSV's amount column the signs too, for a person who adds it up.
	Signed bool
}

// LedgerRow is a payment, the void of one, a succeeded refund or a dispute.
type LedgerRow struct {
	ID         int64
	Type       api.LedgerRowType
	OccurredAt time.Time
	Gateway    string
	OrderNo    string
	PayNo      string
	RefundNo   string
	DisputeNo  string
	Status     string // This is a payment's disposition, a refund's origin or "offline", or a dispute's status.
	Reason     string
	Amount     int64
	Currency   string
	Actor      string
	Fee        Money  `gorm:"embedded;embeddedPrefix:fee_"` // It is zero until a statement lists the row, or staff enter a bank's.
	SettledOn  string `gorm:"-"`                            // This is the date of that statement.
}

// View is the row as callers see it.
func (r LedgerRow) View() api.LedgerRow {
	view := api.LedgerRow{
		Type:         r.Type,
		OccurredAt:   r.OccurredAt,
		Gateway:      r.Gateway,
		OrderNo:      r.OrderNo,
		PayNo:        r.PayNo,
		RefundNo:     r.RefundNo,
		DisputeNo:    r.DisputeNo,
		Status:       r.Status,
		Reason:       r.Reason,
		Amount:       r.Amount,
		SignedAmount: r.Signed(),
		Actor:        r.Actor,
		Currency:     r.Currency,
		FeeCurrency:  api.OrNull(r.Fee.Currency),
		SettledOn:    api.OrNull(r.SettledOn),
	}
	if r.Fee.Currency != "" {
		view.Fee = &r.Fee.Amount
	}
	return view
}

// ledgerTable is one of the tables that the ledger merges.
type ledgerTable struct {
	typ                     api.LedgerRowType
	name, index, timeColumn string
	columns, condition      string
	// byGateway is set if the index starts with the gateway, so that each gateway is read apart.
	byGateway bool
}

// Rows of one instant are in this order.
var ledgerTables = []ledgerTable{{
	typ: api.LedgerRowTypePayment, name: "payment_record", index: "ix_payments_day", timeColumn: "paid_at", byGateway: true,
	columns: "amount, disposition AS status, actor, fee AS fee_amount", condition: "TRUE",
}, {
	typ: api.LedgerRowTypeRefund, name: "refunds", index: "ix_refunds_day", timeColumn: "succeeded_at", byGateway: true,
	// What goes to store credit is no money that moved, so it is left out.
	columns:   "amount - credit_amount AS amount, refund_no, reason, actor, CASE WHEN offline THEN 'offline' ELSE origin END AS status",
	condition: "refunds.status = 'succeeded' AND (credit_amount = 0 OR refunds.amount > credit_amount)",
}, {
	typ: api.LedgerRowTypeDispute, name: "disputes", index: "ix_disputes_opened", timeColumn: "opened_at",
	columns: "amount, dispute_no, status", condition: "disputes.status <> 'lost'",
}, {
	// A loss counts when it is known, so that it changes no month that is closed.
	typ: api.LedgerRowTypeDispute, name: "disputes", index: "ix_disputes_lost", timeColumn: "lost_at",
	columns: "amount, dispute_no, status", condition: "disputes.status = 'lost'",
}, {
	typ: api.LedgerRowTypeVoid, name: "payment_record", index: "ix_payments_voided", timeColumn: "voided_at",
	columns:   "amount, disposition AS status, voided_by AS actor, void_reason AS reason, -fee AS fee_amount",
	condition: "voided_at IS NOT NULL",
}}

// place is a position in the ledger, and the cursor of its pages.
type place struct{ micros, table, id int64 }

const placeFormat = "%d_%d_%d"

func (p place) String() string { return fmt.Sprintf(placeFormat, p.micros, p.table, p.id) }

func (p place) compare(o place) int {
	return cmp.Or(cmp.Compare(p.micros, o.micros), cmp.Compare(p.table, o.table), cmp.Compare(p.id, o.id))
}

// Ledger returns a page of the ledger, oldest first.
func Ledger(ctx context.Context, d *db.DB, f LedgerFilter, page db.Page) (list db.List[LedgerRow], err error) {
	limit, _, err := db.Page{Limit: page.Limit}.Bounds()
	if err != nil {
		return list, err
	}
	var after place
	if page.Cursor != "" {
		_, _ = fmt.Sscanf(page.Cursor, placeFormat, &after.micros, &after.table, &after.id)
		if after.String() != page.Cursor || after.micros < 0 || time.UnixMicro(after.micros).UTC().Year() > 9999 {
			return list, errs.Invalid("cursor is not a next_cursor of this list")
		}
	}
	m, err := newMerge(d.Read(ctx), f, after, limit+1)
	if err != nil {
		return list, err
	}
	if list.Rows, err = m.take(limit); err != nil {
		return list, err
	}
	more, err := m.first()
	if more != nil {
		list.Next = m.after.String()
	}
	return list, err
}

// merge reads each table by its index on time, a batch at a time, and interleaves them. So a page
// costs the same wherever it lies, and an export holds no more than a batch of each in memory.
type merge struct {
	q       *gorm.DB
	filter  LedgerFilter
	batch   int
	after   place // The last row taken was here.
	streams []*stream
}

type stream struct {
	table   int64
	gateway *string // It is nil for all gateways.
	rows    []LedgerRow
	drained bool
}

func (s *stream) head() place { return place{s.rows[0].OccurredAt.UnixMicro(), s.table, s.rows[0].ID} }

func newMerge(q *gorm.DB, f LedgerFilter, after place, batch int) (*merge, error) {
	m := &merge{q: q, filter: f, batch: batch, after: after}
	if !f.From.IsZero() && !f.To.IsZero() && f.To.Before(f.From) {
		return nil, errs.Invalid("to must not be before from")
	}
	for i, table := range ledgerTables {
		switch {
		case f.Gateway != "":
			m.streams = append(m.streams, &stream{table: int64(i), gateway: &f.Gateway})
		case !table.byGateway:
			m.streams = append(m.streams, &stream{table: int64(i)})
		default:
			// One probe of the index finds each gateway, also one that is no longer configured.
			for above := q.Table(table.name); ; {
				var next []string
				if err := above.Order("gateway").Limit(1).Pluck("gateway", &next).Error; err != nil {
					return nil, err
				}
				if len(next) == 0 {
					break
				}
				m.streams = append(m.streams, &stream{table: int64(i), gateway: &next[0]})
				above = q.Table(table.name).Where("gateway > ?", next[0])
			}
		}
	}
	return m, nil
}

// first returns the stream whose head is the next row, or nil at the end.
func (m *merge) first() (first *stream, err error) {
	for _, s := range m.streams {
		if len(s.rows) == 0 && !s.drained {
			if err := m.refill(s); err != nil {
				return nil, err
			}
		}
		if len(s.rows) > 0 && (first == nil || s.head().compare(first.head()) < 0) {
			first = s
		}
	}
	return first, nil
}

func (m *merge) refill(s *stream) error {
	s.rows = nil
	err := m.remaining(s).Order(ledgerTables[s.table].timeColumn + ", id").Limit(m.batch).Find(&s.rows).Error
	s.drained = len(s.rows) < m.batch
	return err
}

// remaining selects the rows of a stream that pass the filter and have not been taken.
func (m *merge) remaining(s *stream) *gorm.DB {
	table := ledgerTables[s.table]
	column, at := table.timeColumn, time.UnixMicro(m.after.micros).UTC()
	q := m.q.Table(db.UsingIndex(m.q, table.name, table.index)).Where(table.condition).
		Select("id, gateway, order_no, pay_no, currency, " + column + " AS occurred_at, " + table.columns)
	switch from := m.filter.From.UTC(); {
	case from.After(at):
		q = q.Where(column+" >= ?", from)
	case s.table < m.after.table:
		q = q.Where(column+" > ?", at)
	case s.table > m.after.table:
		q = q.Where(column+" >= ?", at)
	default:
		q = q.Where(column+" >= ?", at).Where(column+" > ? OR ("+column+" = ? AND id > ?)", at, at, m.after.id)
	}
	if !m.filter.To.IsZero() {
		q = q.Where(column+" < ?", m.filter.To.UTC())
	}
	if s.gateway != nil {
		q = q.Where("gateway = ?", *s.gateway)
	}
	return q
}

// take returns the next rows, with their fees.
func (m *merge) take(limit int) (rows []LedgerRow, err error) {
	for len(rows) < limit {
		s, err := m.first()
		if err != nil {
			return nil, err
		}
		if s == nil {
			break
		}
		row := s.rows[0]
		row.Type = ledgerTables[s.table].typ
		row.OccurredAt = row.OccurredAt.In(cmp.Or(m.filter.Zone, time.UTC))
		row.Actor = cmp.Or(row.Actor, "gateway:"+row.Gateway)
		if row.Fee.Amount != 0 {
			row.Fee.Currency = row.Currency
		}
		rows = append(rows, row)
		m.after = s.head()
		s.rows = s.rows[1:]
	}
	for chunk := range slices.Chunk(rows, keysPerQuery) {
		for _, b := range books {
			if err := m.addFees(b.typ, chunk); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

func (m *merge) addFees(typ statement.Type, rows []LedgerRow) error {
	var ids []int64
	for _, row := range rows {
		if string(row.Type) == string(typ) {
			ids = append(ids, row.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	listed, err := listings(m.q, typ, ids)
	for i, row := range rows {
		if l, isListed := listed[row.ID]; isListed && string(row.Type) == string(typ) {
			rows[i].Fee, rows[i].SettledOn = Money{l.Fee, l.FeeCurrency}, l.Date
		}
	}
	return err
}
