package payment

import (
	"context"
	"time"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/order"
	"orderd/internal/platform/db"
)

// Payment is money that arrived: one row of the payNo table.
type Payment struct {
	db.Serial
	Gateway     string
	PayNo       string
	OrderNo     string
	AttemptNo   string
	Method      string // Only an offline payment has one, such as "cash".
	Disposition Disposition
	Amount      int64
	Currency    string
	// AmountReserved is orderd's own refunds, pending or succeeded. Only the gateway's definite
	// "no" frees one, so a time-out cannot make the same money refundable twice.
	AmountReserved int64
	// AmountExternal is the succeeded refunds that were made at the gateway.
	AmountExternal int64
	// AmountRefunded is the succeeded refunds of both kinds.
	AmountRefunded int64
	// AmountDisputed is the open and lost disputes.
	AmountDisputed int64
	PaidAt         time.Time
	CreatedAt      time.Time
}

func (Payment) TableName() string { return "payment_record" }

func newPayment(n Notice) Payment {
	return Payment{
		Gateway:   n.Gateway,
		PayNo:     n.PayNo,
		OrderNo:   n.OrderNo,
		AttemptNo: n.AttemptNo,
		Amount:    n.Amount,
		Currency:  n.Currency,
		PaidAt:    n.OccurredAt,
	}
}

// Refundable is what can still be given back.
func (p Payment) Refundable() int64 {
	return max(0, p.Amount-p.AmountReserved-p.AmountExternal-p.AmountDisputed)
}

// Get reads a payment.
func Get(ctx context.Context, d *db.DB, gateway, payNo string) (Payment, error) {
	return read(d.Read(ctx), gateway, payNo)
}

func read(q *gorm.DB, gateway, payNo string) (Payment, error) {
	return db.One[Payment](q.Where("gateway = ?", gateway), "payment", "pay_no", payNo)
}

// List returns the payments that match the set fields of like.
func List(ctx context.Context, d *db.DB, like Payment, page db.Page) (db.List[Payment], error) {
	return db.Newest[Payment](d.Read(ctx).Where(&like), page)
}

// lockPayment locks a payment's order, if it has one, and then the payment. A payment's refunds and
// disputes change only under that lock, since each depends on the sum of the others. The order is
// locked too, so that it cannot ship while its money is leaving.
func lockPayment(tx *db.Tx, gateway, payNo string) (p Payment, found bool, err error) {
	p, found, err = db.Find[Payment](tx.Where("gateway = ? AND pay_no = ?", gateway, payNo))
	if !found {
		return p, false, err
	}
	if _, _, err := order.Find(tx.ForUpdate(), p.OrderNo); err != nil {
		return p, false, err
	}
	return db.Find[Payment](tx.ForUpdate().Where("id = ?", p.ID))
}

// findApplied reads the payment that paid an order.
func findApplied(q *gorm.DB, o order.Order) (p Payment, found bool, err error) {
	q = q.Table(db.UsingIndex(q, "payment_record", "ix_payments_order"))
	return db.Find[Payment](q.Where("order_no = ? AND disposition = ?", o.OrderNo, Applied))
}

// saveTotals writes the running totals of a locked payment.
func (p *Payment) saveTotals(tx *db.Tx) error {
	return tx.Select("amount_reserved", "amount_external", "amount_refunded", "amount_disputed").Updates(p).Error
}

func (p Payment) newCase(kind cases.Kind, detail string) cases.Case {
	return cases.Case{Kind: kind, Detail: detail, OrderNo: p.OrderNo, Gateway: p.Gateway, PayNo: p.PayNo}
}

// View is the payment as callers see it.
func (p Payment) View() api.Payment {
	return api.Payment{
		Gateway:        p.Gateway,
		PayNo:          p.PayNo,
		OrderNo:        p.OrderNo,
		AttemptNo:      p.AttemptNo,
		Method:         p.Method,
		Disposition:    api.Disposition(p.Disposition),
		Amount:         p.Amount,
		Currency:       p.Currency,
		AmountRefunded: p.AmountRefunded,
		AmountDisputed: p.AmountDisputed,
		PaidAt:         p.PaidAt,
		CreatedAt:      p.CreatedAt,
	}
}
