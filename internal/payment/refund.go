package payment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/event"
	"orderd/internal/ident"
	"orderd/internal/job"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/render"
)

const refundQueue = "refunds"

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
	Currency        string
	Origin          api.RefundOrigin
	Offline         bool
	Reason          string
	Actor           string
	LastError       string
	CreatedAt       time.Time
	SucceededAt     *time.Time
	FailedAt        *time.Time
}

var refunds = &db.Table[Refund]{
	Index: "uk_refund_no", Columns: []string{"refund_no"}, Rank: db.RankRefund, Guard: "status",
	Key: func(r Refund) db.Key { return db.Key{r.RefundNo} },
}

// refundNoOf derives the number from the cause, so that even a database restored from backup
// asks the gateway for the same refund again, not for a second one.
func refundNoOf(p Payment, cause ...string) string {
	return ident.Derive("ref_", append([]string{p.Gateway, p.PayNo, p.OrderNo}, cause...)...)
}

// beginRefund reserves r's amount of a payment that the caller holds, and queues the gateway call.
func (s *Service) beginRefund(tx *db.Tx, p Payment, r Refund) (Refund, error) {
	if r.Amount == 0 || r.Amount > p.Refundable() {
		return r, errs.New(errs.RefundExceedsPayment, "%s of the payment is left to refund", money.Display(p.Refundable(), p.Currency))
	}
	if !r.Offline && !s.canCall(p.Gateway) {
		return r, errs.Invalid("orderd cannot call the %s gateway: refund it there, or by other means and record that with offline", p.Gateway)
	}
	r.MerchantNo = r.RefundNo
	if _, err := payments.Update(tx, p.key(), func(p *Payment) { p.AmountReserved += r.Amount }); err != nil {
		return r, err
	}
	r, err := insertRefund(tx, p, r)
	if err != nil {
		return r, err
	}
	if r.Offline {
		return s.endRefund(tx, r, RefundReport{Status: RefundSucceeded}, r.Actor)
	}
	return r, job.Add(tx, refundQueue, p.Gateway, r.RefundNo, 0)
}

func insertRefund(tx *db.Tx, p Payment, r Refund) (Refund, error) {
	r.OrderNo, r.Gateway, r.PayNo, r.Currency = p.OrderNo, p.Gateway, p.PayNo, p.Currency
	r.Status, r.CreatedAt = RefundPending, tx.Now
	r.announce(tx, api.EventTypeRefundCreated, r.Actor)
	return r, refunds.Insert(tx, r)
}

// endRefund makes a refund succeeded or failed, and carries that to its payment and order, which
// the caller holds. A success can still turn into a failure; a failure is final.
func (s *Service) endRefund(tx *db.Tx, before Refund, report RefundReport, actor string) (Refund, error) {
	at := db.Stamp(cmp.Or(report.OccurredAt, tx.Now))
	r, err := refunds.Update(tx, db.Key{before.RefundNo}, func(r *Refund) {
		r.Status, r.LastError, r.GatewayRefundNo = report.Status, "", cmp.Or(r.GatewayRefundNo, report.GatewayRefundNo)
		if r.Status == RefundSucceeded {
			r.SucceededAt = &at
		} else {
			r.FailedAt, r.LastError = &at, cmp.Or(report.Reason, "the gateway gave no reason")
		}
	})
	if err != nil {
		return r, err
	}
	r.announce(tx, api.EventType("refund."+r.Status), actor)
	if r.PayNo == "" {
		return r, nil // of an order whose total is 0
	}
	p, err := payments.Update(tx, db.Key{r.Gateway, r.PayNo}, func(p *Payment) {
		returned := r.returned() - before.returned()
		p.AmountRefunded += returned
		if r.Origin == api.RefundOriginGateway {
			p.AmountExternal += returned
		} else if r.Status == RefundFailed {
			p.AmountReserved -= r.Amount
		}
	})
	if err != nil {
		return r, err
	}
	if err := s.updateOrder(tx, p, actor); err != nil {
		return r, err
	}
	if p.AmountRefunded >= p.Amount {
		if err := clearCasesOfHeldMoney(tx, p, "The payment was refunded."); err != nil {
			return r, err
		}
	}
	if err := clearStuckCase(tx, r); err != nil {
		return r, err
	}
	if r.Status != RefundFailed {
		return r, nil
	}
	detail := fmt.Sprintf("The refund of %s failed: %s", money.Display(r.Amount, r.Currency), r.LastError)
	return r, r.openCase(tx, CaseRefundFailed, detail, api.CaseActionRetry)
}

// updateOrder tells the order that a payment paid, if it paid one, how much has gone back.
func (s *Service) updateOrder(tx *db.Tx, p Payment, actor string) error {
	if p.Disposition != Applied {
		return nil
	}
	o, err := order.Lock(tx, p.OrderNo)
	if err != nil {
		return err
	}
	lost, err := amountLost(tx, p)
	if err != nil {
		return err
	}
	_, err = s.Orders.SetRefunded(tx, o, p.AmountRefunded, lost, actor)
	return err
}

// clearCasesOfHeldMoney closes the cases that ask what to do with a payment of which nothing is left.
func clearCasesOfHeldMoney(tx *db.Tx, p Payment, why string) error {
	if p.Disposition != Applied {
		_, err := cases.Clear(tx, cases.No(cases.Kind(p.Disposition), p.Gateway, p.PayNo), why)
		return err
	}
	all, err := disputesOf(tx, p)
	if err != nil {
		return err
	}
	for _, d := range all {
		if _, err := cases.Clear(tx, cases.No(CaseDisputeReversed, d.DisputeID), why); err != nil {
			return err
		}
	}
	return nil
}

// refundsOf returns the refunds of a payment that the caller holds, oldest first.
func refundsOf(tx *db.Tx, gateway, payNo string) (all []Refund, err error) {
	err = tx.SQL().Where("gateway = ? AND pay_no = ?", gateway, payNo).Order("id").Find(&all).Error
	return all, err
}

// returned is how much of the refund has reached the customer.
func (r Refund) returned() int64 {
	if r.Status == RefundSucceeded {
		return r.Amount
	}
	return 0
}

// about starts a case on this refund.
func (r Refund) about(kind cases.Kind, detail string, actions ...api.CaseAction) cases.Case {
	return cases.Case{Kind: kind, Detail: detail, OrderNo: r.OrderNo, Gateway: r.Gateway, PayNo: r.PayNo, RefundNo: r.RefundNo, Actions: actions}
}

// openCase opens the one case of that kind which the refund can have.
func (r Refund) openCase(tx *db.Tx, kind cases.Kind, detail string, actions ...api.CaseAction) error {
	return cases.Open(tx, r.about(kind, detail, actions...), r.RefundNo)
}

func (r Refund) announce(tx *db.Tx, what api.EventType, actor string) {
	event.Add(tx, event.Event{Type: what, OrderNo: r.OrderNo, Actor: actor, Data: render.JSON(r.View())})
}

// View is the refund as callers see it.
func (r Refund) View() api.Refund {
	return api.Refund{
		RefundNo: r.RefundNo, OrderNo: r.OrderNo, Gateway: r.Gateway, PayNo: r.PayNo, GatewayRefundNo: r.GatewayRefundNo,
		Status: api.RefundStatus(r.Status), Amount: r.Amount, Currency: r.Currency, Origin: r.Origin, Offline: r.Offline,
		Reason: r.Reason, Actor: r.Actor, LastError: api.OrNull(r.LastError), CreatedAt: r.CreatedAt, SucceededAt: r.SucceededAt,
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
