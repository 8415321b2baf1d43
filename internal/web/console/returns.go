package console

// Taking units back has two steps under one token. The first only puts the chosen units into the form's
// address. The second shows their share, and refunds that or an amount typed in its place.

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/web"
)

// returnDraft is a return that has been chosen, and not yet made.
type returnDraft struct {
	payment.Goods
	Share   int64
	Problem string
}

// draftReturn works out the return that the address holds, if it holds one.
func (r *request) draftReturn(o order.Order) (draft returnDraft) {
	if r.form != "return" || len(r.query()) == 0 {
		return draft
	}
	wanted, err := returnRequest(o, r.query())
	if err == nil {
		draft, err = preview(o, wanted)
	}
	if err != nil {
		return returnDraft{Problem: sentence(refusalOf(err).Detail)}
	}
	return draft
}

func preview(o order.Order, wanted api.NewRefund) (returnDraft, error) {
	request, err := shop.RefundRequestOf(wanted, "")
	if err != nil {
		return returnDraft{}, err
	}
	goods, err := o.Preview(request.Items, request.Shipping)
	return returnDraft{Goods: goods, Share: o.OwedFor(goods)}, err
}

// ShippingLeft is the shipping's share, until it has a refund.
func (s story) ShippingLeft() int64 {
	if s.ShippingRefunded() {
		return 0
	}
	return s.ShippingShare()
}

func returnRequest(o order.Order, chosen url.Values) (api.NewRefund, error) {
	wanted := api.NewRefund{IncludeShipping: chosen.Get("shipping") != ""}
	units, err := typedUnits(o, chosen)
	if err != nil {
		return wanted, err
	}
	for _, u := range units {
		ticked := func(box string) bool { return chosen.Get(lineField(box, u.Line)) != "" }
		item := api.NewRefundItem{Line: u.Line, Quantity: u.Quantity, Shipped: ticked("shipped")}
		switch {
		case ticked("restock") && ticked("keep"):
			return wanted, errs.Invalid("units of one line cannot both go in stock and stay out of it; take them back in two refunds")
		case ticked("restock") || ticked("keep"):
			item.Restock = new(ticked("restock")) // Left out, only those that have not shipped return.
		}
		wanted.Items = append(wanted.Items, item)
	}
	if wanted.Items == nil && !wanted.IncludeShipping {
		return wanted, errs.Invalid("choose at least one unit to take back")
	}
	return wanted, nil
}

func (r *request) returnUnits() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	if r.typed.Has("choose") {
		return r.chooseUnits(o)
	}
	wanted, err := returnRequest(o, r.query())
	if err != nil {
		return err
	}
	amount, err := web.ParseAmount(r.field("amount"), o.Currency)
	if err != nil {
		return err
	}
	wanted.Amount = &amount
	return r.submitRefund(r.theReturn(), wanted)
}

func (r *request) chooseUnits(o order.Order) error {
	if _, err := returnRequest(o, r.typed); err != nil {
		return err
	}
	chosen := url.Values{}
	for name := range r.typed {
		isChoice := name == "shipping" || strings.Contains(name, ":")
		if isChoice && r.field(name) != "" {
			chosen.Set(name, r.field(name))
		}
	}
	return r.redirect(r.formAddressWith(chosen))
}

// theReturn is the order, together with the share that the form's units have of it.
func (r *request) theReturn() subject {
	return r.orderSubject("this order", func(o order.Order) []fact {
		return story{Order: o, Facts: r.orderFormFacts(o), Return: r.draftReturn(o)}.ReturnFacts()
	})
}

// ReturnFacts are those of theReturn.
func (s story) ReturnFacts() []fact {
	return append(slices.Clone(s.Facts), fact{Label: "Their share", Value: web.Money(s.Return.Share, s.Currency)})
}

// Describe says which units an item of a return is, and where they go.
func (s story) Describe(item payment.RefundedItem) string { return describeReturned(s.Order, item) }

func describeReturned(o order.Order, item payment.RefundedItem) string {
	text := describeUnits(o, []order.LineUnits{{Line: item.Line, Quantity: item.Quantity}})
	if item.Unshipped > 0 {
		text += fmt.Sprintf(" (%s not shipped)", web.Number(item.Unshipped))
	}
	if item.WriteOff && item.Reserved > 0 {
		text += fmt.Sprintf(" (%s kept out of stock)", web.Number(item.Reserved))
	}
	if item.Restocked > 0 {
		text += fmt.Sprintf(" (%s back in stock)", web.Number(item.Restocked))
	}
	return text
}

// returnMoment is refundMoment, with what a refund of items is for.
func returnMoment(o order.Order, r api.Refund) moment {
	m := refundMoment(r)
	var parts []string
	for _, item := range api.OrZero(o.RefundNumbered(r.RefundNo)).Goods.Items {
		parts = append(parts, describeReturned(o, item))
	}
	if r.IncludeShipping {
		parts = append(parts, "the shipping")
	}
	if len(parts) > 0 && r.Status == api.RefundStatusPending {
		m.Title += " for " + strings.Join(parts, ", ")
	}
	return m
}
