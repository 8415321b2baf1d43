// Package errs holds the one error type whose text is fit for callers.
// Any other error is logged and shown as internal.
package errs

import (
	"errors"
	"fmt"
	"time"
)

// Code is the stable, machine-readable name of a refusal.
type Code string

const (
	InvalidRequest       Code = "invalid_request"
	KeyMissing           Code = "idempotency_key_missing"
	TokenInvalid         Code = "token_invalid"
	SignatureInvalid     Code = "signature_invalid"
	Unauthorized         Code = "unauthorized"
	Forbidden            Code = "forbidden"
	NotFound             Code = "not_found"
	MethodNotAllowed     Code = "method_not_allowed"
	InProgress           Code = "in_progress"
	TokenUsed            Code = "token_used"
	OrderNoTaken         Code = "order_no_taken"
	InvalidTransition    Code = "invalid_transition"
	RefundExceedsPayment Code = "refund_exceeds_payment"
	InsufficientCredit   Code = "insufficient_credit"
	ExceedsOrder         Code = "exceeds_order"
	OutOfStock           Code = "out_of_stock"
	SoldOut              Code = "sold_out"
	SaleClosed           Code = "sale_closed"
	CursorLost           Code = "cursor_lost"
	VersionConflict      Code = "version_conflict"
	VersionRequired      Code = "version_required"
	TooLarge             Code = "too_large"
	KeyReused            Code = "idempotency_key_reused"
	RateLimited          Code = "rate_limited"
	GatewayError         Code = "gateway_error"
	GatewayRefused       Code = "gateway_refused"
	Unavailable          Code = "unavailable"
	Internal             Code = "internal"
)

// Layer names the mechanism that stopped a repeat, in headers and metrics.
type Layer string

const (
	LayerToken       Layer = "token"
	LayerCache       Layer = "cache"
	LayerRecord      Layer = "record"
	LayerUniqueIndex Layer = "unique-index"
	LayerPayNo       Layer = "pay-no"
	LayerState       Layer = "state"
	LayerVersion     Layer = "version"
	LayerLock        Layer = "lock"
)

// Layers lists every layer, outermost first.
var Layers = []Layer{LayerToken, LayerCache, LayerRecord, LayerUniqueIndex, LayerPayNo, LayerState, LayerVersion, LayerLock}

// Error is a refusal that a caller may read.
type Error struct {
	Code       Code
	Detail     string
	Layer      Layer         // It is set when an idempotency layer refused.
	RetryAfter time.Duration // It is set when the wait is known.
	Cause      error         // It is for the log only.

	ResumeCursor string // It is set with CursorLost.
}

// New returns a refusal whose detail names the field or cause.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid is New for the commonest code.
func Invalid(format string, args ...any) *Error { return New(InvalidRequest, format, args...) }

// By credits the refusal to a layer.
func (e *Error) By(layer Layer) *Error {
	e.Layer = layer
	return e
}

// Because attaches what went wrong underneath, which callers never see.
func (e *Error) Because(cause error) *Error {
	e.Cause = cause
	return e
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Detail + ": " + e.Cause.Error()
	}
	return e.Detail
}

func (e *Error) Unwrap() error { return e.Cause }

// CodeOf returns "" for nil, and Internal for an error that is not a refusal.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Internal
}

// Definite reports whether err is a refusal that certainly changed nothing.
// After any other error the outcome is unknown.
func Definite(err error) bool {
	switch CodeOf(err) {
	case "", Internal, Unavailable, InProgress, GatewayError:
		return false
	default:
		return true
	}
}
