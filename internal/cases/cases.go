// Package cases keeps what needs a person. Each cause opens one case, which is resolved once.
package cases

import (
	"context"
	"time"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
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

// Open opens c, unless this kind and cause ever had a case. Dismissal is added to its actions.
func Open(tx *db.Tx, c Case, cause ...string) error {
	c.CaseNo = No(c.Kind, cause...)
	c.Status = StatusOpen
	c.Detail = valid.Clip(c.Detail)
	c.Actions = append(c.Actions, Dismiss)
	c.CreatedAt = tx.Now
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
	c.Status = StatusResolved
	c.Resolution = resolution
	c.Note = note
	c.Actor = actor
	c.ResolvedAt = &tx.Now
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
