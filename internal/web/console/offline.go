package console

import (
	"time"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/web"
)

func (r *request) recordPayment() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	received := api.NewPayment{Method: r.field("method"), Reference: r.field("reference"), Partial: r.field("partial") != ""}
	if received.Amount, err = r.refundAmount(o.Currency); err != nil {
		return err
	}
	if r.field("fee") != "" {
		if received.Fee, err = web.ParseAmount(r.field("fee"), o.Currency); err != nil {
			return err
		}
	}
	if received.Fee > received.Amount {
		return errs.Invalid("the bank's fee is a part of the amount, so it cannot be more")
	}
	if r.field("paid_at") != "" {
		paidAt, err := r.timeField("paid_at", "the time received", time.Time{})
		if err != nil {
			return err
		}
		received.PaidAt = &paidAt
	}
	return r.submitSeen(r.theOrder(), orderPath(o.OrderNo), "recorded", func(form shop.Request) (shop.Answer, error) {
		return r.RecordPayment(r.ctx, form, o.OrderNo, received)
	})
}

// CanVoid reports whether a payment is an offline one that can still be undone.
func (s story) CanVoid(p payment.Payment) bool {
	return p.Gateway == payment.GatewayOffline && p.VoidedAt == nil && s.CheckVoid(p) == nil
}

func (r *request) voidPayment() error {
	p, err := payment.Get(r.ctx, r.DB, payment.GatewayOffline, r.http.QueryParam("payment"))
	if err != nil {
		return err
	}
	if p.OrderNo != r.orderNo() {
		return errs.New(errs.NotFound, "that is not a payment of this order")
	}
	return r.submitSeen(r.theOrder(), orderPath(p.OrderNo), "voided", func(form shop.Request) (shop.Answer, error) {
		return r.VoidPayment(r.ctx, form, p.PayNo, api.NewVoid{Reason: r.field("reason")})
	})
}

func (r *request) restockParcel() error {
	return r.submitSeen(r.theOrder(), orderPath(r.orderNo()), "restocked", func(form shop.Request) (shop.Answer, error) {
		return r.CancelOrder(r.ctx, form, r.orderNo(), api.Cancellation{Restock: true})
	})
}
