package payment

import (
	"cmp"
	"time"

	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// NumberBytesMax bounds a number that comes from outside.
const NumberBytesMax = 255

// NoticeType says what a gateway reports.
type NoticeType string

const (
	PaymentSucceeded NoticeType = "payment.succeeded"
	PaymentFailed    NoticeType = "payment.failed" // The attempt ended unpaid, or its hold lapsed.
	PaymentHeld      NoticeType = "payment.authorized"
	RefundDone       NoticeType = "refund.succeeded"
	RefundRefused    NoticeType = "refund.failed"
	DisputeOpened    NoticeType = "dispute.opened"
	DisputeWon       NoticeType = "dispute.won"
	DisputeLost      NoticeType = "dispute.lost"
)

// Notice is one verified fact from a gateway, whether it came by callback, polling or statement.
type Notice struct {
	Type      NoticeType `json:"type"`
	Gateway   string     `json:"gateway"`
	PayNo     string     `json:"pay_no"`               // Only PaymentFailed may lack it.
	AttemptNo string     `json:"attempt_no,omitempty"` // It is set whenever the gateway names it.
	OrderNo   string     `json:"order_no,omitempty"`   // Only a gateway that is not Shared sets it.
	// RefundNo is the merchant's number of a refund and GatewayRefundNo the gateway's; a refund
	// needs one of them. One that orderd does not know was made at the gateway.
	RefundNo        string `json:"refund_no,omitempty"`
	GatewayRefundNo string `json:"gateway_refund_no,omitempty"`
	DisputeNo       string `json:"dispute_no,omitempty"` // Without it a payment has one dispute.
	// Amount is that of the payment, refund or dispute, in ISO 4217 minor units.
	Amount int64 `json:"amount"`
	// RunningTotal is set when Amount is all that was refunded of the payment so far.
	RunningTotal bool      `json:"running_total,omitempty"`
	Currency     string    `json:"currency,omitempty"` // It is in capitals, and may be empty for refunds and disputes.
	Reason       string    `json:"reason,omitempty"`
	OccurredAt   time.Time `json:"occurred_at"` // It is zero if the gateway does not say.
	// Undated is set when OccurredAt is only the time at which the notice came.
	Undated bool `json:"-"`
	// HoldExpiresAt goes with PaymentHeld. It is zero if the gateway does not say.
	HoldExpiresAt time.Time `json:"-"`
	// NumberTaken is set if the number of a refund is that of one on record, perhaps of another payment.
	NumberTaken bool `json:"-"`
	// TrueRefund is set once the gateway has confirmed that a refund is not the release of a hold.
	TrueRefund bool `json:"true_refund,omitempty"`
}

// Outcome says what recording a notice did.
type Outcome struct {
	Name  string     // Metrics count it under this name.
	Layer errs.Layer // This is the layer that recognised a repeat, if one did.
}

var (
	// Fresh means that the notice was news.
	Fresh = Outcome{Name: "fresh"}
	// Foreign means that it belongs to another system on the same gateway account.
	Foreign = Outcome{Name: "foreign"}
	// Ignored means that a callback had nothing of interest.
	Ignored = Outcome{Name: "ignored"}
	// NoNews means that it changed nothing, although no layer knew it.
	NoNews = Outcome{Name: "repeat"}
)

// RepeatStoppedBy is the outcome of a notice that a layer knew.
func RepeatStoppedBy(layer errs.Layer) Outcome { return Outcome{Name: NoNews.Name, Layer: layer} }

// IsRepeat reports whether the notice was known, or overtaken by a later one.
func (o Outcome) IsRepeat() bool { return o.Name == NoNews.Name }

// Actor names a gateway as the one who made a change.
func Actor(gateway string) string { return "gateway:" + gateway }

// IsRefund reports whether the notice is about a refund.
func (n Notice) IsRefund() bool { return n.Type == RefundDone || n.Type == RefundRefused }

// Check refuses a notice that cannot be stored. It gives one without a time the present, and puts the
// currency in capitals.
func (n *Notice) Check(now time.Time) error {
	n.Undated = n.OccurredAt.IsZero()
	n.OccurredAt = db.Stamp(cmp.Or(n.OccurredAt, now))
	n.Reason = valid.Clip(n.Reason)

	numbers := map[string]string{
		"pay_no":                  n.PayNo,
		"order_no":                n.OrderNo,
		"attempt_no":              n.AttemptNo,
		"refund_no":               n.RefundNo,
		"the gateway's refund id": n.GatewayRefundNo,
		"dispute_no":              n.DisputeNo,
	}
	for field, number := range numbers {
		if len(number) > NumberBytesMax {
			return errs.Invalid("%s is longer than %d bytes", field, NumberBytesMax)
		}
	}
	if err := cmp.Or(valid.Amount("amount", n.Amount), valid.Time("occurred_at", n.OccurredAt)); err != nil {
		return err
	}
	if n.Currency != "" || n.Type == PaymentSucceeded {
		if err := valid.Currency(&n.Currency); err != nil {
			return err
		}
	}
	switch {
	case n.Type == PaymentFailed:
		return nil
	case n.IsRefund() && n.RefundNo+n.GatewayRefundNo == "":
		return errs.Invalid("refund_no is required")
	case n.PayNo == "":
		return errs.Invalid("pay_no is required")
	case n.Type == PaymentHeld && !n.HoldExpiresAt.IsZero():
		return valid.Time("expires_at", n.HoldExpiresAt)
	case n.Type == PaymentSucceeded:
		return valid.Between("amount", n.Amount, 1, money.Max)
	default:
		return nil
	}
}

// EarlyNotice is a notice of a refund or a dispute that cannot be entered yet, mostly because its payment
// has not been reported. It is kept until it can.
type EarlyNotice struct {
	db.Serial
	NoticeID  string
	Gateway   string
	PayNo     string
	OrderNo   string
	Notice    Notice `gorm:"serializer:json"`
	CreatedAt time.Time
}
