package console

import (
	"maps"
	"slices"
	"strings"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/web"
)

func (r *request) orderNo() string { return r.http.Param("order_no") }

func (r *request) syncOrder() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	return r.submitSlow(orderPath(o.OrderNo), func(form shop.Request) (string, error) {
		_, err := r.SyncOrder(r.ctx, form, o.OrderNo)
		return orderPath(o.OrderNo) + "?done=synced", err
	})
}

func (r *request) completeOrder() error {
	return r.submitSeen(r.theOrder(), orderPath(r.orderNo()), "completed", func(form shop.Request) (shop.Answer, error) {
		return r.CompleteOrder(r.ctx, form, r.orderNo())
	})
}

func (r *request) cancelOrder() error {
	if r.field("restock") != "" {
		return r.restockParcel()
	}
	return r.submitSeen(r.theOrder(), orderPath(r.orderNo()), "cancelled", func(form shop.Request) (shop.Answer, error) {
		return r.CancelOrder(r.ctx, form, r.orderNo(), api.Cancellation{})
	})
}

func (r *request) addNote() error {
	return r.submit(orderPath(r.orderNo()), "noted", func(form shop.Request) (shop.Answer, error) {
		return r.AddNote(r.ctx, form, r.orderNo(), r.field("text"))
	})
}

func (r *request) refundOrder() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	wanted, err := r.refundRequest(o)
	if err != nil {
		return err
	}
	return r.submitRefund(r.theOrder(), wanted)
}

// refundRequest insists on an amount, where the API would take none for "all that is left".
func (r *request) refundRequest(o order.Order) (api.NewRefund, error) {
	var wanted api.NewRefund
	if o.Amount > 0 {
		amount, err := r.refundAmount(o.Currency)
		if err != nil {
			return wanted, err
		}
		wanted.Amount = &amount
	}
	for _, name := range slices.Sorted(maps.Keys(r.typed)) {
		if sku, ok := strings.CutPrefix(name, "restock:"); ok && r.field(name) != "" && r.field(name) != "0" {
			units, err := r.wholeNumber(name, "the units returned to stock")
			if err != nil {
				return wanted, err
			}
			wanted.Restock = append(wanted.Restock, api.Units{SKU: sku, Quantity: units})
		}
	}
	return wanted, nil
}

func (r *request) refundAmount(currency string) (int64, error) {
	amount, err := web.ParseAmount(r.field("amount"), currency)
	if err != nil {
		return 0, err
	}
	if amount == 0 {
		return 0, errs.Invalid("the amount must be more than 0")
	}
	return amount, nil
}

func (r *request) editOrder() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	edit := api.OrderEdit{Email: new(r.field("email"))}
	if r.typed.Has("name") { // Once the address is fixed, the form has only the email.
		edit.Shipping = r.typedAddress()
	}
	return r.submitSeen(r.theOrder(), orderPath(o.OrderNo), "saved", func(form shop.Request) (shop.Answer, error) {
		return r.EditOrder(r.ctx, form, o.OrderNo, o.Version, edit)
	})
}

func (r *request) typedAddress() *api.Shipping {
	return &api.Shipping{
		Name:       r.field("name"),
		Phone:      r.field("phone"),
		Address:    r.field("address"),
		Line2:      r.field("line2"),
		City:       r.field("city"),
		Region:     r.field("region"),
		PostalCode: r.field("postal_code"),
		Country:    r.field("country"),
	}
}
