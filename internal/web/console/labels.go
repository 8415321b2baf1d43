package console

import (
	"regexp"
	"strings"

	"orderd/internal/order"
)

// labels are the forms' words for the API's fields.
var labels = map[string]string{
	"customer_id":          "Customer",
	"date":                 "Day",
	"ends_at":              "End",
	"file":                 "Statement",
	"paid_at":              "The time received",
	"quantity":             "Units",
	"restock.quantity":     "Units back in stock",
	"sale_id":              "Sale id",
	"shipping.address":     "Address",
	"shipping.city":        "City",
	"shipping.country":     "Country",
	"shipping.line2":       "Second line",
	"shipping.postal_code": "Postal code",
	"shipping.region":      "Region",
	"shipping.name":        "Recipient",
	"shipping.phone":       "Phone",
	"sku":                  "SKU",
	"starts_at":            "Start",
	"text":                 "Note",
	"tracking_no":          "Tracking number",
	"unit_amount":          "Price",
}

var (
	quotedOrName = regexp.MustCompile(`"(\\.|[^"\\])*"|[\w-]+(\[\d+\])?(\.\w+)?`)
	listIndex    = regexp.MustCompile(`\[\d+\]`)
	phrases      = strings.NewReplacer(
		"send offline or to_credit, not both", "tick “As store credit” or “Already paid back by other means”, not both",
		"offline: what is left", "what is left",
		"from and to must be different customers", "choose another customer to transfer to",
		"send partial if a part is meant", "tick “It is a part” if the rest is to follow",
		"items has every unit that is left", "those are all the units that are left",
		"record that with offline", "tick “Already paid back by other means”",
	)
)

// inFormWords rewords a refusal that was written for the API. What it quotes is the operator's own
// text, and stays. A plain word such as "date" is taken for a field only at the start.
func inFormWords(detail string) string {
	first := true
	return phrases.Replace(quotedOrName.ReplaceAllStringFunc(detail, func(name string) string {
		mayBeField := first || strings.ContainsAny(name, "_.")
		first = false
		if label, known := labels[listIndex.ReplaceAllString(name, "")]; known && mayBeField {
			return label
		}
		if status, known := statusWords[order.Status(name)]; known {
			return strings.ToLower(status)
		}
		return name
	}))
}
