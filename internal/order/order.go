// Package order is an order with all that belongs to it, and the rules by which it changes. A rule is a
// method of Change. It uses no database, no clock and no gateway, so a test needs none.
//
// Three of the layers live here: the unique index in unique.go, the state machine in machine.go and the
// optimistic lock in version.go. Start reading at change.go.
package order

import (
	"time"

	"orderd/internal/cases"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
)

// Order is one order.
type Order struct {
	db.Serial
	OrderNo    string
	CustomerID string
	Status     Status
	// Version is the one that callers see. It rises with each event of the order itself.
	Version int64
	// LockVersion rises with a change to any row of the order, and guards every write.
	LockVersion int64

	Currency       string
	Items          []Item     `gorm:"serializer:json"`
	Progress       []Progress `gorm:"serializer:json"` // This is by line, and empty while every unit waits.
	ShippingAmount int64
	// TaxAmount and DiscountAmount are the totals that the order was made with. They include the lines' and the shipping's own.
	TaxAmount              int64
	DiscountAmount         int64
	ShippingTaxAmount      int64
	ShippingDiscountAmount int64
	TaxIncluded            bool

	Amount       int64 // This is Total, less the share of the units that were removed.
	PaymentTerms Terms
	CreditAmount int64 // This part of Amount was taken from store credit when the order was made.
	// AmountWaived had been refunded when a payment was voided, and is not asked for again.
	AmountWaived int64
	// These three are counted from the order's other rows, and stored for those who read only this one.
	AmountOutstanding int64
	AmountPaid        int64
	AmountRefunded    int64

	Email         string
	Shipping      *Shipping         `gorm:"serializer:json"`
	Metadata      map[string]string `gorm:"serializer:json"`
	Carrier       string
	TrackingNo    string
	SaleID        string
	CancelReason  CancelReason
	ContentHash   string // This is the hash of the request that made it, since an edit changes the row.
	CheckoutToken string
	ReturnURL     string

	CreatedAt              time.Time
	UpdatedAt              time.Time
	ExpiresAt              time.Time
	PaidAt                 *time.Time
	ShippedAt              *time.Time
	ErasedAt               *time.Time
	AuthorizationExpiresAt *time.Time

	// These are rows of other tables, oldest first. store.Load fills them in, and a query of orders does not.
	Attempts  []payment.Attempt `gorm:"-"`
	Payments  []payment.Payment `gorm:"-"`
	Refunds   []payment.Refund  `gorm:"-"`
	Disputes  []payment.Dispute `gorm:"-"`
	Shipments []Shipment        `gorm:"-"`
	Cases     []cases.Case      `gorm:"-"`
}

// Terms say when an order is paid.
type Terms string

const (
	Prepaid    Terms = "prepaid"
	Authorize  Terms = "authorize"
	OnDelivery Terms = "on_delivery"
)

// Item is one line of an order.
type Item struct {
	Name       string `json:"name"`
	Quantity   int64  `json:"quantity"`
	Reference  string `json:"reference,omitempty"`
	SKU        string `json:"sku,omitempty"`
	UnitAmount int64  `json:"unit_amount"`
	// These are for the whole line.
	TaxAmount      int64  `json:"tax_amount,omitzero"`
	DiscountAmount int64  `json:"discount_amount,omitzero"`
	TaxRate        string `json:"tax_rate,omitempty"`
}

// Shipping says where an order goes.
type Shipping struct {
	Address    string `json:"address,omitempty"`
	City       string `json:"city,omitempty"`
	Country    string `json:"country,omitempty"`
	Line2      string `json:"line2,omitempty"`
	Name       string `json:"name,omitempty"`
	Phone      string `json:"phone,omitempty"`
	PostalCode string `json:"postal_code,omitempty"`
	Region     string `json:"region,omitempty"`
}

// Exists is false of a number that no order has. Money can arrive for such a number, so it may still have payments.
func (o Order) Exists() bool { return o.Version > 0 }

// AmountDue is what payments must bring: the total, less the store credit.
func (o Order) AmountDue() int64 { return o.Amount - o.CreditAmount }

// IsPaid is a fact about the order's money, not its status: on delivery, a SHIPPED order may be unpaid.
// A refund does not change it.
func (o Order) IsPaid() bool { return o.PaidAt != nil }

// IsPartlyPaid reports whether some of what is due has come, and the rest has not.
func (o Order) IsPartlyPaid() bool {
	return 0 < o.AmountOutstanding && o.AmountOutstanding < o.AmountDue()
}

// Expires reports whether the order is cancelled at ExpiresAt.
func (o Order) Expires() bool { return o.Status == Init && !o.IsPartlyPaid() }

// Attempt returns one of the order's attempts, or nil.
func (o Order) Attempt(attemptNo string) *payment.Attempt {
	return find(o.Attempts, func(a payment.Attempt) bool { return a.AttemptNo == attemptNo })
}

// Payment returns one of the order's payments, or nil.
func (o Order) Payment(gateway, payNo string) *payment.Payment {
	return find(o.Payments, func(p payment.Payment) bool { return p.Is(gateway, payNo) })
}

// RefundNumbered returns one of the order's refunds, or nil.
func (o Order) RefundNumbered(refundNo string) *payment.Refund {
	return find(o.Refunds, func(r payment.Refund) bool { return r.RefundNo == refundNo })
}

// Shipment returns one of the order's shipments, or nil.
func (o Order) Shipment(shipmentNo string) *Shipment {
	return find(o.Shipments, func(s Shipment) bool { return s.ShipmentNo == shipmentNo })
}

// Case returns one of the order's cases, or nil.
func (o Order) Case(caseNo string) *cases.Case {
	return find(o.Cases, func(k cases.Case) bool { return k.CaseNo == caseNo })
}

// find points at the first row that matches, so that a rule can change it in place.
func find[Row any](rows []Row, matches func(Row) bool) *Row {
	for i := range rows {
		if matches(rows[i]) {
			return &rows[i]
		}
	}
	return nil
}

// add appends a row, and points at it.
func add[Row any](rows *[]Row, row Row) *Row {
	*rows = append(*rows, row)
	return &(*rows)[len(*rows)-1]
}
