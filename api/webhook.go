package api

import (
	"encoding/json"
	"fmt"
	"net/http"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// TypedEvent is the struct of one event type, such as OrderPaidEvent, for use in a type switch.
// It is a plain Event if the type is newer than this package.
type TypedEvent any

// VerifyWebhook returns the event in a webhook. body is the request's body as it arrived.
// It fails if the secret did not sign it, or did so over five minutes ago.
func VerifyWebhook(secret string, body []byte, header http.Header) (TypedEvent, error) {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, fmt.Errorf("orderd: the webhook secret must be whsec_ and then base64: %w", err)
	}
	if err := verifier.Verify(body, header); err != nil {
		return nil, fmt.Errorf("orderd: verify the webhook: %w", err)
	}
	var event Event
	if err := json.Unmarshal(body, &event); err != nil {
		return nil, fmt.Errorf("orderd: read the webhook: %w", err)
	}
	return event.Typed()
}

// Typed returns the event as the struct of its type, whose Data is an Order, a Refund and so on.
func (e Event) Typed() (TypedEvent, error) {
	if !e.Type.Valid() {
		return e, nil
	}
	encoded, err := json.Marshal(e)
	if err != nil {
		return nil, fmt.Errorf("orderd: read event %s: %w", e.ID, err)
	}
	typed, err := AnyEvent{union: encoded}.ValueByDiscriminator()
	if err != nil {
		return nil, fmt.Errorf("orderd: read event %s: %w", e.ID, err)
	}
	return typed, nil
}
