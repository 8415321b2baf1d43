package console

// A form acts only on what its operator saw. Its template puts the facts on show into the form, with
//
//	{{template "seen" $.Seen .Facts}}
//
// and its handler calls submitSeen, which has the write compare them with the facts that it acts on.
// To guard one more thing about an order, add a fact to orderFormFacts.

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
type fact struct{ Label, Value string }

// change is a fact that differs between two moments.
type change struct{ Label, From, To string }

// subject is what a form acts on.
type subject struct {
	name string // It begins a sentence, as "this order" does.
	// guard makes a write hand the subject's facts to check, and stop if that fails.
	guard func(form *shop.Request, check func([]fact) error)
}

// lockedSubject is one that is no order. Its lock keeps it from changing until the write's transaction ends.
func lockedSubject(name string, lock func(*db.Tx) ([]fact, error)) subject {
	guard := func(form *shop.Request, check func([]fact) error) {
		form.Check = func(tx *db.Tx) error {
			facts, err := lock(tx)
			if err != nil {
				return err
			}
			return check(facts)
		}
	}
	return subject{name: name, guard: guard}
}

// submitSeen is submit for a form that must not act if its subject has changed since it was shown.
func (r *request) submitSeen(of subject, page, notice string, do write) error {
	var seen map[string]string
	_ = json.Unmarshal([]byte(r.field(seenField)), &seen) // A form that does not say has seen nothing.

	var changes []change
	err := r.submit(page, notice, func(form shop.Request) (shop.Answer, error) {
		of.guard(&form, func(current []fact) error {
			if changes = compare(seen, current); len(changes) > 0 {
				r.typed.Set(seenField, encodeFacts(current)) // The refusal lists them, so they count as seen.
				return errStale(of)
			}
			return nil
		})
		return do(form)
	})
	if errs.CodeOf(err) != errs.VersionConflict {
		return err
	}
	r.changes = changes
	return errStale(of)
}

func errStale(of subject) error {
	return errs.New(errs.VersionConflict, "%s changed after you opened the form, so nothing was done", of.name).By(errs.LayerVersion)
}

// Seen is the value of a form's hidden field. A refused form keeps the one that it came with.
func (f frame) Seen(facts []fact) string {
	f.r.hasFacts = true
	if f.r.typed.Has(seenField) {
		return f.r.field(seenField)
	}
	return encodeFacts(facts)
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
			changes = append(changes, change{Label: f.Label, From: before[f.Label], To: f.Value})
		}
		delete(gone, f.Label)
	}
	for _, label := range slices.Sorted(maps.Keys(gone)) {
		changes = append(changes, change{Label: label, From: gone[label]})
	}
	return changes
}
