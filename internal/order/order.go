// Package order keeps orders and moves them through their state machine.
package order

import (
	"time"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/event"
	"orderd/internal/render"
	"orderd/internal/stock"
)

// Order is one order as it is stored.
type Order struct {
	db.Serial
	OrderNo        string
	CustomerID     string
	Status         Status
	Version        int64
	Currency       string
	Items          []api.Item `gorm:"serializer:json"`
	ShippingAmount int64      `db:"sparse"`
	TaxAmount      int64      `db:"sparse"`
	DiscountAmount int64      `db:"sparse"`
	Amount         int64
	AmountPaid     int64         `db:"sparse"`
	AmountRefunded int64         `db:"sparse"`
	Shipping       *api.Shipping `gorm:"serializer:json" db:"sparse"`
	Metadata       api.Metadata  `gorm:"serializer:json" db:"sparse"`
	Carrier        string        `db:"sparse"`
	TrackingNo     string        `db:"sparse"`
	SaleID         string        `db:"sparse"`
	CancelReason   CancelReason  `db:"sparse"`
	ContentHash    string        // of the draft, since an edit changes the row
	CheckoutToken  string
	CreatedAt      time.Time
	UpdatedAt      time.Time
	ExpiresAt      time.Time
	PaidAt         *time.Time `db:"sparse"`

	announced []byte // the JSON of this version, if its event has just been written
}

var table = &db.Table[Order]{
	Index: "uk_order_no", Columns: []string{"order_no"}, Rank: db.RankOrder, Guard: "version",
	Key: func(o Order) db.Key { return db.Key{o.OrderNo} },
}

// Book creates and changes orders. Its writes join the caller's transaction.
type Book struct {
	PublicURL  string        // the base of checkout URLs
	DefaultTTL time.Duration // how long an order waits for its payment
}

// Lock returns an order, which nobody else can change until the transaction ends.
func Lock(tx *db.Tx, orderNo string) (Order, error) { return table.Need(tx, "order", db.Key{orderNo}) }

// Find is Lock for an order that need not exist.
func Find(tx *db.Tx, orderNo string) (o Order, found bool, err error) {
	return table.Get(tx, db.Key{orderNo})
}

// change is the only way that an order changes: to the next version, with one event.
func (b Book) change(tx *db.Tx, orderNo string, what api.EventType, actor string, edit func(*Order)) (Order, error) {
	o, err := table.Update(tx, db.Key{orderNo}, func(o *Order) {
		edit(o)
		o.Version, o.UpdatedAt = o.Version+1, tx.Now
	})
	if err != nil {
		return o, err
	}
	return b.announce(tx, o, what, actor), nil
}

func (b Book) announce(tx *db.Tx, o Order, what api.EventType, actor string) Order {
	o.announced = render.JSON(b.View(o))
	event.Add(tx, event.Event{Type: what, OrderNo: o.OrderNo, OrderVersion: o.Version, Actor: actor, Data: o.announced})
	return o
}

// JSON is View, rendered.
func (b Book) JSON(o Order) []byte {
	if o.announced != nil {
		return o.announced
	}
	return render.JSON(b.View(o))
}

// CheckoutURL is the page on which the order is paid. Its token makes it unguessable.
func (b Book) CheckoutURL(o Order) string {
	return b.PublicURL + "/checkout/" + o.OrderNo + "/" + o.CheckoutToken
}

// View is the order as callers see it.
func (b Book) View(o Order) api.Order {
	return api.Order{
		OrderNo: o.OrderNo, CustomerID: o.CustomerID, Status: o.Status, Version: o.Version, Currency: o.Currency, Items: o.Items,
		ShippingAmount: o.ShippingAmount, TaxAmount: o.TaxAmount, DiscountAmount: o.DiscountAmount,
		Amount: o.Amount, AmountPaid: o.AmountPaid, AmountRefunded: o.AmountRefunded,
		Shipping: o.Shipping, Metadata: o.Metadata, Carrier: o.Carrier, TrackingNo: o.TrackingNo, SaleID: o.SaleID,
		CancelReason: api.OrNull(string(o.CancelReason)), CheckoutURL: b.CheckoutURL(o),
		CreatedAt: o.CreatedAt, UpdatedAt: o.UpdatedAt, ExpiresAt: o.ExpiresAt, PaidAt: o.PaidAt,
	}
}

// units counts the items that have a sku.
func (o Order) units() stock.Units {
	units := stock.Units{}
	for _, item := range o.Items {
		if item.SKU != "" {
			units[item.SKU] += item.Quantity
		}
	}
	return units
}
