package console

import (
	"fmt"
	"maps"
	"slices"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
	"orderd/internal/web"
)

// orderFacts are those that both the forms and the timeline compare.
func orderFacts(o api.Order) []fact {
	to := api.OrZero(o.Shipping)
	facts := []fact{
		{Label: "Status", Value: words(o.Status)},
		{Label: "Recipient", Field: "name", Value: to.Name},
		{Label: "Phone", Field: "phone", Value: to.Phone},
		{Label: "Address", Field: "address", Value: to.Address},
		{Label: "Second line", Field: "line2", Value: to.Line2},
		{Label: "City", Field: "city", Value: to.City},
		{Label: "Region", Field: "region", Value: to.Region},
		{Label: "Postal code", Field: "postal_code", Value: to.PostalCode},
		{Label: "Country", Field: "country", Value: to.Country},
		{Label: "Email", Field: "email", Value: o.Email},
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
func orderFormFacts(o api.Order, funds payment.Funds) []fact {
	facts := append(orderFacts(o),
		fact{Label: "Paid", Value: web.Money(o.AmountPaid, o.Currency)},
		fact{Label: "Refunded or being refunded", Value: web.Money(funds.Promised(), o.Currency)},
		fact{Label: "Disputed", Value: web.Money(funds.Disputed(), o.Currency)},
	)
	for i, f := range facts {
		if f.Field == "" {
			facts[i].Value = shorten(f.Value)
		}
	}
	return facts
}

// shorten keeps long metadata from filling every form. Its hash still shows any change.
func shorten(value string) string {
	const bytesMax = 300
	if len(value) <= bytesMax {
		return value
	}
	return fmt.Sprintf("%.60s… (%.8s)", value, ident.Derive("", value))
}

// theOrder is the subject of an order's forms. Its payments change only under its lock.
func (r *request) theOrder() subject {
	lock := func(tx *db.Tx) ([]fact, error) {
		o, err := order.Lock(tx, r.orderNo())
		if err != nil {
			return nil, err
		}
		funds, err := payment.ReadFunds(tx.DB, o)
		if err != nil {
			return nil, err
		}
		returns, err := payment.ReadReturns(tx.DB, o)
		if err != nil {
			return nil, err
		}
		return append(orderFormFacts(r.Orders.View(o), funds), goodsFacts(o, returns)...), nil
	}
	return subject{name: "this order", lock: lock}
}
