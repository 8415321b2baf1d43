// Package order keeps orders. Three of the layers live here: the unique index in unique.go, the state
// machine in machine.go and the optimistic lock in version.go.
package order

import (
	"time"

	"orderd/internal/platform/db"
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
	Items          []Item `gorm:"serializer:json"`
	ShippingAmount int64
	TaxAmount      int64
	DiscountAmount int64
	Amount         int64
	AmountPaid     int64
	AmountRefunded int64
	Shipping       *Shipping         `gorm:"serializer:json"`
	Metadata       map[string]string `gorm:"serializer:json"`
	Carrier        string
	TrackingNo     string
	SaleID         string
	CancelReason   CancelReason
	ContentHash    string // This is the hash of the request that made it, since an edit changes the row.
	CheckoutToken  string
	CreatedAt      time.Time
	UpdatedAt      time.Time
	ExpiresAt      time.Time
	PaidAt         *time.Time

	rendered []byte // This is the JSON of this version, if its event has just been made.
}

// Item is one line of an order.
type Item struct {
	Name       string `json:"name"`
	Quantity   int64  `json:"quantity"`
	Reference  string `json:"reference,omitempty"`
	SKU        string `json:"sku,omitempty"`
	UnitAmount int64  `json:"unit_amount"`
}

// Shipping says where an order goes.
type Shipping struct {
	Address string `json:"address,omitempty"`
	Name    string `json:"name,omitempty"`
	Phone   string `json:"phone,omitempty"`
}

// Service decides the writes that create and change orders.
type Service struct {
	PublicURL  string        // Checkout URLs start with it.
	DefaultTTL time.Duration // An order waits this long for its payment.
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
