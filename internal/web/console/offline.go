package console

import (
	"time"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/shop"
)

func (r *request) recordPayment() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	received := api.NewPayment{Method: r.field("method"), Reference: r.field("reference")}
	if received.Amount, err = r.refundAmount(o.Currency); err != nil {
		return err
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

func (r *request) restockParcel() error {
	return r.submitSeen(r.theOrder(), orderPath(r.orderNo()), "restocked", func(form shop.Request) (shop.Answer, error) {
		return r.CancelAndRestock(r.ctx, form, r.orderNo())
	})
}
