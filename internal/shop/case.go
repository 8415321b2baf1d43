package shop

import (
	"context"
	"net/http"
	"slices"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
	"orderd/internal/webhook"
)

// ResolveCase takes a case's action and closes it, together.
func (s *Shop) ResolveCase(ctx context.Context, r Request, caseNo string, resolution api.Resolution) (Answer, error) {
	if !resolution.Action.Valid() {
		return Answer{}, errs.Invalid("action must be refund, retry, abandon or dismiss")
	}
	if err := valid.Text("note", resolution.Note, 10_000); err != nil {
		return Answer{}, err
	}
	action := cases.Action(resolution.Action)
	c, err := cases.Get(ctx, s.DB, caseNo)
	if err != nil {
		return Answer{}, err
	}

	// To abandon a refund, its gateway must be asked, which cannot be done inside the transaction.
	var absence payment.Absence
	if action == cases.Abandon && c.Status == cases.StatusOpen && offers(c, action) {
		if absence, err = s.Payments.ConfirmAbsent(ctx, c.RefundNo); err != nil {
			return Answer{}, err
		}
		defer s.Payments.Release(ctx, absence)
	}

	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		note, err := noteToKeep(tx, c, resolution.Note)
		if err != nil {
			return Answer{}, err
		}
		if err := payment.LockForCase(tx, c); err != nil {
			return Answer{}, err
		}
		c, _, err := cases.Lock(tx, caseNo)
		switch {
		case err != nil:
			return Answer{}, err
		case c.Resolution == string(action):
			return asRepeat(caseAnswer(c), errs.LayerState), nil
		case c.Status != cases.StatusOpen:
			return Answer{}, errs.New(errs.InvalidTransition, "the case is resolved already: %s", c.Resolution).By(errs.LayerState)
		case !offers(c, action):
			return Answer{}, errs.Invalid("action must be one of %v for this case", c.Actions)
		}

		// The case is closed first, or the end of its refund would close it as cleared.
		if c, err = cases.Resolve(tx, c, string(action), note, r.By.Actor); err != nil {
			return Answer{}, err
		}
		return caseAnswer(c), s.act(tx, c, action, absence)
	})
}

// noteToKeep drops a note about an erased order, since nothing would erase it again. It locks the order, so
// an erasure either comes first or finds the note.
func noteToKeep(tx *db.Tx, c cases.Case, note string) (string, error) {
	if note == "" || c.OrderNo == "" {
		return note, nil
	}
	o, found, err := order.Find(tx.ForUpdate(), c.OrderNo)
	if err != nil {
		return "", err
	}
	if found && o.IsErased() {
		return "", nil
	}
	return note, nil
}

func (s *Shop) act(tx *db.Tx, c cases.Case, action cases.Action, absence payment.Absence) error {
	switch {
	case action == cases.Dismiss:
		return nil
	case action == cases.Abandon:
		return s.Payments.Abandon(tx, c, absence, c.Actor)
	case c.Kind == webhook.CaseDead:
		return webhook.RetryDead(tx, c.EndpointID)
	default:
		return s.Payments.RefundForCase(tx, c, c.Actor)
	}
}

// offers allows for a stuck refund's case that an earlier release opened, which does not list abandon.
func offers(c cases.Case, action cases.Action) bool {
	if action == cases.Abandon {
		return c.Kind == payment.CaseRefundStuck
	}
	return slices.Contains(c.Actions, action)
}

func caseAnswer(c cases.Case) Answer { return newAnswer(http.StatusOK, c.View(), "case:"+c.CaseNo) }
