package console

import (
	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
)

// resendChoices are the units of a parcel that can be sent again.
func (s story) resendChoices(sent order.Shipment) []choice {
	if s.Status == order.Cancelled || s.IsErased() || s.CheckPaidFor() != nil {
		return nil
	}
	return choicesOf(s.Order, s.LeftToReplace(sent))
}

func (r *request) resendParcel() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	wanted, err := r.typedParcel(o)
	if err != nil {
		return err
	}
	wanted.Replaces = r.http.QueryParam("shipment")
	if wanted.Replaces == "" { // To the API, that would be a first parcel.
		return errs.Invalid("choose the parcel to send again")
	}
	wanted.Lost = r.field("lost") != ""
	if to := r.typedAddress(); order.Shipping(*to) != api.OrZero(o.Shipping) {
		wanted.Shipping = to
	}
	return r.submitSeen(r.theOrder(), orderPath(o.OrderNo), "parcel", func(form shop.Request) (shop.Answer, error) {
		return r.CreateShipment(r.ctx, form, o.OrderNo, wanted)
	})
}
