// Package payment has the records of money: attempts to pay, the payments that arrive, their refunds and
// disputes, and what gateways say of them. The rules that join them are in package order.
package payment

import (
	"time"

	"orderd/internal/platform/db"
)

// GatewayOffline stands for the gateway of money that staff recorded. Nothing can be asked of it.
const GatewayOffline = "offline"

// Disposition says what became of a payment.
type Disposition string

const (
	Applied      Disposition = "applied"
	Duplicate    Disposition = "duplicate"
	Late         Disposition = "late"
	Mismatch     Disposition = "mismatch"
	UnknownOrder Disposition = "unknown_order"
)

// Payment is money that arrived: one row of the payNo table.
type Payment struct {
	db.Serial
	Gateway     string
	PayNo       string
	OrderNo     string
	AttemptNo   string
	Method      string // Only an offline payment has one, such as "cash".
	Disposition Disposition
	Amount      int64
	Currency    string
	Actor       string // Only an offline payment has one.
	Fee         int64  // The bank kept this of an offline payment.
	// AmountReserved is orderd's own refunds, pending or succeeded. Only the gateway's definite
	// "no" frees one, so a time-out cannot make the same money refundable twice.
	AmountReserved int64
	// AmountExternal is the succeeded refunds that were made at the gateway.
	AmountExternal int64
	// AmountRefunded is the succeeded refunds of both kinds.
	AmountRefunded int64
	// AmountDisputed is the open and lost disputes.
	AmountDisputed int64
	PaidAt         time.Time
	CreatedAt      time.Time
	// A voided payment bounced or was entered wrongly. It keeps its disposition, and counts for nothing.
	VoidedAt   *time.Time
	VoidedBy   string
	VoidReason string
	// LockVersion guards the payment while it has no order whose version could.
	LockVersion int64

	// Reference is set on a new offline payment that has one. It is kept in a table of its own.
	Reference string `gorm:"-"`
}

func (Payment) TableName() string { return "payment_record" }

// Refundable is what can still be given back.
func (p Payment) Refundable() int64 {
	if p.VoidedAt != nil {
		return 0
	}
	return max(0, p.Amount-p.AmountReserved-p.AmountExternal-p.AmountDisputed)
}

// Is reports whether this is the payment that a gateway knows by a number.
func (p Payment) Is(gateway, payNo string) bool { return p.Gateway == gateway && p.PayNo == payNo }

// Dispute is a customer's claim, through their bank, to have a payment back.
type Dispute struct {
	db.Serial
	DisputeID string
	Gateway   string
	PayNo     string
	DisputeNo string
	OrderNo   string
	Status    DisputeStatus
	Amount    int64
	Currency  string
	OpenedAt  time.Time
	LostAt    *time.Time
}
