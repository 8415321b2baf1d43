// Package signature signs and verifies HTTP messages as Standard Webhooks, with several secrets
// at once so that they rotate without an outage.
package signature

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Keys signs with every secret and accepts any of them.
type Keys []*standardwebhooks.Webhook

// Parse reads secrets of the form whsec_<base64>.
func Parse(secrets ...string) (Keys, error) {
	if len(secrets) == 0 {
		return nil, errors.New("no secret given")
	}
	var keys Keys
	for i, secret := range secrets {
		key, err := standardwebhooks.NewWebhook(strings.TrimSpace(secret))
		if err != nil {
			return nil, fmt.Errorf("secret %d is not whsec_ followed by base64", i+1)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// Sign adds the three webhook-* headers for body.
func (keys Keys) Sign(header http.Header, id string, now time.Time, body []byte) {
	signatures := make([]string, len(keys))
	for i, key := range keys {
		signatures[i], _ = key.Sign(id, now, body) // An HMAC cannot fail.
	}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
}

// Verify says why a message is not to be trusted, or returns nil.
func (keys Keys) Verify(header http.Header, body []byte) error {
	var err error
	for _, key := range keys {
		if err = key.Verify(body, header); err == nil {
			return nil
		}
	}
	switch {
	case errors.Is(err, standardwebhooks.ErrRequiredHeaders):
		return errors.New("the webhook-id, webhook-timestamp and webhook-signature headers are required")
	case errors.Is(err, standardwebhooks.ErrInvalidHeaders):
		return errors.New("webhook-timestamp is not a number of seconds")
	case errors.Is(err, standardwebhooks.ErrMessageTooOld), errors.Is(err, standardwebhooks.ErrMessageTooNew):
		return errors.New("webhook-timestamp is more than 5 minutes from this server's clock")
	default:
		return errors.New("webhook-signature does not match the body under any configured secret")
	}
}
