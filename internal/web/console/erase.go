package console

import (
	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
)

// eraseCustomer is a form of an order's page, and erases all orders of that order's customer.
func (r *request) eraseCustomer() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	if r.field("sure") == "" {
		return errs.Invalid("tick the box to say that you mean it, since an erasure cannot be undone")
	}
	r.allow(shop.ErasureTimeout)
	return r.submit(orderPath(o.OrderNo), "erased", func(form shop.Request) (shop.Answer, error) {
		return r.EraseCustomer(r.ctx, form, o.CustomerID)
	})
}
