package settlement

import (
	"context"

	"orderd/internal/gateway"
	"orderd/internal/payment"
)

// Payments is all that settlement asks of the code that changes orders. It reads their tables itself.
type Payments interface {
	// EnterNotice enters a fact that a gateway has confirmed, once.
	EnterNotice(context.Context, payment.Notice) (payment.Outcome, error)
	// QueryAttempt asks a gateway what became of an attempt. It returns errs.NotFound if orderd has no such attempt.
	QueryAttempt(ctx context.Context, gateway, attemptNo string) (gateway.AttemptReport, error)
	// MayHaveIssued reports whether an attempt that is not on record could still be this shop's.
	MayHaveIssued(attemptNo string) bool
}
