package payment

import (
	"time"

	"orderd/internal/platform/db"
)

// Origin says who made a refund.
type Origin string

const (
	OriginShop      Origin = "shop"
	OriginAutomatic Origin = "automatic"
	OriginGateway   Origin = "gateway"
)

// Refund is money on its way back, or back already.
type Refund struct {
	db.Serial
	RefundNo string
	OrderNo  string
	Gateway  string
	PayNo    string // This is empty if the refund is of no payment, as when credit paid for the order.
	// MerchantNo is the merchant's number as the gateway knows it: RefundNo, unless it was made there.
	MerchantNo      string
	GatewayRefundNo string
	Status          RefundStatus
	Amount          int64
	TaxAmount       int64 // This is the tax in Amount.
	// CreditAmount is the part of Amount that goes to store credit. The rest goes to the payment.
	CreditAmount int64
	Currency     string
	Origin       Origin
	Offline      bool
	Goods        Goods `gorm:"serializer:json"`
	Reason       string
	Actor        string
	LastError    string
	CreatedAt    time.Time
	SucceededAt  *time.Time
	FailedAt     *time.Time

	// Position is the refund's place among its order's, from 1. Times would not tell which came first,
	// since the clocks of two instances may differ.
	Position int64
	// RefundsAtFailure is how many refunds the order had when this one failed.
	RefundsAtFailure int64

	// SentAt is when the latest call that could make the refund began. It commits before that call.
	SentAt *time.Time
	// ClaimedUntil is set while an instance is calling the gateway about the refund.
	ClaimedUntil *time.Time
	// PausedUntil keeps the refund from being sent again while someone waits to abandon it.
	PausedUntil *time.Time
}

// PaymentPart is all that the payment's gateway knows of the refund.
func (r Refund) PaymentPart() int64 { return r.Amount - r.CreditAmount }

// Credited is what the refund has added to store credit. That stays if the bank later sends the rest
// back, because the customer may have spent it.
func (r Refund) Credited() int64 {
	if r.SucceededAt == nil {
		return 0
	}
	return r.CreditAmount
}

// Returned is how much the refund has given back by other means than credit.
func (r Refund) Returned() int64 {
	if r.Status == RefundSucceeded {
		return r.PaymentPart()
	}
	return 0
}

// RefundReport is a gateway's word on a refund.
type RefundReport struct {
	Status          RefundStatus
	GatewayRefundNo string    // This is the gateway's own id, if it has one.
	Reason          string    // It says why the refund failed or is stuck.
	Stuck           bool      // It is pending until a person acts at the gateway, and its amount stays reserved.
	OccurredAt      time.Time // The gateway booked it then. It is zero if the gateway does not say.
}

// Goods are what a refund is for. They are stored with it, and never change.
type Goods struct {
	Items    []RefundedItem `json:"items,omitempty"`
	Shipping bool           `json:"shipping,omitzero"`
	// Reserved counts, by line, the unshipped units that a restock by sku drops when the refund succeeds.
	Reserved map[int64]int64 `json:"reserved,omitempty"`
}

// Named reports whether the refund is for units or the shipping, and not for a bare amount.
func (g Goods) Named() bool { return len(g.Items) > 0 || g.Shipping }

// RefundedItem is some units of one line, in a refund.
type RefundedItem struct {
	Line     int64 `json:"line"`
	Quantity int64 `json:"quantity"`
	Share    int64 `json:"share"`
	Tax      int64 `json:"tax,omitzero"` // This is the tax in Share.
	// Unshipped of the units had not left. Reserved of those were waiting to, and the rest had been dropped.
	Unshipped int64 `json:"unshipped,omitzero"`
	Reserved  int64 `json:"reserved,omitzero"`
	// Restocked of the units that had left are back in stock. This refund put Arrived of them there, and
	// a refund that has failed did the rest.
	Restocked int64 `json:"restocked,omitzero"`
	Arrived   int64 `json:"arrived,omitzero"`

	// These are as the request asked.
	Restock     bool `json:"restock,omitzero"`
	WriteOff    bool `json:"write_off,omitzero"`
	OnlyShipped bool `json:"only_shipped,omitzero"`
}
