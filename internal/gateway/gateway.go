// Package gateway says what orderd asks of a payment provider. Each folder below it has one provider.
package gateway

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"orderd/internal/payment"
)

// Gateway is a payment provider. Every call may be repeated, from any instance, with the same
// arguments, and must have one effect at most. An error means "outcome unknown, ask again",
// unless it is a *payment.Rejection. Errors never carry secrets: they are logged and shown to staff.
type Gateway interface {
	Traits() payment.Traits

	// Accepts says why an attempt could never work here (currency, amount, a missing payer_id),
	// as an errs.InvalidRequest, before anything is stored. It makes no call.
	Accepts(AttemptRequest) error
	// Create opens the attempt at the gateway.
	Create(context.Context, AttemptRequest) (payment.Checkout, error)
	// Query reports what became of an attempt.
	Query(context.Context, AttemptRequest) (AttemptReport, error)
	// Close stops an attempt from being paid, and releases its hold. It reports RemotePending while a payment
	// is under way and can no longer be stopped. After an error, CloseAttempt asks Query what the matter is.
	Close(context.Context, AttemptRequest) (AttemptReport, error)

	// Refund drives one refund to its end, and is called until it reports one. When LastSentAt is
	// set it looks the refund up first, if sending it again could refund twice or hide its state.
	// A definite "no" is a report of RefundFailed, not an error.
	Refund(context.Context, RefundRequest) (payment.RefundReport, error)
	// QueryRefund looks a refund up, and never sends it. It returns ErrNoSuchRefund only if the
	// gateway definitely has none. One that the gateway has for another amount is reported as Stuck.
	QueryRefund(context.Context, RefundRequest) (payment.RefundReport, error)

	// ReadCallback verifies a callback and returns its facts; none if it is of no interest.
	// It refuses with errs.SignatureInvalid or errs.InvalidRequest.
	ReadCallback(ctx context.Context, header http.Header, body []byte) ([]payment.Notice, error)
	// Acknowledge answers a callback in the gateway's own form. With a nil refusal it writes the
	// success. Otherwise it either writes a failure with that status and returns true, or
	// returns false to leave the answer to orderd's usual problem document.
	Acknowledge(w http.ResponseWriter, status int, refusal error) bool

	// FetchStatement copies the statement of one day, as the gateway hands it out, to w.
	// The day is midnight in Traits.Zone. It may return ErrStatementNotReady or ErrNoActivity.
	// After any error, what w received is to be discarded.
	FetchStatement(ctx context.Context, day time.Time, w io.Writer) error
}

// Holder is a gateway that can hold money now and take it later.
type Holder interface {
	// Capture takes all or part of a hold, and releases the rest. It reports RemoteClosed if the hold
	// has lapsed, and RemoteAuthorized while the capture is under way. A definite "no" is a *payment.Rejection.
	Capture(context.Context, CaptureRequest) (AttemptReport, error)
}

// CaptureRequest describes a capture. CaptureNo is its idempotency key at the gateway.
type CaptureRequest struct {
	Attempt   AttemptRequest
	CaptureNo string
	Amount    int64
}

// AttemptRequest describes an attempt. All of it is stored, so every call about one attempt sees
// the same values; only Ref, HoldNo and the configured CallbackURL can change.
type AttemptRequest struct {
	AttemptNo   string
	OrderNo     string
	Amount      int64
	Currency    string
	Subject     string // It says what the customer buys, and is users' text.
	Method      payment.Method
	CreatedAt   time.Time
	ExpiresAt   time.Time // It is at most two hours after CreatedAt. When it passes, orderd calls Close.
	ReturnURL   string    // It is never empty.
	CallbackURL string
	PayerID     string
	ClientIP    string
	Ref         string // Checkout.Ref; empty until the answer of a Create has been stored
	Hold        bool   // The money is to be held, and taken only by a capture.
	HoldNo      string // This is the pay_no of the hold, once orderd knows of one.
}

// RemoteState is an attempt's state at the gateway.
type RemoteState string

const (
	RemotePending RemoteState = "pending"
	RemotePaid    RemoteState = "paid"
	RemoteClosed  RemoteState = "closed"
	// RemoteAuthorized means that the money is held.
	RemoteAuthorized RemoteState = "authorized"
	// RemoteUnknown means that the gateway has not heard of the attempt. A link that was handed
	// out may still be paid until it expires.
	RemoteUnknown RemoteState = "unknown"
)

// AttemptReport is a gateway's word on an attempt. The other fields go with RemotePaid and RemoteAuthorized.
// They may also go with RemoteClosed, where a gateway closes a payment that was refunded in full.
type AttemptReport struct {
	State    RemoteState
	PayNo    string // It is the same as in callbacks and statements.
	Amount   int64
	Currency string
	PaidAt   time.Time
	// HoldExpiresAt is when a hold lapses. It is zero if the gateway does not say.
	HoldExpiresAt time.Time
}

// RefundRequest describes a refund. RefundNo is its idempotency key at the gateway.
type RefundRequest struct {
	RefundNo      string
	PayNo         string
	AttemptNo     string // It is the payment's, and may be empty on a gateway that is not Shared.
	Amount        int64
	PaymentAmount int64
	Currency      string
	Reason        string // It is users' text.
	CallbackURL   string
	// LastSentAt is when the call before this one began, which may have reached the gateway. It is zero for the first.
	LastSentAt time.Time
	// GatewayRefundNo lets QueryRefund find a refund that was made in the gateway's dashboard.
	GatewayRefundNo string
	// MayBeRelease has QueryRefund make sure that what it finds is a refund, and not the release of a hold.
	MayBeRelease bool
}

var (
	// ErrProbe is the cause of refusing a callback that its gateway signed wrongly on purpose.
	ErrProbe = errors.New("the gateway is testing whether signatures are checked")
	// ErrNoSuchRefund is the gateway's word that it has no refund of that number.
	ErrNoSuchRefund = errors.New("the gateway has no such refund")
	// ErrStatementNotReady means "ask again later", never "nothing happened that day".
	ErrStatementNotReady = errors.New("the gateway has not published that day's statement yet")
	// ErrNoActivity is the gateway's word that the day has no rows.
	ErrNoActivity = errors.New("the gateway has no transactions for that day")
)
