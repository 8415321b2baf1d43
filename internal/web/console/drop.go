package console

import (
	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
)

// hasUnitsToDrop is false of an order's last unit, which takes a cancel.
func (s story) hasUnitsToDrop() bool {
	var left int64
	for _, l := range s.Lines() {
		left += l.Quantity - l.Dropped
	}
	return s.Can(order.ActionPay) && !s.HoldIs("capturing") && s.LeftToShip() != nil && left > 1
}

func (r *request) dropUnits() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	units, err := typedUnits(o, r.typed)
	if err != nil {
		return err
	}
	if units == nil {
		return errs.Invalid("choose at least one unit to drop")
	}
	var wanted api.NewDrop
	for _, u := range units {
		restock := r.field(lineField("keep", u.Line)) == ""
		wanted.Items = append(wanted.Items, api.NewDropItem{Line: u.Line, Quantity: u.Quantity, Restock: &restock})
	}
	return r.submitSeen(r.theOrder(), orderPath(o.OrderNo), "dropped", func(form shop.Request) (shop.Answer, error) {
		return r.DropUnits(r.ctx, form, o.OrderNo, wanted)
	})
}
