package console

import (
	"slices"

	"orderd/internal/auth"
	"orderd/internal/order"
)

// offer is a form that makes sense for an order as it stands.
type offer struct {
	Form  string
	Title string
	Role  auth.Role
}

// Offers are in the order in which the page lists them.
func (s story) Offers() (offers []offer) {
	add := func(form, title string, role auth.Role, applies bool) {
		if applies {
			offers = append(offers, offer{Form: form, Title: title, Role: role})
		}
	}
	add("capture", "Capture", auth.Write, s.HoldIs("held"))
	add("ship", "Ship", auth.Write, s.Can(order.ActionShip) && s.LeftToShip() != nil && s.CheckPaidFor() == nil)
	add("complete", "Mark as delivered", auth.Write, s.Can(order.ActionComplete))
	add("restock", "The parcel is back", auth.Write, s.parcelIsOut())
	add("payment", "Record a payment", auth.Admin, s.Can(order.ActionPay))
	add("drop", "Drop units", auth.Write, s.hasUnitsToDrop())
	add("return", "Take units back", auth.Admin, s.hasUnitsToTakeBack())
	add("refund", "Refund", auth.Admin, s.Funds().Refundable() > 0 || s.Amount == 0 && s.Can(order.ActionRefund))
	add("edit", s.editTitle(), auth.Write, !s.IsErased())
	add("note", "Add a note", auth.Write, !s.IsErased())
	add("sync", "Sync with the gateway", auth.Write, len(s.Attempts) > 0)
	add("cancel", s.cancelTitle(), s.CancelRole(), s.Can(order.ActionCancel) && !s.HoldIs("capturing"))
	add("erase", "Erase the customer", auth.Admin, s.Erasable() && !s.IsErased())
	return offers
}

// Offer is a form's title, or "" if it is not on offer.
func (s story) Offer(form string) string {
	for _, o := range s.Offers() {
		if o.Form == form {
			return o.Title
		}
	}
	return ""
}

func (s story) hasUnitsToTakeBack() bool {
	units := !s.AllRefunded() && s.LeftToRefund() != nil
	shipping := s.Funds().Refundable() > 0 && s.ShippingLeft() > 0
	return s.IsPaid() && (units || shipping)
}

// parcelIsOut reports whether an order was cancelled after it had shipped, and its goods are not back in stock.
func (s story) parcelIsOut() bool {
	var units int64
	for _, m := range s.movements {
		units += m.Quantity
	}
	return s.Status == order.Cancelled && s.PaymentTerms == order.OnDelivery && units < 0
}

// AddressIsFixed reports whether the order has shipped or ended. Its email can still be corrected.
func (s story) AddressIsFixed() bool {
	return slices.ContainsFunc([]order.Action{order.ActionShip, order.ActionCancel, order.ActionRefund}, s.Passed)
}

func (s story) editTitle() string {
	if s.AddressIsFixed() {
		return "Correct the email"
	}
	return "Edit the address or email"
}

// CancelRole is admin where a cancel gives money back.
func (s story) CancelRole() auth.Role {
	if s.IsPartlyPaid() {
		return auth.Admin
	}
	return auth.Write
}

func (s story) cancelTitle() string {
	switch {
	case s.HoldIs("held"):
		return "Release and cancel"
	case s.HasShipped():
		return "Cancel a refused parcel"
	default:
		return "Cancel the order"
	}
}

func (s story) BeingRefunded() bool { return isBeingRefunded(s.Order, s.Funds().Promised()) }
