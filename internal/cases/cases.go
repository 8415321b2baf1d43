// Package cases keeps what needs a person. Each cause opens one case, which is resolved once.
package cases

import (
	"context"
	"slices"
	"time"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/render"
	"orderd/internal/platform/valid"
)

// Kind is the sort of cause. The package that opens a case declares its kinds.
type Kind string

// Status says whether a case still needs a person.
type Status string

const (
	StatusOpen     Status = "open"
	StatusResolved Status = "resolved"
)

// Action is a way to resolve a case.
type Action string

const (
	Refund  Action = "refund"
	Retry   Action = "retry"
	Abandon Action = "abandon"
	Dismiss Action = "dismiss"
)

// Cleared is the resolution of a case whose cause went away by itself.
const Cleared = "cleared"

// Case is one thing to look at.
type Case struct {
	db.Serial
	CaseNo     string
	Kind       Kind
	Status     Status
	Detail     string
	OrderNo    string
	Gateway    string
	PayNo      string
	RefundNo   string
	EndpointID string
	Actions    []Action `gorm:"serializer:json"`
	Resolution string
	Note       string
	Actor      string
	CreatedAt  time.Time
	ResolvedAt *time.Time
}

// No is the number of the case that a cause has, or would have.
func No(kind Kind, cause ...string) string {
	return ident.Derive("cas_", append([]string{string(kind)}, cause...)...)
}

// Opened is the case of a cause, as it is when it opens. Dismissal is added to its actions.
func (c Case) Opened(now time.Time, cause ...string) Case {
	c.CaseNo = No(c.Kind, cause...)
	c.Status = StatusOpen
	c.Detail = valid.Clip(c.Detail)
	c.Actions = append(c.Actions, Dismiss)
	c.CreatedAt = now
	return c
}

// Admits refuses an action that the case does not offer, or comes too late for. It reports a repeat if that
// very action has resolved the case.
func (c Case) Admits(action Action) (repeat bool, err error) {
	switch {
	case c.Resolution == string(action):
		return true, nil
	case c.Status != StatusOpen:
		return false, errs.New(errs.InvalidTransition, "the case is resolved already: %s", c.Resolution).By(errs.LayerState)
	case !slices.Contains(c.Actions, action):
		return false, errs.Invalid("action must be one of %v for this case", c.Actions)
	default:
		return false, nil
	}
}

// Resolved is the case as it is once it has been closed.
func (c Case) Resolved(resolution, note, actor string, now time.Time) Case {
	c.Status = StatusResolved
	c.Resolution = resolution
	c.Note = note
	c.Actor = actor
	c.ResolvedAt = &now
	return c
}

// Open opens c, unless this kind and cause ever had a case. It is for a cause that is no change to an order.
func Open(tx *db.Tx, c Case, cause ...string) error {
	c = c.Opened(tx.Now, cause...)
	err := tx.Create(&c).Error
	if db.IsDuplicate(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return c.announce(tx, event.CaseOpened, event.System)
}

// Amend makes an open case say and offer what is true now. It leaves any other alone.
func Amend(tx *db.Tx, caseNo, detail string, actions ...Action) error {
	amended := Case{Detail: valid.Clip(detail), Actions: append(actions, Dismiss)}
	return tx.Where("case_no = ? AND status = ?", caseNo, StatusOpen).Select("detail", "actions").Updates(&amended).Error
}

// Lock returns a case, which nobody else can resolve until the transaction ends.
func Lock(tx *db.Tx, caseNo string) (c Case, found bool, err error) {
	return db.Find[Case](tx.ForUpdate().Where("case_no = ?", caseNo))
}

// Resolve closes a case that the caller has locked and found open.
func Resolve(tx *db.Tx, c Case, resolution, note, actor string) (Case, error) {
	c = c.Resolved(resolution, note, actor, tx.Now)
	if err := tx.Select("status", "resolution", "note", "actor", "resolved_at").Updates(&c).Error; err != nil {
		return c, err
	}
	return c, c.announce(tx, event.CaseResolved, actor)
}

// Clear closes a case whose cause is gone, and reports whether there was an open one.
func Clear(tx *db.Tx, caseNo, why string) (bool, error) {
	c, _, err := Lock(tx, caseNo)
	if err != nil {
		return false, err
	}
	if c.Status != StatusOpen {
		return false, nil
	}
	_, err = Resolve(tx, c, Cleared, why, event.System)
	return true, err
}

func (c Case) announce(tx *db.Tx, what event.Type, actor string) error {
	return event.Add(tx, event.Event{Type: what, OrderNo: c.OrderNo, Actor: actor, Data: render.JSON(c.View())})
}

// View is the case as callers see it.
func (c Case) View() api.Case {
	view := api.Case{
		ID:         c.CaseNo,
		Kind:       string(c.Kind),
		Status:     api.CaseStatus(c.Status),
		Detail:     c.Detail,
		OrderNo:    api.OrNull(c.OrderNo),
		Gateway:    c.Gateway,
		PayNo:      api.OrNull(c.PayNo),
		RefundNo:   c.RefundNo,
		Resolution: c.Resolution,
		Note:       c.Note,
		Actor:      c.Actor,
		CreatedAt:  c.CreatedAt,
		ResolvedAt: c.ResolvedAt,
	}
	if c.Status == StatusOpen {
		for _, action := range c.Actions {
			view.Actions = append(view.Actions, api.CaseAction(action))
		}
	}
	return view
}

// Get reads a case.
func Get(ctx context.Context, d *db.DB, caseNo string) (Case, error) {
	return db.One[Case](d.Read(ctx), "case", "case_no", caseNo)
}

// List returns the cases that match the set fields of like.
func List(ctx context.Context, d *db.DB, like Case, page db.Page) (db.List[Case], error) {
	return db.Newest[Case](d.Read(ctx).Where(&like), page)
}
