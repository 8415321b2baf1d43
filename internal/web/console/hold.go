package console

import (
	"slices"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/shop"
)

func (r *request) captureOrder() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	amount, err := r.refundAmount(o.Currency)
	if err != nil {
		return err
	}
	return r.submitSeen(r.theOrder(), orderPath(o.OrderNo), "captured", func(form shop.Request) (shop.Answer, error) {
		return r.CaptureOrder(r.ctx, form, o.OrderNo, api.NewCapture{Amount: &amount})
	})
}

// hold is an attempt that has held money.
type hold struct{ payment.Attempt }

// State is the word on its badge.
func (h hold) State() string {
	switch {
	case h.Status == payment.AttemptPaid:
		return "captured"
	case !h.Holds():
		return "released"
	case h.ClosingAt != nil:
		return "releasing"
	case h.Status == payment.AttemptCapturing:
		return "capturing"
	default:
		return "held"
	}
}

// Holds are the order's holds, past and present.
func (s story) Holds() (holds []hold) {
	for _, a := range s.Attempts {
		if a.HoldNo != "" {
			holds = append(holds, hold{a})
		}
	}
	return holds
}

// HoldIs reports whether the order has a hold in that state.
func (s story) HoldIs(state string) bool {
	return slices.ContainsFunc(s.Holds(), func(h hold) bool { return h.State() == state })
}

// CaptureDefault is what the Capture form starts with. After a capture has failed it is empty, since the
// whole hold may be more than was meant.
func (s story) CaptureDefault() string {
	if slices.ContainsFunc(s.Holds(), func(h hold) bool { return h.State() == "held" && h.CapturesAsked > 0 }) {
		return ""
	}
	return money.Format(s.AmountDue(), s.Currency)
}

// Uncaptured is the part of a paid order's total that a partial capture let go.
func (s story) Uncaptured() int64 {
	if !s.IsPaid() {
		return 0
	}
	return max(0, s.Amount-s.AmountPaid-s.AmountWaived)
}
