package console

// A refused form is drawn anew from how things stand now. All that it keeps is what its operator
// changed, so it never offers a default that has stopped being true.

import (
	"cmp"
	"encoding/json"
	"html/template"
	"maps"
	"slices"
	"strings"
)

// openForm is the one form of a page.
type openForm struct {
	Address  string
	Token    string
	Fields   template.HTML
	Defaults string // This is what each field held before anyone typed, as JSON.
	// HasFacts keeps a browser from putting back what was typed. After Back the facts are read anew,
	// and old values would pass for having been typed with those in view.
	HasFacts bool
}

// drawForm runs before the rest of the page, which has to know whether there is a form. It returns
// nil if there is none.
func drawForm[Data any](r *request, page *template.Template, data pageData[Data]) (*openForm, error) {
	r.defaults = map[string]string{}
	if r.form == "" || r.closed {
		return nil, nil
	}
	var fields strings.Builder
	if err := page.ExecuteTemplate(&fields, "form "+r.form, data); err != nil {
		return nil, err
	}
	if strings.TrimSpace(fields.String()) == "" {
		r.warning = "that cannot be done any more; the page shows how things stand now"
		return nil, nil
	}
	defaults, err := json.Marshal(r.defaults)
	return &openForm{
		Address:  r.formAddress(),
		Token:    r.token(),
		Fields:   template.HTML(fields.String()), //nolint:gosec // A template has just escaped it.
		Defaults: string(defaults),
		HasFacts: r.hasFacts,
	}, err
}

// edits are the fields that the operator changed before sending the form.
func (r *request) edits() map[string]string {
	var defaults map[string]string
	_ = json.Unmarshal([]byte(r.field("defaults")), &defaults) // A form that does not say has no edits.
	edits := map[string]string{}
	for name, was := range defaults {
		if r.field(name) != tidy(was) {
			edits[name] = r.typed.Get(name)
		}
	}
	return edits
}

// Value is what a field shows: what the operator changed it to, or else its default.
func (f frame) Value(field, fallback string) string {
	f.r.defaults[field] = fallback
	if edit, edited := f.r.edits()[field]; edited {
		return edit
	}
	return fallback
}

// Unsaved is what was typed into fields that the page no longer has.
func (f frame) Unsaved() (unsaved []fact) {
	edits := f.r.edits()
	for _, field := range slices.Sorted(maps.Keys(edits)) {
		if _, shown := f.r.defaults[field]; !shown && edits[field] != "" {
			label := cmp.Or(labels[field], words(strings.ReplaceAll(field, ":", " of ")))
			unsaved = append(unsaved, fact{Label: label, Value: edits[field]})
		}
	}
	return unsaved
}

// StartAgain is the address of the same form, without the choices that its query holds.
func (f frame) StartAgain() string { return f.r.formAddressWith(map[string][]string{}) }
