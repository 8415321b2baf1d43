// Package cases keeps what needs a person. Each cause opens one case, which is resolved once.
package cases

import (
	"context"
	"time"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/event"
	"orderd/internal/ident"
	"orderd/internal/render"
	"orderd/internal/valid"
)

// Kind is the sort of cause. The package that opens a case declares its kinds.
type Kind string

// Cleared is the resolution of a case whose cause went away by itself.
const Cleared = "cleared"

// Case is one thing to look at.
type Case struct {
	db.Serial
	CaseNo     string
	Kind       Kind
	Status     api.CaseStatus
	Detail     string
	OrderNo    string
	Gateway    string
	PayNo      string
	RefundNo   string
	EndpointID string
	Actions    []api.CaseAction `gorm:"serializer:json"`
	Resolution string
	Note       string
	Actor      string
	CreatedAt  time.Time
	ResolvedAt *time.Time
}

var table = &db.Table[Case]{
	Index: "uk_case_no", Columns: []string{"case_no"}, Rank: db.RankCase, Guard: "status",
	Key: func(c Case) db.Key { return db.Key{c.CaseNo} },
}

// No is the number of the case that a cause has, or would have.
func No(kind Kind, cause ...string) string {
	return ident.Derive("cas_", append([]string{string(kind)}, cause...)...)
}

// Open opens c, unless this kind and cause ever had a case. Dismissal is added to its actions.
func Open(tx *db.Tx, c Case, cause ...string) error {
	c.CaseNo = No(c.Kind, cause...)
	if _, found, err := table.Get(tx, db.Key{c.CaseNo}); err != nil || found {
		return err
	}
	c.Status, c.CreatedAt, c.Detail = api.CaseStatusOpen, tx.Now, valid.Clip(c.Detail)
	c.Actions = append(c.Actions, api.CaseActionDismiss)
	c.announce(tx, api.EventTypeCaseOpened, event.System)
	return table.Insert(tx, c)
}

// Amend makes an open case say and offer what is true now. It leaves any other alone.
func Amend(tx *db.Tx, caseNo, detail string, actions ...api.CaseAction) error {
	c, _, err := Lock(tx, caseNo)
	if err != nil {
		return err
	}
	if c.Status != api.CaseStatusOpen {
		return nil
	}
	_, err = table.Update(tx, db.Key{caseNo}, func(c *Case) {
		c.Detail = valid.Clip(detail)
		c.Actions = append(actions, api.CaseActionDismiss)
	})
	return err
}

// Lock returns a case, which nobody else can resolve until the transaction ends.
func Lock(tx *db.Tx, caseNo string) (c Case, found bool, err error) {
	return table.Get(tx, db.Key{caseNo})
}

// Resolve closes a case that the caller has locked and found open.
func Resolve(tx *db.Tx, caseNo, resolution, note, actor string) (Case, error) {
	c, err := table.Update(tx, db.Key{caseNo}, func(c *Case) {
		c.Status, c.Resolution, c.Note, c.Actor, c.ResolvedAt = api.CaseStatusResolved, resolution, note, actor, &tx.Now
	})
	c.announce(tx, api.EventTypeCaseResolved, actor)
	return c, err
}

// Clear closes a case whose cause is gone, and reports whether there was an open one.
func Clear(tx *db.Tx, caseNo, why string) (bool, error) {
	c, _, err := Lock(tx, caseNo)
	if err != nil || c.Status != api.CaseStatusOpen {
		return false, err
	}
	_, err = Resolve(tx, caseNo, Cleared, why, event.System)
	return true, err
}

func (c Case) announce(tx *db.Tx, what api.EventType, actor string) {
	event.Add(tx, event.Event{Type: what, OrderNo: c.OrderNo, Actor: actor, Data: render.JSON(c.View())})
}

// View is the case as callers see it.
func (c Case) View() api.Case {
	view := api.Case{
		ID: c.CaseNo, Kind: string(c.Kind), Status: c.Status, Detail: c.Detail,
		OrderNo: api.OrNull(c.OrderNo), Gateway: c.Gateway, PayNo: api.OrNull(c.PayNo), RefundNo: c.RefundNo,
		Resolution: c.Resolution, Note: c.Note, Actor: c.Actor, CreatedAt: c.CreatedAt, ResolvedAt: c.ResolvedAt,
	}
	if c.Status == api.CaseStatusOpen {
		view.Actions = c.Actions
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
