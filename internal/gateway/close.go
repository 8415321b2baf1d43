package gateway

import (
	"context"

	"orderd/internal/payment"
)

// QueryAttempt asks a gateway what became of an attempt.
func QueryAttempt(ctx context.Context, g Gateway, a AttemptRequest) (AttemptReport, error) {
	ctx, cancel := context.WithTimeout(ctx, payment.CallTimeout)
	defer cancel()
	return g.Query(ctx, a)
}

// CloseAttempt closes an attempt at its gateway, or finds out that it is paid, closed or unknown there.
func CloseAttempt(ctx context.Context, g Gateway, a AttemptRequest) (AttemptReport, error) {
	call, cancel := context.WithTimeout(ctx, payment.CallTimeout)
	defer cancel()
	report, closeErr := g.Close(call, a)
	if closeErr != nil {
		if report, err := QueryAttempt(ctx, g, a); err == nil && report.State != RemotePending && report.State != RemoteAuthorized {
			return report, nil
		}
	}
	return report, closeErr
}
