package app

import (
	"encoding/base64"
	"log/slog"
	"strings"

	"orderd/internal/gateway/wire"
)

// signingBytesMin is the least that Standard Webhooks allows. Stripe's secrets hold as much.
const signingBytesMin = 24

// warnOfWeakSecrets only warns, since a secret cannot be changed without the other side.
func (s Settings) warnOfWeakSecrets(log *slog.Logger) {
	for setting, secrets := range map[string][]string{
		"ORDERD_WEBHOOK_SECRET":        s.WebhookSecret,
		"ORDERD_CUSTOM_GATEWAY_SECRET": s.Custom.Secret,
		"ORDERD_STRIPE_WEBHOOK_SECRET": s.Stripe.WebhookSecret,
	} {
		for i, secret := range wire.Entries(secrets) {
			digits := strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "=")
			if base64.RawStdEncoding.DecodedLen(len(digits)) < signingBytesMin {
				log.Warn("a signing secret is short, and whoever guesses it can forge messages; replace it",
					"setting", setting, "entry", i+1, "bytes_wanted", signingBytesMin)
			}
		}
	}
}
