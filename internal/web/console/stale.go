package console

import (
	"maps"
	"slices"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/web"
)

// fact is one thing that an edit could be unaware of.
type fact struct {
	Label string
	Field string // its name in the edit form, if it is there
	Value string
}

// change is a fact that differs between two versions.
type change struct{ Label, Field, From, To string }

func compare(before, after []fact) (changes []change) {
	values := map[string]string{}
	for _, f := range before {
		values[f.Label] = f.Value
	}
	for _, f := range after {
		if values[f.Label] != f.Value {
			changes = append(changes, change{f.Label, f.Field, values[f.Label], f.Value})
		}
		delete(values, f.Label)
	}
	for _, label := range slices.Sorted(maps.Keys(values)) {
		if values[label] != "" {
			changes = append(changes, change{Label: label, From: values[label]})
		}
	}
	return changes
}

// asSeen returns the facts as the form says they were when it was shown.
func (r *request) asSeen(facts []fact) []fact {
	seen := slices.Clone(facts)
	for i, f := range seen {
		seen[i].Value = r.field("was_" + f.Field)
	}
	return seen
}

// stale refuses an edit and says what it missed. Fields that the operator left alone take their
// new values, so that sending the form again undoes nobody's work unasked.
func (r *request) stale(what string, changes []change) error {
	r.changes = changes
	for _, c := range changes {
		if c.Field != "" && r.field(c.Field) == tidy(c.From) {
			r.typed.Set(c.Field, c.To)
		}
	}
	return errs.New(errs.VersionConflict, "%s changed while you were editing, so nothing was saved; your edit is still in the form", what).By(errs.LayerVersion)
}

func orderFacts(o api.Order) []fact {
	to := api.OrZero(o.Shipping)
	facts := []fact{
		{Label: "Status", Value: statusWords[order.Status(o.Status)]}, {Label: "Refunded", Value: web.Money(o.AmountRefunded, o.Currency)},
		{"Recipient", "name", to.Name}, {"Phone", "phone", to.Phone}, {"Address", "address", to.Address},
		{Label: "Carrier", Value: o.Carrier}, {Label: "Tracking number", Value: o.TrackingNo},
	}
	for _, key := range slices.Sorted(maps.Keys(o.Metadata)) {
		facts = append(facts, fact{Label: "Metadata " + key, Value: o.Metadata[key]})
	}
	return facts
}
