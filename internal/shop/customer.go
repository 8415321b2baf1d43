package shop

import (
	"cmp"
	"context"
	"net/http"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
	"orderd/internal/platform/valid"
	"orderd/internal/store"
)

// shopOnlyField names a field of the request that only the shop may set, if it has one.
func shopOnlyField(r api.NewOrder) string {
	switch {
	case r.OrderNo != nil:
		return "order_no"
	case r.ExpiresIn != nil:
		return "expires_in"
	case r.PaymentTerms != "":
		return "payment_terms"
	case r.ReturnURL != "":
		return "return_url"
	case r.DiscountAmount != nil:
		return "discount_amount"
	case r.ShippingAmount != nil:
		return "shipping_amount"
	case r.TaxAmount != nil:
		return "tax_amount"
	case r.TaxIncluded:
		return "tax_included"
	case r.ShippingTaxAmount != 0:
		return "shipping_tax_amount"
	case r.ShippingDiscountAmount != 0:
		return "shipping_discount_amount"
	}
	for _, item := range r.Items {
		if item != (api.NewItem{SKU: item.SKU, Quantity: item.Quantity}) {
			return "an item's name, unit_amount, reference, tax or discount"
		}
	}
	return ""
}

func customerOf(named string, by auth.Caller) (string, error) {
	if by.Role == auth.Customer && named != "" && named != by.CustomerID {
		return "", errs.New(errs.Forbidden, "a customer token may not set another customer_id")
	}
	return cmp.Or(by.CustomerID, named), nil
}

// GetOrder reads an order. It hides from a customer the orders of others, as if they did not exist.
func (s *Shop) GetOrder(ctx context.Context, by auth.Caller, orderNo string) (order.Order, error) {
	o, err := order.Get(ctx, s.DB, orderNo)
	return o, cmp.Or(err, checkOwner(o, by))
}

// LoadOrder is GetOrder with all that belongs to the order.
func (s *Shop) LoadOrder(ctx context.Context, by auth.Caller, orderNo string) (order.Order, error) {
	o, err := s.Store.Load(ctx, store.Order(orderNo))
	return o, cmp.Or(err, Request{By: by}.admit(o, orderNo))
}

func checkOwner(o order.Order, by auth.Caller) error {
	if by.Role == auth.Customer && o.CustomerID != by.CustomerID {
		return db.NotFound("order", o.OrderNo)
	}
	return nil
}

// MintCustomerToken keeps only the token's validity under a key, because the token is a secret. Signing
// the same customer, scopes and validity again gives a repeat the same token.
func (s *Shop) MintCustomerToken(ctx context.Context, r Request, wanted api.NewCustomerToken) (Answer, error) {
	if err := valid.CustomerID(wanted.CustomerID); err != nil {
		return Answer{}, err
	}
	scopes, err := auth.ParseScopes(wanted.Scopes)
	if err != nil {
		return Answer{}, err
	}
	answer, err := s.doOutside(ctx, r, func() (Answer, error) {
		v, err := s.Auth.NewValidity(ctx, wanted.CustomerID)
		return Answer{Status: http.StatusCreated, Body: v.Bytes()}, err
	})
	if err != nil {
		return Answer{}, err
	}
	validity, err := auth.ParseValidity(answer.Body)
	if err != nil {
		return Answer{}, err
	}
	signed, err := s.Auth.CustomerToken(wanted.CustomerID, scopes, validity)
	if err != nil {
		return Answer{}, err
	}
	answer.Body = render.JSON(api.Token{Token: signed, ExpiresAt: validity.ExpiresAt})
	return answer, nil
}
