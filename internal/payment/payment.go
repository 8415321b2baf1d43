// Package payment moves money: attempts to pay, the payments that arrive, and their refunds.
// No gateway is ever called inside a transaction. The intent commits first, the gateway is called
// under orderd's own number, and a job finishes whatever a crash leaves half done.
package payment

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/job"
	"orderd/internal/order"
)

// callTimeout bounds one call to a gateway.
const callTimeout = 10 * time.Second

// Service is the shop's cash desk.
type Service struct {
	DB         *db.DB
	Orders     order.Book
	Gateways   map[string]Gateway // by name
	AutoRefund bool               // give duplicate and late payments back unasked
	RetryBase  time.Duration      // how soon an open attempt is first polled

	opening singleflight.Group
	// earlySweptTo is the id of the kept notice after which the next sweep goes on.
	earlySweptTo atomic.Int64
}

// Disposition says what became of a payment.
type Disposition = api.Disposition

const (
	Applied      = api.DispositionApplied
	Duplicate    = api.DispositionDuplicate
	Late         = api.DispositionLate
	Mismatch     = api.DispositionMismatch
	UnknownOrder = api.DispositionUnknownOrder
)

// The kinds of case that this package opens. Unapplied money has its disposition as its kind.
const (
	CaseRefundFailed    cases.Kind = "refund_failed"
	CaseRefundStuck     cases.Kind = "refund_stuck"
	CaseRefundOverlap   cases.Kind = "refund_overlap"
	CaseDispute         cases.Kind = "dispute"
	CaseDisputeReversed cases.Kind = "dispute_reversed"
	CaseContradiction   cases.Kind = "contradiction"
	CaseUnknownPayment  cases.Kind = "unknown_payment"
)

// Payment is money that arrived: one row of the payNo table.
type Payment struct {
	db.Serial
	Gateway     string
	PayNo       string
	OrderNo     string
	AttemptNo   string
	Disposition Disposition
	Amount      int64
	Currency    string
	// AmountReserved is orderd's own refunds, pending or succeeded. Only the gateway's definite
	// "no" frees one, so a time-out cannot make the same money refundable twice.
	AmountReserved int64
	AmountExternal int64 // succeeded refunds made at the gateway
	AmountRefunded int64 // succeeded refunds of both kinds
	AmountDisputed int64 // open and lost disputes
	PaidAt         time.Time
	CreatedAt      time.Time
}

func (Payment) TableName() string { return "payment_record" }

var payments = &db.Table[Payment]{
	Index: "uk_pay_no", Columns: []string{"gateway", "pay_no"}, Rank: db.RankPayment, Guard: "amount_reserved",
	Key: Payment.key,
}

func (p Payment) key() db.Key { return db.Key{p.Gateway, p.PayNo} }

// Refundable is what can still be given back.
func (p Payment) Refundable() int64 {
	return max(0, p.Amount-p.AmountReserved-p.AmountExternal-p.AmountDisputed)
}

// lockPayment takes a payment's order, if it has one, and then the payment.
func lockPayment(tx *db.Tx, gateway, payNo string) (p Payment, found bool, err error) {
	if err := tx.SQL().Where("gateway = ? AND pay_no = ?", gateway, payNo).Find(&p).Error; err != nil || p.ID == 0 {
		return p, false, err
	}
	if _, _, err := order.Find(tx, p.OrderNo); err != nil {
		return p, false, err
	}
	return payments.Get(tx, p.key())
}

// appliedTo returns the payment that paid an order which the caller holds.
func appliedTo(tx *db.Tx, o order.Order) (p Payment, found bool, err error) {
	var all []Payment
	if err := tx.SQL().Where("order_no = ?", o.OrderNo).Find(&all).Error; err != nil {
		return p, false, err
	}
	if i := slices.IndexFunc(all, func(p Payment) bool { return p.Disposition == Applied }); i >= 0 {
		return payments.Get(tx, all[i].key())
	}
	return p, false, nil
}

// about starts a case on this payment.
func (p Payment) about(kind cases.Kind, detail string, actions ...api.CaseAction) cases.Case {
	return cases.Case{Kind: kind, Detail: detail, OrderNo: p.OrderNo, Gateway: p.Gateway, PayNo: p.PayNo, Actions: actions}
}

// View is the payment as callers see it.
func (p Payment) View() api.Payment {
	return api.Payment{
		Gateway: p.Gateway, PayNo: p.PayNo, OrderNo: p.OrderNo, AttemptNo: p.AttemptNo, Disposition: p.Disposition,
		Amount: p.Amount, Currency: p.Currency, AmountRefunded: p.AmountRefunded, AmountDisputed: p.AmountDisputed,
		PaidAt: p.PaidAt, CreatedAt: p.CreatedAt,
	}
}

// List returns the payments that match the set fields of like.
func List(ctx context.Context, d *db.DB, like Payment, page db.Page) (db.List[Payment], error) {
	return db.Newest[Payment](d.Read(ctx).Where(&like), page)
}

// Callable names the gateways that orderd can call, in order.
func (s *Service) Callable() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Gateways)), func(name string) bool { return !s.canCall(name) })
}

func (s *Service) canCall(name string) bool {
	gateway, configured := s.Gateways[name]
	return configured && !gateway.Traits().CallbacksOnly
}

func (s *Service) callbackURL(gateway string) string {
	return s.Orders.PublicURL + "/api/callbacks/" + gateway
}

// Queues is the background work of this package. Each gateway is a lane.
func (s *Service) Queues() []job.Queue {
	return []job.Queue{
		{Name: attemptQueue, Lanes: s.Callable(), Work: s.watchAttempt},
		{Name: refundQueue, Lanes: s.Callable(), Work: s.sendRefund},
	}
}

func gatewayActor(name string) string { return "gateway:" + name }

func gatewayError(name string, cause error) error {
	return errs.New(errs.GatewayError, "the %s gateway gave no usable answer; try again", name).Because(cause)
}
