package shop

import (
	"context"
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

// PrepareResolution does what cannot be done in Resolve's transaction: for an abandon, it asks the
// gateway. Hand its result to Resolve, and then to Payments.Release.
func (s *Shop) PrepareResolution(ctx context.Context, caseNo string, r api.Resolution) (payment.Absence, error) {
	if r.Action != api.CaseActionAbandon {
		return payment.Absence{}, nil
	}
	c, err := cases.Get(ctx, s.DB, caseNo)
	if err != nil {
		return payment.Absence{}, err
	}
	if c.Status != api.CaseStatusOpen || !offers(c, r.Action) {
		return payment.Absence{}, nil // Resolve will say so
	}
	return s.Payments.ConfirmAbsent(ctx, c.RefundNo)
}

// Resolve takes a case's action and closes it, together.
func (s *Shop) Resolve(tx *db.Tx, caseNo string, r api.Resolution, absence payment.Absence, by auth.Caller) (c cases.Case, resolved bool, err error) {
	if !r.Action.Valid() {
		return c, false, errs.Invalid("action must be refund, retry, abandon or dismiss")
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
	case err != nil:
		return c, false, err
	case c.Resolution == string(r.Action):
		return c, false, nil
	case c.Status != api.CaseStatusOpen:
		return c, false, errs.New(errs.InvalidTransition, "the case is resolved already: %s", c.Resolution).By(errs.LayerState)
	case !offers(c, r.Action):
		return c, false, errs.Invalid("action must be one of %v for this case", c.Actions)
	}

	if r.Action == api.CaseActionAbandon {
		// The case is closed first, or the refund's end would close it as cleared.
		if c, err = cases.Resolve(tx, caseNo, string(r.Action), r.Note, by.Actor); err != nil {
			return c, false, err
		}
		return c, true, s.Payments.Abandon(tx, c.RefundNo, absence, by.Actor)
	}
	if err := s.act(tx, c, r.Action, by); err != nil {
		return c, false, err
	}
	c, err = cases.Resolve(tx, caseNo, string(r.Action), r.Note, by.Actor)
	return c, true, err
}

func (s *Shop) act(tx *db.Tx, c cases.Case, action api.CaseAction, by auth.Caller) error {
	switch {
	case action == api.CaseActionDismiss:
		return nil
	case c.Kind == webhook.CaseDead:
		return webhook.RetryDead(tx, c.EndpointID)
	default:
		return s.Payments.RefundForCase(tx, c, by.Actor)
	}
}

// offers allows for a stuck refund's case that an earlier release opened, which does not list abandon.
func offers(c cases.Case, action api.CaseAction) bool {
	if action == api.CaseActionAbandon {
		return c.Kind == payment.CaseRefundStuck
	}
	return slices.Contains(c.Actions, action)
}
