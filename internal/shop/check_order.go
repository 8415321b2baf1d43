package shop

import (
	"cmp"
	"fmt"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
	"orderd/internal/platform/valid"
	"orderd/internal/stock"
)

const (
	itemsMax        = 500
	metadataKeysMax = 50
	expiresInMax    = 10 * 365 * 24 * 60 * 60
)

// checkOrder makes every check of a request that needs no database. It puts codes in capitals, and fills in
// a customer token's own id. A customer chooses products, never prices.
func checkOrder(r *api.NewOrder, by auth.Caller) (err error) {
	if field := shopOnlyField(*r); field != "" && by.Role == auth.Customer {
		return errs.New(errs.Forbidden, "a customer token may not set %s", field)
	}
	if r.CustomerID, err = customerOf(r.CustomerID, by); err != nil {
		return err
	}
	checks := []error{
		valid.CustomerID(r.CustomerID),
		valid.Currency(&r.Currency),
		checkItems(r.Items),
		valid.Amount("shipping_amount", api.OrZero(r.ShippingAmount)),
		valid.Amount("tax_amount", api.OrZero(r.TaxAmount)),
		valid.Amount("discount_amount", api.OrZero(r.DiscountAmount)),
		valid.Amount("shipping_tax_amount", r.ShippingTaxAmount),
		valid.Amount("shipping_discount_amount", r.ShippingDiscountAmount),
		valid.Amount("credit_amount", r.CreditAmount),
		checkTerms(r.PaymentTerms),
		checkEmail(r.Email),
		checkShipping(r.Shipping),
		checkMetadata(r.Metadata),
	}
	if r.OrderNo != nil {
		checks = append(checks, valid.Name("order_no", *r.OrderNo, "_-"))
	}
	if r.ReturnURL != "" {
		checks = append(checks, valid.WebURL("return_url", r.ReturnURL))
	}
	if r.ExpiresIn != nil {
		checks = append(checks, valid.Between("expires_in", *r.ExpiresIn, 1, expiresInMax))
	}
	return cmp.Or(checks...)
}

// checkEdit checks a request to edit an order.
func checkEdit(edit api.OrderEdit) error {
	if edit.Email == nil && edit.Shipping == nil && edit.Metadata == nil {
		return errs.Invalid("send at least one of email, shipping and metadata")
	}
	return cmp.Or(checkEmail(api.OrZero(edit.Email)), checkShipping(edit.Shipping), checkMetadata(api.OrZero(edit.Metadata)))
}

// contentHash is the same for a field that is left out as for its default.
func contentHash(content api.NewOrder) string {
	content.OrderNo = nil
	if content.PaymentTerms == api.PaymentTermsPrepaid {
		content.PaymentTerms = ""
	}
	for _, amount := range []**int64{&content.ShippingAmount, &content.TaxAmount, &content.DiscountAmount} {
		*amount = api.OrNull(api.OrZero(*amount))
	}
	return render.Hash(content)
}

func checkTerms(terms api.PaymentTerms) error {
	if terms != "" && !terms.Valid() {
		return errs.Invalid("payment_terms must be prepaid, authorize or on_delivery")
	}
	return nil
}

func checkItems(items []api.NewItem) error {
	if len(items) == 0 || len(items) > itemsMax {
		return errs.Invalid("items must have 1 to %d entries", itemsMax)
	}
	for i, item := range items {
		if err := checkItem(item); err != nil {
			return errs.Invalid("items[%d].%v", i, err)
		}
	}
	return nil
}

func checkItem(item api.NewItem) error {
	err := cmp.Or(
		valid.Between("quantity", item.Quantity, 1, stock.UnitsMax),
		valid.Amount("unit_amount", api.OrZero(item.UnitAmount)),
		valid.Amount("tax_amount", item.TaxAmount),
		valid.Amount("discount_amount", item.DiscountAmount),
		valid.Text("tax_rate", item.TaxRate, 32),
		valid.Text("name", item.Name, 1000),
		valid.Text("reference", item.Reference, 255),
	)
	switch {
	case item.SKU != "":
		return cmp.Or(err, valid.Name("sku", item.SKU, "_.-"))
	case item.UnitAmount == nil:
		return errs.Invalid("unit_amount is required without a sku")
	default:
		return cmp.Or(err, valid.Required("name", item.Name, 1000))
	}
}

func checkMetadata(metadata api.Metadata) error {
	if len(metadata) > metadataKeysMax {
		return errs.Invalid("metadata has more than %d keys", metadataKeysMax)
	}
	for key, value := range metadata {
		if err := cmp.Or(valid.Required("a key", key, 100), valid.Text(fmt.Sprintf("%.100q", key), value, 1000)); err != nil {
			return errs.Invalid("metadata: %v", err)
		}
	}
	return nil
}
