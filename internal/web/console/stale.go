package console

// A form acts only on what its operator saw. Its page puts the facts on show into the form, with
//
//	{{template "seen" $.Seen "ship" .Facts}}
//
// and its handler calls submitSeen, which reads the same facts again under a lock, in the write's own
// transaction. To guard one more thing about an order, add a fact to orderFormFacts.

import (
	"encoding/json"
	"maps"
	"slices"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
)

const seenField = "seen"

// fact is one thing that a page shows, and that a form relies on.
type fact struct {
	Label string
	Field string // This is its name in the form that edits it, if one does.
	Value string
}

// change is a fact that differs between two moments.
type change struct{ Label, Field, From, To string }

// subject is what a form acts on.
type subject struct {
	name string // It begins a sentence, as "this order" does.
	// lock keeps the subject from changing until the transaction ends, and returns its facts.
	lock func(*db.Tx) ([]fact, error)
}

// submitSeen is submit for a form that must not act if its subject has changed since it was shown.
func (r *request) submitSeen(of subject, page, notice string, do write) error {
	var seen map[string]string
	_ = json.Unmarshal([]byte(r.field(seenField)), &seen) // A form that does not say has seen nothing.

	var current []fact
	err := r.submit(page, notice, func(form shop.Request) (shop.Answer, error) {
		form.Check = func(tx *db.Tx) (err error) {
			if current, err = of.lock(tx); err != nil {
				return err
			}
			if len(compare(seen, current)) > 0 {
				return errStale(of)
			}
			return nil
		}
		return do(form)
	})
	if errs.CodeOf(err) != errs.VersionConflict {
		return err
	}
	r.catchUp(seen, current)
	return errStale(of)
}

func errStale(of subject) error {
	return errs.New(errs.VersionConflict,
		"%s changed after you opened the page, so nothing was done; what you typed is still here", of.name).By(errs.LayerVersion)
}

// catchUp tells the operator what changed, and makes the form one that has seen it. Fields that were
// left alone take their new values, so that sending the form again undoes nobody's work unasked.
func (r *request) catchUp(seen map[string]string, current []fact) {
	r.changes = compare(seen, current)
	for _, c := range r.changes {
		if r.typed.Has(c.Field) && r.field(c.Field) == tidy(c.From) {
			r.typed.Set(c.Field, c.To)
		}
	}
	r.typed.Set(seenField, encodeFacts(current))
}

// Seen is the value of a form's hidden field. A refused form keeps the one that it came with.
func (f frame) Seen(form string, facts []fact) string {
	return f.Value(form, seenField, encodeFacts(facts))
}

func encodeFacts(facts []fact) string {
	encoded, _ := json.Marshal(valuesOf(facts)) // A map of strings cannot fail.
	return string(encoded)
}

// valuesOf returns the facts that have a value, by label.
func valuesOf(facts []fact) map[string]string {
	values := map[string]string{}
	for _, f := range facts {
		if f.Value != "" {
			values[f.Label] = f.Value
		}
	}
	return values
}

func compare(before map[string]string, after []fact) (changes []change) {
	gone := maps.Clone(before)
	for _, f := range after {
		if before[f.Label] != f.Value {
			changes = append(changes, change{Label: f.Label, Field: f.Field, From: before[f.Label], To: f.Value})
		}
		delete(gone, f.Label)
	}
	for _, label := range slices.Sorted(maps.Keys(gone)) {
		changes = append(changes, change{Label: label, From: gone[label]})
	}
	return changes
}
