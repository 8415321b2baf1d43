package order

import (
	"context"
	"time"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/valid"
)

// Note is a remark by staff. It is not part of the order, so it changes no version.
type Note struct {
	db.Serial
	NoteNo    string
	OrderNo   string
	Text      string
	Actor     string
	CreatedAt time.Time
}

func (Note) TableName() string { return "order_notes" }

// AddNote adds a note to an order.
func AddNote(tx *db.Tx, orderNo, text, actor string) (Note, error) {
	note := Note{NoteNo: ident.New("not_"), OrderNo: orderNo, Text: text, Actor: actor, CreatedAt: tx.Now}
	if err := valid.Required("text", text, 10_000); err != nil {
		return note, err
	}
	// The order is locked, so that an erasure either finds this note or refuses it.
	o, err := Lock(tx, orderNo)
	if err != nil {
		return note, err
	}
	if err := o.checkNotErased(); err != nil {
		return note, err
	}
	err = tx.Create(&note).Error
	return note, err
}

// View is the note as callers see it.
func (n Note) View() api.Note {
	return api.Note{ID: n.NoteNo, OrderNo: n.OrderNo, Text: n.Text, Actor: n.Actor, CreatedAt: n.CreatedAt}
}

// ListNotes returns a page of an order's notes.
func ListNotes(ctx context.Context, d *db.DB, orderNo string, page db.Page) (db.List[Note], error) {
	if _, err := Get(ctx, d, orderNo); err != nil {
		return db.List[Note]{}, err
	}
	return db.Newest[Note](d.Read(ctx).Where("order_no = ?", orderNo), page)
}
