package shop

import (
	"cmp"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/order"
	"orderd/internal/valid"
)

// Draft checks a request for an order. A customer chooses products, never prices.
func Draft(r api.NewOrder, by auth.Caller) (d order.Draft, err error) {
	if by.Role == auth.Customer {
		forbidden := map[string]bool{
			"order_no": r.OrderNo != nil, "expires_in": r.ExpiresIn != nil, "discount_amount": r.DiscountAmount != nil,
			"shipping_amount": r.ShippingAmount != nil, "tax_amount": r.TaxAmount != nil,
		}
		for _, item := range r.Items {
			if item != (api.NewItem{SKU: item.SKU, Quantity: item.Quantity}) {
				forbidden["an item's name, unit_amount or reference"] = true
			}
		}
		for field, sent := range forbidden {
			if sent {
				return d, errs.New(errs.Forbidden, "a customer token may not set %s", field)
			}
		}
	}
	if r.CustomerID, err = customerOf(r.CustomerID, by); err != nil {
		return d, err
	}
	return order.NewDraft(r)
}

// Purchase checks a request to buy in a sale.
func Purchase(p api.Purchase, by auth.Caller) (_ api.Purchase, err error) {
	p.CustomerID, err = customerOf(p.CustomerID, by)
	return p, cmp.Or(err, valid.CustomerID(p.CustomerID), order.CheckShipping(p.Shipping))
}

func customerOf(named string, by auth.Caller) (string, error) {
	if by.Role == auth.Customer && named != "" && named != by.CustomerID {
		return "", errs.New(errs.Forbidden, "a customer token may not set another customer_id")
	}
	return cmp.Or(by.CustomerID, named), nil
}

// Create makes an order, and gives it any payment that arrived first.
func (s *Shop) Create(tx *db.Tx, d order.Draft, by auth.Caller) (order.Order, bool, error) {
	o, created, err := capped(tx, by, func() (order.Order, bool, error) { return s.Orders.Create(tx, d, by.Actor) })
	if err != nil || !created || !d.Numbered() {
		return o, created, err
	}
	if err := s.Payments.ApplyWaiting(tx, o.OrderNo); err != nil {
		return o, false, err
	}
	o, err = order.Lock(tx, o.OrderNo)
	return o, true, err
}

// Buy makes a customer's one order in a sale.
func (s *Shop) Buy(tx *db.Tx, saleID string, p api.Purchase, by auth.Caller) (order.Order, bool, error) {
	return capped(tx, by, func() (order.Order, bool, error) { return s.Orders.CreateInSale(tx, saleID, p, by.Actor) })
}

// capped holds a customer token, but not the shop, to the limit on unpaid orders.
func capped(tx *db.Tx, by auth.Caller, create func() (order.Order, bool, error)) (o order.Order, created bool, err error) {
	if by.Role != auth.Customer {
		return create()
	}
	if err := order.LockCustomer(tx, by.CustomerID); err != nil {
		return o, false, err
	}
	if o, created, err = create(); err == nil && created {
		err = order.CapUnpaid(tx, o)
	}
	return o, created, err
}
