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
