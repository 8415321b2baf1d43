package shop

import (
	"slices"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/payment"
	"orderd/internal/valid"
	"orderd/internal/webhook"
)

// Resolve takes a case's action and closes it, together.
func (s *Shop) Resolve(tx *db.Tx, caseNo string, r api.Resolution, by auth.Caller) (c cases.Case, resolved bool, err error) {
	if !r.Action.Valid() {
		return c, false, errs.Invalid("action must be refund, retry or dismiss")
	}
	if err := valid.Text("note", r.Note, 10_000); err != nil {
		return c, false, err
	}
	if c, err = db.One[cases.Case](tx.SQL(), "case", "case_no", caseNo); err != nil {
		return c, false, err
	}
	if err := payment.LockForCase(tx, c); err != nil {
		return c, false, err
	}
	switch c, _, err = cases.Lock(tx, caseNo); {
	case err != nil || c.Resolution == string(r.Action):
		return c, false, err
	case c.Status != api.CaseStatusOpen:
		return c, false, errs.New(errs.InvalidTransition, "the case is resolved already: %s", c.Resolution).By(errs.LayerState)
	case !slices.Contains(c.Actions, r.Action):
		return c, false, errs.Invalid("action must be one of %v for this case", c.Actions)
	case r.Action == api.CaseActionDismiss:
	case c.Kind == webhook.CaseDead:
		err = webhook.RetryDead(tx, c.EndpointID)
	default:
		err = s.Payments.RefundForCase(tx, c, by.Actor)
	}
	if err != nil {
		return c, false, err
	}
	c, err = cases.Resolve(tx, caseNo, string(r.Action), r.Note, by.Actor)
	return c, true, err
}
