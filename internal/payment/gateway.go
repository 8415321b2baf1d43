package payment

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"
)

// Gateway is a payment provider. Every call may be repeated, from any instance, with the same
// arguments, and must have one effect at most. An error means "outcome unknown, ask again",
// unless it is a *Rejection. Errors never carry secrets: they are logged and shown to staff.
type Gateway interface {
	Traits() Traits

	// Accepts says why an attempt could never work here (currency, amount, a missing payer_id),
	// as an errs.InvalidRequest, before anything is stored. It makes no call.
	Accepts(AttemptRequest) error
	// Create opens the attempt at the gateway.
	Create(context.Context, AttemptRequest) (Checkout, error)
	// Query reports what became of an attempt.
	Query(context.Context, AttemptRequest) (AttemptReport, error)
	// Close stops an attempt from being paid, and releases its hold. It reports RemotePending while a payment
	// is under way and can no longer be stopped. After an error, CloseAttempt asks Query what the matter is.
	Close(context.Context, AttemptRequest) (AttemptReport, error)

	// Refund drives one refund to its end, and is called until it reports one. When LastSentAt is
	// set it looks the refund up first, if sending it again could refund twice or hide its state.
	// A definite "no" is a report of RefundFailed, not an error.
	Refund(context.Context, RefundRequest) (RefundReport, error)
	// QueryRefund looks a refund up, and never sends it. It returns ErrNoSuchRefund only if the
	// gateway definitely has none. One that the gateway has for another amount is reported as Stuck.
	QueryRefund(context.Context, RefundRequest) (RefundReport, error)

	// ReadCallback verifies a callback and returns its facts; none if it is of no interest.
	// It refuses with errs.SignatureInvalid or errs.InvalidRequest.
	ReadCallback(ctx context.Context, header http.Header, body []byte) ([]Notice, error)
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
	// has lapsed, and RemoteAuthorized while the capture is under way. A definite "no" is a *Rejection.
	Capture(context.Context, CaptureRequest) (AttemptReport, error)
}

// CaptureRequest describes a capture. CaptureNo is its idempotency key at the gateway.
type CaptureRequest struct {
	Attempt   AttemptRequest
	CaptureNo string
	Amount    int64
}

// Traits are a gateway's fixed facts.
type Traits struct {
	Name    string   // Routes and rows use it.
	Methods []Method // The first is the default. There are none if it cannot start attempts.
	// Shared is set where the account may serve other systems, so that a payment is ours only
	// if it names an attempt that orderd issued.
	Shared bool
	// CallbacksOnly is set when orderd cannot call the gateway: no attempts, refunds or statements.
	CallbacksOnly bool
	Zone          *time.Location // Its statement days begin and end in this zone.
	// LinkLife is set for a method whose link goes stale before its attempt does. A customer who asks
	// after that gets a new attempt.
	LinkLife        map[Method]time.Duration
	StatementFormat string // "custom", "stripe", "alipay" or "wechat"
	// ConfirmRows is set where a statement's row does not prove that money moved. It is then
	// recorded only if Query or QueryRefund agrees.
	ConfirmRows bool
	// ReleasesAsRefunds is set where the release of a hold may be reported as if it were a refund.
	ReleasesAsRefunds bool
	// RefundLag is how long after a refund was last sent the gateway's "no such refund" can be believed.
	// It counts from the start of that call, so it includes the time that the call may take.
	RefundLag time.Duration
	// RefundGap is the least time between sending two refunds of one payment.
	RefundGap time.Duration
}

// Method is the way a customer is led to pay.
type Method string

const (
	MethodPage  Method = "page"
	MethodWAP   Method = "wap"
	MethodQR    Method = "qr"
	MethodApp   Method = "app"
	MethodJSAPI Method = "jsapi"
)

// AttemptRequest describes an attempt. All of it is stored, so every call about one attempt sees
// the same values; only Ref, HoldNo and the configured CallbackURL can change.
type AttemptRequest struct {
	AttemptNo   string
	OrderNo     string
	Amount      int64
	Currency    string
	Subject     string // It says what the customer buys, and is users' text.
	Method      Method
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

// Checkout is what the customer needs to pay: one of PayURL, QRCode and PayParams.
type Checkout struct {
	PayURL    string          `json:"pay_url,omitempty"`
	QRCode    string          `json:"qr_code,omitempty"`
	PayParams json.RawMessage `json:"pay_params,omitempty"` // It is a JSON object.
	Ref       string          `json:"ref,omitempty"`        // This is the gateway's own id of the attempt, where later calls need it.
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

// RefundReport is a gateway's word on a refund.
type RefundReport struct {
	Status          RefundStatus
	GatewayRefundNo string    // This is the gateway's own id, if it has one.
	Reason          string    // It says why the refund failed or is stuck.
	Stuck           bool      // It is pending until a person acts at the gateway, and its amount stays reserved.
	OccurredAt      time.Time // The gateway booked it then. It is zero if the gateway does not say.
}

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

// Rejection is a gateway's definite refusal to create an attempt or to capture a hold: asking again will not help.
type Rejection struct {
	Reason string
	// OnlyThisAttempt is set when the fault lies with the attempt's number or time, so that a new attempt may work.
	OnlyThisAttempt bool
}

func (r *Rejection) Error() string { return "the gateway refused: " + r.Reason }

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
