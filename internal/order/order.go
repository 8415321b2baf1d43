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
	Items          []Item     `gorm:"serializer:json"`
	Progress       []Progress `gorm:"serializer:json"` // This is by line, and empty until something ships or is refunded.
	ShippingAmount int64
	TaxAmount      int64
	DiscountAmount int64
	Amount         int64
	PaymentTerms   Terms
	CreditAmount   int64 // This part of Amount was taken from store credit when the order was made.
	AmountPaid     int64 // This is 0 until the order is paid, and then includes the credit.
	AmountRefunded int64
	Email          string
	Shipping       *Shipping         `gorm:"serializer:json"`
	Metadata       map[string]string `gorm:"serializer:json"`
	Carrier        string
	TrackingNo     string
	SaleID         string
	CancelReason   CancelReason
	ContentHash    string // This is the hash of the request that made it, since an edit changes the row.
	CheckoutToken  string
	ReturnURL      string
	CreatedAt      time.Time
	UpdatedAt      time.Time
	ExpiresAt      time.Time
	PaidAt         *time.Time
	ErasedAt       *time.Time

	AuthorizationExpiresAt *time.Time

	rendered []byte // This is the JSON of this version, if its event has just been made.
}

// Terms say when an order is paid.
type Terms string

const (
	Prepaid    Terms = "prepaid"
	Authorize  Terms = "authorize"
	OnDelivery Terms = "on_delivery"
)

// AmountDue is what a payment must bring: the total, less the store credit.
func (o Order) AmountDue() int64 { return o.Amount - o.CreditAmount }

// IsPaid is a fact about the order's money, not its status: on delivery, a SHIPPED order may be unpaid.
// A refund does not change it.
func (o Order) IsPaid() bool { return o.PaidAt != nil }

// Item is one line of an order.
type Item struct {
	Name       string `json:"name"`
	Quantity   int64  `json:"quantity"`
	Reference  string `json:"reference,omitempty"`
	SKU        string `json:"sku,omitempty"`
	UnitAmount int64  `json:"unit_amount"`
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
