package settlement

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"time"

	"gorm.io/gorm"

	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/settlement/statement"
)

// keysPerQuery keeps an IN list within what both engines answer from an index.
const keysPerQuery = 500

// book is where orderd keeps the records of one type.
type book struct {
	typ                        statement.Type
	table, dayIndex, nameIndex string
	orderIndex, timeColumn     string
	// moved selects the records whose money went through the gateway.
	moved string
	// columns are those of a booked, in its order.
	columns string
}

var books = []book{{
	typ: statement.Payment, table: "payment_record", dayIndex: "ix_payments_day", nameIndex: "uk_pay_no", timeColumn: "paid_at",
	orderIndex: "ix_payments_order", moved: "TRUE", columns: "id, pay_no, '', '', order_no, amount, currency, '', paid_at",
}, {
	typ: statement.Refund, table: "refunds", dayIndex: "ix_refunds_day", nameIndex: "ix_refunds_payment", timeColumn: "succeeded_at",
	orderIndex: "ix_refunds_order",
	moved:      "status = 'succeeded' AND NOT offline AND amount > credit_amount",
	columns:    "id, pay_no, merchant_no, gateway_refund_no, order_no, amount - credit_amount, currency, status, succeeded_at",
}}

// booked is a payment or a refund, as far as a statement speaks of it.
type booked struct {
	typ                                       statement.Type
	id                                        int64
	payNo, refundNo, gatewayRefundNo, orderNo string
	Money
	status string // A payment has none.
	at     sql.NullTime
}

func (b booked) names() []name {
	return namesOf(statement.Row{Type: b.typ, PayNo: b.payNo, RefundNo: b.refundNo, GatewayRefundNo: b.gatewayRefundNo})
}

// expected is the amount that a statement which lists b should give it. Stripe and WeChat Pay list a
// refund on the day they accept it, whatever becomes of it; elsewhere a failed one moved nothing.
func (b booked) expected(t payment.Traits) Money {
	if b.status == string(payment.RefundFailed) && t.StatementFormat != "stripe" && t.StatementFormat != "wechat" {
		return Money{0, b.Currency}
	}
	return b.Money
}

func (b book) between(q *gorm.DB, gateway string, from, to time.Time) *gorm.DB {
	return q.Table(db.UsingIndex(q, b.table, b.dayIndex)).Where(b.moved).
		Where("gateway = ? AND "+b.timeColumn+" >= ? AND "+b.timeColumn+" < ?", gateway, from.UTC(), to.UTC())
}

// ofPayments selects the payments with these numbers, or all their refunds.
func (b book) ofPayments(q *gorm.DB, gateway string, payNos []string) *gorm.DB {
	// SQLite takes no hint, and would read by the gateway's index if the plus did not hide that column.
	return q.Table(db.UsingIndex(q, b.table, b.nameIndex)).Where("pay_no IN ? AND +gateway = ?", payNos, gateway)
}

// each streams the records that q selects.
func (b book) each(q *gorm.DB, yield func(booked)) error {
	rows, err := q.Select(b.columns).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	r := booked{typ: b.typ}
	for rows.Next() {
		if err := rows.Scan(&r.id, &r.payNo, &r.refundNo, &r.gatewayRefundNo, &r.orderNo, &r.Amount, &r.Currency, &r.status, &r.at); err != nil {
			return err
		}
		yield(r)
	}
	return rows.Err()
}

// found holds records by each of their names.
type found map[name]booked

func payNosOf(rows []statement.Row) []string {
	payNos := make([]string, len(rows))
	for i, row := range rows {
		payNos[i] = row.PayNo
	}
	return payNos
}

// lookUp reads the records, of any day, that some rows may mean: their payments, and those payments'
// refunds. For corrections it reads the disputes too.
func lookUp(q *gorm.DB, gateway string, rows []statement.Row) (found, error) {
	records, payNos := found{}, payNosOf(rows)
	var failures []error
	for _, b := range books {
		failures = append(failures, b.each(b.ofPayments(q, gateway, payNos), func(r booked) {
			for _, name := range r.names() {
				records[name] = r
			}
		}))
	}
	if slices.ContainsFunc(rows, func(row statement.Row) bool { return row.Type.IsCorrection() }) {
		failures = append(failures, records.addDisputes(q, gateway))
	}
	return records, errors.Join(failures...)
}

func (f found) of(row statement.Row) (booked, bool) {
	for _, name := range namesOf(row) {
		if r, ok := f[name]; ok {
			return r, true
		}
	}
	return booked{}, false
}

// name is a hash of the numbers that identify a record, so that a million fit in a few megabytes.
type name [16]byte

// namesOf returns a row's names. A refund has two: by the merchant's number and by the gateway's.
func namesOf(row statement.Row) []name {
	hash := func(sort byte, refundNo string) name {
		text := append(make([]byte, 0, 128), sort, byte(len(row.PayNo))) // No number is longer than 255.
		sum := sha256.Sum256(append(append(text, row.PayNo...), refundNo...))
		return name(sum[:len(name{})])
	}
	if row.Type == statement.Payment {
		return []name{hash('p', "")}
	}
	if row.Type == statement.Adjustment {
		return []name{hash('a', strconv.FormatInt(row.Amount, 10))} // It has no number of its own.
	}
	if row.Type.IsCorrection() {
		return []name{hash('c', string(row.Type)+" "+cmp.Or(row.GatewayRefundNo, row.RefundNo, row.DisputeNo))}
	}
	var names []name
	if row.RefundNo != "" || row.GatewayRefundNo == "" {
		names = append(names, hash('m', row.RefundNo))
	}
	if row.GatewayRefundNo != "" {
		names = append(names, hash('g', row.GatewayRefundNo))
	}
	return names
}

// code is a currency code that needs no pointer.
type code [3]byte

func codeOf(currency string) (c code) {
	copy(c[:], currency)
	return c
}

func (c code) String() string { return string(c[:]) }

// record is what a run keeps of a booked: 40 bytes that the collector need not look into.
type record struct {
	id, amount, fee       int64
	line                  int32 // The statement first lists it here. It is 0 if unlisted.
	currency, feeCurrency code
	refund                bool
	// carried is set if a neighbouring day's statement, still to come, may be the one to list it.
	carried bool
	differs bool // Its amount differs.
	twice   bool // This statement lists it twice.
	entered bool // An earlier run of the day has stored its entry, with the same fee.
}

// has reports whether a row gives the record's amount.
func (r record) has(row statement.Row) bool {
	return r.amount == row.Amount && r.currency == codeOf(row.Currency)
}

func (r record) typ() statement.Type {
	if r.refund {
		return statement.Refund
	}
	return statement.Payment
}

// sortedRecords are payments, then refunds, each by id.
type sortedRecords []record

func compareRecords(a, b record) int {
	return cmp.Or(cmp.Compare(a.typ(), b.typ()), cmp.Compare(a.id, b.id))
}

func (s sortedRecords) find(typ statement.Type, id int64) *record {
	if i, ok := slices.BinarySearchFunc(s, record{refund: typ == statement.Refund, id: id}, compareRecords); ok {
		return &s[i]
	}
	return nil
}

func (s sortedRecords) of(typ statement.Type) sortedRecords {
	refunds, _ := slices.BinarySearchFunc(s, record{refund: true}, compareRecords)
	if typ == statement.Refund {
		return s[refunds:]
	}
	return s[:refunds]
}

func (s sortedRecords) ids() []int64 {
	ids := make([]int64, len(s))
	for i, r := range s {
		ids[i] = r.id
	}
	return ids
}
