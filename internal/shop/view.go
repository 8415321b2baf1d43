package shop

import (
	"orderd/api"
	"orderd/internal/order"
)

// CheckoutURL is the page on which the order is paid. Its token makes it unguessable.
func (s *Shop) CheckoutURL(o order.Order) string {
	return s.PublicURL + "/checkout/" + o.OrderNo + "/" + o.CheckoutToken
}

// View is the order as callers see it.
func (s *Shop) View(o order.Order) api.Order {
	items := make([]api.Item, len(o.Items))
	for i, l := range o.Lines() {
		items[i] = api.Item{
			Line:             l.Number,
			SKU:              l.SKU,
			Name:             l.Name,
			UnitAmount:       l.UnitAmount,
			Quantity:         l.Quantity,
			QuantityShipped:  l.Shipped,
			QuantityRefunded: l.Refunded,
			QuantityDropped:  l.Removed,
			Reference:        l.Reference,
			TaxAmount:        l.TaxAmount,
			DiscountAmount:   l.DiscountAmount,
			TaxRate:          l.TaxRate,
		}
	}
	tax, discount := o.TaxAndDiscount()
	return api.Order{
		OrderNo:        o.OrderNo,
		CustomerID:     o.CustomerID,
		Status:         api.OrderStatus(o.Status),
		Version:        o.Version,
		Currency:       o.Currency,
		Items:          items,
		ShippingAmount: o.ShippingAmount,
		TaxAmount:      tax,
		TaxIncluded:    o.TaxIncluded,
		DiscountAmount: discount,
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
		ShippedAt:      o.ShippedAt,
		ErasedAt:       o.ErasedAt,

		ShippingTaxAmount:      o.ShippingTaxAmount,
		ShippingDiscountAmount: o.ShippingDiscountAmount,
		AmountOutstanding:      o.AmountOutstanding,
		AuthorizationExpiresAt: o.AuthorizationExpiresAt,
	}
}

// ShipmentView is a shipment as callers see it.
func ShipmentView(s order.Shipment) api.Parcel {
	items := make([]api.LineUnits, len(s.Items))
	for i, item := range s.Items {
		items[i] = api.LineUnits(item)
	}
	return api.Parcel{
		ID:         s.ShipmentNo,
		OrderNo:    s.OrderNo,
		Items:      items,
		Carrier:    s.Carrier,
		TrackingNo: s.TrackingNo,
		Replaces:   s.Replaces,
		Lost:       s.Lost,
		CreatedAt:  s.CreatedAt,
		UpdatedAt:  s.UpdatedAt,
	}
}

// NoteView is a note as callers see it.
func NoteView(n order.Note) api.Note {
	return api.Note{ID: n.NoteNo, OrderNo: n.OrderNo, Text: n.Text, Actor: n.Actor, CreatedAt: n.CreatedAt}
}
