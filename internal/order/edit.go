package order

import (
	"time"

	"orderd/internal/event"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
)

// Edit has the fields to replace. The others are nil.
type Edit struct {
	Email    *string
	Shipping *Shipping
	Metadata *map[string]string
}

// Edit replaces some of the order's details.
func (c *Change) Edit(edit Edit) error {
	if err := c.checkNotErased(); err != nil {
		return err
	}
	if edit.Email != nil {
		c.Email = *edit.Email
	}
	if edit.Shipping != nil {
		if c.Passed(ActionShip) || c.Ended() {
			return Refuse("cannot change the shipping of an order that is %s", c.Status)
		}
		c.Shipping = edit.Shipping
	}
	if edit.Metadata != nil {
		c.Metadata = *edit.Metadata
	}
	c.nextVersion(event.OrderUpdated)
	return nil
}

// Complete marks the order delivered.
func (c *Change) Complete() error { return c.move(ActionComplete) }

// Note is a remark by staff. Callers see no new version for it.
type Note struct {
	db.Serial
	NoteNo    string
	OrderNo   string
	Text      string
	Actor     string
	CreatedAt time.Time
}

func (Note) TableName() string { return "order_notes" }

// AddNote adds a note. Like any change it is guarded by the version, so an erasure either finds it or refuses it.
func (c *Change) AddNote(text string) (Note, error) {
	note := Note{NoteNo: ident.New("not_"), OrderNo: c.OrderNo, Text: text, Actor: c.Actor, CreatedAt: c.Now}
	c.Notes = append(c.Notes, note)
	return note, c.checkNotErased()
}

// Ended reports whether the order has reached a status that it never leaves.
func (o Order) Ended() bool {
	return o.Status == Completed || o.Status == Cancelled || o.Status == Refunded
}

// Erasable reports whether the order is past needing its customer's details: nothing is left to pay or to ship.
func (o Order) Erasable() bool { return o.Ended() || o.Status == Shipped && o.IsPaid() }

// IsErased reports whether the order's personal data has been removed.
func (o Order) IsErased() bool { return o.ErasedAt != nil }

// HasPersonalData reports whether the order has a field that Erase removes.
func (o Order) HasPersonalData() bool {
	return o.Email != "" || o.Shipping != nil && *o.Shipping != (Shipping{Country: o.Shipping.Country}) || len(o.Metadata) > 0 || o.ReturnURL != ""
}

// countryAlone is what an erasure leaves of an address, since tax records need it.
func (s *Shipping) countryAlone() *Shipping {
	if s == nil || s.Country == "" {
		return nil
	}
	return &Shipping{Country: s.Country}
}

// Erase removes the personal data of the order and its attempts, whose links may repeat it. That makes a
// new version, so an edit of the old one is refused. It reports whether it had to leave an attempt for later.
func (c *Change) Erase(checkoutURL string) (someLeft bool) {
	if !c.IsErased() || c.HasPersonalData() {
		c.Email = ""
		c.Shipping = c.Shipping.countryAlone()
		c.Metadata = nil
		c.ReturnURL = ""
		c.ErasedAt = &c.Now
		c.nextVersion(event.OrderUpdated)
	}
	for i := range c.Attempts {
		a := &c.Attempts[i]
		// One that its gateway has not yet answered may be sent again, and must then be the same request.
		if a.Status == payment.AttemptPending && a.Checkout == nil {
			someLeft = true
			continue
		}
		a.PayerID = ""
		a.ClientIP = ""
		a.ReturnURL = checkoutURL
		if a.Checkout != nil {
			a.Checkout = &payment.Checkout{Ref: a.Checkout.Ref}
		}
	}
	return someLeft
}

// checkNotErased keeps personal data from coming back to an order that nothing would erase again.
func (o Order) checkNotErased() error {
	if o.IsErased() {
		return Refuse("order %s has been erased, and takes no edits or notes", o.OrderNo)
	}
	return nil
}
