package console

import (
	"fmt"
	"maps"
	"slices"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/platform/ident"
	"orderd/internal/shop"
	"orderd/internal/web"
)

// orderFacts are those that both the forms and the timeline compare.
func orderFacts(o api.Order) []fact {
	to := api.OrZero(o.Shipping)
	facts := []fact{
		{Label: "Status", Value: words(o.Status)},
		{Label: "Recipient", Value: to.Name},
		{Label: "Phone", Value: to.Phone},
		{Label: "Address", Value: to.Address},
		{Label: "Second line", Value: to.Line2},
		{Label: "City", Value: to.City},
		{Label: "Region", Value: to.Region},
		{Label: "Postal code", Value: to.PostalCode},
		{Label: "Country", Value: to.Country},
		{Label: "Email", Value: o.Email},
		{Label: "Carrier", Value: o.Carrier},
		{Label: "Tracking number", Value: o.TrackingNo},
	}
	for _, key := range slices.Sorted(maps.Keys(o.Metadata)) {
		facts = append(facts, fact{Label: "Metadata " + key, Value: o.Metadata[key]})
	}
	return facts
}

// orderFormFacts are what an order's forms rely on. A refund counts from the moment that it is asked
// for, so its success later makes no form stale.
func (r *request) orderFormFacts(o order.Order) []fact {
	funds := o.Funds()
	facts := append(orderFacts(r.View(o)),
		fact{Label: "Total", Value: web.Money(o.Amount, o.Currency)},
		fact{Label: "Paid", Value: web.Money(o.AmountPaid, o.Currency)},
		fact{Label: "Refunded or being refunded", Value: web.Money(funds.Promised(), o.Currency)},
		fact{Label: "Disputed", Value: web.Money(funds.Disputed+funds.Lost, o.Currency)},
	)
	for _, p := range o.Payments {
		if p.VoidedAt != nil {
			facts = append(facts, fact{Label: "Payment " + p.PayNo, Value: "voided"})
		}
	}
	for i, f := range facts {
		facts[i].Value = shorten(f.Value)
	}
	return append(facts, goodsFacts(o)...)
}

// shorten keeps long metadata from filling every form. Its hash still shows any change.
func shorten(value string) string {
	const bytesMax = 300
	if len(value) <= bytesMax {
		return value
	}
	return fmt.Sprintf("%.60s… (%.8s)", value, ident.Derive("", value))
}

// theOrder is the subject of an order's forms.
func (r *request) theOrder() subject { return r.orderSubject("this order", r.orderFormFacts) }

// orderSubject is a subject whose facts follow from the order in the request's address.
func (r *request) orderSubject(name string, facts func(order.Order) []fact) subject {
	guard := func(form *shop.Request, check func([]fact) error) {
		form.CheckOrder = func(o order.Order) error { return check(facts(o)) }
	}
	return subject{name: name, guard: guard}
}
