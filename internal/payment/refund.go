package payment

import (
	"context"
	"time"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/render"
)

const refundQueue = "refunds"

// Origin says who made a refund.
type Origin string

const (
	OriginShop      Origin = "shop"
	OriginAutomatic Origin = "automatic"
	OriginGateway   Origin = "gateway"
)

// Refund is money on its way back, or back already.
type Refund struct {
	db.Serial
	RefundNo string
	OrderNo  string
	Gateway  string
	PayNo    string
	// MerchantNo is the merchant's number as the gateway knows it: RefundNo, unless it was made there.
	MerchantNo      string
	GatewayRefundNo string
	Status          RefundStatus
	Amount          int64
	// CreditAmount is the part of Amount that goes to store credit. The rest goes to the payment.
	CreditAmount int64
	Currency     string
	Origin       Origin
	Offline      bool
	Goods        *order.Goods `gorm:"serializer:json"` // This is nil for a bare amount.
	Reason       string
	Actor        string
	LastError    string
	CreatedAt    time.Time
	SucceededAt  *time.Time
	FailedAt     *time.Time
	// Position is the refund's place among its payment's, from 1.
	Position int64
	// RefundsAtFailure is how many refunds the payment had when this one failed.
	RefundsAtFailure int64
}

// refundNoOf derives the number from the cause, so that even a database restored from backup
// asks the gateway for the same refund again, not for a second one.
func refundNoOf(p Payment, cause ...string) string {
	return ident.Derive("ref_", append([]string{p.Gateway, p.PayNo, p.OrderNo}, cause...)...)
}

// paymentPart is all that the payment's gateway knows of the refund.
func (r Refund) paymentPart() int64 { return r.Amount - r.CreditAmount }

// Credited is what the refund has added to store credit. That stays if the bank later sends the rest
// back, because the customer may have spent it.
func (r Refund) Credited() int64 {
	if r.SucceededAt == nil {
		return 0
	}
	return r.CreditAmount
}

// returned is how much of the payment the refund has given back.
func (r Refund) returned() int64 {
	if r.Status == RefundSucceeded {
		return r.paymentPart()
	}
	return 0
}

func (r Refund) newCase(kind cases.Kind, detail string, actions ...cases.Action) cases.Case {
	return cases.Case{
		Kind:     kind,
		Detail:   detail,
		OrderNo:  r.OrderNo,
		Gateway:  r.Gateway,
		PayNo:    r.PayNo,
		RefundNo: r.RefundNo,
		Actions:  actions,
	}
}

// openCase opens the one case of that kind which the refund can have.
func (r Refund) openCase(tx *db.Tx, kind cases.Kind, detail string, actions ...cases.Action) error {
	return cases.Open(tx, r.newCase(kind, detail, actions...), r.RefundNo)
}

func (r Refund) announce(tx *db.Tx, what event.Type, actor string) error {
	return event.Add(tx, event.Event{Type: what, OrderNo: r.OrderNo, Actor: actor, Data: render.JSON(r.View())})
}

// View is the refund as callers see it.
func (r Refund) View() api.Refund {
	return api.Refund{
		RefundNo:        r.RefundNo,
		OrderNo:         r.OrderNo,
		Gateway:         r.Gateway,
		PayNo:           r.PayNo,
		GatewayRefundNo: r.GatewayRefundNo,
		Status:          api.RefundStatus(r.Status),
		Amount:          r.Amount,
		CreditAmount:    r.CreditAmount,
		Currency:        r.Currency,
		Items:           r.goods().View(),
		IncludeShipping: r.goods().Shipping,
		Origin:          api.RefundOrigin(r.Origin),
		Offline:         r.Offline,
		Reason:          r.Reason,
		Actor:           r.Actor,
		LastError:       api.OrNull(r.LastError),
		CreatedAt:       r.CreatedAt,
		SucceededAt:     r.SucceededAt,
	}
}

// GetRefund reads a refund.
func GetRefund(ctx context.Context, d *db.DB, refundNo string) (Refund, error) {
	return db.One[Refund](d.Read(ctx), "refund", "refund_no", refundNo)
}

// ListRefunds returns the refunds that match the set fields of like.
func ListRefunds(ctx context.Context, d *db.DB, like Refund, page db.Page) (db.List[Refund], error) {
	return db.Newest[Refund](d.Read(ctx).Where(&like), page)
}

// lockRefund locks a refund's payment, and returns both as they are then.
func lockRefund(tx *db.Tx, stale Refund) (Payment, Refund, error) {
	p, _, err := lockPayment(tx, stale.Gateway, stale.PayNo)
	if err != nil {
		return p, stale, err
	}
	r, err := db.One[Refund](tx.DB, "refund", "refund_no", stale.RefundNo)
	return p, r, err
}

// refundsOf returns the refunds of a locked payment, oldest first.
func refundsOf(tx *db.Tx, gateway, payNo string) (all []Refund, err error) {
	err = tx.Where("gateway = ? AND pay_no = ?", gateway, payNo).Order(oldestFirst).Find(&all).Error
	return all, err
}
