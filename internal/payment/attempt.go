package payment

import (
	"encoding/json"
	"time"

	"orderd/internal/platform/db"
)

// CallTimeout bounds one call to a gateway.
const CallTimeout = 10 * time.Second

// Attempt is one try to pay an order on one gateway.
type Attempt struct {
	db.Serial
	AttemptNo string
	OrderNo   string
	Gateway   string
	Method    Method
	Status    AttemptStatus
	// ClosingAt is when orderd decided to close it. It keeps its status until the gateway agrees.
	ClosingAt *time.Time
	Amount    int64
	Deposit   bool // It is meant to be for less than was outstanding.
	Currency  string
	Subject   string
	ReturnURL string
	PayerID   string
	ClientIP  string
	// Checkout is nil until the gateway has answered.
	Checkout *Checkout `gorm:"serializer:json"`
	// ClaimedUntil is set while an instance is creating it at the gateway. The others wait for that answer.
	ClaimedUntil *time.Time
	// Refused is set if the gateway would not create it, and would not create another like it.
	Refused   bool
	LastError string
	CreatedAt time.Time
	ExpiresAt time.Time

	// ReturnByCustomer is set if a customer token chose ReturnURL. The checkout page then never leads there.
	ReturnByCustomer bool

	// Hold is set if the money is to be held. HoldNo and HoldExpiresAt are set once it is.
	Hold          bool
	HoldNo        string
	HoldExpiresAt *time.Time
	// ExpiryGuessed is set while the gateway has not said when the hold lapses.
	ExpiryGuessed bool
	// CaptureAmount and CaptureActor are those of the capture that was asked for and has not failed.
	CaptureAmount int64
	CaptureActor  string
	CapturesAsked int64
}

// Live reports whether a customer should still be sent to pay it.
func (a Attempt) Live(now time.Time) bool {
	return a.Status == AttemptPending && a.ClosingAt == nil && now.Before(a.ExpiresAt)
}

// Holds reports whether the gateway is holding the attempt's money, as far as orderd knows.
func (a Attempt) Holds() bool { return a.Status == AttemptAuthorized || a.Status == AttemptCapturing }

// Claimed reports whether an instance is creating it at the gateway just now.
func (a Attempt) Claimed(now time.Time) bool {
	return a.ClaimedUntil != nil && now.Before(*a.ClaimedUntil)
}

// Checkout is what the customer needs to pay: one of PayURL, QRCode and PayParams.
type Checkout struct {
	PayURL    string          `json:"pay_url,omitempty"`
	QRCode    string          `json:"qr_code,omitempty"`
	PayParams json.RawMessage `json:"pay_params,omitempty"` // It is a JSON object.
	Ref       string          `json:"ref,omitempty"`        // This is the gateway's own id of the attempt, where later calls need it.
}

// Rejection is a gateway's definite refusal to create an attempt or to capture a hold: asking again will not help.
type Rejection struct {
	Reason string
	// OnlyThisAttempt is set when the fault lies with the attempt's number or time, so that a new attempt may work.
	OnlyThisAttempt bool
}

func (r *Rejection) Error() string { return "the gateway refused: " + r.Reason }
