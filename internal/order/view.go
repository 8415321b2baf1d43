package order

import (
	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/render"
)

// CheckoutURL is the page on which the order is paid. Its token makes it unguessable.
func (s Service) CheckoutURL(o Order) string {
	return s.PublicURL + "/checkout/" + o.OrderNo + "/" + o.CheckoutToken
}

// View is the order as callers see it.
func (s Service) View(o Order) api.Order {
	items := make([]api.Item, len(o.Items))
	for i := range items {
		l := o.line(i)
		items[i] = api.Item{
			Line:             l.Number,
			SKU:              l.SKU,
			Name:             l.Name,
			UnitAmount:       l.UnitAmount,
			Quantity:         l.Quantity,
			QuantityShipped:  l.Shipped,
			QuantityRefunded: l.Refunded,
			Reference:        l.Reference,
		}
	}
	return api.Order{
		OrderNo:        o.OrderNo,
		CustomerID:     o.CustomerID,
		Status:         api.OrderStatus(o.Status),
		Version:        o.Version,
		Currency:       o.Currency,
		Items:          items,
		ShippingAmount: o.ShippingAmount,
		TaxAmount:      o.TaxAmount,
		DiscountAmount: o.DiscountAmount,
		Amount:         o.Amount,
		PaymentTerms:   api.PaymentTerms(o.PaymentTerms),
		CreditAmount:   o.CreditAmount,
		AmountDue:      o.AmountDue(),
		AmountPaid:     o.AmountPaid,
		AmountRefunded: o.AmountRefunded,
		Email:          o.Email,
		Shipping:       (*api.Shipping)(o.Shipping),
		Metadata:       o.Metadata,
		Carrier:        o.Carrier,
		TrackingNo:     o.TrackingNo,
		SaleID:         o.SaleID,
		CancelReason:   api.OrNull(string(o.CancelReason)),
		CheckoutURL:    s.CheckoutURL(o),
		ReturnURL:      o.ReturnURL,
		CreatedAt:      o.CreatedAt,
		UpdatedAt:      o.UpdatedAt,
		ExpiresAt:      o.ExpiresAt,
		PaidAt:         o.PaidAt,
		ErasedAt:       o.ErasedAt,

		AuthorizationExpiresAt: o.AuthorizationExpiresAt,
	}
}

// JSON is View, rendered. A write's answer and its event share one rendering.
func (s Service) JSON(o Order) []byte {
	if o.rendered != nil {
		return o.rendered
	}
	return render.JSON(s.View(o))
}

// JSONAt names the event whose data is the order's JSON, if that event has just been made. Otherwise it is empty:
// an older event may be another release's rendering.
func (o Order) JSONAt() string {
	if o.rendered == nil {
		return ""
	}
	return event.Reference(o.OrderNo, o.Version)
}
