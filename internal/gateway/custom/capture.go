package custom

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"orderd/internal/gateway"
	"orderd/internal/payment"
)

// ManualCapture is the value of Attempt.Capture that asks for a hold.
const ManualCapture = "manual"

// Capture is the body of POST /attempts/{attempt_no}/capture.
type Capture struct {
	Amount int64 `json:"amount"`
}

var _ gateway.Holder = (*Gateway)(nil)

// Capture implements gateway.Holder. An attempt is captured once at most, so its number is the only key.
func (g *Gateway) Capture(ctx context.Context, c gateway.CaptureRequest) (gateway.AttemptReport, error) {
	const doing = "capture the hold"
	body, err := json.Marshal(Capture{Amount: c.Amount})
	if err != nil {
		return gateway.AttemptReport{}, err
	}
	answer, err := g.call(ctx, http.MethodPost, attemptPath(c.Attempt)+"/capture", body)
	if refusal, ok := errors.AsType[*httpError](err); ok && refusal.definite() {
		return gateway.AttemptReport{}, &payment.Rejection{Reason: refusal.Error()}
	}
	if err != nil {
		return gateway.AttemptReport{}, g.failure(doing, err)
	}
	return g.readReport(doing, answer)
}
